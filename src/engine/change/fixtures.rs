//! The files of data and settings that tests read.

use std::path::Path;

use crate::lang::{self, Context, LANGUAGES, text_of};
use crate::model::Result;
use crate::scope::Diff;
use crate::tools;

const FIXTURE_FOLDERS: &[&str] = &[
    "__snapshots__",
    "fixtures",
    "snapshots",
    "test",
    "test_data",
    "testdata",
    "tests",
];

/// `None` if tests do not depend on the change of this file. Else whether those of the base may.
pub fn state(path: &Path, diff: &Diff, context: &Context) -> Result<Option<bool>> {
    let before = || diff.before.read(&context.settings.project.join(path));
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let settings = |bytes: Option<Vec<u8>>| {
        let text = text_of(bytes.as_deref().unwrap_or_default());
        Vec::from_iter(
            LANGUAGES
                .iter()
                .filter_map(|it| it.test_settings(&name, &text)),
        )
    };
    if !settings(None).is_empty() {
        let now = context.read_source(&path.to_string_lossy()).ok();
        if settings(before()?) != settings(now) {
            return Ok(Some(true));
        }
    }
    is_fixture(path)
        .then(|| Ok(before()?.is_some()))
        .transpose()
}

pub fn is_fixture(path: &Path) -> bool {
    let mut folders = path.parent().into_iter().flatten();
    path.to_str()
        .is_some_and(|it| lang::of(it).is_none() && !tools::is_source(it))
        && folders.any(|folder| FIXTURE_FOLDERS.iter().any(|it| folder == *it))
}
