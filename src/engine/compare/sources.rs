//! Finds the files that a comparison looks at.

use std::path::Path;

use crate::engine::change::TestSelection;
use crate::lang::{self, Context, TestFiles};
use crate::model::Result;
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
