//! Spares a suite that is plainly red the runs that tell flakes, collisions and form checks apart.

use super::paused::ForkPoint;
use super::pool::WorkerPool;
use super::protocol::RunConfig;
use super::session::{SessionEnd, Watch};
use super::shell::BareCommand;
use super::worker::Worker;
use crate::lang::python::project::set_up;
use crate::model::Result;
use crate::runner::{Limit, ShellRunner};

/// `test` has failed in a run of the suite, and no worker is busy. An error if it fails twice by
/// itself, the second time on the original sources, and the user's own command fails twice.
pub fn check(pool: &WorkerPool, test: &str) -> Result<()> {
    let context = &pool.context;
    // The user's command would run other tests than fang does.
    if !context.settings.testing.skip.is_empty() || context.part.is_some() {
        return Ok(());
    }
    // The first is the quicker, and mostly the last.
    for point in [ForkPoint::Probed, ForkPoint::Project] {
        if context.writes.can_widen() || !pool.with_worker(0, |it| fails(pool, it, point, test))? {
            return Ok(());
        }
    }
    // A test that needs others always fails by itself, so it may still be a flake.
    match context.writes.can_widen() || require_green(pool).is_ok() {
        true => Ok(()),
        false => require_green(pool),
    }
}

/// Only the bare command can say whether the suite is red or something of fang's made it so.
pub fn require_green(pool: &WorkerPool) -> Result<()> {
    let environment = pool.environment;
    ShellRunner::require_green(&BareCommand(pool), &pool.context)
        .map_err(|it| set_up::advise(it, &environment.interpreter, &environment.folder))
}

fn fails(pool: &WorkerPool, worker: &mut Worker, point: ForkPoint, test: &str) -> Result<bool> {
    let _trust = worker.confinement.trust(pool.baseline_on(0));
    let limit = Limit {
        total: pool.context.settings.testing.baseline_timeout,
        ..Limit::default()
    };
    let from = worker.reach_within(point, limit)?;
    let config = RunConfig {
        tests: Some(vec![test]),
        clones: true,
        ..RunConfig::default()
    };
    let watch = &mut Watch {
        limit: &|_| limit,
        observe: &mut |_| {},
        stop: &pool.context.stop,
    };
    let end = worker.run(&from, &config, watch)?;
    Ok(matches!(end, SessionEnd::Failed { .. }))
}
