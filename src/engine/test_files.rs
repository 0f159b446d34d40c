//! Reads the project's tests from their sources, for the steps that start no test runner.

use std::path::Path;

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
    let read = |file: &Path| {
        let path = file.strip_prefix(snapshot.project()).ok()?.to_str()?;
        let language = lang::of(path).filter(|it| is_wanted(path, *it))?;
        (language.keeps_tests_in_sources() || tests.holds(path)).then_some(())?;
        let is_regular = snapshot.root().join(file).is_file();
        let bytes = is_regular.then(|| context.read_source(path).ok())??;
        Some(read(&language.decode(path, &bytes).ok()?, language))
    };
    let files = Vec::from_iter(snapshot.files());
    Ok(files.into_par_iter().filter_map(read).collect())
}

/// A file's test functions, each with the names of its file, its class and itself, joined by dots.
pub fn functions(source: &Source) -> impl Iterator<Item = (String, Item)> {
    let file = Path::new(&source.path).file_stem().unwrap_or_default();
    lang::of(&source.path)
        .into_iter()
        .flat_map(move |language| {
            let is_test = move |it: &Item| {
                let is_outermost =
                    (it.region.function.as_ref()).is_some_and(|it| !it.contains('.'));
                is_outermost && language.count_tests(source.slice(it.span)) > 0
            };
            let name = move |it: Item| {
                let own = it.region.item_name().unwrap_or_default();
                (format!("{}.{own}", file.display()), it)
            };
            let items = language.outline(source).unwrap_or_default();
            items.into_iter().filter(is_test).map(name)
        })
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
