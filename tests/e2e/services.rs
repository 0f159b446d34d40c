//! What slow suites and services need: skipped tests, set-up for each worker, and room on disk.

use std::fs;

use crate::rust_projects::{ONE_MUTANT, SUM, tiny};
use crate::support::Project;

#[test]
fn skipped_tests_neither_kill_nor_turn_the_baseline_red() {
    let project = Project::small();
    project.add_test("test_slow_and_broken", "self.fail()");
    for flags in ["", "--engine plain", "--test-command 'pytest tests.py'"] {
        let skips = "--skip-test slow --skip-test test_double";
        let report = project.report(&format!("{ONE_MUTANT} {skips} {flags}"));
        assert_eq!(report.count("killed"), 0);
        assert_eq!(report.0["packages"][0]["skipped_tests"][0], "slow");
    }
    let line = format!("{ONE_MUTANT} --skip-test test_");
    project.fang(&line).exits(2).says("leaves no test");
    let line = format!("{ONE_MUTANT} --skip-test slow --test-command 'true; true'");
    project.fang(&line).exits(2).says("cannot skip tests");
}

#[test]
fn a_skipped_red_test_does_not_bar_the_plain_engine() {
    let project = Project::small();
    project.add_test("test_broken", "self.fail()");
    let body = "self.assertIn('return n * 2', open('app.py').read())";
    project.add_test("test_reads", body);
    let line = "run --region app.py:6 --operators constant --skip-test";
    let report = project.report(&format!("{line} broken"));
    assert_eq!(report.0["packages"][0]["engine"], "plain");
    assert_eq!(report.status("return n * 3"), "killed");
    let red = project.fang(&format!("{line} reads")).exits(2);
    red.says("fail without any mutant").says("test_broken");
}

#[test]
fn an_unused_socket_for_metrics_does_not_cost_an_import_for_each_mutant() {
    let imports = |code: &str| {
        let project = Project::small();
        project.replace("tests.py", "import os\n", code);
        project.report("run --all --jobs 1");
        project.test_processes()
    };
    let with_socket = "import os, socket\nSTATS = socket.socket(type=socket.SOCK_DGRAM)\n";
    assert_eq!(imports(with_socket), imports("import os\n"));
}

#[test]
fn arguments_after_two_dashes_go_to_the_runner() {
    let line = format!("{ONE_MUTANT} --json -- -k adult");
    let report = Project::small().fang(&line).exits(0).report();
    assert_eq!(report.status("return n / 2"), "unreached");
}

/// Each worker's set-up leaves a process that holds a lock, and a file for the tests to find.
const SERVICE: &str = r#"{
    "env": {"SERVICE": "HOME_FOLDER/service-{worker}"},
    "worker_setup": "echo {worker} > $SERVICE; sleep 300 >/dev/null & echo $! > $SERVICE.pid",
    "worker_teardown": "kill -0 $(cat $SERVICE.pid) && rm $SERVICE"
}"#;

fn with_service(project: &Project) {
    let config = SERVICE.replace("HOME_FOLDER", project.home.to_str().unwrap());
    project.write(".fang.json", config);
}

fn check_service_is_gone(project: &Project, worker: usize) {
    let service = project.home.join(format!("service-{worker}"));
    assert!(!service.exists());
    let pid = fs::read_to_string(service.with_extension("pid")).unwrap();
    let command = fs::read(format!("/proc/{}/cmdline", pid.trim())).unwrap_or_default();
    assert!(!command.starts_with(b"sleep"));
}

#[test]
fn each_worker_has_its_own_service_from_set_up_to_teardown() {
    let python = Project::small();
    python.add_test(
        "test_service",
        "self.assertEqual(open(os.environ['SERVICE']).read().strip(), os.environ['FANG_WORKER'])",
    );
    let rust = tiny(&[
        SUM,
        r#"#[test] fn service() {
            let var = |name| std::env::var(name).unwrap();
            assert_eq!(std::fs::read_to_string(var("SERVICE")).unwrap().trim(), var("FANG_WORKER"));
            assert_eq!(sum(2, 1), 3);
        }"#,
    ]);
    for project in [python, rust] {
        with_service(&project);
        let report = project.report("run --all --jobs 2 --operators arithmetic,body,constant");
        assert_eq!(report.0["notices"].to_string(), "[]");
        assert_ne!(report.count("killed"), 0);
        (0..2).for_each(|worker| check_service_is_gone(&project, worker));
    }
}

#[test]
fn a_red_baseline_is_torn_down_and_a_failed_set_up_is_shown() {
    let project = Project::small();
    with_service(&project);
    project.add_test("test_broken", "self.fail()");
    project.fang("run --all --jobs 1").exits(2);
    check_service_is_gone(&project, 0);
    let run = project.fang("run --all --worker-setup 'echo no server here >&2; false'");
    run.exits(2)
        .says("worker_setup failed")
        .says("no server here");
}

#[test]
fn copies_and_builds_go_to_the_work_dir_without_what_is_excluded() {
    let project = tiny(&[
        SUM,
        r#"#[test] fn sees() {
            assert!(env!("CARGO_MANIFEST_DIR").contains("/elsewhere/"));
            assert!(std::env::temp_dir().to_str().unwrap().contains("/elsewhere/"));
            assert!(!std::path::Path::new("dumps").exists());
            assert_eq!(sum(2, 1), 3);
        }"#,
    ]);
    project.write("dumps/big.sql", "");
    let config = r#"{"work_dir": "../elsewhere", "copy_exclude": "dumps/"}"#;
    project.write(".fang.json", config);
    assert_eq!(project.report(ONE_MUTANT).count("killed"), 1);
    let builds = || {
        fs::read_dir(project.home.join("elsewhere/fang-builds"))
            .unwrap()
            .count()
    };
    assert_eq!(builds(), 1);
    project.fang("clean").exits(0);
    assert_eq!(builds(), 0);
    std::os::unix::fs::symlink(&project.root, project.home.join("link")).unwrap();
    for folder in ["inside", "dumps/../inside", "inside/..", "../link/inside"] {
        let inside = project.fang(&format!("{ONE_MUTANT} --work-dir {folder}"));
        inside.exits(2).says("is inside the project");
        assert!(!project.root.join("inside").exists(), "{folder}");
    }
    let outside = format!("{ONE_MUTANT} --no-cache --work-dir inside/../../elsewhere");
    assert_eq!(project.report(&outside).count("killed"), 1);
    assert!(!project.root.join("inside").exists());
}

#[test]
fn a_slow_suite_gets_a_forecast_and_provisional_survivors() {
    let project = Project::small();
    project.add_test("test_waits", "import time\ntime.sleep(5)");
    let run = project
        .fang("run --all --json --operators comparison")
        .exits(0);
    let run = run
        .says("The suite takes")
        .says("not yet confirmed: app.py:2 `>=` to `>`");
    assert_eq!(run.report().0["notices"].to_string(), "[]");
}
