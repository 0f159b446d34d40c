//! `fang run --diff` and its relatives, from the repository to the gate.

use std::collections::BTreeSet;
use std::fs;

use crate::support::{Project, Report, Run};

fn lines(report: &Report) -> Vec<String> {
    let place = |mutant: &serde_json::Value| {
        format!("{}:{}", mutant["path"].as_str().unwrap(), mutant["line"])
    };
    Vec::from_iter(report.mutants().iter().map(place).collect::<BTreeSet<_>>())
}

fn on_a_branch() -> Project {
    let project = Project::small();
    project.commit();
    project.git(&["checkout", "-qb", "feature"]);
    project
}

#[test]
fn changed_lines_and_untracked_files_are_mutated_and_gated() {
    let project = on_a_branch();
    project.replace("app.py", "age >= 18", "age >= 21");
    project.commit();
    project.write("new é.py", "def f():\n    return 1\n");
    assert_eq!(
        lines(&project.report("run --diff main")),
        ["app.py:2", "new é.py:2"]
    );
    assert_eq!(lines(&project.report("run")), ["app.py:2", "new é.py:2"]);
    let failed = project
        .fang("run --diff main --paths app.py --min-score 80")
        .exits(1);
    assert!(
        failed
            .stdout
            .ends_with("Mutation score: 50.0% (threshold: 80%) — FAIL\n"),
        "{}",
        failed.stdout
    );
    failed
        .says("app.py:2 in is_adult")
        .says("`age` equals `21`");
    project
        .fang("run --diff main --paths app.py --min-score 50")
        .exits(0)
        .says("(threshold: 50%) — PASS");
}

#[test]
fn no_gate_on_staged_changes_is_decided_by_unstaged_work() {
    let project = on_a_branch();
    project.write(".fang.json", "{}");
    project.replace("app.py", "n * 2", "2 * n");
    project.git(&["add", "."]);
    let gated = || project.fang("run --staged --min-score 50");
    // Without the staged line in the working tree, there is no mutant to fail the gate.
    project.replace("app.py", "    return 2 * n\n", "");
    gated().exits(2).says("app.py that are not staged");
    project.git(&["checkout", "app.py"]);
    project.write(".fang.json", r#"{"exclude": ["app.py"]}"#);
    gated().exits(2).says(".fang.json that are not staged");
    project.git(&["checkout", ".fang.json"]);

    project.add_test("test_more", "self.assertEqual(double(1), 2)");
    gated().exits(2).says("tests.py that are not staged");
    let ungated = project.fang("run --staged").exits(0);
    ungated.says("staged changes, with unstaged work");
    project.git(&["add", "tests.py"]);

    project.write("test_new.py", "import app\n");
    gated().exits(2).says("test_new.py that are not staged");
    fs::remove_file(project.root.join("test_new.py")).unwrap();
    project.write("notes.txt", "No test reads this.");
    gated().exits(0);

    project.add_test("test_again", "self.assertEqual(double(3), 6)");
    let retest = || project.fang("run --survivors --min-score 50");
    retest().exits(2).says("tests.py that are not staged");
    project.git(&["add", "tests.py"]);
    retest().exits(0);

    project.git(&["rm", "-qf", "--cached", ".fang.json"]);
    gated().exits(2).says(".fang.json that are not staged");
    project.commit();
    project.git(&["rm", "-q", "--cached", "tests.py"]);
    gated().exits(2).says("tests.py that are not staged");
}

#[test]
fn staged_lines_and_a_piped_diff_are_scopes_too() {
    let project = on_a_branch();
    project.replace("app.py", "n * 2", "2 * n");
    project.git(&["add", "app.py"]);
    project.replace("app.py", "age >= 18", "age >= 21");
    assert_eq!(lines(&project.report("list --staged")), ["app.py:6"]);
    let (patch, _) = project.shared_path("change.diff");
    fs::write(&patch, project.git(&["diff"])).unwrap();
    let mut piped = project.fang_command("list --diff-file - --json");
    let run = Run::of(piped.stdin(fs::File::open(patch).unwrap())).exits(0);
    assert_eq!(lines(&run.report()), ["app.py:2"]);
}

#[test]
fn one_changed_line_of_a_statement_gives_only_its_own_mutants() {
    let project = Project::small();
    project.replace("app.py", "n * 2", "(n\n        * 1\n        + 0)");
    project.commit();
    project.replace("app.py", "* 1\n", "*  2\n");
    let report = project.report("run --diff HEAD --operators constant,arithmetic");
    assert_eq!(lines(&report), ["app.py:7"]);
    assert_eq!(report.status("*  3"), "killed");
}

#[test]
fn paths_lines_and_exclusions_narrow_the_scope() {
    let project = Project::small();
    project.write("extra/more.py", "X = 1\n");
    assert_eq!(
        lines(&project.report("list --paths app.py --lines 5-6")),
        ["app.py:6"]
    );
    assert_eq!(
        lines(&project.report("list --all --exclude app.py")),
        ["extra/more.py:1"]
    );
    let with_tests = lines(&project.report("list --all --mutate-tests"));
    assert!(with_tests.iter().any(|line| line.starts_with("tests.py")));
    assert_eq!(project.test_processes(), 0);
}

#[test]
fn a_diff_without_mutants_passes_the_gate_and_says_why() {
    let project = on_a_branch();
    let reason = || {
        let report = project.report("run --diff main --min-score 90");
        assert!(report.0["score"].is_null());
        report.0["reason"].as_str().unwrap().to_owned()
    };
    assert!(reason().contains("no lines"));
    project.write("README.md", "Words.\n");
    assert!(reason().contains("language"));
    project.replace("app.py", "def double", "# Twice.\ndef double");
    assert!(reason().contains("nothing to mutate"));
    assert_eq!(project.test_processes(), 0);
    project.add_test("test_more", "pass");
    assert!(reason().contains("only tests changed"));
}

#[test]
fn a_diff_that_only_deletes_an_assertion_says_that_only_tests_changed() {
    let project = on_a_branch();
    project.replace(
        "tests.py",
        "\n    def test_double(self):\n        self.assertEqual(double(3), 6)\n",
        "",
    );
    project
        .fang("run --diff main")
        .exits(0)
        .says("only tests changed");
}

#[test]
fn a_project_in_a_subfolder_reads_files_above_it() {
    let project = Project::with(&[
        ("rates.txt", "2"),
        ("back end/app.py", "def scale(n):\n    return n\n"),
        (
            "back end/test_app.py",
            "from app import scale\ndef test_scale():\n    assert scale(3) == 6\n",
        ),
    ]);
    project.commit();
    project.replace(
        "back end/app.py",
        "return n",
        "return n * int(open('../rates.txt').read())",
    );
    let from_above = project.report("run 'back end' --diff HEAD --operators arithmetic");
    assert_eq!(
        (lines(&from_above), from_above.count("killed")),
        (vec!["app.py:2".to_owned()], 1)
    );
    let mut from_inside = project.fang_command("list --diff HEAD --json");
    let run = Run::of(from_inside.current_dir(project.root.join("back end"))).exits(0);
    assert_eq!(lines(&run.report()), ["app.py:2"]);
}

#[test]
fn a_sample_is_repeatable_and_comes_with_an_interval() {
    let project = Project::copy_of("examples/shop");
    let ids =
        |report: Report| Vec::from_iter(report.mutants().iter().map(|mutant| mutant["id"].clone()));
    let sampled = project.report("run --all --sample 10 --seed 1");
    let bound = |name: &str| sampled.0["interval"][name].as_f64().unwrap();
    assert!((bound("low")..=bound("high")).contains(&sampled.0["score"].as_f64().unwrap()));
    assert!(sampled.count("in_scope") > 10);
    let sampled = ids(sampled);
    assert_eq!(
        sampled,
        ids(project.report("list --all --sample 10 --seed 1"))
    );
    assert_ne!(
        sampled,
        ids(project.report("list --all --sample 10 --seed 2"))
    );
    let larger = ids(project.report("list --all --sample 20 --seed 1"));
    assert!(sampled.len() == 10 && sampled.iter().all(|id| larger.contains(id)));
}

#[test]
fn a_spent_budget_scores_a_prefix_of_the_sample() {
    let project = Project::small();
    project.report("run --all --sample 3");
    // The cached prefix stands, and the budget is gone before anything else can run.
    let cut = project.report("run --all --budget 0.001");
    assert_eq!(cut.0["partial"], true);
    assert_eq!(cut.count("not_run"), cut.count("in_scope") - 3);
    assert!(cut.0["interval"].is_object());
    project
        .fang("run --all --no-cache --budget 0.001 --min-score 1")
        .exits(2)
        .says("none was scored");
    assert_eq!(project.report("run --all --budget 10m").0["partial"], false);
}
