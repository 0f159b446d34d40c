//! Runs a Node package's tests against mutants.
//!
//! The fast engine compiles every mutant behind a switch, and keeps a host process with Vitest or Jest in each
//! worker's copy. Any other command runs in full against real edits.

mod baseline;
mod explain;
mod fast;
mod host;
mod origin;
mod pool;
mod protocol;
mod shell;
mod survey;
mod switches;
mod type_errors;
mod types;

use std::sync::Arc;

use super::project::TestSuite;
use crate::model::{Event, Mutant, Phase, Result};
use crate::runner::{Context, ShellRunner, TestRunner};
use crate::settings::Engine;
use fast::FastRunner;
use pool::WorkerPool;
use shell::BareCommand;
#[cfg(any(test, fuzzing))]
pub use switches::Switches;

/// The mutants are of the package in `home`, which need not be the suite's.
pub fn prepare<'a>(
    suite: &'a TestSuite,
    home: &'a str,
    mutants: &[&'a Mutant],
    context: Context<'a>,
) -> Result<Box<dyn TestRunner + 'a>> {
    let package = suite
        .command
        .runner
        .as_ref()
        .map(|it| suite.runner_package(it))
        .transpose()?;
    let is_auto = context.settings.testing.engine == Engine::Auto;
    let pool = Arc::new(WorkerPool::new(
        suite,
        home,
        mutants,
        package.flatten(),
        context,
    )?);
    (pool.context.emit)(Event::Phase {
        phase: Phase::Baseline,
        steps: None,
    });
    let mut obstacle = None;
    if is_auto && pool.runner_package.is_some() {
        match baseline::measure(&pool)? {
            Ok(measured) => return Ok(Box::new(FastRunner::new(pool, measured)?)),
            Err(reason) => obstacle = Some(reason),
        }
        // A red suite has had its tries.
        ShellRunner::require_green(&BareCommand(Arc::clone(&pool)), &pool.context)?;
    }
    let workers = pool.workers().min(mutants.len()).max(1);
    let runner = ShellRunner::start(BareCommand(Arc::clone(&pool)), workers, &pool.context)?;
    if let Some(reason) = obstacle {
        pool.context.notice(format!(
            "Each mutant needs a whole run of `{}`, because {reason}. `--engine plain` saves the attempt to do better.",
            suite.command.line
        ));
    }
    Ok(Box::new(runner))
}
