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
    context: &'a Context,
) -> Result<Box<dyn Batch + 'a>> {
    (context.emit)(Event::Phase {
        phase: Phase::Baseline,
        steps: None,
    });
    let mut bench = Bench::new(environment, command, mutants, context)?;
    if command.runner.is_none() {
        return Ok(Box::new(Shell::settle(bench)?));
    }
    let unprobed =
        |bench: &mut Bench| Baseline::settle(bench, &Place::Fresh, &Probes::of(outlines, &[]));
    let wants_speed = context.settings.testing.engine == Engine::Auto;
    if wants_speed {
        let probes = Probes::of(outlines, mutants);
        if let Some(baseline) = Baseline::settle(&mut bench, &Place::Project, &probes)? {
            return Ok(Box::new(Fast::new(bench, baseline, probes)));
        }
    } else if let Some(baseline) = unprobed(&mut bench)? {
        return Ok(Box::new(WholeSuite::new(bench, baseline)));
    }
    // Only the bare command can say whether the suite is red or something of fang's made it so.
    shell::run_unmutated(&bench, 0)??;
    if wants_speed && let Some(baseline) = unprobed(&mut bench)? {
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
