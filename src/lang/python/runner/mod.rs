//! Runs a Python package's tests, on the fastest engine that keeps them green.

mod baseline;
mod databases;
mod explain;
mod first_runs;
mod group;
mod hosted;
mod import_users;
mod measurements;
mod observations;
mod origin;
mod partial;
mod paused;
mod pool;
mod probes;
mod protocol;
mod recording;
mod red;
mod reload;
mod reuse;
mod session;
mod shell;
mod slow_routes;
mod worker;

use std::sync::Arc;

use super::outline::Outlines;
use super::project::{Environment, TestCommand};
use crate::model::{Error, Event, Mutant, Phase, Result};
use crate::runner::{Context, EngineKind, PartialSuite, ShellRunner, TestRunner};
use crate::settings::Engine;
use hosted::HostedRunner;
use measurements::Measurements;
use partial::LikelyTests;
use pool::WorkerPool;
use probes::Probes;
use shell::BareCommand;

const BASELINE: Event = Event::Phase {
    phase: Phase::Baseline,
    steps: None,
};

/// As `Package::prepare_partly`.
pub fn prepare_partly<'a>(
    environment: &'a Environment,
    command: &'a TestCommand,
    outlines: &'a Outlines,
    mutants: &[&'a Mutant],
    tests: &[String],
    context: Context<'a>,
) -> Result<Option<Box<dyn PartialSuite<'a> + 'a>>> {
    (context.emit)(BASELINE);
    let pool = WorkerPool::new(environment, command, mutants, context)?;
    let probes = Probes::for_baseline(outlines, mutants);
    Ok(LikelyTests::run(pool, probes, mutants, tests)?.map(|it| Box::new(it) as _))
}

pub fn prepare<'a>(
    environment: &'a Environment,
    command: &'a TestCommand,
    outlines: &'a Outlines,
    mutants: &[&'a Mutant],
    context: Context<'a>,
) -> Result<Box<dyn TestRunner + 'a>> {
    (context.emit)(BASELINE);
    let pool = Arc::new(WorkerPool::new(environment, command, mutants, context)?);
    let (context, bare) = (&pool.context, BareCommand(Arc::clone(&pool)));
    let hosted = |engine| -> Result<Option<Box<dyn TestRunner + 'a>>> {
        let probes = match engine {
            EngineKind::Fast => Probes::for_baseline(outlines, mutants),
            EngineKind::Plain => Probes::of(outlines, &[]),
        };
        let measured = Measurements::take(&pool, &probes, engine)?;
        let runner = |it| HostedRunner::new(Arc::clone(&pool), it, probes.into(), mutants, engine);
        Ok(measured.map(|it| Box::new(runner(it)) as _))
    };
    let wants_speed = context.settings.testing.engine == Engine::Auto;
    if context.part.is_some() {
        let is_possible = command.runner.is_some() && wants_speed;
        let runner = is_possible.then(|| hosted(EngineKind::Fast)).transpose()?;
        return runner.flatten().ok_or_else(|| {
            Error::new(
                "the changed tests do not pass by themselves",
                "Run the whole suite.",
            )
        });
    }
    if command.runner.is_some() {
        if let Some(runner) = hosted(if wants_speed {
            EngineKind::Fast
        } else {
            EngineKind::Plain
        })? {
            return Ok(runner);
        }
        // The bare command also runs what --skip-test leaves out, so it then has only the last word.
        let runs_more = !context.settings.testing.skip.is_empty();
        if !runs_more {
            red::require_green(&pool)?;
        }
        if wants_speed && let Some(runner) = hosted(EngineKind::Plain)? {
            context.notice(slow_routes::of_probes(pool.last_failure()).notice(mutants.len()));
            return Ok(runner);
        }
        if runs_more {
            red::require_green(&pool)?;
        }
        context.notice(slow_routes::of_runtime(pool.last_failure()).notice(mutants.len()));
    } else {
        context.notice(slow_routes::of_command(&command.line).notice(mutants.len()));
    }
    if !context.settings.testing.skip.is_empty() {
        return Err(Error::new(
            format!("fang cannot skip tests of `{}`", command.line),
            "Leave them out in the command itself, and drop --skip-test.",
        ));
    }
    Ok(Box::new(ShellRunner::start(
        bare,
        pool.constraints().workers,
        context,
    )?))
}
