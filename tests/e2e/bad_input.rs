//! Each of these exits 2 with its cause and the next step, and changes nothing.

use std::os::unix::fs::symlink;

use crate::support::{Project, Run, succeed};

#[track_caller]
fn check(project: &Project, line: &str, cause: &str, next_step: &str) {
    let before = project.files();
    let run = project.fang(line).exits(2).says(cause).says(next_step);
    assert!(!run.stderr.contains("panicked"));
    assert!(before == project.files());
}

#[test]
fn no_repository() {
    check(
        &Project::small(),
        "run --diff main",
        "git repository",
        "--all",
    );
}

#[test]
fn a_bad_revision() {
    let project = Project::small();
    project.commit();
    check(&project, "run --diff mian", "`mian`", "main");
}

#[test]
fn a_shallow_clone_without_the_base() {
    let mut project = Project::small();
    project.commit();
    project.git(&["checkout", "-qb", "feature"]);
    project.write("more.py", "X = 1\n");
    project.commit();
    let origin = format!("file://{}", project.root.display());
    project.git(&["clone", "-q", "--depth", "1", &origin, "../clone"]);
    project.root = project.home.join("clone");
    check(&project, "run --diff origin/main", "shallow", "git fetch");
}

#[test]
fn no_tests() {
    let project = Project::with(&[("app.py", "X = 1\n")]);
    check(
        &project,
        "run --all",
        "no tests were found",
        "--test-command",
    );
    project.write("test_app.py", "");
    check(&project, "run --all", "found no tests", "--tests");
    check(
        &project,
        "run --all --test-command 'python -m unittest'",
        "found no tests",
        "--tests",
    );
}

#[test]
fn a_red_baseline_shows_the_failing_test_even_in_advisory_mode() {
    let project = Project::small();
    project.add_test("test_broken", "self.assertEqual(double(1), 99)");
    for flags in [
        "",
        "--engine plain",
        "--test-command 'python -m unittest; exit $?'",
        "--advisory",
    ] {
        check(
            &project,
            &format!("run --all {flags}"),
            "2 != 99",
            "Make them pass first",
        );
    }
}

#[test]
fn a_test_id_that_does_not_exist_is_not_a_kill() {
    check(
        &Project::small(),
        "run --all --test-command 'pytest tests.py::gone'",
        "gone",
        "--test",
    );
}

#[test]
fn no_interpreter() {
    let project = Project::small();
    check(
        &project,
        "run --all --python nowhere",
        "nowhere was not found",
        "--python",
    );
    check(
        &project,
        "run --all --python /bin/true",
        "not a working Python",
        "--python",
    );
    let mut without_any = project.fang_command("run --all");
    Run::of(without_any.env("PATH", "").env_remove("VIRTUAL_ENV"))
        .exits(2)
        .says("no Python interpreter");
}

#[test]
fn pytest_tests_without_pytest() {
    let project = Project::copy_of("tests/fixtures/python/memoised");
    succeed(
        project
            .command("python3")
            .args(["-m", "venv", "--without-pip", "../bare"]),
    );
    check(
        &project,
        "run --all --python ../bare/bin/python",
        "need pytest",
        "pip install pytest",
    );
}

#[test]
fn an_unknown_config_key() {
    let project = Project::small();
    project.write(".fang.json", r#"{"min_scor": 80}"#);
    check(&project, "run --all", "min_scor", "min_score");
}

#[test]
fn limits_that_the_unmutated_suite_does_not_meet() {
    let project = Project::small();
    project.add_test("test_slow", "import time; time.sleep(0.3)");
    check(
        &project,
        "run --all --timeout 0.1",
        "without any mutant",
        "Raise --timeout",
    );
    check(
        &project,
        "run --all --baseline-timeout 0.1",
        "did not finish",
        "Raise --baseline-timeout",
    );
}

#[test]
fn a_file_that_does_not_parse_is_shown_and_fails_only_a_gate() {
    let project = Project::small();
    project.write("legacy.py", "\n\nprint 'old'\n");
    // The parser accepts this; only the interpreter's own `compile()` does not.
    project.write("stray.py", "X = 1\nnonlocal y\n");
    let report = project.report("run --all");
    for (path, line) in [("legacy.py", 3), ("stray.py", 2)] {
        let skipped = report.0["skipped"]
            .as_array()
            .unwrap()
            .iter()
            .find(|skipped| skipped["path"] == path)
            .unwrap();
        assert_eq!(skipped["line"], line);
        assert!(
            skipped["reason"]
                .as_str()
                .unwrap()
                .starts_with("does not parse")
        );
    }
    project.fang("run --all").exits(0).says("legacy.py:3");
    check(
        &project,
        "run --all --min-score 1",
        "legacy.py",
        "--exclude",
    );
}

#[test]
fn sources_past_the_limits_are_skipped_with_the_limit() {
    let project = Project::small();
    project.write(
        "deep.py",
        format!("X = {}1{}\n", "(".repeat(100_000), ")".repeat(100_000)),
    );
    project.write("long.py", format!("X = 1{}\n", " + 1".repeat(200_000)));
    project.write("huge.py", "X = 1\n".repeat(2_000_000));
    let report = project.report("list --all");
    let skipped = report.0["skipped"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|skipped| skipped["kind"] == "unparsable");
    assert_eq!(
        Vec::from_iter(skipped.map(|skipped| &skipped["path"])),
        ["deep.py", "huge.py", "long.py"]
    );
}

#[test]
fn a_linked_source_is_never_written_through() {
    let project = Project::small();
    let (outside, _) = project.shared_path("outside.py");
    std::fs::write(&outside, "X = 1\n").unwrap();
    symlink(&outside, project.root.join("linked.py")).unwrap();
    let report = project.report("run --all");
    assert!(report.0["skipped"].to_string().contains("linked.py"));
    assert_eq!(std::fs::read_to_string(outside).unwrap(), "X = 1\n");
}

#[test]
fn doctor_names_the_runner_or_what_is_missing() {
    Project::small()
        .fang("doctor")
        .exits(0)
        .says("python -m unittest discover (fast engine)");
    Project::with(&[("app.py", "X = 1\n")])
        .fang("doctor")
        .exits(2)
        .says("no tests were found");
}

#[test]
fn init_writes_a_config_that_gates_and_never_overwrites_one() {
    let project = Project::small();
    project.fang("init").exits(0);
    assert_eq!(
        project.report("run --all").0["gates"][0]["name"],
        "min_score"
    );
    check(&project, "init", ".fang.json", "already");
}
