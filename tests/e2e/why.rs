//! Why mutants survive. `expected.txt` holds `the line as edited | kind | part of the detail`.

use std::fs;

use crate::pythons::{OTHER_VERSIONS, PYTHON};
use crate::support::{Project, Report};

fn check_evidence(project: &Project, flags: &str) -> Report {
    let expected = fs::read_to_string(project.root.join("expected.txt")).unwrap();
    let report = project.report(&format!("run --all {flags}"));
    for line in expected.lines() {
        let parts = Vec::from_iter(line.split(" | "));
        let is_expected = |mutant: &serde_json::Value| {
            let why = &mutant["why"];
            why["kind"] == parts[1] && why["detail"].as_str().unwrap().contains(parts[2])
        };
        assert!(
            report.undetected(parts[0]).any(is_expected),
            "{line}: {:#?}",
            Vec::from_iter(report.undetected(parts[0]))
        );
    }
    report
}

#[test]
fn each_python_survivor_has_its_evidence_on_every_interpreter() {
    let project = Project::copy_of("tests/fixtures/why/python");
    for python in std::iter::once(&*PYTHON).chain(&*OTHER_VERSIONS) {
        check_evidence(&project, &format!("--python '{}'", python.display()));
    }
}

#[test]
fn each_rust_survivor_has_its_evidence_and_a_home_for_its_test() {
    let report = check_evidence(&Project::copy_of("tests/fixtures/why/rust"), "");
    let hint = report.mutant("if count >= available {")["hint"].to_string();
    assert!(
        hint.contains("`test_take_when_count_equals_available`, in tests/stock.rs."),
        "{hint}"
    );
}

#[test]
fn an_unreached_arm_names_what_is_matched_and_the_file_of_the_tests_that_come_close() {
    let project = Project::copy_of("tests/fixtures/why/rust");
    project.write("src/tests.rs", "#[test]\nfn unit() {}\n");
    let library = fs::read_to_string(project.root.join("src/lib.rs")).unwrap();
    project.write("src/lib.rs", format!("{library}#[cfg(test)]\nmod tests;\n"));
    let report = project.report("run --paths src/lib.rs --lines 24");
    let hint = report.mutant("None => 40 - 2,")["hint"].as_str().unwrap();
    assert!(
        hint.starts_with("Add a test in which `found` matches `None`"),
        "{hint}"
    );
    assert!(hint.ends_with("in tests/stock.rs."), "{hint}");
}

#[test]
fn the_hint_names_a_test_and_its_file_and_is_cached_with_its_evidence() {
    let project = Project::small();
    for cached in [false, true] {
        let report = project.report("run --all");
        let boundary = report.mutant("return age > 18");
        assert_eq!(boundary["cached"], cached);
        assert_eq!(boundary["why"]["detail"], "1 evaluation; closest: age=30");
        assert_eq!(
            boundary["hint"],
            "Add a test in which `age` equals `18`. Name it `test_is_adult_when_age_equals_18`, in tests.py."
        );
    }
}

#[test]
fn nothing_is_claimed_where_the_tests_fail_under_observation() {
    let project = Project::small();
    project.add_test(
        "test_z_unwatched",
        "is_adult(20)\nself.assertNotIn('observer', open('app.py').read())",
    );
    let report = project.report("run --all");
    let boundary = report.mutant("return age > 18");
    assert_eq!(
        (&boundary["status"], &boundary["why"]["kind"]),
        (&"survived".into(), &"unknown".into())
    );
}
