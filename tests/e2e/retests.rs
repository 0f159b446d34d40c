//! The loop on the command line: retests, `show`, `history` and `clean`.

use serde_json::json;

use crate::small::APP;
use crate::support::{Project, Report};

const BOUNDARY: &str = "return age > 18";

/// After a first run, with the id of the boundary's survivor.
fn measured() -> (Project, Report, String) {
    let project = Project::small();
    let first = project.report("run --all");
    let id = first.mutant(BOUNDARY)["id"].as_str().unwrap().to_owned();
    (project, first, id)
}

fn tested(report: &Report) -> usize {
    report.0["retest"]["tested"].as_array().unwrap().len()
}

#[test]
fn a_retest_of_the_survivors_updates_the_whole_run_and_its_gate() {
    let (project, first, id) = measured();
    project.add_test("test_at_18", "self.assertTrue(is_adult(18))");
    let run = project.fang("run --survivors --min-score 100").exits(1);
    run.says("Now detected")
        .says("test_at_18")
        .says("1 test added");
    let updated = project.report("report");
    assert_eq!(tested(&updated) as u64, first.count("survived"));
    assert!(
        updated.0["retest"]["now_detected"]
            .as_array()
            .unwrap()
            .contains(&json!(id))
    );
    let full = project.report("run --all --no-cache");
    updated.agrees_with(&full);
    assert_eq!(updated.0["score"], full.0["score"]);
}

#[test]
fn a_named_mutant_bypasses_the_cache() {
    let (project, first, id) = measured();
    let before = project.test_processes();
    let cached = project.report("run --survivors");
    assert_eq!(cached.mutant(BOUNDARY)["cached"], true);
    assert_eq!(project.test_processes(), before);
    let named = project.report(&format!("run --mutant {}", &id[..8]));
    assert_eq!(named.mutant(BOUNDARY)["cached"], false);
    assert!(project.test_processes() > before);
    assert_eq!(
        (tested(&named), &named.0["counts"]),
        (1, &first.0["counts"])
    );
}

#[test]
fn a_mutant_that_was_only_listed_runs_alone() {
    let project = Project::small();
    project.fang("run --survivors").exits(2).says("kept no run");
    let run = project.fang("run --mutant 0123456789");
    run.exits(2).says("no mutant `0123456789`");
    let listed = project.report("list --all");
    let id = listed.mutant(BOUNDARY)["id"].as_str().unwrap();
    let alone = project.report(&format!("run --mutant {id}"));
    assert_eq!((alone.count("in_scope"), alone.count("survived")), (1, 1));
}

#[test]
fn other_scopes_narrow_a_retest() {
    let (project, first, _) = measured();
    let elsewhere = project.report("run --survivors --region app.py::func:double");
    assert_eq!(tested(&elsewhere), 0);
    assert_eq!(elsewhere.0["counts"], first.0["counts"]);
    let listed = project.report("list --survivors");
    assert_eq!(listed.count("not_run"), first.count("survived"));
}

#[test]
fn mutants_follow_their_code_and_changed_code_is_tested_anew() {
    let (project, ..) = measured();
    let moved = format!("# A new first line.\n{APP}");
    let rewritten = moved.replace("age >= 18", "17 < age");
    let renamed = rewritten.replace("def is_adult", "def grown") + "is_adult = grown\n";
    for text in [moved, rewritten, renamed] {
        project.write("app.py", &text);
        let updated = project.report("run --survivors");
        let full = project.report("run --all");
        updated.agrees_with(&full);
        for (ours, theirs) in updated.mutants().iter().zip(full.mutants()) {
            assert_eq!(
                [&ours["id"], &ours["span"]],
                [&theirs["id"], &theirs["span"]]
            );
        }
        assert_eq!(updated.0["files"], full.0["files"]);
    }
    project.write("app.py", "def (");
    let run = project.fang("run --survivors");
    run.exits(2).says("does not parse");
    std::fs::remove_file(project.root.join("app.py")).unwrap();
    assert_eq!(project.report("run --survivors").0["score"], json!(null));
}

#[test]
fn a_retest_counts_the_lines_of_the_change_as_they_are_now() {
    let project = Project::small();
    project.replace("app.py", "age >= 18", "False");
    project.commit();
    project.write("app.py", APP);
    project.report("run --diff HEAD");
    let body = "least = 9 + 9\n\n    return age >= least";
    project.replace("app.py", "return age >= 18", body);
    let lines = |line| project.report(line).0["change"]["lines"].clone();
    let updated = lines("run --survivors");
    assert_eq!(updated["measured"], 2);
    assert_eq!(updated, lines("run --diff HEAD"));
}

#[test]
fn a_retest_that_runs_out_of_time_keeps_the_earlier_verdicts() {
    let (project, first, _) = measured();
    project.add_test("test_slow", "import time; time.sleep(300)");
    let updated = project.report("run --survivors --budget 1s");
    assert_eq!(updated.0["counts"], first.0["counts"]);
    assert_eq!(updated.0["retest"]["unfinished"], first.count("survived"));
}

#[test]
fn the_history_compares_like_scopes_and_keeps_each_report() {
    let (project, first, id) = measured();
    project.report("run --region app.py::func:double");
    project.report("run --all");
    project.add_test("test_at_18", "self.assertTrue(is_adult(18))");
    project.add_test("test_at_17", "self.assertFalse(is_adult(17))");
    let run = project.fang("run --survivors --markdown -").exits(0);
    run.says("### Rounds").says("| 2 | 4 | 100.0% |");

    let history = project.report("history").0;
    let runs = history["runs"].as_array().unwrap();
    let column = |key: &str| json!(Vec::from_iter(runs.iter().map(|run| &run[key])));
    assert_eq!(column("number"), json!([1, 2, 3, 4]));
    assert_eq!(column("tests_added"), json!([null, null, 0, 2]));
    let gain = 100.0 - first.0["score"].as_f64().unwrap();
    assert!((runs[3]["change"].as_f64().unwrap() - gain).abs() < 0.011);
    project
        .fang("history")
        .exits(0)
        .says("Stop: no survivor is left.");

    assert_eq!(
        project.report("report --run 1").0["score"],
        first.0["score"]
    );
    let show = |flags| project.fang(&format!("show {id} {flags}")).exits(0);
    show("").says("+ return age > 18").says("test_at_18");
    show("--run 1").says("survived").says("Why");
    project.fang("show fffffffffff").exits(2).says("no mutant");
}

#[test]
fn a_plan_has_an_estimate_once_there_was_a_run() {
    let project = Project::small();
    let estimate = || project.report("list --all").0["estimated_seconds"].as_f64();
    assert_eq!(estimate(), None);
    project.report("run --all");
    assert!(estimate().is_some());
    project.fang("list --all").says("at the last run's pace");
}

#[test]
fn clean_removes_the_cache_and_only_this_projects_idle_builds() {
    let (project, ..) = measured();
    let kept = |name: &str, origin: &std::path::Path| {
        let folder = project.home.join("cache/fang").join(name);
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join("origin"), origin.to_str().unwrap()).unwrap();
        folder
    };
    let (idle, busy) = (kept("a-0", &project.root), kept("a-1", &project.root));
    let foreign = kept("b-0", &project.home.join("project-2"));
    let lock = std::fs::File::create(busy.join("lock")).unwrap();
    lock.lock().unwrap();
    project.fang("clean").exits(0).says("A run is using");
    assert_eq!(
        [idle, busy, foreign].map(|it| it.exists()),
        [false, true, true]
    );
    let again = project.report("run --all");
    assert!(again.mutants().iter().all(|it| it["cached"] == false));
    assert_eq!(again.0["history"]["run"]["number"], 2);
}

#[test]
fn a_retest_loses_the_kills_of_a_test_that_was_weakened() {
    let check = "self.assertEqual(double(3), 6)";
    let skips_all = "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\n";
    let weakenings: [&dyn Fn(&Project); 4] = [
        &|it| it.replace("tests.py", check, "double(3)"),
        &|it| {
            it.replace(
                "tests.py",
                "    def test_double",
                "    @unittest.skip('')\n    def test_double",
            )
        },
        &|it| {
            it.replace(
                "tests.py",
                "    def test_adult",
                "    assertEqual = print\n    def test_adult",
            )
        },
        &|it| it.write("test_0.py", skips_all),
    ];
    for weaken in weakenings {
        let (project, first, id) = measured();
        assert_eq!(first.status("return n * 3"), "killed");
        weaken(&project);
        let updated = project.report(&format!("run --mutant {id}"));
        assert!(!updated.mutant("return n * 3")["why"].is_null());
        updated.agrees_with(&project.report("run --all --no-cache"));
    }
}

#[test]
fn a_retest_tests_again_only_the_kills_of_an_edited_test() {
    let (project, first, _) = measured();
    project.replace("tests.py", "import os", "import os, sys\nimport json");
    project.replace("tests.py", "double(3), 6", "double(4), 8");
    let updated = project.report("run --survivors");
    let is_its_kill = |it: &&serde_json::Value| it["killed_by"] == "tests.AppTest.test_double";
    let kills = first.mutants().iter().filter(is_its_kill).count();
    assert!(kills > 0 && (kills as u64) < first.count("killed"));
    assert_eq!(tested(&updated), kills + first.count("survived") as usize);
}

#[test]
fn a_retest_loses_a_kill_that_another_test_made_by_calling_the_weakened_one() {
    let rates = "def test_rate(f=lambda n: 3):\n    n = f(1)\n    assert n == 3\n";
    let fees =
        "import m\nfrom test_rates import test_rate as check\ndef test_fee():\n    check(m.fee)\n";
    let project = Project::with(&[
        ("m.py", "def fee(n):\n    return n + 2\n"),
        ("test_rates.py", rates),
        ("test_fees.py", fees),
    ]);
    project.fang("run --all --min-score 100").exits(0);
    project.replace("test_rates.py", "    assert n == 3\n", "");
    project.fang("run --survivors --min-score 100").exits(1);
}

#[test]
fn a_retest_with_other_cargo_options_keeps_no_verdict() {
    use crate::rust_projects::{SUM, tiny};
    let example = "/// ```\n/// assert_eq!(tiny::sum(2, 1), 3);\n/// ```\n";
    let project = tiny(&[example, SUM, "#[test]\nfn nothing() {}\n"]);
    project.replace("Cargo.toml", "doctest = false", "");
    let run = |line| {
        project.fang(&format!(
            "run --operators arithmetic --min-score 100 {line}"
        ))
    };
    run("--all").exits(0);
    run("--survivors --no-doctests").exits(1);
    project.write("tests/more.rs", "#[test]\nfn more() {}\n");
    run("--survivors").exits(0);
}

#[test]
fn a_retest_notices_a_weakened_test_inside_a_rust_source() {
    use crate::rust_projects::{ONE_MUTANT, SUM, TEST, tiny};
    let project = tiny(&[SUM, TEST]);
    assert_eq!(project.report(ONE_MUTANT).count("killed"), 1);
    project.write(
        "src/lib.rs",
        [SUM, TEST, "#[test]\nfn more() {}\n"].concat(),
    );
    assert_eq!(tested(&project.report("run --survivors")), 0);
    project.replace("src/lib.rs", "assert_eq!(sum(2, 1), 3)", "sum(2, 1)");
    project.fang("run --survivors --min-score 50").exits(1);
}
