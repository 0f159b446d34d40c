//! Ignore comments and accepted mutants.

use std::fs;

use crate::gates::{RUN, small_shop};
use crate::support::Project;

const BOUNDARY: &str = "return total >= least";
const ACCEPTED: &str = ".fang-accepted.jsonl";

#[test]
fn ignored_mutants_are_counted_but_take_no_place_in_the_sample_or_the_cache() {
    let project = small_shop();
    project.replace(
        "pay/fees.py",
        "> least",
        "> least  # fang: ignore[comparison] -- rounded first",
    );
    let report = project.report(&format!("{RUN} --sample 3"));
    let ignored = report.mutant(&format!(
        "{BOUNDARY}  # fang: ignore[comparison] -- rounded first"
    ));
    assert_eq!(
        [&ignored["status"], &ignored["detail"]],
        ["ignored", "rounded first"]
    );
    assert_eq!((report.count("ignored"), report.mutants().len()), (2, 5));
    let cache = fs::read_to_string(project.root.join(".fang/cache.json")).unwrap();
    assert!(!cache.contains(ignored["id"].as_str().unwrap()));
}

#[test]
fn a_gate_passes_without_a_test_run_when_every_mutant_is_ignored() {
    let project = Project::with(&[
        (
            "a.py",
            "def f(a):  # fang: ignore-block\n    return a + 1\n",
        ),
        ("b.py", "LIMIT = 3  # pragma: no mutate\n"),
        ("Cargo.toml", "[package]\nname = 'c'\nedition = '2021'\n"),
        (
            "src/lib.rs",
            "// fang: ignore-block\npub fn f(a: u8) -> u8 {\n    a + 1\n}\n",
        ),
    ]);
    let report = project.report("run --all --min-score 80 --test-command false");
    assert_eq!(report.0["files"].as_array().unwrap().len(), 3);
    assert_eq!(report.count("ignored"), report.count("in_scope"));
    assert_eq!(report.0["reason"], "every mutant in scope is ignored");
}

#[test]
fn a_mistyped_directive_is_reported_and_ignores_nothing() {
    let project = small_shop();
    let text = "\
def total(price, count, fee):  # fang: ignore
    # fang: ignore-start
    return price * count + fee  # fang: ignore[arithmetics]
";
    project.write("cart.py", text);
    project.fang(&format!("{RUN} --sample 1")).exits(0);
    project.fang("report").says("cart.py:2 ignores nothing");
    let run = project.fang("list --all --json --quiet").exits(0);
    assert_eq!(run.report().count("ignored"), 0);
    run.says("cart.py:1 ignores nothing: it covers no mutant")
        .says("cart.py:2 ignores nothing: no `fang: ignore-end` closes it")
        .says("cart.py:3 ignores nothing: `arithmetics` is none of the operators");
}

#[test]
fn an_accepted_survivor_is_ignored_until_its_statement_changes() {
    let project = small_shop();
    let first = project.report(RUN);
    let id = |line| first.mutant(line)["id"].as_str().unwrap();
    let accept = |id: &str| project.fang(&format!("accept {id} --reason 'never equal'"));
    accept("0123456789").exits(2).says("has no mutant");
    accept(id("return price * count - fee"))
        .exits(2)
        .says("the tests detect it");
    accept(id(BOUNDARY)).exits(0);
    accept(id(BOUNDARY)).exits(0);
    let entries = || fs::read_to_string(project.root.join(ACCEPTED)).unwrap();
    assert_eq!(entries().lines().count(), 1);

    let second = project.report(&format!("{RUN} --min-score 100"));
    assert_eq!(second.mutant(BOUNDARY)["detail"], "accepted: never equal");
    assert!(
        second
            .mutants()
            .iter()
            .all(|m| m["cached"] == (m["status"] != "ignored"))
    );

    project.replace("pay/fees.py", "def ", "import os\n\n\ndef ");
    project
        .fang("accept --prune")
        .exits(0)
        .says("No entry is stale");
    assert_eq!(project.report("list --all").status(BOUNDARY), "ignored");

    project.replace("pay/fees.py", "> least", "> least + 0.5");
    let elsewhere = project.report("list --paths cart.py");
    assert_eq!(elsewhere.0["stale_acceptances"], serde_json::json!([]));
    let changed = project.fang("list --all --json").exits(0).says("Stale in");
    assert_eq!(changed.report().count("ignored"), 0);
    project
        .fang("accept --prune")
        .exits(0)
        .says("Removed `>` -> `>=`");
    assert_eq!(entries(), "");
}

#[test]
fn a_damaged_file_of_accepted_mutants_is_located() {
    let project = small_shop();
    project.write(ACCEPTED, "\n<<<<<<< HEAD\n");
    project
        .fang(RUN)
        .exits(2)
        .says(".fang-accepted.jsonl:2: not an entry");
}

#[test]
fn a_diff_does_not_override_a_comment() {
    let project = Project::small();
    project.commit();
    project.replace(
        "app.py",
        "n * 2",
        "2 * n  # fang: ignore\n\n\ndef next(n):\n    return n + 1",
    );
    let report = project.report("run --diff main --operators arithmetic");
    assert_eq!(report.status("return 2 / n  # fang: ignore"), "ignored");
    assert_eq!(report.status("return n - 1"), "unreached");
}

#[test]
fn a_function_that_only_begins_with_uncovered_code_still_needs_a_test() {
    let project = Project::small();
    project.commit();
    project.write(
        "extra.py",
        "def f(a):\n    import os  # pragma: no cover\n    b = a\n",
    );
    let report = project
        .fang("run --diff HEAD --min-score 50 --json")
        .exits(1)
        .report();
    assert_eq!(report.count("unreached"), 1);
}

#[test]
fn uncovered_code_is_ignored_unless_its_filter_is_off() {
    let project = Project::small();
    let source =
        "def f(a):\n    if a:  # pragma: no cover\n        return a + a\n    return a * a\n";
    project.write("app.py", source);
    let report = project.report("list --paths app.py");
    assert_eq!(
        report.mutant("return a - a")["detail"],
        "marked `pragma: no cover`"
    );
    assert_ne!(report.status("return a / a"), "ignored");
    let unfiltered = project.report("list --paths app.py --no-filter no_cover");
    assert_eq!(unfiltered.count("ignored"), 0);
}
