//! Bugs that weak suites let through. `expected.txt` holds `the line as edited | kind | part of the hint`.

use std::fs;

use crate::pythons::WITH_MCP;
use crate::support::{Project, Report};

fn check_findings(project: &Project, report: &Report) {
    let expected = fs::read_to_string(project.root.join("expected.txt")).unwrap();
    for line in expected.lines() {
        let parts = Vec::from_iter(line.split(" | "));
        let is_expected = |it: &serde_json::Value| {
            it["why"]["kind"] == parts[1] && it["hint"].as_str().unwrap().contains(parts[2])
        };
        assert!(
            report.undetected(parts[0]).any(is_expected),
            "{line}: {:#?}",
            Vec::from_iter(report.undetected(parts[0]))
        );
    }
}

/// An interpreter that has pydantic.
fn python() -> String {
    format!("--python '{}'", WITH_MCP.display())
}

#[test]
fn each_python_bug_is_found_with_the_test_that_it_needs() {
    let project = Project::copy_of("tests/fixtures/everyday_bugs/python");
    let report = project.report(&format!("run --all {}", python()));
    check_findings(&project, &report);
    assert_eq!(report.status("qty: Annotated[int, Field(gt=1)]"), "killed");
    assert_eq!(report.status("return active"), "killed");
    let mut dead_code = report
        .mutants()
        .iter()
        .filter(|it| it["original"] == "print(number)");
    assert_eq!(dead_code.next().unwrap()["status"], "ignored");
}

#[test]
fn each_rust_bug_is_found_with_the_test_that_it_needs() {
    let project = Project::copy_of("tests/fixtures/everyday_bugs/rust");
    let report = project.report("run --all");
    check_findings(&project, &report);
    assert_eq!(report.count("unviable"), 0);
    assert_eq!(
        report.status("Role::Admin | Role::Editor => Access::Deny,"),
        "killed"
    );
}

#[test]
fn a_changed_bound_in_an_annotation_fails_the_gate() {
    let project = Project::copy_of("tests/fixtures/everyday_bugs/python");
    project.commit();
    project.replace("notes.py", "gt=0", "gt=-5");
    let line = format!("run --diff HEAD --min-score 50 --json {}", python());
    let report = project.fang(&line).exits(1).report();
    assert_eq!(report.count("survived"), 2);
}

#[test]
fn a_subsumed_edit_runs_where_no_subtler_one_is_in_the_diff() {
    let project = Project::small();
    project.write(
        "query.py",
        "QUERY = '''\n  SELECT price\n  FROM items\n  WHERE active = 1\n'''\n",
    );
    project.commit();
    project.replace("query.py", "price", "cost");
    let report = project
        .fang("run --diff HEAD --min-score 50 --json")
        .exits(1)
        .report();
    assert_eq!(report.mutants()[0]["replacement"], "'''XX'''");
}

#[test]
fn an_equivalent_edit_leaves_its_twin_the_same_id_and_entry() {
    let project = Project::small();
    project.write(
        "app.py",
        "def f(s):\n    return re.match('^a', s), re.match('b', s)\n",
    );
    let report = project.report("list --all --operators call");
    let [twin] = report.mutants() else {
        panic!("{:?}", report.mutants())
    };
    let entry = r#"{"path":"app.py","function":"f","statement":"return re.match('^a', s), re.match('b', s)","original":"match","replacement":"search","occurrence":"2 of 2","reason":"same"}"#;
    project.write(".fang-accepted.jsonl", entry);
    let report = project.report("list --all --operators call");
    assert_eq!(
        (&report.mutants()[0]["id"], report.count("ignored")),
        (&twin["id"], 1)
    );
}

#[test]
fn a_subsumed_edit_keeps_its_accepted_entry_and_runs_without_the_subtler_ones() {
    let project = Project::small();
    project.write("app.py", "def f(a, b):\n    return 1 if a and b else 2\n");
    let entry = r#"{"path":"app.py","function":"f","statement":"return 1 if a and b else 2","original":"and","replacement":"or","reason":"same"}"#;
    project.write(".fang-accepted.jsonl", entry);
    let has =
        |report: &Report, new: &str| report.mutants().iter().any(|it| it["replacement"] == new);
    let report = project.report("list --all");
    assert_eq!(report.0["stale_acceptances"], serde_json::json!([]));
    assert_eq!(
        ["or", "True", "False"].map(|it| has(&report, it)),
        [false, false, true]
    );
    assert!(has(
        &project.report("list --all --operators conditional"),
        "True"
    ));
}
