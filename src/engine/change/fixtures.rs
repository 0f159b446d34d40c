//! The files of data and settings that tests read.

use std::path::Path;

use crate::{lang, tools};

const FIXTURE_FOLDERS: &[&str] = &[
    "__snapshots__",
    "fixtures",
    "snapshots",
    "test",
    "test_data",
    "testdata",
    "tests",
];

pub fn is_fixture(path: &Path) -> bool {
    let mut folders = path.parent().into_iter().flatten();
    path.to_str()
        .is_some_and(|it| lang::of(it).is_none() && !tools::is_source(it))
        && (path.ends_with("pytest.ini")
            || folders.any(|folder| FIXTURE_FOLDERS.iter().any(|it| folder == *it)))
}
