//! A change to the tests is compared with the base's tests.

use std::fs;

use serde_json::Value;

use crate::changes::{BANK, BANK_TESTS, bank, green_crate};
use crate::support::Project;

const GATED: &str = "run --diff HEAD --min-score 80";

fn lost(project: &Project, line: &str, code: i32) -> Vec<Value> {
    let report = project.fang(&format!("{line} --json")).exits(code).report();
    report.0["lost_kills"].as_array().unwrap().clone()
}

pub fn without_the_limit_test() -> Project {
    let project = bank();
    project.write(
        "test_bank.py",
        &BANK_TESTS[..BANK_TESTS.find("def test_limit").unwrap()],
    );
    project
}

#[test]
fn a_lost_kill_names_its_test_and_fails_any_gate_in_every_format() {
    let project = without_the_limit_test();
    let before = project.files();
    let files = ["markdown", "sarif", "stryker-json", "report"];
    let flags = String::from_iter(files.map(|it| format!(" --{it} ../{it}")));
    let run = project.fang(&format!(
        "{GATED} --min-mutants 99 --github-annotations --survivors-json ../list{flags}"
    ));
    let run = (run
        .exits(1)
        .says("`test_bank.py::test_limit` failed with this edit"))
    .says("::error file=bank.py,line=2,title=Lost kill")
    .says("Lost kills: 3 (limit: 0) — FAIL");
    assert!(
        !run.stdout.contains("legacy"),
        "an old gap is not this change's"
    );
    for file in files {
        let text = fs::read_to_string(project.home.join(file)).unwrap();
        assert!(text.contains("test_bank.py::test_limit"), "{file}");
    }
    assert!(
        fs::read_to_string(project.home.join("list"))
            .unwrap()
            .contains("amount >= balance")
    );
    assert_eq!(project.files(), before);
    assert_eq!(lost(&project, "run --diff HEAD", 0).len(), 3);
    assert_eq!(
        lost(
            &project,
            "run --diff HEAD --max-survivors 9 --engine plain",
            1
        )
        .len(),
        3
    );
}

#[test]
fn accepting_a_lost_kill_or_restoring_its_check_settles_it() {
    let project = without_the_limit_test();
    let ids = Vec::from_iter(
        lost(&project, GATED, 1)
            .iter()
            .map(|it| it["id"].as_str().unwrap().to_owned()),
    );
    project
        .fang(&format!("show {}", ids[0]))
        .exits(0)
        .says("return balance - amount");
    project
        .fang(&format!("accept {} --reason 'checked elsewhere'", ids[0]))
        .exits(0);
    assert_eq!(lost(&project, GATED, 1).len(), 2);
    assert_eq!(lost(&project, "run --survivors --min-score 80", 1).len(), 2);
    project.write("test_bank.py", BANK_TESTS);
    assert!(lost(&project, "run --survivors --min-score 80", 0).is_empty());
}

#[test]
fn renaming_moving_and_splitting_tests_loses_nothing() {
    let project = without_the_limit_test();
    let split = BANK_TESTS
        .replace("test_ok", "test_some")
        .replace("    with p", "def test_more():\n    with p");
    project.write("test_other.py", split);
    project
        .fang(GATED)
        .exits(0)
        .says("The changed tests lose no kill");
}

#[test]
fn a_test_file_that_is_deleted_or_renamed_away_loses_its_kills() {
    let project = bank();
    project.git(&["mv", "test_bank.py", "checks_test_bank.txt"]);
    let count = lost(&project, GATED, 1).len();
    assert!(count > 3);
    project.write("../renamed.diff", project.git(&["diff", "HEAD"]));
    project.git(&["rm", "-qf", "checks_test_bank.txt"]);
    project.write("../deleted.diff", project.git(&["diff", "HEAD"]));
    assert_eq!(
        lost(
            &project,
            "run --diff-file ../deleted.diff --min-score 80",
            1
        )
        .len(),
        count
    );
    project.write("checks_test_bank.txt", BANK_TESTS);
    assert_eq!(
        lost(
            &project,
            "run --diff-file ../renamed.diff --min-score 80",
            1
        )
        .len(),
        count
    );
}

#[test]
fn a_weakened_fixture_loses_kills_in_code_that_has_moved() {
    let test = "from pathlib import Path\nfrom bank import withdraw\ndef test_rows():\n    \
        for row in Path('tests/rows.txt').read_text().splitlines():\n        \
        a, b, c = map(int, row.split())\n        assert withdraw(a, b) == c\n";
    let project = Project::with(&[
        ("bank.py", BANK),
        ("tests/test_rows.py", test),
        ("tests/rows.txt", "5 2 3\n5 5 0\n"),
    ]);
    project.commit();
    project.write("tests/rows.txt", "5 2 3\n");
    project.write("money.py", BANK.replace(" > ", ">"));
    project.write("bank.py", "from money import withdraw\n");
    let lost = lost(&project, GATED, 1);
    assert_eq!(
        Vec::from_iter(lost.iter().map(|it| (&it["path"], &it["replacement"]))),
        [(&"money.py".into(), &">=".into())]
    );
}

#[test]
fn a_test_that_is_turned_off_or_weakened_from_elsewhere_loses_its_kills() {
    let shared =
        "import pytest\ndef check(a, b):\n    assert a == b\ndef test_nothing():\n    pass\n";
    let tests = "import pytest, m\nfrom test_shared import check\n@pytest.fixture\ndef test_cases():\n    \
        return [(1, 3)]\ndef test_m(test_cases):\n    for a, b in test_cases:\n        check(m.ALL[0] + a, b)\n";
    let code = "BASE = 2\nALL = [BASE]\ndef f(): return ALL\n";
    for (path, text) in [
        ("conftest.py", "collect_ignore = ['test_m.py']\n".to_owned()),
        (
            "pyproject.toml",
            "[tool.pytest.ini_options]\naddopts = '--ignore=test_m.py'\n".to_owned(),
        ),
        ("test_shared.py", shared.replace("assert a == b", "pass")),
        ("test_m.py", tests.replace("(1, 3)", "")),
    ] {
        let project = Project::with(&[
            ("m.py", code),
            ("test_shared.py", shared),
            ("test_m.py", tests),
        ]);
        project.commit();
        project.write(path, text);
        assert!(
            lost(&project, GATED, 1).iter().any(|it| it["line"] == 1),
            "{path}"
        );
    }
}

#[test]
fn a_comparison_runs_only_the_changed_tests_and_a_sample_and_finds_their_heirs() {
    let checks =
        "import m\nclass Checks:\n    def test_it(self):\n        assert m.f(self.n) == 3\n";
    let heir = "from test_checks import Checks\nclass TestHeir(Checks):\n    n = 1\n";
    let other = |it| format!("def test_{it}():\n    open(LOG, 'a').write('.')\n");
    let project = Project::with(&[
        ("m.py", "def f(n):\n    return n + 2\n"),
        ("test_checks.py", checks),
        ("test_heir.py", heir),
    ]);
    let log = project.home.join("log");
    let others = String::from_iter((0..240).map(other));
    project.write("test_others.py", format!("LOG = {log:?}\n{others}"));
    project.commit();
    let line = format!("run --diff HEAD -j1 --allow-write {}", log.display());
    fs::write(&log, "").unwrap();
    project.write("test_checks.py", checks.replace("== 3", "== 1 + 2"));
    assert_eq!(lost(&project, &line, 0), [] as [Value; 0]);
    assert_eq!(fs::read(&log).unwrap().len(), 60);
    project.write("test_checks.py", checks.replace("== 3", "!= 9"));
    let lost = lost(&project, &line, 0);
    assert_eq!(lost[0]["was_killed_by"], "test_heir.py::TestHeir::test_it");
}

#[test]
fn kills_that_a_likely_test_keeps_need_no_second_run_of_the_suite() {
    let test = |name| format!("import m\ndef test_{name}():\n    assert m.fee(1) == 3\n");
    let project = Project::with(&[
        ("m.py", "def fee(n):\n    return n + 2\n"),
        ("test_a.py", &test("a")),
        ("test_b.py", &test("b")),
    ]);
    let log = project.home.join("log");
    let other = |it| format!("def test_{it}():\n    open(LOG, 'a').write('.')\n");
    let others = String::from_iter((0..240).map(other));
    project.write("test_others.py", format!("LOG = {log:?}\n{others}"));
    project.commit();
    fs::write(&log, "").unwrap();
    let line = format!("run --diff HEAD -j1 --allow-write {}", log.display());
    project.replace("test_a.py", " == 3", "");
    assert_eq!(lost(&project, &line, 0), [] as [Value; 0]);
    let suites = || fs::read(&log).unwrap().len() / 240;
    assert_eq!(
        suites(),
        1,
        "a change of tests alone can turn the suite red"
    );
    fs::write(&log, "").unwrap();
    project.write("tax.py", "def tax(n):\n    return n\n");
    project.write(
        "test_tax.py",
        "import tax\ndef test_tax():\n    assert tax.tax(2) == 2\n",
    );
    assert_eq!(lost(&project, &line, 0), [] as [Value; 0]);
    assert_eq!(suites(), 1);
    project.replace("test_b.py", " == 3", "");
    assert!(!lost(&project, &line, 0).is_empty());
}

#[test]
fn a_test_that_calls_the_edited_one_loses_its_kills_too() {
    let tests = "import m\ndef test_rate(f=lambda n: 3):\n    n = f(1)\n    assert n == 3\n\
        def check(f):\n    test_rate(f)\ndef test_fee():\n    check(m.fee)\n";
    let project = Project::with(&[
        ("m.py", "def fee(n):\n    return n + 2\n"),
        ("test_m.py", tests),
    ]);
    project.commit();
    project.replace("test_m.py", "    assert n == 3\n", "");
    assert_eq!(
        lost(&project, GATED, 1)[0]["was_killed_by"],
        "test_m.py::test_fee"
    );
}

#[test]
fn a_test_that_calls_the_edited_one_from_another_file_loses_its_kills_too() {
    let base = "class TestRate:\n    def test_rate(self, f=lambda n: 3):\n        \
        n = f(1)\n        assert n == 3\n";
    let between = "from test_rates import TestRate\nclass Rates(TestRate):\n    pass\n";
    let caller = "import m\nfrom test_between import Rates\n\
        def test_fee():\n    Rates().test_rate(m.fee)\n";
    let project = Project::with(&[
        ("m.py", "def fee(n):\n    return n + 2\n"),
        ("test_rates.py", base),
        ("test_between.py", between),
        ("test_fees.py", caller),
    ]);
    project.commit();
    project.replace("test_rates.py", "        assert n == 3\n", "");
    assert_eq!(
        lost(&project, GATED, 1)[0]["was_killed_by"],
        "test_fees.py::test_fee"
    );
}

#[test]
fn code_that_a_filter_presumes_untested_can_lose_a_kill_and_be_accepted() {
    let code = "class A:\n    def __repr__(self):\n        return 'A'\n";
    let tests = "import m\ndef test_a():\n    assert repr(m.A()) == 'A'\n";
    let project = Project::with(&[("m.py", code), ("test_m.py", tests)]);
    project.commit();
    project.replace("test_m.py", " == 'A'", "");
    for it in lost(&project, GATED, 1) {
        let id = it["id"].as_str().unwrap();
        project
            .fang(&format!("accept {id} --reason unused"))
            .exits(0);
    }
    project.fang("accept --prune").exits(0);
    project.fang(GATED).exits(0);
}

#[test]
fn one_entry_of_a_table_loses_its_kill_in_a_test_with_any_name() {
    let entries = String::from_iter((100..130).map(|it| format!("{it}, ")));
    let tests =
        "from m import T\ndef test_जोड़():\n    assert T[7] == 107\ndef test_b():\n    assert T\n";
    let path = "[id]/test_m.py";
    let project = Project::with(&[
        ("m.py", &format!("T = [{entries}]\n")),
        ("conftest.py", ""),
        (path, tests),
    ]);
    project.commit();
    project.write(
        path,
        tests
            .replace(" == 107", "")
            .replace("assert T\n", "assert T[0]\n"),
    );
    let lost = lost(&project, &format!("{GATED} --compare-sample 2"), 1);
    assert_eq!(lost[0]["original"], "107");
}

#[test]
fn changed_tests_that_need_other_tests_are_compared_in_the_whole_suite() {
    let tests = "import m\nseen = []\ndef test_a():\n    seen.append(m.f(1))\n\
        def test_b():\n    assert seen[0] == m.f(1) == 3\n";
    let project = Project::with(&[
        ("m.py", "def f(n):\n    return n + 2\n"),
        ("test_m.py", tests),
    ]);
    project.commit();
    project.write("test_m.py", tests.replace(" == 3", ""));
    assert!(!lost(&project, GATED, 1).is_empty());
}

#[test]
fn tests_behind_a_feature_are_compared_and_retested_with_it() {
    let project = green_crate();
    let gated = "#[cfg(feature = \"extra\")]\npub fn fee() -> bool { true }\n\
        #[cfg(feature = \"extra\")]\n#[test]\nfn fees() { assert!(fee()); }\npub fn ping";
    project.replace("src/lib.rs", "pub fn ping", gated);
    project.commit();
    project.replace("src/lib.rs", "assert!(fee());", "fee();");
    assert_eq!(lost(&project, GATED, 1)[0]["was_killed_by"], "fees");
    project.fang("run --survivors --min-score 80").exits(1);
    project.replace("src/lib.rs", "{ fee(); }", "{ assert!(fee()); }");
    project.fang("run --survivors --min-score 80").exits(0);
}

#[test]
fn a_comparison_that_the_budget_cuts_short_decides_nothing() {
    let project = without_the_limit_test();
    project.write("conftest.py", "import time\ntime.sleep(60)\n");
    project.git(&["add", "conftest.py"]);
    project.git(&["commit", "-qm", "slow"]);
    let run = project.fang(&format!("{GATED} --budget 2s")).exits(2);
    run.says("Raise --budget, or lower --compare-sample.");
}

#[test]
fn a_guard_that_goes_with_its_test_is_shown() {
    let project = without_the_limit_test();
    project.replace(
        "bank.py",
        "    if amount > balance:\n        raise ValueError('too much')\n",
        "",
    );
    (project.fang(GATED).exits(0))
        .says("withdraw: no test fails without this change")
        .says("the change also removes `test_limit`, which ran it");
}

#[test]
fn a_change_that_only_adds_tests_says_what_they_newly_kill() {
    let project = without_the_limit_test();
    project.commit();
    project.write("test_bank.py", BANK_TESTS);
    (project.fang(GATED).exits(0))
        .says("`test_bank.py::test_limit` newly kills 3 mutants, at bank.py:2, bank.py:3");
}

#[test]
fn base_tests_that_cannot_run_are_reported_and_a_sample_bounds_the_work() {
    let project = without_the_limit_test();
    (project
        .fang(&format!("{GATED} --compare-sample 1 --advisory"))
        .exits(0))
    .says("among 1 of 7 mutants");
    project.write(
        "test_bank.py",
        format!("{BANK_TESTS}def test_red():\n    assert False\n"),
    );
    project.commit();
    project.write("test_bank.py", BANK_TESTS);
    project
        .fang(GATED)
        .exits(0)
        .says("the base's tests cannot run in a copy");
}

#[test]
fn a_crate_loses_kills_with_its_only_test() {
    let project = green_crate();
    project.replace(
        "src/lib.rs",
        "#[test]\nfn pings() { assert_eq!(ping(1), 8); }\n",
        "",
    );
    let lost = lost(&project, GATED, 1);
    assert!(
        lost.iter()
            .all(|it| it["was_killed_by"] == "pings" && it["status"] == "unreached")
    );
}

#[test]
fn a_crate_s_changed_test_is_compared_without_most_others() {
    let project = green_crate();
    let log = project.home.join("log");
    let others = (0..240).map(|it| format!("#[test]\nfn other_{it:03}() {{ note() }}\n"));
    let note = format!(
        "fn note() {{ use std::io::Write; \
         std::fs::File::options().append(true).open({log:?}).unwrap().write_all(b\".\").unwrap() }}\n"
    );
    project.write("tests/others.rs", note + &String::from_iter(others));
    let tests = "pub fn fee() -> u8 { 2 + 1 }\n#[test]\nfn fees() { assert_eq!(fee(), 3); }\n";
    project.write("src/lib.rs", tests);
    let manifest = fs::read_to_string(project.root.join("Cargo.toml")).unwrap();
    project.write(
        "Cargo.toml",
        manifest + "\n[[test]]\nname = 'own'\nharness = false\n",
    );
    project.write(
        "tests/own.rs",
        "fn main() { assert_eq!(std::env::args().len(), 1) }",
    );
    project.commit();
    fs::write(&log, "").unwrap();
    let line = format!("run --diff HEAD -j1 --allow-write {}", log.display());
    project.replace("src/lib.rs", "fee(), 3", "3, fee()");
    assert_eq!(lost(&project, &line, 0), [] as [Value; 0]);
    assert_eq!(fs::read(&log).unwrap().len(), 60);
    project.replace("src/lib.rs", "assert_eq!(3, fee())", "fee()");
    assert_eq!(lost(&project, &line, 0)[0]["was_killed_by"], "fees");
}

#[test]
fn shards_of_a_change_merge_into_the_unsharded_run() {
    let project = without_the_limit_test();
    project.replace("bank.py", "balance - amount", "balance - abs(amount)");
    project.replace("bank.py", "a*2", "a*3");
    project.write("more.py", "def a(x):\n    y = x\ndef b(x):\n    z = x\n");
    let line = format!("{GATED} --no-cache --max-untested-changes 0");
    let whole = project.fang(&format!("{line} --json")).exits(1).report();
    for k in 1..=3 {
        project.report(&format!(
            "{line} --advisory --shard {k}/3 --json-out ../{k}.json"
        ));
    }
    let merged = project
        .fang("merge ../2.json ../3.json ../1.json --json")
        .exits(1)
        .report();
    assert_eq!(whole.0["change"]["functions"].as_array().unwrap().len(), 2);
    for key in [
        "change",
        "lost_kills",
        "gates",
        "counts",
        "files",
        "packages",
    ] {
        assert_eq!(merged.0[key], whole.0[key], "{key}");
    }
    merged.agrees_with(&whole);
}
