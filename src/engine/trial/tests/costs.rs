//! The work that the judge spares. Counts are bounds, so that a rule may gain a run.

use parking_lot::Mutex;

use super::examples::{model, mutant};
use super::fake::{Engine, FakeRunner, Harm, Model, ModelMutant, ModelTest};
use super::{judge, judge_with};
use crate::model::{Effects, Status, Verdict};

const MUTANTS: usize = 20;

fn killable(count: usize) -> Model {
    model(ModelTest::default(), vec![mutant(Some(Harm::Fails)); count])
}

fn at_import(harm: Option<Harm>, has_known_users: bool) -> ModelMutant {
    ModelMutant {
        runs_at_import: true,
        has_known_users,
        ..mutant(harm)
    }
}

#[test]
fn a_test_proves_itself_steady_only_once() {
    assert!(judge(&killable(MUTANTS)).log.runs < 4 * MUTANTS);
}

#[test]
fn a_late_test_kills_in_the_reused_process_and_so_does_an_early_one_before_it() {
    let harming = |test| ModelMutant {
        covered_by: (0..30).collect(),
        harm: [(test, Harm::Fails)].into(),
        ..ModelMutant::default()
    };
    for test in [0, 29] {
        let judged = judge(&Model {
            tests: vec![ModelTest::default(); 30],
            mutants: vec![harming(test)],
            ..Model::default()
        });
        assert_eq!(judged.verdicts[0].killer(), Some(&*format!("t{test}")));
        assert_eq!(judged.log.processes, 0);
    }
}

#[test]
fn a_test_that_cannot_run_twice_soon_stays_out_of_the_reused_process() {
    let mut model = killable(MUTANTS);
    model.tests[0].runs_only_once = true;
    let log = judge(&model).log;
    assert!(log.runs - log.processes < MUTANTS / 2);
}

#[test]
fn a_kill_that_is_rechecked_on_the_spot_takes_about_one_process() {
    let mut model = killable(MUTANTS);
    // An edit of long-lived state gets a process of its own.
    model.mutants.iter_mut().for_each(|it| it.leaks = true);
    let processes = judge(&model).log.processes;
    assert!((MUTANTS..2 * MUTANTS).contains(&processes), "{processes}");
}

#[test]
fn a_kill_without_a_recheck_takes_one_round() {
    for engine in [Engine::Switching, Engine::Shell] {
        let log = judge(&Model {
            engine,
            ..killable(MUTANTS)
        })
        .log;
        assert!(log.runs < 4 * MUTANTS, "{engine:?}");
    }
}

#[test]
fn the_test_that_turns_a_group_red_finds_its_culprit() {
    let mut mutants = vec![mutant(None); 16];
    mutants[5] = ModelMutant {
        covered_by: [0, 1].into(),
        harm: [(1, Harm::Fails)].into(),
        is_misreported: true,
        ..at_import(None, true)
    };
    let mut model = model(ModelTest::default(), mutants);
    model.tests.push(ModelTest::default());
    let judged = judge(&model);
    assert_eq!(judged.verdicts[5].killer(), Some("t1"));
    assert!(judged.log.whole_runs.len() <= 3);
}

#[test]
fn a_survivor_that_most_of_a_slow_suite_covers_meets_that_only_once() {
    let everywhere = ModelMutant {
        covered_by: (0..30).collect(),
        ..ModelMutant::default()
    };
    let judged = judge(&Model {
        tests: vec![ModelTest::default(); 30],
        mutants: vec![everywhere],
        has_slow_tests: true,
        ..Model::default()
    });
    assert_eq!(judged.verdicts, [Verdict::Survived { confirmed: true }]);
    assert!(judged.log.tests_run < 40, "{}", judged.log.tests_run);
}

#[test]
fn survivors_whose_users_are_unknown_share_a_suite_where_screening_is_quick() {
    let whole_runs = |screens_quickly| {
        let judged = judge(&Model {
            screens_quickly,
            ..model(ModelTest::default(), vec![at_import(None, false); 6])
        });
        assert_eq!(judged.verdicts[5], Verdict::Survived { confirmed: true });
        judged.log.whole_runs.len()
    };
    assert_eq!([whole_runs(true), whole_runs(false)], [1, 6]);
}

#[test]
fn a_later_reader_of_a_cached_result_kills_without_a_run_of_the_suite() {
    let cached = ModelMutant {
        covered_by: (0..10).collect(),
        harm: [(7, Harm::Fails)].into(),
        runs_once: true,
        leaks: true,
        undoes_leaks: true,
        ..ModelMutant::default()
    };
    let judged = judge(&Model {
        tests: vec![ModelTest::default(); 10],
        mutants: vec![cached],
        ..Model::default()
    });
    assert_eq!(judged.verdicts[0].killer(), Some("t7"));
    assert!(judged.log.whole_runs.is_empty());
}

#[test]
fn a_mutant_that_its_own_suite_kills_meets_no_dependant_s() {
    let (model, own, theirs) = (killable(3), Mutex::default(), Mutex::default());
    let runners = [&own, &theirs].map(|it| Box::new(FakeRunner::new(&model, it)) as _);
    let judged = judge_with(vec![runners.into()], &[Effects::NONE; 3], 1);
    assert!(
        judged
            .verdicts
            .iter()
            .all(|it| it.status() == Status::Killed)
    );
    assert_eq!(theirs.lock().runs, 0);
}

#[test]
fn the_floor_is_the_time_of_the_tests_that_each_verdict_rests_on() {
    let mutants = vec![
        mutant(Some(Harm::Fails)),
        mutant(None),
        ModelMutant::default(),
        at_import(None, true),
        at_import(None, false),
    ];
    let effort = judge(&model(ModelTest::default(), mutants)).effort;
    // Each test takes 10 ms, and the last mutant needs both.
    assert_eq!((effort.floor_seconds * 1000.0).round(), 50.0);
    assert_eq!(effort.import_mutants, 2);
}

#[test]
fn mutants_on_one_slow_route_share_a_notice() {
    let mutants = vec![at_import(None, false), mutant(None), at_import(None, false)];
    let judged = judge(&Model {
        engine: Engine::Switching,
        ..model(ModelTest::default(), mutants)
    });
    let notice = "Each of 2 mutants needs a build, because it has no switch. Wait.";
    assert_eq!(judged.notices, [notice]);
}
