//! Single rules of the judge, each on the smallest suite that shows it.

use std::path::PathBuf;
use std::time::Duration;

use parking_lot::Mutex;

use super::fake::{Engine, FakeRunner, Flake, Harm, Model, ModelMutant, ModelTest};
use super::{judge, judge_with};
use crate::model::{Effects, Error, Mutant, Result, Status, Verdict};
use crate::runner::{
    Activation, Baseline, Capabilities, Coverage, Failure, FailureKind, Outcome, RunRequest,
    RunResult, TestRunner,
};
use crate::sandbox::Refusal;

const ENGINES: [Engine; 3] = [Engine::Forking, Engine::Switching, Engine::Shell];
const CONFIRMED: Verdict = Verdict::Survived { confirmed: true };

/// The first test covers it.
pub fn mutant(harm: Option<Harm>) -> ModelMutant {
    ModelMutant {
        covered_by: [0].into(),
        harm: harm.map(|it| (0, it)).into_iter().collect(),
        ..ModelMutant::default()
    }
}

pub fn model(test: ModelTest, mutants: Vec<ModelMutant>) -> Model {
    Model {
        tests: vec![test],
        mutants,
        ..Model::default()
    }
}

fn flaky(flake: Flake) -> ModelTest {
    ModelTest {
        flake,
        ..ModelTest::default()
    }
}

fn statuses(model: &Model) -> Vec<Status> {
    judge(model).verdicts.iter().map(Verdict::status).collect()
}

#[test]
fn each_kind_of_harm_has_its_status() {
    use Harm::{Blocks, Crashes, Fails, Loops, Sleeps};
    use Status::{Crashed, Killed, Survived, Timeout};
    let mutants = [Fails, Crashes, Loops, Blocks, Sleeps].map(|it| mutant(Some(it)));
    for engine in ENGINES {
        let model = Model {
            engine,
            ..model(ModelTest::default(), mutants.to_vec())
        };
        assert_eq!(
            statuses(&model),
            [Killed, Crashed, Timeout, Timeout, Survived],
            "{engine:?}"
        );
    }
}

#[test]
fn one_flake_kills_nothing_even_if_the_test_cannot_run_twice_in_a_process() {
    let test = ModelTest {
        runs_only_once: true,
        ..flaky(Flake::Periodic {
            period: 1000,
            phase: 1,
        })
    };
    for engine in ENGINES {
        let judged = judge(&Model {
            engine,
            ..model(test.clone(), vec![mutant(None)])
        });
        assert_eq!(
            (judged.verdicts, judged.log.flakes),
            (vec![CONFIRMED], 1),
            "{engine:?}"
        );
    }
}

#[test]
fn a_kill_is_taken_back_once_its_test_is_seen_to_flake() {
    let mut has_killed_by_chance = false;
    for seed in 0..40 {
        let test = flaky(Flake::Random { percent: 40, seed });
        has_killed_by_chance |=
            statuses(&model(test.clone(), vec![mutant(None)])) == [Status::Killed];
        let among_many = statuses(&model(test, vec![mutant(None); 30]));
        assert!(!among_many.contains(&Status::Killed), "seed {seed}");
    }
    assert!(has_killed_by_chance);
}

#[test]
fn a_flaky_test_still_kills_and_confirms_nothing_by_itself() {
    let test = ModelTest {
        has_flaked_in_baseline: true,
        ..flaky(Flake::Periodic {
            period: 3,
            phase: 0,
        })
    };
    let judged = judge(&model(test, vec![mutant(Some(Harm::Fails)), mutant(None)]));
    let killed = Verdict::Killed {
        by: Some("t0".into()),
    };
    assert_eq!(
        judged.verdicts,
        [killed, Verdict::Survived { confirmed: false }]
    );
    assert!(judged.notices[0].starts_with("t0 is flaky"));
}

#[test]
fn a_flaky_test_that_no_longer_passes_is_left_out_and_no_survivor_is_confirmed() {
    let red = ModelTest {
        has_flaked_in_baseline: true,
        ..flaky(Flake::Periodic {
            period: 1,
            phase: 0,
        })
    };
    let mut model = model(ModelTest::default(), vec![mutant(None); 3]);
    model.tests.push(red);
    assert_eq!(
        judge(&model).verdicts,
        vec![Verdict::Survived { confirmed: false }; 3]
    );
}

#[test]
fn a_test_that_has_gone_red_for_good_gives_errors() {
    let model = model(
        flaky(Flake::Periodic {
            period: 1,
            phase: 0,
        }),
        vec![mutant(None)],
    );
    let verdict = &judge(&model).verdicts[0];
    assert!(
        verdict
            .detail()
            .unwrap()
            .starts_with("t0 has begun to fail without any mutant")
    );
}

#[test]
fn a_form_check_is_named_and_neither_kills_nor_reaches() {
    let judged = judge(&Model {
        form_check: Some(0),
        ..model(ModelTest::default(), vec![mutant(Some(Harm::Fails))])
    });
    assert_eq!(judged.verdicts, [Verdict::Unreached]);
    assert!(judged.notices[0].starts_with("t0 checks the form"));
}

#[test]
fn a_wait_during_a_slow_spell_is_no_timeout() {
    let model = Model {
        slow_spell: 0..3,
        ..model(ModelTest::default(), vec![mutant(None)])
    };
    assert_eq!(judge(&model).verdicts, [CONFIRMED]);
}

#[test]
fn survivors_without_effects_share_one_run_of_the_suite() {
    let judged = judge(&model(ModelTest::default(), vec![mutant(None); 8]));
    assert_eq!(judged.verdicts, vec![CONFIRMED; 8]);
    assert_eq!(judged.log.whole_runs, [Vec::from_iter(0..8)]);
}

#[test]
fn kills_by_a_steady_test_need_no_process_of_their_own() {
    let judged = judge(&model(
        ModelTest::default(),
        vec![mutant(Some(Harm::Fails)); 8],
    ));
    assert!(judged.verdicts.iter().all(|it| it.killer() == Some("t0")));
    assert_eq!(judged.log.processes, 0);
}

#[test]
fn a_test_that_fails_by_turns_in_one_process_kills_nothing() {
    for cycle in 2..6 {
        let test = ModelTest {
            cycle,
            ..ModelTest::default()
        };
        let judged = judge(&model(test, vec![mutant(None); 12]));
        assert_eq!(judged.verdicts, vec![CONFIRMED; 12], "{cycle}");
    }
}

#[test]
fn survivors_that_run_at_import_share_a_run_if_their_users_are_known() {
    let runs = |has_known_users| {
        let at_import = ModelMutant {
            runs_at_import: true,
            has_known_users,
            ..mutant(None)
        };
        let judged = judge(&model(ModelTest::default(), vec![at_import; 3]));
        assert_eq!(judged.verdicts, vec![CONFIRMED; 3]);
        judged.log.whole_runs
    };
    assert_eq!(runs(true), [[0, 1, 2]]);
    assert_eq!(runs(false), [[0], [1], [2]]);
}

#[test]
fn edits_that_undo_each_other_are_confirmed_apart() {
    let leaks = ModelMutant {
        leaks: true,
        ..mutant(None)
    };
    let undoes = ModelMutant {
        undoes_leaks: true,
        ..mutant(None)
    };
    let model = model(ModelTest::default(), vec![leaks, undoes]);
    assert_eq!(statuses(&model), [Status::Killed, Status::Survived]);
}

#[test]
fn an_edit_that_another_hides_is_run_again() {
    let leaks = ModelMutant {
        leaks: true,
        ..mutant(None)
    };
    let hides = ModelMutant {
        hides: Some(0),
        ..mutant(None)
    };
    let model = model(ModelTest::default(), vec![leaks, hides]);
    assert_eq!(statuses(&model), [Status::Killed, Status::Survived]);
}

#[test]
fn a_dependant_s_tests_have_the_last_word() {
    let unreached = ModelMutant::default();
    let own = model(
        ModelTest::default(),
        vec![
            mutant(None),
            unreached.clone(),
            unreached.clone(),
            mutant(None),
        ],
    );
    let leaks = ModelMutant {
        leaks: true,
        ..mutant(None)
    };
    let theirs = model(
        ModelTest::default(),
        vec![mutant(Some(Harm::Fails)), mutant(None), unreached, leaks],
    );
    let log = Mutex::default();
    let runners = [&own, &theirs].map(|it| Box::new(FakeRunner::new(it, &log)) as _);
    let verdicts = judge_with(vec![runners.into()], &[Effects::NONE; 4], 1).verdicts;
    let statuses = Vec::from_iter(verdicts.iter().map(Verdict::status));
    assert_eq!(
        statuses,
        [
            Status::Killed,
            Status::Survived,
            Status::Unreached,
            Status::Killed
        ]
    );
}

/// A suite without names or coverage, whose every run is `run`.
struct Scripted<Run>(Baseline, Run);

impl<Run: Fn(usize, &RunRequest) -> Result<RunResult> + Send + Sync> TestRunner for Scripted<Run> {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            workers: 1,
            ..Capabilities::default()
        }
    }

    fn baseline(&self) -> &Baseline {
        &self.0
    }

    fn coverage(&self, _: &Mutant) -> Coverage {
        Coverage::Unknown
    }

    fn activations(&self, _: &Mutant) -> &'static [Activation] {
        &[Activation::Edit]
    }

    fn run(&self, worker: usize, request: &RunRequest) -> Result<RunResult> {
        self.1(worker, request)
    }

    fn files_read(&self) -> Vec<PathBuf> {
        Vec::new()
    }
}

fn verdict_of(run: impl Fn(usize, &RunRequest) -> Result<RunResult> + Send + Sync) -> Verdict {
    let runner = Box::new(Scripted(Baseline::default(), run));
    judge_with(vec![vec![runner]], &[Effects::NONE], 1)
        .verdicts
        .remove(0)
}

#[test]
fn a_failure_after_a_refused_write_is_set_aside() {
    let verdict = verdict_of(|_, request| {
        Ok(match request.is_control {
            true => Outcome::Passed.into(),
            false => RunResult {
                refusal: Some(Refusal {
                    path: Some("/data".into()),
                }),
                ..Outcome::Failed(Failure::from(FailureKind::Test)).into()
            },
        })
    });
    assert!(matches!(verdict, Verdict::Refused { detail } if detail.contains("/data")));
}

#[test]
fn a_runner_s_own_failure_is_an_error() {
    let verdict = verdict_of(|_, _| Err(Error::new("the disk is full", "Free some space.")));
    assert_eq!(verdict.detail(), Some("the disk is full. Free some space."));
}

#[test]
fn a_run_that_another_has_disturbed_is_repeated_alone() {
    let outcome = |is_alone| {
        if is_alone {
            Outcome::Passed
        } else {
            Outcome::Disturbed
        }
    };
    assert_eq!(
        verdict_of(|_, request| Ok(outcome(request.is_alone).into())),
        CONFIRMED
    );
}

#[test]
fn two_packages_never_have_one_worker_at_once() {
    let in_use = [Mutex::new(()), Mutex::new(())];
    let run = |worker: usize, _: &RunRequest| {
        let _worker = in_use[worker].try_lock().expect("the worker is taken");
        std::thread::sleep(Duration::from_millis(1));
        Ok(Outcome::Passed.into())
    };
    let package = || vec![Box::new(Scripted(Baseline::default(), &run)) as _];
    let verdicts = judge_with(vec![package(), package()], &[Effects::NONE; 20], 2).verdicts;
    assert_eq!(verdicts, vec![CONFIRMED; 20]);
}
