//! Keeps the runs of a comparison to the changed tests, so that their cost is not that of the suite.

use super::same_named;
use crate::engine::change::TestEdits;
use crate::engine::test_files;
use crate::lang::Context;
use crate::model::{Error, Result};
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
        same_named::set_apart(edits, [now, base])?;
        let both = [&edits.edited, &edits.added];
        if (both.iter()).any(|it| it.is_any || !it.words_of_examples.is_empty()) {
            return Ok(Self::default());
        }
        let part = |one_in| SuitePart {
            names: both.iter().flat_map(|it| &it.name_words).cloned().collect(),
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
