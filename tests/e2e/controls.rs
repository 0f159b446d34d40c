//! Things that must not decide a verdict: other workers, flakes, load and fang's own failures.

use std::fs;

use crate::pythons::WITH_PLUGINS;
use crate::support::{Project, Report};

fn survivors(report: &Report) -> u64 {
    assert_eq!(report.count("timeout") + report.count("crashed"), 0);
    report.count("survived")
}

#[test]
fn each_worker_has_its_own_number_and_temp_folder() {
    let project = Project::small();
    let (log, literal) = project.shared_path("workers");
    project.add_test(
        "test_notes",
        &format!(
            "\
import tempfile
with open({literal}, 'a') as log:
    log.write(os.environ['FANG_WORKER'] + ' ' + tempfile.gettempdir() + '\\n')"
        ),
    );
    project.report("run --all --jobs 3");
    let log = fs::read_to_string(log).unwrap();
    let workers: std::collections::BTreeMap<_, _> = log
        .lines()
        .filter_map(|line| line.split_once(' '))
        .collect();
    assert_eq!(Vec::from_iter(workers.keys().copied()), ["0", "1", "2"]);
    assert_eq!(
        std::collections::BTreeSet::from_iter(workers.values()).len(),
        3
    );
}

#[test]
fn workers_that_disturb_each_other_drop_to_one() {
    for flags in ["", "--test-command 'python -m unittest; exit $?'"] {
        let project = Project::small();
        project.add_test(
            "test_takes_a_shared_resource",
            "double(1), is_adult(1)\nself.assertEqual(os.environ['FANG_WORKER'], '0')",
        );
        let run = project
            .fang(&format!("run --all --json --jobs 2 {flags}"))
            .exits(0);
        assert_eq!(survivors(&run.says("fang uses one worker").report()), 2);
    }
}

#[test]
fn a_test_that_collides_with_its_twin_in_another_worker_kills_nothing() {
    let project = Project::small();
    let (_, lock) = project.shared_path("lock");
    project.add_test(
        "test_holds_a_lock",
        &format!(
            "\
import fcntl, time
is_adult(1)
with open({lock}, 'w') as lock:
    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    time.sleep(1)"
        ),
    );
    assert_eq!(
        survivors(&project.report("run --all --jobs 2 --operators comparison")),
        1
    );
}

/// A test that fails on the given runs of it, counted from 1 across all processes.
fn with_flake(failing_runs: &str) -> Project {
    let project = Project::small();
    let (_, counter) = project.shared_path("counter");
    project.add_test(
        "test_a_flake",
        &format!(
            "\
is_adult(1)
with open({counter}, 'a') as counter:
    counter.write('x')
    self.assertNotIn(counter.tell(), {failing_runs})"
        ),
    );
    project
}

#[test]
fn a_flake_in_the_baseline_is_named_and_left_out() {
    for flags in [
        "--jobs 2",
        "--jobs 1 --engine plain",
        "--jobs 1 --test-command 'pytest tests.py'",
    ] {
        let project = with_flake("[1, 7, 8, 9, 10]");
        let run = project.fang(&format!("run --all --json {flags}")).exits(0);
        assert_eq!(survivors(&run.says("test_a_flake is flaky").report()), 2);
    }
}

#[test]
fn survivors_of_a_suite_without_its_flaky_tests_are_not_cached() {
    let project = with_flake("[1]");
    project.report("run --all --jobs 1");
    let again = project.report("run --all --jobs 1");
    assert_eq!(again.mutant("return age > 18")["cached"], false);
    assert_eq!(again.mutant("return age < 18")["cached"], true);
}

#[test]
fn one_flake_during_the_trials_or_the_confirmation_kills_nothing() {
    for run in 2.. {
        let project = with_flake(&format!("[{run}]"));
        let report = project.report("run --all --jobs 1 --operators constant");
        assert_eq!(
            report.status("return age >= 17"),
            "survived",
            "flake on run {run}"
        );
        // Until every run that the test has without a flake has had its turn.
        if fs::read(project.home.join("counter")).unwrap().len() < run {
            assert!(run > 3, "the test flaked in no trial and no confirmation");
            break;
        }
    }
}

#[test]
fn more_workers_than_cores_turn_no_survivor_into_a_timeout() {
    let project = Project::small();
    project.add_test(
        "test_a_busy",
        "\
import time
double(1), is_adult(1)
began = time.process_time()
while time.process_time() - began < 0.25:
    pass",
    );
    assert_eq!(survivors(&project.report("run --all --jobs 8")), 2);
}

#[test]
fn a_mutant_that_blocks_is_a_timeout() {
    let project = Project::small();
    project.add_test(
        "test_a_waits",
        "import time\ntime.sleep(600 if is_adult(17) else 0)",
    );
    let report = project.report("run --all --operators constant");
    assert_eq!(report.status("return age >= 17"), "timeout");
}

#[test]
fn a_dead_worker_is_an_error_and_never_a_detection() {
    let project = Project::small();
    // Under one mutant, the test ends the paused process that it was forked from.
    project.add_test(
        "test_a_ends_its_worker",
        "if is_adult(17):\n    os.kill(os.getppid(), 9)\n    os._exit(1)",
    );
    let report = project
        .fang("run --all --json --operators constant")
        .exits(2)
        .report();
    assert_eq!(
        (
            report.status("return age >= 17"),
            report.status("return n * 3")
        ),
        ("error", "killed")
    );
}

#[test]
fn a_test_that_a_mutant_breaks_for_good_kills_no_other() {
    for flags in [
        "",
        "--engine plain",
        "--test-command 'python -m unittest; exit $?'",
    ] {
        let project = Project::small();
        let (_, folder) = project.shared_path("left-behind");
        let body =
            format!("os.mkdir({folder})\ndouble(1)\nassert not is_adult(17)\nos.rmdir({folder})");
        project.add_test("test_a_cleans_up_only_if_it_passes", &body);
        let line = format!("run --all --json --jobs 1 --min-score 1 {flags}");
        let run = project.fang(&line).exits(2);
        let report = run.says("has begun to fail without any mutant").report();
        assert_eq!(report.status("return age >= 17"), "error");
        assert!(["error", "survived"].contains(&report.status("return age > 18")));
    }
}

#[test]
fn a_suite_whose_only_test_is_flaky_says_so() {
    let project = with_flake("[1]");
    let line = "run --all --jobs 1 --test-command 'python -m unittest -k flake'";
    project.fang(line).exits(2).says("every test is flaky");
}

#[test]
fn hypothesis_draws_the_same_examples_under_unittest_too() {
    let project = Project::small();
    let (log, literal) = project.shared_path("draws");
    let body = format!(
        "\
draws = []
given(strategies.lists(strategies.booleans()))(lambda n: draws.append(n))()
with open({literal}, 'a') as log:
    log.write(f'{{draws}}\\n')
is_adult(30)"
    );
    project.add_test("test_draws", &body);
    project.replace(
        "tests.py",
        "import os",
        "from hypothesis import given, strategies\nimport os",
    );
    project.report(&format!(
        "run --all --jobs 1 --operators comparison --test-command '{} -m unittest'",
        WITH_PLUGINS.display()
    ));
    let log = fs::read_to_string(log).unwrap();
    let draws = Vec::from_iter(log.lines());
    assert!(draws.len() > 1 && draws.iter().all(|it| *it == draws[0]));
}
