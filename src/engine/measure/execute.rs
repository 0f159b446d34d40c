//! Takes a plan's mutants through screening, baselines, trials and explanation.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::dependants::Dependants;
use super::rounds::Rounds;
use super::services::Services;
use super::{likely, mask};
use crate::engine::plan::{Plan, PlannedMutant};
use crate::engine::skipped_tests;
use crate::engine::trial::{Judge, KillHistory, PendingMutant, Surroundings, early, explain};
use crate::lang::{self, Context, Package};
use crate::model::{Effects, Effort, Error, Event, Explanation, Mutant, Phase, Result, Verdict};
use crate::runner::{Collected, Undetected};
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
    Surroundings::of(context).clean_up();
    mask::results(plan, context);
    match result {
        Err(Error::Stopped) => Ok(true),
        result => result.map(|()| false),
    }
}

fn is_open(entry: &PlannedMutant, package: usize) -> bool {
    entry.package == package && entry.verdict.is_none()
}

/// A run that was cut short may have left a cached survivor without its explanation.
fn needs_tests(entry: &PlannedMutant, plan: &Plan) -> bool {
    let is_unexplained =
        |it: &Verdict| it.status().is_undetected() && needs_explanation(entry, plan);
    entry.verdict.as_ref().is_none_or(is_unexplained)
}

/// If it is undetected.
fn needs_explanation(entry: &PlannedMutant, plan: &Plan) -> bool {
    entry.explanation.is_none()
        && !entry.mutant.checks_function()
        && plan.demands.only_tests.is_none()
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
    for entry in plan.sample.iter().filter(|it| needs_tests(it, plan)) {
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
    let mut around = Surroundings::of(context);
    around.demands = plan.demands.clone();
    around.is_comparison_ahead = plan.is_comparison_ahead;
    let (pending, history) = (pending(&plan.sample, cache), history(&plan.sample, cache));
    let (mut suites, mut dependants) = (BTreeMap::new(), BTreeMap::new());
    for ((position, mutants), context) in work.into_iter().zip(&contexts) {
        let own = Vec::from_iter(pending.iter().filter(|it| it.package == position));
        let (planned, around) = (&plan.packages[position], &around);
        let package = &*planned.package;
        let likely = match plan.demands.only_tests {
            None => likely::tests(&own, planned, &plan.changed_lines, context),
            Some(_) => Vec::new(),
        };
        let partial = match likely.is_empty() {
            true => Ok(None),
            false => package.prepare_partly(&mutants, &likely, context),
        };
        let prepare = || package.prepare(&mutants, context);
        let prepared = partial.and_then(|partial| {
            let mut suites = vec![match partial {
                Some(suite) => early::run(suite, &own, &history, around, prepare)?,
                None => Judge::new(prepare()?, around),
            }];
            let mut further = Dependants::of(package, &mutants, context)?;
            // A budget may end at any mutant, which must by then have met all suites.
            if context.stop.time_left().is_some() || suites[0].runner.collected().are_all_skipped {
                suites.extend(further.prepare_all(around)?);
            }
            Ok((suites, further))
        });
        if (prepared.is_err() || suites.len() + 1 == packages.len())
            && let Some(notice) = context.writes.notice()
        {
            context.notice(notice);
        }
        let prepared =
            prepared.and_then(|it| skipped_tests::refuse_all(&it.0, context).map(|()| it));
        let (own, further) = prepared.map_err(|error| plan.blame(position, error))?;
        suites.insert(position, own);
        dependants.insert(position, further);
    }
    let rounds = Rounds {
        pending: &pending,
        history: &history,
        around: &around,
        suites,
        dependants,
        verdicts: vec![None; pending.len()],
        effort: Effort::default(),
    };
    let unexplained =
        (plan.sample.iter()).filter(|it| it.verdict.is_some() && needs_tests(it, plan));
    let (
        Rounds {
            suites,
            dependants,
            verdicts: fresh,
            effort,
            ..
        },
        result,
    ) = rounds.run(&unexplained.map(|it| it.package).collect());
    // A dependant's baseline may have widened the limits.
    if let Some(notice) = suites
        .values()
        .any(|it| it.len() > 1)
        .then(|| context.writes.notice())
        .flatten()
    {
        context.notice(notice);
    }
    let mut fresh = fresh.into_iter();
    let verdict = |it: &PlannedMutant| it.verdict.clone().or_else(|| fresh.next().flatten());
    let mut verdicts = Vec::from_iter(plan.sample.iter().map(verdict));
    let collected = suites
        .iter()
        .flat_map(|(&position, own)| own.iter().map(move |it| (position, it.runner.collected())));
    let collected = Vec::from_iter(collected);
    set_aside_test_code(plan, &mut verdicts, &collected, context)?;
    let explained = result.and_then(|()| explain_all(plan, &verdicts, &suites, context));
    let facts = |(position, suites): (usize, Vec<Judge>)| {
        let reads = Vec::from_iter(suites.iter().flat_map(|it| it.runner.files_read()));
        let leaves_tests_out =
            dependants[&position].is_incomplete || suites.iter().any(Judge::has_flaky_tests);
        (
            position,
            suites[0].runner.capabilities().engine,
            leaves_tests_out,
            reads,
        )
    };
    let facts = Vec::from_iter(suites.into_iter().map(facts));
    drop(services);
    plan.effort = effort;
    for (entry, verdict) in plan.sample.iter_mut().zip(verdicts) {
        entry.verdict = verdict;
    }
    for (position, engine, leaves_tests_out, files_read) in facts {
        let planned = &mut plan.packages[position];
        planned.suite.engine = engine;
        (planned.leaves_tests_out, planned.files_read) = (leaves_tests_out, Some(files_read));
        let own = collected.iter().filter(|it| it.0 == position);
        planned.skipped_tests = own.flat_map(|it| it.1.skipped.clone()).collect();
    }
    for (position, explanation) in explained? {
        plan.sample[position].explanation = Some(explanation);
    }
    Ok(())
}

/// Mutants of a test would be killed by that test. Only the baseline shows which files have some.
fn set_aside_test_code(
    plan: &Plan,
    verdicts: &mut [Option<Verdict>],
    collected: &[(usize, Collected)],
    context: &Context,
) -> Result<()> {
    let (snapshot, mut found) = (context.snapshot()?, BTreeSet::new());
    let files = collected.iter().flat_map(|it| &it.1.files);
    let files = files.filter_map(|it| it.strip_prefix(snapshot.project()).ok()?.to_str());
    let files = BTreeSet::from_iter(files.filter(|it| !plan.named.contains(*it)));
    for (entry, verdict) in plan.sample.iter().zip(verdicts) {
        if let Some(path) = files.get(entry.mutant.path()) {
            *verdict = Some(Verdict::TestCode);
            found.insert(path);
        }
    }
    for path in found {
        context.notice(format!(
            "Tests are collected from {path}, so its mutants are ignored. --exclude saves their \
             time, and --mutate-tests scores them."
        ));
    }
    Ok(())
}

/// The package's own suite and then its dependants'.
pub fn prepare<'a>(
    package: &'a dyn Package,
    mutants: &[&'a Mutant],
    context: &'a Context,
    around: &'a Surroundings,
) -> Result<Vec<Judge<'a>>> {
    let mut suites = vec![Judge::new(package.prepare(mutants, context)?, around)];
    suites.extend(Dependants::of(package, mutants, context)?.prepare_all(around)?);
    Ok(suites)
}

/// The mutants without a verdict, in the order of the sample.
fn pending<'a>(sample: &'a [PlannedMutant], cache: &'a Cache) -> Vec<PendingMutant<'a>> {
    let subject = |it: &'a PlannedMutant| PendingMutant {
        mutant: &it.mutant,
        package: it.package,
        effects: Effects::default(),
        last_killer: cache.last_killer(&it.mutant.id),
    };
    let mut pending = Vec::from_iter(sample.iter().filter(|it| it.verdict.is_none()).map(subject));
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for subject in &mut pending {
        by_file
            .entry(subject.mutant.path())
            .or_default()
            .push(subject);
    }
    by_file.into_par_iter().for_each(|(path, pending)| {
        let source = &pending[0].mutant.source;
        let edits = Vec::from_iter(pending.iter().map(|it| &it.mutant.change));
        let effects = lang::of(path).map(|it| it.effects(source, &edits));
        for (subject, effects) in pending.into_iter().zip(effects.into_iter().flatten()) {
            subject.effects = effects;
        }
    });
    pending
}

fn history<'a>(sample: &'a [PlannedMutant], cache: &Cache) -> KillHistory<'a> {
    let mut history = KillHistory::default();
    for PlannedMutant { mutant, .. } in sample {
        if let Some(killer) = cache.last_killer(&mutant.id) {
            history.note(mutant, killer);
        }
    }
    history
}

/// By position in the sample. `verdicts` stand in for the sample's own.
fn explain_all(
    plan: &Plan,
    verdicts: &[Option<Verdict>],
    suites: &BTreeMap<usize, Vec<Judge>>,
    context: &Context,
) -> Result<Vec<(usize, Explanation)>> {
    let mut by_package = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
    for (position, (entry, verdict)) in plan.sample.iter().zip(verdicts).enumerate() {
        let is_reached = match verdict {
            _ if !needs_explanation(entry, plan) => continue,
            Some(Verdict::Survived { .. }) => true,
            Some(Verdict::Unreached) => false,
            _ => continue,
        };
        let (mutant, wanted) = (&entry.mutant, by_package.entry(entry.package).or_default());
        wanted.extend([(position, Undetected { mutant, is_reached })]);
    }
    let mut explanations = Vec::new();
    for (package, (positions, undetected)) in by_package {
        let phase = Phase::Explain;
        (context.emit)(Event::Phase { phase, steps: None });
        explanations.extend(
            positions
                .into_iter()
                .zip(explain::run(&suites[&package], &undetected)?),
        );
    }
    Ok(explanations)
}
