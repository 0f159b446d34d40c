//! Imported results that are older than their sources.

use std::fs::File;
use std::time::{Duration, SystemTime};

use crate::imports::recorded;
use crate::support::{Project, Run};

const GATE: &str = "--min-score 1";
const CARGO_MUTANTS: &str = "mutants.out/outcomes.json";

/// A negative number is in the future.
pub fn date(project: &Project, path: &str, hours_ago: i64) {
    let distance = Duration::from_hours(hours_ago.unsigned_abs());
    let time = match hours_ago {
        0.. => SystemTime::now() - distance,
        _ => SystemTime::now() + distance,
    };
    let file = File::open(project.root.join(path)).unwrap();
    file.set_modified(time).unwrap();
}

fn append(project: &Project, path: &str) {
    project.write(path, [&project.files()[path][..], b"\nmore()\n"].concat());
}

fn commit_long_ago(project: &Project) {
    project.commit();
    let mut git = project.command("git");
    git.args(["-c", "user.name=fang", "-c", "user.email=fang@example.com"]);
    git.args(["commit", "-q", "--amend", "--no-edit"]);
    Run::of(git.env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")).exits(0);
}

#[test]
fn results_that_hold_the_source_are_judged_by_its_content() {
    for (tool, path) in [
        ("stryker", "src/cart.js"),
        ("mutmut-2", "shop/cart.py"),
        ("go-mutesting", "cart.go"),
    ] {
        let project = recorded(tool);
        date(&project, path, -1);
        project.fang(&format!("import {GATE}")).exits(0);
        append(&project, path);
        date(&project, path, 9);
        let run = project.fang(&format!("import {GATE}")).exits(2);
        run.says(&format!("{path}: it has changed since"))
            .says("INCONCLUSIVE");
        project.fang("import").exits(0).says("has changed since");
        project.fang(&format!("report {GATE}")).exits(2);
        project.report(&format!("import {GATE} --exclude {path}"));
    }
}

#[test]
fn other_results_are_judged_by_their_time() {
    let pit = "<mutations><mutation status='KILLED'><sourceFile>A.java</sourceFile>\
        <mutatedClass>A</mutatedClass><mutatedMethod>f</mutatedMethod><lineNumber>1</lineNumber>\
        <mutator>M</mutator></mutation></mutations>";
    for (tool, results, path) in [
        ("mutmut-3.10", "mutants/shop/cart.py.meta", "shop/cart.py"),
        ("mutmut-3.10", "fixtures/results-all.txt", "shop/cart.py"),
        ("cosmic-ray", "session.sqlite", "shop/cart.py"),
        ("cosmic-ray", "fixtures/dump.jsonl", "shop/cart.py"),
        ("mutpy", "report.yaml", "shop/cart.py"),
        ("infection", "infection-log.json", "src/Cart.php"),
        ("infection", "fixtures/run.stdout.txt", "src/Cart.php"),
        ("go-mutesting", "fixtures/run.stdout.txt", "cart.go"),
        ("cargo-mutants", CARGO_MUTANTS, "src/lib.rs"),
        ("mutpy", "mutations.xml", "A.java"),
    ] {
        let project = recorded(tool);
        if path == "A.java" {
            project.write(path, "class A {}\n");
            project.write(results, pit);
        }
        let named = results
            .strip_suffix("/shop/cart.py.meta")
            .unwrap_or(results);
        let import = format!("import {named} {GATE}");
        date(&project, results, 0);
        project.fang(&import).exits(0);
        append(&project, path);
        date(&project, path, -1);
        let run = project.fang(&import).exits(2);
        run.says(&format!("{path}: it is newer than the results in {named}"))
            .says("`touch`");
        project.fang(&format!("report {GATE}")).exits(2);
        date(&project, results, -2);
        date(&project, path, 0);
        project.fang(&import).exits(0);
    }
}

#[test]
fn redirected_results_have_the_time_of_their_file() {
    let project = recorded("cargo-mutants");
    date(&project, "src/lib.rs", -1);
    let results = File::open(project.root.join(CARGO_MUTANTS)).unwrap();
    let mut import = project.fang_command(&format!("import - {GATE}"));
    Run::of(import.stdin(results)).exits(2).says("is newer");
}

#[test]
fn an_artifact_that_is_older_than_the_checkout_but_not_the_commit_passes() {
    let project = recorded("cargo-mutants");
    project.write(".gitignore", "mutants.out\n");
    commit_long_ago(&project);
    let import = |code| {
        date(&project, "src/lib.rs", 0);
        date(&project, CARGO_MUTANTS, 1);
        project.fang(&format!("import {GATE}")).exits(code);
    };
    import(0);
    // As after a switch to an older branch, with the results already there.
    date(&project, "src/lib.rs", -1);
    project.fang(&format!("import {GATE}")).exits(2);
    append(&project, "src/lib.rs");
    import(2);
    project.commit();
    import(2);
}

#[test]
fn committed_results_are_judged_by_the_order_of_the_commits() {
    let project = recorded("cargo-mutants");
    project.commit();
    date(&project, "src/lib.rs", -1);
    project.fang(&format!("import {GATE}")).exits(0);
    append(&project, "src/lib.rs");
    project.commit();
    // As in a fresh clone.
    date(&project, "src/lib.rs", 0);
    date(&project, CARGO_MUTANTS, 0);
    project.fang(&format!("import {GATE}")).exits(2);
}

#[test]
fn a_source_that_came_after_the_results_does_not_pass_for_one_without_mutants() {
    let project = recorded("stryker");
    project.commit();
    project.write("src/new.js", "export const f = (a) => a + 1;\n");
    let import = format!("import --diff HEAD {GATE}");
    date(&project, "src/new.js", -1);
    project
        .fang(&import)
        .exits(2)
        .says("src/new.js: it is newer");
    date(&project, "src/new.js", 1);
    project.fang(&import).exits(0);
}

#[test]
fn an_edit_after_the_import_fails_the_gate_of_a_later_report() {
    let project = recorded("cargo-mutants");
    project.report("import");
    project.fang(&format!("report {GATE}")).exits(0);
    append(&project, "src/lib.rs");
    let run = project.fang(&format!("report {GATE}")).exits(2);
    run.says("has changed since cargo-mutants ran");
}

#[test]
fn fangs_own_report_is_held_to_its_sources_too() {
    let project = Project::small();
    project.report("run --all --operators arithmetic --json-out own.json");
    project.fang(&format!("import own.json {GATE}")).exits(0);
    append(&project, "app.py");
    let run = project.fang(&format!("import own.json {GATE}")).exits(2);
    run.says("app.py: it has changed since fang ran");
}
