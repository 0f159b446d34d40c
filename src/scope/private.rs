//! Leaves out the sources that look like one person's settings. Reports hold each mutated file whole.

use std::path::{Component, Path};

use super::{ScopedFile, listing};
use crate::credentials::has_private_name;
use crate::model::{SkipKind, Skipped};
use crate::sandbox::Stop;

/// Without git the name is the only evidence, and `local.py` may well be the project's own code.
const PRIVATE_WITHOUT_GIT: &[&str] = &["local_settings.py", "secrets.py", "settings_local.py"];

pub fn take_out(files: &mut Vec<ScopedFile>, project: &Path, stop: &Stop) -> Vec<Skipped> {
    let is_suspect = |file: &ScopedFile| {
        let path = Path::new(&file.path);
        listing::is_source(path) && !file.named && (has_private_name(path) || is_hidden(path))
    };
    if !files.iter().any(is_suspect) {
        return Vec::new();
    }
    let tracked = listing::tracked_files(project, stop);
    let is_private = |path: &Path| match &tracked {
        Some(tracked) => !tracked.contains(path),
        None => is_hidden(path) || PRIVATE_WITHOUT_GIT.iter().any(|name| path.ends_with(name)),
    };
    let reason = match tracked {
        Some(_) => {
            "is untracked and may hold secrets; to mutate it, `git add` it or name it in --paths"
        }
        None => "may hold secrets; to mutate it, name it in --paths",
    };
    let private = files.extract_if(.., |file| {
        is_suspect(file) && is_private(Path::new(&file.path))
    });
    let skipped = private.map(|file| Skipped {
        path: file.path,
        line: None,
        kind: SkipKind::Excluded,
        reason: reason.to_owned(),
    });
    skipped.collect()
}

fn is_hidden(path: &Path) -> bool {
    (path.components()).any(
        |it| matches!(it, Component::Normal(name) if name.as_encoded_bytes().starts_with(b".")),
    )
}
