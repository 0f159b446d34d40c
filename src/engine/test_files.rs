//! Reads the project's tests from their sources, for the steps that start no test runner.

use rayon::prelude::*;

use crate::lang::{self, Context, Language, TestFiles};
use crate::model::{Item, Result, Source};

/// What `read` gives for each source that may hold tests, and that `is_wanted` by its path.
pub fn read_each<T: Send>(
    context: &Context,
    is_wanted: impl Fn(&str, &dyn Language) -> bool + Sync,
    read: impl Fn(&Source, &dyn Language) -> T + Sync,
) -> Result<Vec<T>> {
    let (snapshot, tests) = (context.snapshot()?, TestFiles::of(context));
    let read = |path: &str| {
        let language = lang::of(path).filter(|it| is_wanted(path, *it))?;
        (language.keeps_tests_in_sources() || tests.holds(path)).then_some(())?;
        let is_regular = context.settings.project.join(path).is_file();
        let bytes = is_regular.then(|| context.read_source(path).ok())??;
        Some(read(&language.decode(path, &bytes).ok()?, language))
    };
    let files = Vec::from_iter(snapshot.project_files());
    Ok(files.into_par_iter().filter_map(read).collect())
}

/// A file's test functions and methods, without those inside other functions or Rust's modules.
pub fn functions(source: &Source) -> Vec<Item> {
    let Some(language) = lang::of(&source.path) else {
        return Vec::new();
    };
    let mut items = language.outline(source).unwrap_or_default();
    items.retain(|it| {
        (it.region.function.as_ref()).is_some_and(|it| !it.contains('.'))
            && language.count_tests(source.slice(it.span)) > 0
    });
    items
}

/// The number of test functions, so that the history can say how many were added.
pub fn count_tests(context: &Context) -> Option<usize> {
    let count = |source: &Source, language: &dyn Language| language.count_tests(&source.text);
    Some(
        read_each(context, |_, _| true, count)
            .ok()?
            .into_iter()
            .sum(),
    )
}
