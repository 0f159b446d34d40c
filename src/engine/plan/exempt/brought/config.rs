//! The keys that a change loosens, in the project's config and in those of its folders.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::Change;
use crate::lang::{self, LANGUAGES};
use crate::model::{Exemption, ExemptionKind, Result};
use crate::settings::{self, Before, CONFIG_FILES, Loosening, Nested};

pub fn loosened(change: &Change) -> Result<Vec<Exemption>> {
    let before = Before {
        read: &|path| {
            let moved = change.start.as_ref().map(|start| start.moved_config(path));
            match moved.transpose()?.flatten() {
                None => change.before(path),
                moved => Ok(moved),
            }
        },
        is_partial: change.start.is_none(),
    };
    let mut found = Vec::new();
    for folder in folders(change) {
        change.stop.check()?;
        let loosenings = settings::loosenings(folder, &before, change.settings)?.into_iter();
        let exempting = loosenings.filter(|it| it.key != "tests" || hides_a_source(folder, it));
        found.extend(exempting.map(|it| Exemption {
            kind: ExemptionKind::Setting,
            path: seen_from(&change.settings.project, &it.file),
            line: it.line,
            detail: it.detail,
            deferred: it.is_deferred,
        }));
    }
    Ok(found)
}

/// The project's own, those above a changed file, and those that have lost a config file.
fn folders<'a>(change: &'a Change) -> BTreeSet<&'a str> {
    let mut files = Vec::from_iter(change.diff.lines.keys().filter_map(|path| path.to_str()));
    if let Some(start) = &change.start {
        let is_config = |path: &&Path| CONFIG_FILES.iter().any(|name| path.ends_with(name));
        // What a sparse checkout leaves out is still in the index.
        let tracked = start.tracked().iter().map(PathBuf::as_path);
        let kept: HashSet<_> = tracked.filter(is_config).collect();
        let is_deleted = |path: &&Path| {
            !kept.contains(path) || (!path.exists() && path.parent().is_some_and(Path::exists))
        };
        let deleted = start.paths().filter(is_config).filter(is_deleted);
        files.extend(deleted.filter_map(|path| change.relative(path)));
    }
    let parents = files
        .into_iter()
        .filter_map(|it| Some(it.rsplit_once('/')?.0));
    // A fixture's config is data for the tests, unless they are mutated too.
    let is_for_tests = |folder: &str| {
        let mut languages = LANGUAGES.iter();
        !change.settings.mutation.mutate_tests
            && languages.all(|it| it.is_test(&format!("{folder}/")))
    };
    let nested = parents.flat_map(Nested::folders_down_to);
    nested.filter(|it| !is_for_tests(it)).chain([""]).collect()
}

/// A file that the project's own `tests` names counts as a test, and is not mutated.
fn hides_a_source(folder: &str, tests: &Loosening) -> bool {
    let is_source = |path: &String| lang::of(path).is_some_and(|it| !it.is_test(path));
    folder.is_empty() && tests.gained.iter().any(is_source)
}

/// A `--config` file may lie above the project.
fn seen_from(project: &Path, file: &Path) -> String {
    let folder = file.parent().and_then(|it| it.canonicalize().ok());
    let real = folder.zip(file.file_name()).map(|(it, name)| it.join(name));
    let file = real.as_deref().unwrap_or(file);
    let relative = pathdiff::diff_paths(file, project);
    relative.as_deref().unwrap_or(file).display().to_string()
}
