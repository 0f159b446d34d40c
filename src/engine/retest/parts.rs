//! The part of the suite that a retest's survivors have yet to meet.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::engine::change::module_name;
use crate::lang;
use crate::model::separates_words;
use crate::runner::SuitePart;
use crate::store::SuiteState;

pub fn is_source(path: &Path) -> bool {
    path.to_str().and_then(lang::of).is_some()
}

/// As `SuiteState::unmet_files`, after a change of nothing but tests.
pub fn unmet_files(before: &SuiteState, now: &SuiteState) -> Option<BTreeMap<PathBuf, bool>> {
    let mut unmet = before.unmet_files.clone()?;
    for (path, file) in now.files.iter().filter(|it| is_source(it.0)) {
        let old = before.files.get(path);
        if old.is_none_or(|it| it.whole != file.whole) {
            unmet.entry(path.clone()).or_insert(old.is_none());
        }
    }
    Some(unmet)
}

/// Those files, and for a runner that cannot choose files, the names of their tests.
pub fn of(unmet: &BTreeMap<PathBuf, bool>, now: &SuiteState, root: &Path) -> Vec<SuitePart> {
    let (changed, others): (Vec<_>, Vec<_>) = (now.files.keys())
        .filter(|it| is_source(it))
        .partition(|it| unmet.contains_key(*it));
    let names = changed.iter().flat_map(|it| now.files[*it].tests.keys());
    let by_name = SuitePart {
        names: names.cloned().collect(),
        ..SuitePart::default()
    };
    if by_name.names.is_empty() {
        return Vec::new();
    }
    // Other new code, such as a macro, may define tests whose names are not known.
    let has_other_code =
        |it: &&PathBuf| unmet[*it] && now.files[*it].rest != blake3::hash(b"").into();
    let by_name = (!changed.iter().any(has_other_code)).then_some(by_name);
    let by_file = SuitePart {
        files: with_importers(changed, others, root),
        ..SuitePart::default()
    };
    [by_file].into_iter().chain(by_name).collect()
}

/// `changed`, those of `others` that name one of them, and so on.
fn with_importers<'a>(
    mut changed: Vec<&'a PathBuf>,
    others: Vec<&'a PathBuf>,
    root: &Path,
) -> Vec<PathBuf> {
    let with_text = |path| {
        (
            path,
            fs::read_to_string(root.join(path)).unwrap_or_default(),
        )
    };
    let mut others = Vec::from_iter(others.into_iter().map(with_text));
    let mut followed = 0;
    while let Some(name) = changed
        .get(followed)
        .and_then(|it| it.to_str())
        .map(module_name)
    {
        let importers = others.extract_if(.., |(_, text)| holds_whole(text, name));
        changed.extend(importers.map(|(path, _)| path));
        followed += 1;
    }
    changed.into_iter().cloned().collect()
}

/// `name` may be of several words, as `shared-cases` is.
fn holds_whole(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(start, _)| {
        let around = [
            text[..start].chars().next_back(),
            text[start + name.len()..].chars().next(),
        ];
        around.into_iter().flatten().all(separates_words)
    })
}
