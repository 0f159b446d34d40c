//! What follows for a diff from its verdicts: the account of its lines, and two gates.

use std::collections::{HashMap, HashSet};

use crate::model::{
    Error, Gate, GateName, LineCounts, LineKind, MutantReport, Operator, Report, Status,
    UndoOutcome,
};

/// Keeps the `Operator::Function` mutants that show a gap, which no other mutant does. Any test that
/// gets to a function detects that it fails at once, and that must not lift the score.
pub fn keep_unreached_functions(report: &mut Report) {
    let is_check = |it: &MutantReport| it.has_operator(Operator::Function);
    let others = report
        .mutants
        .iter()
        .filter(|it| !is_check(it) && it.status != Status::Unviable);
    let bodies = HashSet::<_>::from_iter(others.map(|it| (it.path.clone(), it.span)));
    take_out(report, |it| {
        let shows_no_gap = it.status.is_detected()
            || it.is_set_aside_for_a_write()
            || matches!(it.status, Status::NotRun | Status::Unviable);
        is_check(it) && (shows_no_gap || bodies.contains(&(it.path.clone(), it.span)))
    });
}

/// Out of their files' scope, too.
pub fn take_out(report: &mut Report, leaves: impl Fn(&MutantReport) -> bool) -> Vec<MutantReport> {
    let gone = Vec::from_iter(report.mutants.extract_if(.., |it| leaves(it)));
    let mut counts = HashMap::<_, usize>::new();
    gone.iter()
        .for_each(|it| *counts.entry(&it.path).or_default() += 1);
    for file in &mut report.files {
        let count = counts.get(&file.path).unwrap_or(&0);
        file.counts.in_scope = file.counts.in_scope.saturating_sub(*count);
    }
    report.counts.in_scope = report.counts.in_scope.saturating_sub(gone.len());
    gone
}

pub fn count_lines(report: &mut Report) {
    let Some(change) = &mut report.change else {
        return;
    };
    let statuses = HashMap::<_, _>::from_iter(report.mutants.iter().map(|it| (&it.id, it.status)));
    let kind_of = |id| match statuses.get(id) {
        None | Some(Status::NotRun | Status::Error) => LineKind::NotRun,
        Some(Status::Ignored) => LineKind::Exempted,
        Some(Status::Unviable | Status::NotCompiled) => LineKind::NotMeasurable,
        Some(_) => LineKind::Measured,
    };
    for stretch in &mut change.stretches {
        let unreached = stretch
            .function
            .iter()
            .filter(|it| statuses.contains_key(it));
        let kinds = stretch.mutants.iter().chain(unreached).map(kind_of);
        stretch.kind = kinds.min().unwrap_or(match stretch.function {
            Some(_) => LineKind::NotMeasurable,
            None => stretch.kind,
        });
    }
    change.lines = LineCounts::of(&change.stretches);
    change.functions.sort();
    change.functions.dedup();
}

/// No waiver applies to these.
pub fn gates(report: &Report) -> impl Iterator<Item = Gate> {
    let (rules, change) = (&report.gate_rules, report.change.as_ref());
    let tests = change
        .and_then(|it| it.tests.as_ref())
        .filter(|it| !it.only_adds);
    let lost = report.lost_kills.len();
    let is_cut = tests.is_some_and(|it| it.partial);
    let has_lost_kills_gate = rules.can_fail() && (tests.is_some() || lost > 0);
    let is_unknown =
        lost == 0 && tests.is_some_and(|it| it.compared == 0 && !it.problems.is_empty());
    let lost_kills = has_lost_kills_gate.then(|| Gate {
        value: (!is_unknown || is_cut).then_some(lost as f64),
        ..at_most(GateName::LostKills, 0, lost, is_cut.into())
    });
    let count = |outcome| change.map_or(0, |it| it.with_outcome(outcome).count());
    let untested = rules.max_untested_changes.map(|most| {
        let [untested, open] = [UndoOutcome::Untested, UndoOutcome::NotRun].map(count);
        at_most(GateName::MaxUntestedChanges, most, untested, open)
    });
    lost_kills.into_iter().chain(untested)
}

/// `open` more may yet count.
fn at_most(name: GateName, most: usize, count: usize, open: usize) -> Gate {
    Gate {
        value: Some(count as f64),
        passed: count + open <= most,
        inconclusive: count <= most && count + open > most,
        ..Gate::demanding(name, most as f64)
    }
}

/// Why such a gate is inconclusive.
pub fn doubt(gate: &Gate) -> Option<Error> {
    match gate.name {
        GateName::LostKills => Some(Error::new(
            "the budget ran out before the change's tests were compared with the base's",
            "Raise --budget, or lower --compare-sample.",
        )),
        GateName::MaxUntestedChanges => Some(Error::new(
            "not every changed function was tried with its earlier code",
            "Run fang on the diff again, with enough --budget; a retest does not try those.",
        )),
        GateName::MinScore
        | GateName::TargetScore
        | GateName::MaxSurvivors
        | GateName::CriticalPath => None,
    }
}
