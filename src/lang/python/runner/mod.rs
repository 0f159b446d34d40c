//! Runs a Python package's tests against mutants, on the fastest engine that keeps them green.

mod baseline;
mod bench;
mod control;
mod databases;
mod fast;
mod group;
mod limits;
mod observation;
mod order;
mod origin;
mod probes;
mod protocol;
mod recording;
mod session;
mod shell;
mod sightings;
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
use bench::Bench;
use fast::Fast;
use probes::Probes;
use shell::Shell;
use whole::WholeSuite;
use worker::Place;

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
    let bench = Arc::new(Bench::new(environment, command, mutants, context)?);
    let context = &bench.context;
    if command.runner.is_none() {
        return Ok(Box::new(Shell::settle(bench)?));
    }
    let no_probes = Probes::of(outlines, &[]);
    let unprobed = || Baseline::settle(&bench, &Place::Fresh, &no_probes, |_, _, _| Ok(()));
    let wants_speed = context.settings.testing.engine == Engine::Auto;
    if wants_speed {
        if let Some(fast) = settle_fast(&bench, Probes::with_guards(outlines, mutants), mutants)? {
            return Ok(Box::new(fast));
        }
    } else if let Some(baseline) = unprobed()? {
        return Ok(Box::new(WholeSuite::new(bench, baseline)));
    }
    // Only the bare command can say whether the suite is red or something of fang's made it so.
    shell::run_unmutated(&bench, 0)??;
    if wants_speed && let Some(baseline) = unprobed()? {
        context.notice(
            "The tests fail with fang's probes in the source, as a test that lints or reads it \
             would, so they run on the plain engine: once in full for each mutant.",
        );
        return Ok(Box::new(WholeSuite::new(bench, baseline)));
    }
    context.notice(
        "The tests pass on their own but not with fang's runner inside them, so the bare command \
         runs once in full for each mutant.",
    );
    Ok(Box::new(Shell::settle(bench)?))
}

/// A worker that is done with its share of the baseline starts on the mutants that it has reached.
fn settle_fast<'a>(
    bench: &Arc<Bench<'a>>,
    probes: Probes<'a>,
    mutants: &[&'a Mutant],
) -> Result<Option<Fast<'a>>> {
    let detections = Mutex::new(HashMap::new());
    let known = || detections.lock().unwrap_or_else(PoisonError::into_inner);
    let meanwhile = |worker, share, has_time: &dyn Fn() -> bool| {
        // Workers set out from different places, so that they seldom try the same mutant.
        let (later, first) = mutants.split_at(mutants.len() * worker / bench.conditions().workers);
        let open = first.iter().chain(later).copied();
        let open = open.filter(|it| !known().contains_key(&it.id));
        let fast = Fast::new(Arc::clone(bench), share, probes.clone());
        let found = fast.detect_early(worker, open, has_time)?;
        known().extend(found);
        Ok(())
    };
    let Some(baseline) = Baseline::settle(bench, &Place::Project, &probes, meanwhile)? else {
        return Ok(None);
    };
    let is_undisturbed = baseline.is_split && bench.conditions().flaky.is_empty();
    let mut fast = Fast::new(Arc::clone(bench), baseline, probes);
    if is_undisturbed {
        fast.early_detections = std::mem::take(&mut known());
    }
    Ok(Some(fast))
}
