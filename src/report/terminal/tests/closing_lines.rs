//! The lines that scripts match, which are all that `--quiet` prints.

use super::*;

#[track_caller]
fn check(killed: usize, survived: usize, view: View, expected: &[&str]) {
    let mutants = [
        boundaries(Status::Killed, killed),
        boundaries(Status::Survived, survived),
    ];
    let run = report_of(mutants.concat(), &view.rules);
    let expected = expected.join("\n") + "\n";
    assert!(report(&run, &view).ends_with(&expected));
    assert_eq!(
        report(
            &run,
            &View {
                verbosity: Verbosity::Quiet,
                ..view
            }
        ),
        expected
    );
}

fn with(change: impl FnOnce(&mut GateRules)) -> View {
    let mut view = gated(80.0);
    change(&mut view.rules);
    view
}

#[test]
fn a_run_ends_with_its_score_and_gate() {
    check(44, 16, View::default(), &["Mutation score: 73.3%"]);
    check(
        44,
        16,
        gated(80.0),
        &["Mutation score: 73.3% (threshold: 80%) — FAIL"],
    );
    check(
        44,
        16,
        gated(72.5),
        &["Mutation score: 73.3% (threshold: 72.5%) — PASS"],
    );
    check(
        2,
        1,
        gated(66.7),
        &["Mutation score: 66.67% (threshold: 66.7%) — FAIL"],
    );
    check(
        0,
        0,
        gated(80.0),
        &["Mutation score: n/a (threshold: 80%) — PASS"],
    );
}

#[test]
fn each_gate_has_a_line() {
    let both = [
        "Survivors: 2 (limit: 2) — PASS",
        "Mutation score: 50.0% (threshold: 80%) — FAIL",
    ];
    check(2, 2, with(|rules| rules.max_survivors = Some(2)), &both);
    let view = with(|rules| (rules.min_score, rules.max_survivors) = (None, Some(1)));
    check(
        2,
        2,
        view,
        &["Mutation score: 50.0%", "Survivors: 2 (limit: 1) — FAIL"],
    );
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
    check(1, 1, with(|rules| rules.min_mutants = 5), &waived);
    let view = with(|rules| (rules.advisory, rules.min_mutants) = (true, 5));
    check(
        2,
        0,
        view,
        &["Mutation score: 100.0% (threshold: 80%) — PASS"],
    );
}

#[test]
fn an_interrupted_run_does_not_pass() {
    let view = View {
        interrupted: true,
        ..gated(80.0)
    };
    check(
        2,
        0,
        view,
        &["Mutation score: 100.0% (threshold: 80%) — INCONCLUSIVE"],
    );
}
