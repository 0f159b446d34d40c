//! How the engine has tests run. A runner says what happened, and never what that means.

pub mod baseline;
mod context;
mod idle;
mod partial;
mod request;
mod result;
mod shell;
mod suite;
pub mod workers;

use std::path::PathBuf;
use std::time::Duration;

pub use context::{Context, SuitePart};
pub use idle::IdleProcesses;
pub use partial::{GroupRun, PartialSuite, SuiteRequest, WholeSuite};
pub use request::{Activation, Attempt, Limit, RunRequest};
pub use result::{Failure, FailureKind, GroupCoverage, Outcome, RunResult};
pub use shell::{CommandHost, CommandRun, Content, Execution, ShellRunner};
pub use suite::{
    Baseline, Capabilities, Collected, Cost, Coverage, EngineKind, RunConstraints, Test, TestId,
    Users,
};

use crate::model::{Explanation, Mutant, Result, Span};

/// One test suite with a green baseline. No two calls share a `worker` at once.
pub trait TestRunner: Send + Sync {
    fn capabilities(&self) -> Capabilities;

    fn baseline(&self) -> &Baseline;

    fn collected(&self) -> Collected {
        Collected::default()
    }

    fn coverage(&self, mutant: &Mutant) -> Coverage;

    /// If the first test that came to some condition before the mutant's code went on to run that
    /// code, all tests that came there. By ascending position.
    fn later_callers(&self, _mutant: &Mutant) -> Vec<usize> {
        Vec::new()
    }

    /// Cheapest first, without `Reuse`. The whole suite under the last one is as good as a hand edit.
    fn activations(&self, mutant: &Mutant) -> &'static [Activation];

    /// Whether `Activation::Reuse` is worth a try for this mutant.
    fn can_reuse(&self, _mutant: &Mutant) -> bool {
        false
    }

    /// About what a test takes in a run that `is_screening`.
    fn screening_time(&self, test: usize) -> Duration {
        self.baseline().tests[test].cost.wall
    }

    /// The code that no other edit of one run may touch.
    fn claim(&self, mutant: &Mutant) -> Span {
        mutant.change.statement.cover(mutant.change.span)
    }

    fn run(&self, worker: usize, request: &RunRequest) -> Result<RunResult>;

    /// Why the mutant's trials have taken a slower way than the runner's usual one for such code.
    fn slow_route(&self, _mutant: &Mutant) -> Option<SlowRoute> {
        None
    }

    /// The absolute paths, in the project or not, that its builds and tests have read. The
    /// project's root stands for every file in it.
    fn files_read(&self) -> Vec<PathBuf>;

    /// One explanation for each, or none if it observes nothing. All workers are idle.
    fn explain(&self, _undetected: &[Undetected]) -> Result<Vec<Explanation>> {
        Ok(Vec::new())
    }
}

/// The engine counts the mutants that have an equal one, and tells the user.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SlowRoute {
    /// What each mutant needs, such as "a build of its own".
    pub cost: &'static str,
    /// Follows "because", and names the test, plugin or code at fault.
    pub cause: String,
    /// A whole sentence.
    pub next_step: String,
}

impl SlowRoute {
    pub fn notice(&self, mutants: usize) -> String {
        let subject = match mutants {
            1 => "1 mutant needs".to_owned(),
            _ => format!("Each of {mutants} mutants needs"),
        };
        format!(
            "{subject} {}, because {}. {}",
            self.cost, self.cause, self.next_step
        )
    }
}

#[derive(Clone, Copy)]
pub struct Undetected<'a> {
    pub mutant: &'a Mutant,
    pub is_reached: bool,
}
