//! Takes a plan's mutants through screening, baselines, trials and explanation.

use std::collections::{BTreeMap, BTreeSet};

use super::plan::{Plan, PlannedMutant};
use super::schedule::Run;
use super::services::Services;
use super::{estimate, explain, mask};
use crate::lang::{Batch, Context};
use crate::model::{Error, Event, Mutant, Result, Verdict};
use crate::sandbox;
use crate::store::Cache;

/// Gives the verdicts that need no test.
pub fn screen(plan: &mut Plan, context: &Context) -> Result<()> {
    for (position, planned) in plan.packages.iter().enumerate() {
        let mutants = open_mutants(&plan.sample, position);
        if mutants.is_empty() {
            continue;
        }
        let verdicts = planned
            .package
            .screen(&mutants, &planned.package.context(context))?;
        let open = plan
            .sample
            .iter_mut()
            .filter(|entry| is_open(entry, position));
        open.zip(verdicts)
            .for_each(|(entry, verdict)| entry.verdict = verdict);
    }
    Ok(())
}

/// Says whether the run was cut short. Verdicts reached before an error are kept in the plan.
pub fn run(plan: &mut Plan, cache: &Cache, context: &Context) -> Result<bool> {
    let result = screen(plan, context).and_then(|()| test(plan, cache, context));
    sandbox::sweep_orphans();
    context
        .writes
        .undo()
        .into_iter()
        .for_each(|it| context.notice(it));
    mask::results(plan, context.settings);
    match result {
        Err(Error::Stopped) => Ok(true),
        result => result.map(|()| false),
    }
}

fn is_open(entry: &PlannedMutant, package: usize) -> bool {
    entry.package == package && entry.verdict.is_none()
}

/// A run that was cut short may have left a cached survivor without its explanation.
fn needs_tests(entry: &PlannedMutant) -> bool {
    let is_unexplained =
        |verdict: &Verdict| verdict.status().is_undetected() && entry.explanation.is_none();
    entry.verdict.as_ref().is_none_or(is_unexplained)
}

fn open_mutants(sample: &[PlannedMutant], package: usize) -> Vec<&Mutant> {
    sample
        .iter()
        .filter(|entry| is_open(entry, package))
        .map(|entry| &entry.mutant)
        .collect()
}

fn test(plan: &mut Plan, cache: &Cache, context: &Context) -> Result<()> {
    let mut work = BTreeMap::<usize, Vec<&Mutant>>::new();
    for entry in plan.sample.iter().filter(|it| needs_tests(it)) {
        work.entry(entry.package).or_default().push(&entry.mutant);
    }
    let packages = Vec::from_iter(work.keys().map(|&at| &*plan.packages[at].package));
    let services = Services::for_packages(packages.iter().copied(), context)?;
    let contexts = Vec::from_iter(packages.iter().map(|it| it.context(context)));
    let skipped = packages.iter().flat_map(|it| it.skipped_tests());
    if let skip @ [_, ..] = &Vec::from_iter(BTreeSet::from_iter(skipped))[..] {
        let skip = skip.join("`, `");
        context.notice(format!("Tests whose name holds `{skip}` are left out."));
    }
    let mut batches = BTreeMap::new();
    for ((position, mutants), context) in work.into_iter().zip(&contexts) {
        let batch = plan.packages[position].package.prepare(&mutants, context);
        if (batch.is_err() || batches.len() + 1 == packages.len())
            && let Some(notice) = context.writes.notice()
        {
            context.notice(notice);
        }
        let batch = batch.map_err(|error| plan.blame(position, error))?;
        let forecast = estimate::forecast(&*batch, mutants.len(), context.settings.testing.jobs);
        forecast
            .map(Event::Aside)
            .into_iter()
            .for_each(context.emit);
        batches.insert(position, batch);
    }
    let run = Run::new(&plan.sample, &batches, cache, context);
    let result = run.until_done();
    let (effort, verdicts) = (run.effort(), run.into_verdicts());
    let explained = result.and_then(|()| explain::run(&plan.sample, &verdicts, &batches, context));
    let facts = |(position, batch): (usize, Box<dyn Batch + '_>)| {
        (
            position,
            batch.engine(),
            batch.leaves_tests_out(),
            batch.files_read(),
        )
    };
    let facts = Vec::from_iter(batches.into_iter().map(facts));
    drop(services);
    plan.effort = effort;
    plan.sample
        .iter_mut()
        .zip(verdicts)
        .for_each(|(entry, verdict)| entry.verdict = verdict);
    for (position, engine, leaves_tests_out, files_read) in facts {
        let planned = &mut plan.packages[position];
        planned.suite.engine = engine;
        (planned.leaves_tests_out, planned.files_read) = (leaves_tests_out, Some(files_read));
    }
    for (position, explanation) in explained? {
        plan.sample[position].explanation = Some(explanation);
    }
    Ok(())
}
