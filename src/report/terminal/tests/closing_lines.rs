//! The lines that scripts match, which are all that `--quiet` prints.

use super::*;
use crate::model::CriticalPath;

#[track_caller]
fn check_report(run: &Report, expected: &[&str]) {
    let expected = expected.join("\n") + "\n";
    assert!(
        report(run, &View::default()).ends_with(&expected),
        "{run:#?}"
    );
    let quiet = View {
        verbosity: Verbosity::Quiet,
        ..View::default()
    };
    assert_eq!(report(run, &quiet), expected);
}

#[track_caller]
fn check(killed: usize, survived: usize, rules: GateRules, expected: &[&str]) {
    let mutants = [
        boundaries(Status::Killed, killed),
        boundaries(Status::Survived, survived),
    ];
    check_report(&report_of(mutants.concat(), &rules), expected);
}

fn with(change: impl FnOnce(&mut GateRules)) -> GateRules {
    let mut rules = gated(80.0);
    change(&mut rules);
    rules
}

#[test]
fn a_run_ends_with_its_score_and_gate() {
    check(44, 16, GateRules::default(), &["Mutation score: 73.3%"]);
    for (killed, survived, least, line) in [
        (44, 16, 80.0, "73.3% (threshold: 80%) — FAIL"),
        (44, 16, 72.5, "73.3% (threshold: 72.5%) — PASS"),
        (2, 1, 66.7, "66.67% (threshold: 66.7%) — FAIL"),
        (0, 0, 80.0, "n/a (threshold: 80%) — PASS"),
    ] {
        check(
            killed,
            survived,
            gated(least),
            &[&format!("Mutation score: {line}")],
        );
    }
}

#[test]
fn each_gate_has_a_line() {
    let rules = with(|rules| {
        (rules.max_survivors, rules.target_score) = (Some(2), Some(90.0));
        rules.critical_paths = vec![CriticalPath {
            glob: "pay/**".into(),
            min_score: 95.0,
            warn_only: false,
        }];
    });
    let all = [
        "Target score: 50.0% (target: 90%) — MISSED",
        "Survivors: 2 (limit: 2) — PASS",
        "Critical path pay/**: not in scope (threshold: 95%) — PASS",
        "Mutation score: 50.0% (threshold: 80%) — FAIL",
    ];
    check(2, 2, rules, &all);
    let rules = with(|rules| (rules.min_score, rules.max_survivors) = (None, Some(1)));
    check(
        2,
        2,
        rules,
        &["Mutation score: 50.0%", "Survivors: 2 (limit: 1) — FAIL"],
    );
}

#[test]
fn a_failed_run_never_ends_in_a_pass() {
    let lines = [
        "Mutation score: 80.0% (threshold: 80%) — PASS",
        "Survivors: 2 (limit: 1) — FAIL",
    ];
    check(8, 2, with(|rules| rules.max_survivors = Some(1)), &lines);
}

#[test]
fn leniency_is_named_only_when_it_changes_the_outcome() {
    let advised = [
        "The gate failed, but --advisory lets the run pass.",
        "Mutation score: 50.0% (threshold: 80%) — FAIL",
    ];
    check(1, 1, with(|rules| rules.advisory = true), &advised);
    let waived = [
        "The gate is waived: 2 mutants scored, fewer than --min-mutants 5.",
        "Mutation score: 50.0% (threshold: 80%) — PASS",
    ];
    check(1, 1, with(|rules| rules.min_mutants = Some(5)), &waived);
    let rules = with(|rules| (rules.advisory, rules.min_mutants) = (true, Some(5)));
    check(
        2,
        0,
        rules,
        &["Mutation score: 100.0% (threshold: 80%) — PASS"],
    );
}

#[test]
fn an_interrupted_run_does_not_pass() {
    let mut run = report_of(boundaries(Status::Killed, 2), &gated(80.0));
    run.interrupted = true;
    check_report(
        &run,
        &["Mutation score: 100.0% (threshold: 80%) — INCONCLUSIVE"],
    );
}
