//! The project as it was before a diff, for copies to be made of.

use std::path::Path;

use crate::credentials::has_private_name;
use crate::engine::change::is_fixture;
use crate::lang::{self, Context, LANGUAGES};
use crate::model::Result;
use crate::scope::Diff;

/// `names` are as `Context::names_at_base`. `store` gets the earlier files, and must outlive the context.
pub fn context<'a>(
    diff: &Diff,
    names: &'a str,
    store: &Path,
    now: &Context<'a>,
) -> Result<Context<'a>> {
    let mut files = Vec::new();
    for path in diff.lines.keys() {
        now.stop.check()?;
        let before = diff.before.read(&now.settings.project.join(path))?;
        // Another new file does no harm, and may be one that git is not told to ignore, such as a
        // lock file. A diff from a file cannot tell a new binary fixture from a changed one.
        let is_manifest = LANGUAGES
            .iter()
            .flat_map(|it| it.manifests())
            .any(|it| path.ends_with(it));
        let may_disturb = is_manifest
            || (path.to_str().and_then(lang::of).is_some() && !has_private_name(path))
            || (is_fixture(path) && diff.before.commit().is_some());
        if before.is_some() || may_disturb {
            files.push((path.clone(), before));
        }
    }
    Ok(now.at_base(now.snapshot()?.with_files(&files, store)?, names))
}
