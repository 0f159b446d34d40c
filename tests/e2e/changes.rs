//! A diff is judged by what it changes: its syntax, its functions and its features.

use serde_json::{Value, json};

use crate::support::Project;

pub const BANK: &str = "\
def withdraw(balance, amount):
    if amount > balance:
        raise ValueError('too much')
    return balance - amount


def legacy(a):
    return {'n':a*2}
";
pub const BANK_TESTS: &str = "\
import pytest
from bank import withdraw


def test_ok():
    assert withdraw(5, 2) == 3


def test_limit():
    assert withdraw(5, 5) == 0
    with pytest.raises(ValueError):
        withdraw(5, 6)
";
const MANIFEST: &str = "[package]\nname = 'green'\nversion = '0.1.0'\nedition = '2021'\n\
    [workspace]\n[features]\nextra = []\nbroken = []\n";
const PING: &str =
    "pub fn ping(n: u32) -> u32 {\n    n + 7\n}\n#[test]\nfn pings() { assert_eq!(ping(1), 8); }\n";

pub fn bank() -> Project {
    let project = Project::with(&[("bank.py", BANK), ("test_bank.py", BANK_TESTS)]);
    project.commit();
    project
}

pub fn green_crate() -> Project {
    let project = Project::with(&[("Cargo.toml", MANIFEST), ("src/lib.rs", PING)]);
    project.commit();
    project
}

/// Each changed function as its name, its outcome and the test that fails without its change.
fn outcomes(report: &Value) -> Value {
    let functions = report["change"]["functions"].as_array().unwrap().iter();
    functions
        .map(|it| json!([it["function"], it["outcome"], it["failing_test"]]))
        .collect()
}

#[test]
fn a_stub_with_a_new_parameter_needs_no_test() {
    let project = bank();
    project.write("hooks.py", "def on_payment(a): ...\n");
    project.commit();
    project.replace("hooks.py", "(a)", "(a, b)");
    let run = project
        .fang("run --diff HEAD --min-score 80 --json")
        .exits(0);
    assert_eq!(run.report().0["mutants"], json!([]));
}

#[test]
fn an_edit_without_a_mutant_is_not_called_a_change_of_tests() {
    let project = bank();
    project.write(
        "ids.py",
        "def ids(a):\n    it = {\n        'id': a.code,\n    }\n    return it\n",
    );
    project.commit();
    project.replace("ids.py", "a.code", "a.key");
    project.replace("test_bank.py", "5, 2", "6, 3");
    assert_eq!(
        project.report("list --diff HEAD").0["reason"],
        "the code in scope has nothing to mutate"
    );
}

#[test]
fn examples_count_once_the_product_imports_them() {
    let project = bank();
    project.write("examples/calc.py", "def fee(a):\n    return a + 1\n");
    project.write("examples/calc.js", "export const fee = (a) => a + 1;\n");
    project.write("package.json", r#"{"scripts": {"test": "node --test"}}"#);
    project.write("calc.test.js", "import './examples/calc.js';\n");
    project.write("test_calc.py", "from examples.calc import fee\n");
    let files = || {
        let report = project.report("list --diff HEAD");
        let mut paths = Vec::from_iter(report.mutants().iter().map(|it| it["path"].clone()));
        paths.dedup();
        json!(paths)
    };
    assert_eq!(files(), json!([]));
    project.write("shop.py", "from examples.calc import fee\n");
    assert_eq!(files(), json!(["examples/calc.py"]));
    project.write(
        "src/shop.js",
        "export { fee } from '../examples/calc.js';\n",
    );
    assert_eq!(files(), json!(["examples/calc.js", "examples/calc.py"]));
}

#[test]
fn moved_and_reformatted_code_is_left_out_of_every_kind_of_diff() {
    let project = bank();
    project.replace("bank.py", "\n\ndef legacy(a):\n    return {'n':a*2}\n", "");
    project.write(
        "old.py",
        "def legacy(a: int):\n    return {\"n\": a * 2}  # noqa\n",
    );
    project.git(&["add", "-A"]);
    project.write("../change.diff", project.git(&["diff", "--cached"]));
    for scope in ["--diff HEAD", "--staged", "--diff-file ../change.diff"] {
        (project
            .fang(&format!("run {scope} --min-score 80"))
            .exits(0))
        .says("the change only moves or reformats code")
        .says("2 moved or reformatted")
        .says("4 mutants of unchanged code left out");
    }
    let by_lines = project.fang("run --diff HEAD --by-lines --min-score 80 --json");
    assert_eq!(by_lines.exits(1).report().count("unreached"), 4);
}

#[test]
fn a_fix_without_a_test_is_named_and_has_a_gate_of_its_own() {
    let project = bank();
    project.replace(
        "bank.py",
        "amount > balance:",
        "amount > balance or amount < -99:",
    );
    let run = project.fang("run --diff HEAD --min-score 0").exits(0);
    run.says("bank.py:1 withdraw: no test fails without this change");
    let gated = "run --diff HEAD --max-untested-changes 0";
    let report = project.fang(&format!("{gated} --json")).exits(1).report();
    assert_eq!(outcomes(&report.0), json!([["withdraw", "untested", null]]));
    assert_eq!(report.0["change"]["functions"][0]["confirmed"], true);
    assert_eq!(report.count("in_scope") as usize, report.mutants().len());

    let test =
        "def test_negative():\n    with pytest.raises(ValueError):\n        withdraw(5, -100)\n";
    project.write("test_bank.py", format!("{BANK_TESTS}{test}"));
    let retest = project
        .fang("run --survivors --max-untested-changes 0")
        .exits(2);
    retest.says("Run fang on the diff again");
    (project.fang(gated).exits(0)).says("`test_bank.py::test_negative` fails without this change");
}

#[test]
fn a_new_test_counts_for_a_fix_to_code_that_only_an_earlier_test_runs() {
    let code = "import functools\n@functools.cache\ndef table():\n    return [1]\n";
    let first = "from m import table\ndef test_first():\n    assert table()\n";
    let project = Project::with(&[("m.py", code), ("test_m.py", first)]);
    project.commit();
    project.replace("m.py", "[1]", "[1, 2]");
    project.write(
        "test_m.py",
        format!("{first}def test_second():\n    assert 2 in table()\n"),
    );
    assert_eq!(
        outcomes(&project.report("run --diff HEAD").0),
        json!([["table", "tested", "test_m.py::test_second"]])
    );
}

#[test]
fn a_function_that_is_emptied_or_only_gets_another_default_has_changed() {
    let project = bank();
    let added = "def guard(a):\n    assert a\ndef pick(how=min):\n    chosen = how\n";
    project.write("more.py", added);
    project.commit();
    project.write(
        "more.py",
        added.replace("assert a", "pass").replace("min", "max"),
    );
    let run = project.fang("run --diff HEAD --max-survivors 0").exits(1);
    run.says("guard has changed, and")
        .says("pick has changed, and");
    let narrow = project.fang("run --diff HEAD --operators call --max-untested-changes 0");
    narrow.exits(1).says("Untested changes: 2 ");
}

#[test]
fn a_removed_secret_is_in_no_report() {
    let project = bank();
    project.replace("bank.py", "'too much'", "'hunter2hunter2'");
    project.commit();
    project.write("bank.py", BANK);
    let report = project.report("run --diff HEAD");
    assert_eq!(outcomes(&report.0), json!([["withdraw", "untested", null]]));
    for name in ["last-run.json", "cache.json", "report.html"] {
        let kept = std::fs::read_to_string(project.root.join(".fang").join(name)).unwrap();
        assert!(!kept.contains("hunter2"), "{name}");
    }
}

#[test]
fn a_changed_function_without_mutants_counts_only_while_no_test_reaches_it() {
    let project = bank();
    project.write(
        "bank.py",
        format!("{BANK}def check(a):\n    b = a\n\ndef stub():\n    ...\n"),
    );
    for engine in ["auto", "plain"] {
        let run = project.fang(&format!(
            "run --diff HEAD --max-survivors 0 --engine {engine}"
        ));
        run.exits(1)
            .says("check has changed, and")
            .says("Survivors: 1 ");
    }
    project.write(
        "test_more.py",
        "import bank\ndef test_check():\n    bank.check(1)\n",
    );
    for scope in ["--survivors", "--diff HEAD"] {
        let report = project.report(&format!("run {scope} --max-survivors 0"));
        assert_eq!((report.count("in_scope"), report.mutants().len()), (0, 0));
    }
    assert!(
        project
            .report("list --all")
            .mutants()
            .iter()
            .all(|it| it["operator"] != "function")
    );
}

#[test]
fn rust_functions_are_undone_and_must_be_reached() {
    let project = green_crate();
    let more = "pub enum Role { Admin }\npub fn role() -> Role { Role::Admin }\n\
        pub fn shown() -> impl std::fmt::Debug { None::<u8> }\n\
        pub fn pong(n: u32) -> u32 {\n    n.saturating_add(0)\n}\n#[test]\nfn pongs() { assert_eq!(pong(1), 1); }\n";
    project.write("src/lib.rs", format!("{PING}{more}"));
    let report = project
        .fang("run --diff HEAD --min-score 100 --json")
        .exits(1)
        .report();
    let unreached = report
        .mutants()
        .iter()
        .filter(|it| it["operator"] == "function");
    assert_eq!(
        Value::from_iter(unreached.map(|it| it["function"].clone())),
        json!(["role", "shown"])
    );

    project.commit();
    project.replace("src/lib.rs", "n + 7", "n + 8");
    project.replace("src/lib.rs", "ping(1), 8", "ping(1), 9");
    project.replace("src/lib.rs", "n.saturating_add(0)", "n");
    let report = project.report("run --diff HEAD");
    assert_eq!(
        outcomes(&report.0),
        json!([["ping", "tested", "pings"], ["pong", "untested", null]])
    );
}

#[test]
fn code_behind_a_feature_is_tested_with_it_and_the_rest_is_named() {
    let project = green_crate();
    let more = "#[cfg(feature = \"extra\")]\npub fn fee() -> bool { true }\n\
        #[cfg(feature = \"broken\")]\npub fn lost() -> bool { missing() }\n\
        #[cfg(target_os = \"none\")]\npub fn bare() -> bool { true }\n";
    project.write("src/lib.rs", format!("{PING}{more}"));
    let run =
        project.fang("run --diff HEAD --min-score 80 --markdown ../out.md --sarif ../out.sarif");
    (run.exits(1).says("tested with `--features extra`"))
        .says("because with `--features broken`, the project does not build")
        .says("behind `cfg(feature = \"broken\")`");
    for file in ["../out.md", "../out.sarif", ".fang/report.html"] {
        let text = std::fs::read_to_string(project.root.join(file)).unwrap();
        assert!(text.contains("behind `cfg(target_os"), "{file}");
    }
    let test = "#[cfg(feature = \"extra\")]\n#[test]\nfn fees() { assert!(fee()); }\n";
    project.fang("run --survivors --min-score 80").exits(1);
    project.write("src/lib.rs", format!("{PING}{more}{test}"));
    assert_eq!(
        project.report("run --survivors --min-score 80").0["score"],
        100.0
    );
}

#[test]
fn every_line_of_code_is_accounted_for() {
    let project = bank();
    let added = "import logging\n\n# A comment.\nLIMIT = 5\nSKIP = 6  # fang: ignore\nlogging.info('%d', 1 + 1)\n";
    project.write(
        "bank.py",
        added.to_owned() + &BANK.replace("'n':a", "'n': a"),
    );
    project.write(
        "test_bank.py",
        format!("{BANK_TESTS}def test_more():\n    assert True\n"),
    );
    project.write("ui.go", "package ui\n\nvar a = 1\n");
    assert_eq!(
        project.report("run --diff HEAD").0["change"]["lines"],
        json!({"measured": 1, "moved_or_reformatted": 1, "exempted": 2, "not_measurable": 3, "not_run": 0, "tests": 2})
    );
}
