//! Counts the project's test functions, so that the history can say how many were added.

use std::path::Path;

use rayon::prelude::*;

use crate::lang::{self, Context};

/// Read from the sources, because a run whose verdicts are all cached starts no test runner.
pub fn test_functions(context: &Context) -> Option<usize> {
    let snapshot = context.snapshot().ok()?;
    let count = |file: &&Path| {
        let path = file.strip_prefix(snapshot.project()).ok()?.to_str()?;
        let language = lang::of(path).filter(|it| it.may_hold_tests(path))?;
        let is_regular = snapshot.root().join(file).is_file();
        let bytes = is_regular.then(|| context.read_source(path).ok())??;
        Some(language.count_tests(&String::from_utf8_lossy(&bytes)))
    };
    let files = Vec::from_iter(snapshot.files());
    Some(files.par_iter().filter_map(count).sum())
}
