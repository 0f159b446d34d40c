//! What the likeliest tests spare, counted in runs of the whole suite. The first of them is the baseline.

use super::examples::mutant;
use super::fake::{Harm, Model, ModelMutant, ModelTest};
use super::{Judged, judge};
use crate::model::Verdict;

const CONFIRMED: Verdict = Verdict::Survived { confirmed: true };

/// The first of three tests is the likely one.
fn judge_all(mutants: Vec<ModelMutant>) -> Judged {
    judge(&Model {
        tests: vec![ModelTest::default(); 3],
        likely_tests: 1,
        mutants,
        ..Model::default()
    })
}

fn covered_by(tests: &[usize], killer: Option<usize>) -> ModelMutant {
    ModelMutant {
        covered_by: tests.iter().copied().collect(),
        harm: killer.map(|it| (it, Harm::Fails)).into_iter().collect(),
        ..ModelMutant::default()
    }
}

#[test]
fn the_first_run_of_the_suite_confirms_the_survivors() {
    let judged = judge_all(vec![mutant(None), mutant(Some(Harm::Fails)), mutant(None)]);
    assert_eq!(judged.verdicts[1].killer(), Some("t0"));
    assert_eq!([&judged.verdicts[0], &judged.verdicts[2]], [&CONFIRMED; 2]);
    assert_eq!(judged.log.whole_runs, [[0, 2]]);
}

#[test]
fn without_survivors_the_suite_runs_once_unmutated() {
    let judged = judge_all(vec![mutant(Some(Harm::Fails)), covered_by(&[2], Some(2))]);
    assert_eq!(judged.verdicts[1].killer(), Some("t2"));
    assert_eq!(judged.log.whole_runs, [[0; 0]]);
}

#[test]
fn a_survivor_that_only_later_tests_reach_is_confirmed_later() {
    let judged = judge_all(vec![mutant(None), covered_by(&[2], None)]);
    assert_eq!(judged.verdicts, [CONFIRMED; 2]);
    assert_eq!(judged.log.whole_runs, [[0], [1]]);
}

#[test]
fn a_later_kill_voids_its_group_s_confirmation() {
    let judged = judge_all(vec![mutant(None), covered_by(&[0, 1, 2], Some(2))]);
    assert_eq!(judged.verdicts[1].killer(), Some("t2"));
    assert_eq!(judged.log.whole_runs, [vec![0, 1], vec![], vec![0]]);
}

#[test]
fn a_member_that_another_has_hidden_meets_its_tests_by_itself() {
    let hiding = ModelMutant {
        hides: Some(1),
        ..mutant(None)
    };
    let judged = judge_all(vec![hiding, covered_by(&[0, 2], Some(2))]);
    assert_eq!(judged.verdicts[0], CONFIRMED);
    assert_eq!(judged.verdicts[1].killer(), Some("t2"));
}

#[test]
fn a_test_that_has_passed_with_one_edit_alone_does_not_meet_it_again() {
    let judged = judge_all(vec![covered_by(&[0, 1], None), covered_by(&[0, 2], None)]);
    assert_eq!(judged.verdicts, [CONFIRMED; 2]);
    // The likely test for each, and the four of the suite.
    assert_eq!(judged.log.tests_run, 2 + 4);
}

#[test]
fn an_edit_that_any_test_may_depend_on_stays_out_of_the_baseline() {
    let judged = judge_all(vec![ModelMutant {
        runs_at_import: true,
        ..mutant(None)
    }]);
    assert_eq!(judged.verdicts, [CONFIRMED]);
    assert_eq!(judged.log.whole_runs, [vec![], vec![0]]);
}
