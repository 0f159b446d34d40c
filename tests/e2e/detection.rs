//! What `fang doctor` finds of languages and other mutation tools.

use serde_json::{Value, json};

use crate::imports::recorded;
use crate::support::Project;

fn detection(project: &Project, flags: &str) -> Value {
    project.report(&format!("doctor {flags}")).0["detection"].take()
}

fn tool<'a>(detection: &'a Value, name: &str) -> &'a Value {
    let mut tools = detection["tools"].as_array().unwrap().iter();
    tools.find(|tool| tool["name"] == name).unwrap()
}

#[test]
fn languages_leave_out_vendored_and_ignored_folders() {
    let project = Project::with(&[
        (".gitignore", "dist/"),
        ("composer.json", "{}"),
        ("src/A.php", ""),
        ("web/a.ts", ""),
        ("web/b.ts", ""),
        ("vendor/a.go", ""),
        ("node_modules/a/a.js", ""),
        ("dist/a.js", ""),
    ]);
    let found = detection(&project, "");
    assert_eq!(found["primary_language"], "php");
    assert_eq!(found["secondary_languages"], json!(["typescript"]));
    assert_eq!(
        found["recommendation"]["command"],
        "fang run --tool infection"
    );
    project
        .fang("doctor")
        .exits(0)
        .says("composer require --dev infection/infection");
}

#[test]
fn a_tool_is_known_by_its_config_its_program_and_its_results() {
    let project = recorded("stryker");
    assert_eq!(
        detection(&project, "")["recommendation"]["command"],
        "fang run"
    );
    assert_eq!(
        detection(&project, "--tool stryker")["recommendation"]["command"],
        "fang import --tool stryker"
    );
    project.program("node_modules/.bin/stryker", "echo 9.6.1");
    assert_eq!(
        detection(&project, "")["recommendation"]["command"],
        "fang run"
    );
    let found = detection(&project, "--tool stryker");
    let stryker = tool(&found, "stryker");
    assert_eq!(
        (&stryker["version"], &stryker["confidence"]),
        (&json!("9.6.1"), &json!("high"))
    );
    assert_eq!(stryker["evidence"][0], "configured in stryker.config.json");
    assert_eq!(stryker["results"][0], "reports/mutation/mutation.json");
}

#[test]
fn python_is_for_fangs_own_engine_unless_another_tool_is_asked_for() {
    let project = recorded("mutmut-3.10");
    let found = detection(&project, "");
    assert_eq!(found["recommendation"]["tool"], "fang");
    assert_eq!(tool(&found, "mutmut")["results"], json!(["mutants"]));
    let asked = detection(&project, "--tool mutmut");
    assert_eq!(
        asked["recommendation"]["command"],
        "fang import --tool mutmut"
    );
}
