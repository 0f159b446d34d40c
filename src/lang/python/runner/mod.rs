//! Runs a Python package's tests against mutants, on the fastest engine that keeps them green.

mod baseline;
mod control;
mod databases;
mod explain;
mod fast;
mod group;
mod limits;
mod observations;
mod order;
mod origin;
mod pool;
mod probes;
mod protocol;
mod recording;
mod session;
mod shell;
mod whole;
mod worker;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::outline::Outlines;
use super::project::{Environment, TestCommand};
use crate::lang::{Batch, Context};
use crate::model::{Event, Mutant, Phase, Result};
use crate::settings::Engine;
use baseline::Baseline;
use fast::Fast;
use pool::WorkerPool;
use probes::Probes;
use shell::Shell;
use whole::WholeSuite;
use worker::ForkPoint;

pub fn prepare<'a>(
    environment: &'a Environment,
    command: &'a TestCommand,
    outlines: &'a Outlines,
    mutants: &[&'a Mutant],
    context: Context<'a>,
) -> Result<Box<dyn Batch + 'a>> {
    (context.emit)(Event::Phase {
        phase: Phase::Baseline,
        steps: None,
    });
    let pool = Arc::new(WorkerPool::new(environment, command, mutants, context)?);
    let context = &pool.context;
    if command.runner.is_none() {
        return Ok(Box::new(Shell::settle(pool)?));
    }
    let no_probes = Probes::of(outlines, &[]);
    let unprobed = || Baseline::settle(&pool, &ForkPoint::Fresh, &no_probes, |_, _, _| Ok(()));
    let wants_speed = context.settings.testing.engine == Engine::Auto;
    if wants_speed {
        if let Some(fast) = settle_fast(&pool, Probes::with_guards(outlines, mutants), mutants)? {
            return Ok(Box::new(fast));
        }
    } else if let Some(baseline) = unprobed()? {
        return Ok(Box::new(WholeSuite::new(pool, baseline)));
    }
    // Only the bare command can say whether the suite is red or something of fang's made it so.
    shell::run_unmutated(&pool, 0)??;
    if wants_speed && let Some(baseline) = unprobed()? {
        context.notice(
            "The tests fail with fang's probes in the source, as a test that lints or reads it \
             would, so they run on the plain engine: once in full for each mutant.",
        );
        return Ok(Box::new(WholeSuite::new(pool, baseline)));
    }
    context.notice(
        "The tests pass on their own but not with fang's runner inside them, so the bare command \
         runs once in full for each mutant.",
    );
    Ok(Box::new(Shell::settle(pool)?))
}

/// A worker that is done with its share of the baseline starts on the mutants that it has reached.
fn settle_fast<'a>(
    pool: &Arc<WorkerPool<'a>>,
    probes: Probes<'a>,
    mutants: &[&'a Mutant],
) -> Result<Option<Fast<'a>>> {
    let detections = Mutex::new(HashMap::new());
    let known = || detections.lock().unwrap_or_else(PoisonError::into_inner);
    let meanwhile = |worker, share, has_time: &dyn Fn() -> bool| {
        // Workers set out from different places, so that they seldom try the same mutant.
        let (later, first) = mutants.split_at(mutants.len() * worker / pool.conditions().workers);
        let open = first.iter().chain(later).copied();
        let open = open.filter(|it| !known().contains_key(&it.id));
        let fast = Fast::new(Arc::clone(pool), share, probes.clone());
        let found = fast.detect_early(worker, open, has_time)?;
        known().extend(found);
        Ok(())
    };
    let Some(baseline) = Baseline::settle(pool, &ForkPoint::Project, &probes, meanwhile)? else {
        return Ok(None);
    };
    let is_undisturbed = baseline.is_split && pool.conditions().flaky.is_empty();
    let mut fast = Fast::new(Arc::clone(pool), baseline, probes);
    if is_undisturbed {
        fast.early_detections = std::mem::take(&mut known());
    }
    Ok(Some(fast))
}
