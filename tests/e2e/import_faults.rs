//! Results that are damaged, foreign, stale or aimed outside the project.

use std::fs;

use serde_json::json;

use crate::imports::{changed, recorded, totals};
use crate::support::Project;

/// Two packages with the same sources, and a Stryker report for each in `out/`.
fn twins() -> Project {
    let (project, files) = (Project::with(&[]), recorded("stryker").files());
    let report = String::from_utf8(files["reports/mutation/mutation.json"].clone()).unwrap();
    for package in ["a", "b"] {
        for path in ["src/cart.js", "src/util.js"] {
            project.write(&format!("{package}/{path}"), &files[path]);
        }
        let root = format!("\"/ci/{package}\"");
        project.write(
            &format!("out/{package}.json"),
            report.replace("\"/project\"", &root),
        );
    }
    project
}

#[test]
fn no_package_hides_behind_another() {
    let project = twins();
    let report = project.report("import");
    assert_eq!(
        (report.count("in_scope"), &report.0["notices"]),
        (48, &json!([]))
    );
    project.replace("out/a.json", "/ci/a", "/elsewhere");
    project
        .fang("import out/a.json --paths a")
        .exits(2)
        .says("lacks files");
    project.write("out/a.json", &project.files()["out/a.json"][..5000]);
    project.write("out/b.json", &project.files()["out/b.json"]);
    project.fang("import").exits(2).says("a.json is truncated");
}

#[test]
fn an_older_report_still_speaks_for_the_files_that_a_newer_one_lacks() {
    let project = twins();
    let mut newer: serde_json::Value =
        serde_json::from_slice(&project.files()["out/a.json"]).unwrap();
    newer["files"]
        .as_object_mut()
        .unwrap()
        .remove("src/cart.js");
    project.write("out/0.json", newer.to_string());
    assert_eq!(project.report("import").count("in_scope"), 48);
}

#[test]
fn an_unfinished_run_passes_no_gate() {
    let project = recorded("mutmut-3.10");
    project.replace(
        "mutants/shop/cart.py.meta",
        "mutmut_1\": 0",
        "mutmut_1\": null",
    );
    assert!(project.report("import").0["interval"].is_null());
    project
        .fang("import --min-score 1")
        .exits(2)
        .says("unfinished run");
}

#[test]
fn a_run_without_a_score_has_none_in_the_history() {
    let project = recorded("infection");
    for command in [
        "import infection.log",
        "import infection.log --markdown -",
        "history",
    ] {
        let run = project.fang(command).exits(0).says("n/a");
        assert!(!run.stdout.contains("44.4"), "{}", run.stdout);
    }
}

#[test]
fn a_truncated_file_is_refused_in_every_format() {
    for (tool, file) in [
        ("stryker", "reports/mutation/mutation.json"),
        ("mutmut-2", ".mutmut-cache"),
        ("mutmut-3.10", "mutants/shop/cart.py.meta"),
        ("cosmic-ray", "session.sqlite"),
        ("cosmic-ray", "fixtures/dump.jsonl"),
        ("mutpy", "report.yaml"),
        ("infection", "infection-log.json"),
        ("infection", "fixtures/run.stdout.txt"),
        ("go-mutesting", "fixtures/run.stdout.txt"),
        ("cargo-mutants", "mutants.out/outcomes.json"),
    ] {
        let project = recorded(tool);
        let bytes = &project.files()[file];
        project.write(file, &bytes[..bytes.len() / 2]);
        project
            .fang(&format!("import {file}"))
            .exits(2)
            .says("truncated");
    }
}

#[test]
fn a_foreign_or_oversized_file_is_named_for_what_it_is() {
    let project = Project::with(&[
        ("package.json", "{}"),
        ("empty.log", ""),
        ("notes.txt", "words"),
        (
            "cut.xml",
            "<mutations><mutation status='KILLED'><sourceFile>A",
        ),
    ]);
    let huge = fs::File::create(project.root.join("huge.json")).unwrap();
    huge.set_len(300 << 20).unwrap();
    for (arguments, cause) in [
        ("package.json", "is JSON, but not in a result format"),
        (
            "package.json --tool stryker",
            "missing field `schemaVersion`",
        ),
        ("empty.log", "is empty"),
        ("notes.txt", "is text, but not"),
        ("cut.xml", "truncated"),
        ("huge.json", "larger than the limit"),
        ("absent.json", "cannot read absent.json"),
        ("--tool mutpy", "found no results of mutpy"),
        ("--tool other", "expected one of"),
    ] {
        project
            .fang(&format!("import {arguments}"))
            .exits(2)
            .says(cause);
    }
}

#[test]
fn totals_and_statuses_are_not_guessed() {
    let project = recorded("infection");
    let twice = "import infection-log.json fixtures/run.stdout.txt";
    project.fang(twice).exits(2).says("would count twice");
    project.replace(
        "infection-log.json",
        "\"killedCount\":17",
        "\"killedCount\":16",
    );
    project.fang("import").exits(2).says("totals do not agree");
    let project = recorded("stryker");
    project.replace(
        "reports/mutation/mutation.json",
        "\"Survived\"",
        "\"Escaped\"",
    );
    project
        .fang("import")
        .exits(2)
        .says("`Escaped` is not a status");
    let project = recorded("cosmic-ray");
    let pending = "import fixtures/pending.sqlite";
    assert_eq!(totals(&project.report(pending)), "53 not_run: null");
    project
        .fang(&format!("{pending} --min-score 1"))
        .exits(2)
        .says("has been run");
}

#[test]
fn no_path_in_the_results_reads_outside_the_project() {
    let project = Project::with(&[]);
    let secret = project.home.join("secret.js");
    fs::write(&secret, "the password\n").unwrap();
    std::os::unix::fs::symlink(&secret, project.root.join("link.js")).unwrap();
    let place = json!({"start": {"line": 1, "column": 1}, "end": {"line": 1, "column": 13}});
    let file = json!({"mutants": [{"id": 1, "mutatorName": "M", "status": "Survived", "location": place}]});
    for path in [
        secret.to_str().unwrap(),
        "../secret.js",
        "..\\secret.js",
        "link.js",
    ] {
        let results = json!({"schemaVersion": "1", "files": {path: file}});
        project.write("r.json", results.to_string());
        let report = project.report("import r.json");
        assert!(!report.0.to_string().contains("password"), "{path}");
        let shown = report.mutants()[0]["path"].as_str().unwrap();
        assert!(!shown.starts_with(['/', '.']), "{shown}");
    }
    project.commit();
    let run = project
        .fang("import r.json --diff HEAD --min-score 80")
        .exits(2);
    run.says("the project lacks files of");
}

#[test]
fn results_of_an_earlier_text_are_not_matched_to_a_diff() {
    for (tool, path) in [
        ("stryker", "src/cart.js"),
        ("cosmic-ray", "shop/cart.py"),
        ("mutmut-2", "shop/cart.py"),
        ("go-mutesting", "cart.go"),
    ] {
        let project = changed(tool, path, ">= 50");
        project.replace(path, ">= 50", ">= 60");
        let run = project
            .fang("import --json")
            .exits(0)
            .says("has changed since");
        let report = run.report();
        let mut own = report.mutants().iter().filter(|it| it["path"] == path);
        assert!(own.all(|mutant| mutant["span"].is_null()));
        project
            .fang("import --diff HEAD --min-score 1")
            .exits(2)
            .says("cannot be matched");
    }
}
