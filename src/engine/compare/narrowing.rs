//! Keeps the runs of a comparison to the changed tests, so that their cost is not that of the suite.

use crate::engine::change::{TestEdits, words};
use crate::engine::test_files;
use crate::lang::{Context, Language};
use crate::model::{Error, Result, Source};
use crate::runner::SuitePart;

/// Ranking takes one test in so many, but no fewer than `FEWEST_FOR_RANKING`.
const TESTS_FOR_EACH_CHOSEN: usize = 12;
const FEWEST_FOR_RANKING: usize = 60;

/// Each is `None` for the whole suite.
#[derive(Default)]
pub struct Narrowing {
    pub changed: Option<SuitePart>,
    /// With a sample of the other tests, which shows what code many tests share.
    pub for_ranking: Option<SuitePart>,
}

impl Narrowing {
    /// Also tells `edits` of the tests that only share a name with a changed one.
    pub fn of(edits: &mut TestEdits, [now, base]: [&Context; 2]) -> Result<Self> {
        let count = test_files::count_tests(base).unwrap_or_default();
        let (now, base) = (tests_in(now)?, tests_in(base)?);
        let TestEdits { edited, added, .. } = edits;
        for selection in [&mut *edited, &mut *added] {
            let own = now.iter().chain(&base).filter(|it| !it.calls_namesake);
            selection.set_apart(own.map(|it| &it.name));
        }
        let both = [&*edited, &*added];
        if (both.iter()).any(|it| it.is_any || !it.words_of_examples.is_empty()) {
            return Ok(Self::default());
        }
        let part = |one_in| SuitePart {
            names: both.iter().flat_map(|it| &it.names).cloned().collect(),
            one_in,
            ..SuitePart::default()
        };
        let step = (count / FEWEST_FOR_RANKING).min(TESTS_FOR_EACH_CHOSEN);
        Ok(Self {
            for_ranking: (step > 1).then(|| part(Some(step))),
            changed: Some(part(None)),
        })
    }
}

/// Does `work` on `part`, or on the whole suite if those tests do not pass by themselves.
pub fn on_part<T>(
    part: Option<&SuitePart>,
    context: &Context,
    mut work: impl FnMut(&Context) -> Result<T>,
) -> Result<T> {
    match part.map(|it| work(&context.with_part(it))) {
        None | Some(Err(Error::Problem(_))) => work(context),
        Some(result) => result,
    }
}

struct TestFunction {
    name: String,
    /// As an override does that calls the inherited test.
    calls_namesake: bool,
}

/// Only of files that are for tests, since only their runners put a test's file into its name.
fn tests_in(context: &Context) -> Result<Vec<TestFunction>> {
    let read = |source: &Source, _: &dyn Language| {
        Vec::from_iter(test_files::functions(source).map(|(name, item)| {
            let is_own = |it: &&str| Some(*it) == words(&name).last();
            TestFunction {
                calls_namesake: words(source.slice(item.span)).filter(is_own).count() > 1,
                name,
            }
        }))
    };
    let files = test_files::read_each(context, |_, it| !it.keeps_tests_in_sources(), read)?;
    Ok(files.into_iter().flatten().collect())
}
