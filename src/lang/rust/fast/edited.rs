//! Runs cargo against real edits, for the mutants that have no switch.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;

use super::Fast;
use crate::model::{Error, Result};
use crate::runner::{CommandRun, Outcome, RunRequest, RunResult};

/// What cargo takes to run a test target without edits, by its flag. `None` is the whole suite.
/// Each runs only once a mutant needs it, since most mutants fail their first target.
#[derive(Default)]
pub struct PlainBaselines(Mutex<HashMap<Option<String>, Arc<Wall>>>);

type Wall = OnceLock<Result<Duration>>;

impl Fast<'_> {
    /// The likeliest target goes first, since its failure saves building the others.
    pub(super) fn run_edited(&self, worker: usize, request: &RunRequest) -> Result<RunResult> {
        let flag = match request.tests {
            Some(&[test]) => self
                .switched
                .target(self.schemata.reach.tests[test].program),
            _ => self
                .switched
                .likeliest_target(self.neighbours(request.mutants).map(|it| it.1)),
        };
        // A target may fail by itself, as when it starts an example that only the whole suite builds.
        let flag = flag.filter(|it| {
            !matches!(
                self.plain_baseline(worker, Some(it)),
                Err(Error::Problem(_))
            )
        });
        let execute = |flag| {
            let run = CommandRun::of(request, self.plain_baseline(worker, flag)?);
            self.plain.execute_target(worker, &run, flag)
        };
        let has_rest = flag.is_some() && request.tests.is_none_or(|it| it.len() != 1);
        let mut execution = execute(flag.as_deref())?;
        if has_rest && execution.outcome == Outcome::Passed {
            execution = execute(None)?;
        }
        if let Outcome::Failed(failure) = &mut execution.outcome {
            let position = failure
                .tests
                .first()
                .and_then(|it| self.switched.position(it));
            failure.selection = position.map(|it| vec![it]);
        }
        Ok(execution.into())
    }

    fn plain_baseline(&self, worker: usize, flag: Option<&str>) -> Result<Duration> {
        let key = flag.map(str::to_owned);
        let wall = Arc::clone(self.plain_baselines.0.lock().entry(key).or_default());
        let run = || Ok(self.plain.run_baseline_on(worker, flag)?.wall);
        wall.get_or_init(run).clone()
    }
}
