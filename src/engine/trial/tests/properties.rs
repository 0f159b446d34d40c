//! For random suites, the verdicts are those of the model.

use proptest::collection::{btree_set, hash_map, vec};
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;

use super::fake::{Engine, Flake, Harm, Model, ModelMutant, ModelTest};
use super::judge;
use crate::model::Verdict;
use crate::seeded::seeded;

const TESTS: usize = 5;

fn mutant(count: usize) -> impl Strategy<Value = ModelMutant> {
    use Harm::{Blocks, Crashes, Fails, Loops, Sleeps};
    let harm = select(vec![Fails, Fails, Fails, Crashes, Loops, Blocks, Sleeps]);
    let rare = || prop::bool::weighted(0.2);
    let parts = (
        btree_set(0..TESTS, 0..4),
        hash_map(0..TESTS, harm, 0..3),
        rare(),
        rare(),
        rare(),
        weighted(0.2, 0..count),
        (any::<bool>(), rare(), rare()),
    );
    parts.prop_map(
        |(
            covered_by,
            harm,
            runs_at_import,
            leaks,
            undoes_leaks,
            hides,
            (has_known_users, is_memoised, spoils_process),
        )| ModelMutant {
            has_known_users,
            is_memoised,
            spoils_process,
            covered_by,
            harm,
            runs_at_import,
            leaks,
            undoes_leaks,
            hides,
            is_misreported: false,
            runs_once: false,
        },
    )
}

/// With shared state and order dependence, and nothing left to chance.
fn steady_model(mutants: usize) -> impl Strategy<Value = Model> {
    let tests = vec(
        (
            weighted(0.25, 0..TESTS),
            prop::bool::weighted(0.25),
            select(vec![0, 0, 0, 0, 2, 3]),
        ),
        TESTS,
    );
    let engine = select(vec![Engine::Forking, Engine::Switching, Engine::Shell]);
    let parts = (tests, vec(mutant(mutants), mutants), engine, any::<bool>());
    parts.prop_map(|(tests, mutants, engine, screens_quickly)| {
        let test =
            |(position, (needs, runs_only_once, cycle)): (usize, (Option<usize>, bool, usize))| {
                ModelTest {
                    cycle,
                    needs: needs.filter(|&it| it < position),
                    runs_only_once,
                    ..ModelTest::default()
                }
            };
        Model {
            tests: tests.into_iter().enumerate().map(test).collect(),
            mutants,
            engine,
            screens_quickly,
            ..Model::default()
        }
    })
}

/// Makes a test flaky. No other test needs it, and no leak passes through it alone.
fn with_flake(mut model: Model, test: usize, flake: Flake, has_flaked_in_baseline: bool) -> Model {
    for other in &mut model.tests {
        other.needs = other.needs.filter(|&it| it != test);
    }
    model.tests[test] = ModelTest {
        flake,
        has_flaked_in_baseline,
        ..model.tests[test].clone()
    };
    // A flake and a failure by turns together are two failures around a pass, which is a kill.
    (model.tests[test].needs, model.tests[test].cycle) = (None, 0);
    for mutant in model
        .mutants
        .iter_mut()
        .filter(|it| it.covered_by.iter().eq([&test]))
    {
        mutant.leaks = false;
    }
    model
}

/// `may_abstain` allows an error, and a survivor that is not called confirmed.
fn check(model: &Model, may_abstain: bool) -> Result<(), TestCaseError> {
    for (number, verdict) in judge(model).verdicts.into_iter().enumerate() {
        let mutant = &model.mutants[number];
        let is_right = match verdict {
            Verdict::Error { .. } | Verdict::Survived { confirmed: false } => may_abstain,
            Verdict::Unreached => mutant.covered_by.is_empty(),
            Verdict::Survived { confirmed: true } => !model.is_detected(number),
            Verdict::Killed { .. } | Verdict::Crashed { .. } | Verdict::Timeout => {
                model.is_detected(number)
            }
            Verdict::Unviable { .. }
            | Verdict::NotCompiled { .. }
            | Verdict::Refused { .. }
            | Verdict::Equivalent
            | Verdict::TestCode => false,
        };
        prop_assert!(is_right, "mutant {number} is {verdict:?}");
    }
    Ok(())
}

#[test]
fn shared_state_and_order_dependence_change_no_verdict() {
    proptest!(seeded(300), |(model in steady_model(10))| check(&model, false)?);
}

#[test]
fn running_some_tests_first_changes_no_verdict() {
    proptest!(seeded(600), |(model in steady_model(6), likely_tests in 1..TESTS)| {
        check(&Model { likely_tests, engine: Engine::Forking, ..model }, false)?;
    });
}

#[test]
fn going_straight_to_the_whole_suite_changes_no_verdict() {
    proptest!(seeded(200), |(mut model in steady_model(6))| {
        model.mutants[0].covered_by = (0..TESTS).collect();
        check(&Model { has_slow_tests: true, ..model }, false)?;
    });
}

#[test]
fn a_slow_spell_changes_no_verdict() {
    proptest!(seeded(300), |(model in steady_model(8), start in 0..40usize, length in 1..12usize)| {
        check(&Model { slow_spell: start..start + length, ..model }, true)?;
    });
}

#[test]
fn a_test_that_flakes_now_and_then_changes_no_verdict() {
    proptest!(seeded(300), |(model in steady_model(8), test in 0..TESTS, period in 3..12u64, phase in 0..12u64, is_known: bool)| {
        check(&with_flake(model, test, Flake::Periodic { period, phase }, is_known), true)?;
    });
}

/// Among so many mutants, it is seen to flake sooner or later.
#[test]
fn a_test_that_flakes_at_random_changes_no_verdict() {
    proptest!(seeded(100), |(model in steady_model(60), test in 0..TESTS, percent in 10..50u64, seed: u64, is_known: bool)| {
        check(&with_flake(model, test, Flake::Random { percent, seed }, is_known), true)?;
    });
}
