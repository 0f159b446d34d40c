//! How the engine has tests run. A runner says what happened, and never what that means.

pub mod baseline;
mod context;
mod request;
mod result;
mod shell;
mod suite;
pub mod workers;

use std::path::PathBuf;

pub use context::Context;
pub use request::{Activation, Attempt, Limit, RunRequest};
pub use result::{Failure, FailureKind, GroupCoverage, Outcome, RunResult};
pub use shell::{CommandHost, CommandRun, Content, Execution, ShellRunner};
pub use suite::{Baseline, Capabilities, Cost, Coverage, EngineKind, RunConstraints, Test, TestId};

use crate::model::{Explanation, Mutant, Result};

/// One test suite with a green baseline. No two calls share a `worker` at once.
pub trait TestRunner: Send + Sync {
    fn capabilities(&self) -> Capabilities;

    fn baseline(&self) -> &Baseline;

    fn coverage(&self, mutant: &Mutant) -> Coverage;

    /// Cheapest first. The whole suite under the last one is as good as a hand edit.
    fn activations(&self, mutant: &Mutant) -> &'static [Activation];

    fn run(&self, worker: usize, request: &RunRequest) -> Result<RunResult>;

    /// For each mutant, why its real edit does not compile. Only for activations that hide that.
    fn compile_errors(&self, _worker: usize, mutants: &[&Mutant]) -> Result<Vec<Option<String>>> {
        Ok(vec![None; mutants.len()])
    }

    /// The absolute paths, in the project or not, that its builds and tests have read. The
    /// project's root stands for every file in it.
    fn files_read(&self) -> Vec<PathBuf>;

    /// One explanation for each, or none if it observes nothing. All workers are idle.
    fn explain(&self, _undetected: &[Undetected]) -> Result<Vec<Explanation>> {
        Ok(Vec::new())
    }
}

#[derive(Clone, Copy)]
pub struct Undetected<'a> {
    pub mutant: &'a Mutant,
    pub is_reached: bool,
}
