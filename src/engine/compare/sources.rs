//! Finds the files that a comparison looks at.

use std::collections::HashSet;
use std::path::Path;

use crate::engine::change::{TestSelection, words};
use crate::engine::test_files;
use crate::lang::{self, Context, Language, TestFiles};
use crate::model::{Result, Source};
use crate::scope::{self, ScopedFile};
use crate::settings::{ScopeSettings, Settings};

/// Of a larger project, only the sources nearest to the changed tests are looked at.
const MOST_FILES: usize = 500;

/// The sources that the run's paths allow.
pub fn nearest(tests: &TestSelection, context: &Context) -> Result<Vec<ScopedFile>> {
    let settings = context.settings;
    let whole = Settings {
        scope: ScopeSettings {
            changes: Vec::new(),
            ..settings.scope.clone()
        },
        ..settings.clone()
    };
    let mut files = scope::resolve(&whole, &context.stop)?.files;
    let test_files = TestFiles::of(context);
    files.retain(|it| lang::of(&it.path).is_some() && !test_files.holds(&it.path));
    let TestSelection { paths, words, .. } = tests;
    files.sort_by_cached_key(|file| {
        let path = Path::new(&file.path);
        let shared = |it: &String| {
            path.iter()
                .zip(Path::new(it))
                .take_while(|it| it.0 == it.1)
                .count()
        };
        let stem = path
            .file_stem()
            .and_then(|it| it.to_str())
            .unwrap_or_default();
        let is_named = words.contains(stem) || paths.iter().any(|it| it.contains(stem));
        std::cmp::Reverse((paths.iter().map(shared).max(), is_named))
    });
    files.truncate(MOST_FILES);
    Ok(files)
}

/// Whether tests in another file may use a helper that has changed.
pub fn has_shared_helper(tests: &TestSelection, context: &Context) -> Result<bool> {
    if tests.helpers.is_empty() {
        return Ok(false);
    }
    let test_files = TestFiles::of(context);
    let uses_one = |source: &Source, language: &dyn Language| {
        let others = tests.helpers.iter().filter(|it| *it.0 != source.path);
        let names = HashSet::<_>::from_iter(others.flat_map(|it| it.1).map(String::as_str));
        (test_files.holds(&source.path) || language.count_tests(&source.text) > 0)
            && words(&source.text).any(|it| names.contains(it))
    };
    Ok(test_files::read_each(context, |_, _| true, uses_one)?.contains(&true))
}
