//! Exemptions that a change brings with it.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::process::Stdio;

use serde_json::Value;

use crate::gates::small_shop;
use crate::support::{Project, Run};

const RUN: &str = "run --diff main --test-command 'python -m unittest'";
const UNTESTED: &str = "def late_fee(days):\n    return days * 2\n";
const GATE: &str = r#"{"min_score": 80}"#;

/// A branch that adds untested code to `pay/`, from a `main` with these files.
fn branched(files: &[(&str, &str)]) -> Project {
    let project = small_shop();
    for (path, text) in files {
        project.write(path, text);
    }
    project.commit();
    project.git(&["checkout", "-qb", "feature"]);
    project.write("pay/late.py", UNTESTED);
    project
}

/// Each exemption of a plan, as `path:line detail`.
fn named(project: &Project, scope: &str) -> Vec<String> {
    let report = project.report(&format!("list {scope}"));
    let show = |it: &Value| {
        let text = |key: &str| it[key].as_str().unwrap();
        let line = it["line"].as_u64().map(|line| format!(":{line}"));
        format!(
            "{}{} {}",
            text("path"),
            line.unwrap_or_default(),
            text("detail")
        )
    };
    Vec::from_iter(report.0["exemptions"].as_array().unwrap().iter().map(show))
}

/// The structured result of one call to `fang mcp`, as compact JSON.
pub fn call_tool(project: &Project, name: &str, arguments: &str) -> String {
    let mut command = project.fang_command("mcp");
    let command = command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = command.spawn().unwrap();
    let mut requests = server.stdin.take().unwrap();
    let client = r#""protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}"#;
    for message in [
        format!(r#""id":1,"method":"initialize","params":{{{client}}}"#),
        r#""method":"notifications/initialized""#.to_owned(),
        format!(
            r#""id":2,"method":"tools/call","params":{{"name":"{name}","arguments":{arguments}}}"#
        ),
    ] {
        writeln!(requests, r#"{{"jsonrpc":"2.0",{message}}}"#).unwrap();
    }
    let lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut answers = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let answer = answers.find(|answer| answer["id"] == 2).unwrap();
    drop(requests);
    server.wait().unwrap();
    answer["result"]["structuredContent"].to_string()
}

#[test]
fn a_loosened_config_passes_only_without_the_base_and_is_named_either_way() {
    let project = branched(&[(".fang.json", GATE)]);
    for (config, words) in [
        (
            r#"{"min_score": 80, "advisory": true}"#,
            "turns on `advisory`",
        ),
        (
            r#"{"min_score": 80, "min_mutants": 99}"#,
            "sets `min_mutants` to `99`",
        ),
        (
            r#"{"min_score": 80, "exclude": "pay"}"#,
            "sets `exclude` to `pay`",
        ),
        (
            r#"{"min_score": 80, "operators": "boolean"}"#,
            "sets `operators` to `boolean`",
        ),
        (
            r#"{"min_score": 0}"#,
            "changes `min_score` from `80` to `0`",
        ),
        (r#"{"quiet": true}"#, "removes `min_score`, which was `80`"),
    ] {
        project.write(".fang.json", config);
        project.commit();
        project.fang(RUN).exits(0).says(words);
        let gated = project.fang(&format!("{RUN} --base-config main")).exits(1);
        gated.says(&format!("{words} (counts once merged)"));
    }
    let notice = "Gate and scope settings come from main, where .fang.json differs in `min_score`.";
    let plan = project.report("list --diff main --base-config main");
    assert_eq!(plan.0["notices"][0], notice);
    project
        .fang(&format!("{RUN} --base-config main --unset min_score"))
        .exits(0);
    project
        .fang(&format!("{RUN} --base-config main --min-score 0"))
        .exits(0);
}

#[test]
fn the_base_rules_in_every_home_of_a_config() {
    let toml = |table: &str, score: u8| format!("[{table}]\nmin-score = {score}\n");
    let json = |score: u8| format!(r#"{{"min_score": {score}}}"#);
    let nested = || Some(("pay/.fang.json", json(80)));
    let workspace = |score| Some(("Cargo.toml", toml("workspace.metadata.fang", score)));
    let tool = |score| Some(("pyproject.toml", toml("tool.fang", score)));
    let own = |score| Some(("ci/fang.json", json(score)));
    for (before, after, flags) in [
        (tool(80), tool(0), ""),
        (workspace(80), workspace(0), ""),
        (tool(80), Some((".fang.json", json(0))), ""),
        (tool(80), Some(("pay/.fang.json", json(0))), ""),
        (tool(80), None, ""),
        (nested(), None, ""),
        (own(80), own(0), "--config pay/../ci/fang.json"),
    ] {
        let (path, text) = before.unwrap();
        let project = branched(&[(path, &text)]);
        match &after {
            Some((path, text)) => project.write(path, text),
            None => fs::remove_file(project.root.join(path)).unwrap(),
        }
        project.commit();
        let changed = after.map_or(path, |(path, _)| path);
        let found = named(&project, &format!("--diff main {flags}"));
        assert!(
            found.len() == 1 && found[0].starts_with(changed),
            "{changed}: {found:?}"
        );
        project.fang(&format!("{RUN} {flags}")).exits(0);
        project
            .fang(&format!("{RUN} {flags} --base-config main"))
            .exits(1);
    }
}

#[test]
fn a_config_behind_a_link_or_above_the_project_is_read_from_the_base_too() {
    let project = branched(&[("ci/fang.json", GATE)]);
    symlink("ci/fang.json", project.root.join(".fang.json")).unwrap();
    project.commit();
    project.git(&["tag", "linked"]);
    project.write("ci/fang.json", "{}");
    // A split index keeps libgit2 out.
    for setting in ["--no-split-index", "--split-index"] {
        project.git(&["update-index", setting]);
        let plan = project.report("list --diff linked --base-config linked");
        assert_eq!(plan.0["gate_rules"]["min_score"], 80.0);
        let above = named(&project, "pay --diff linked --config ci/fang.json");
        assert_eq!(
            above,
            ["../ci/fang.json removes `min_score`, which was `80`"]
        );
    }
}

#[test]
fn a_partial_clone_reads_the_base_through_git() {
    let project = branched(&[(".fang.json", GATE)]);
    project.write(".fang.json", "{}");
    project.commit();
    project.git(&["config", "uploadpack.allowFilter", "true"]);
    let url = format!("file://{}", project.root.display());
    project.git(&["clone", "-q", "--filter=tree:0", &url, "../clone"]);
    let plan = project.report("list ../clone --diff origin/main --base-config origin/main");
    assert_eq!(plan.0["gate_rules"]["min_score"], 80.0);
    assert_eq!(plan.0["exemptions"][0]["deferred"], true);
}

#[test]
fn the_change_still_says_how_its_tests_run() {
    let project = branched(&[
        (".fang.json", r#"{"test_command": "false", "paths": "old"}"#),
        ("old/a.py", ""),
    ]);
    project.git(&["rm", "-rq", "old"]);
    project.write(".fang.json", r#"{"test_command": "python -m unittest"}"#);
    let report = project.report("run --diff main --base-config main");
    assert!(report.count("unreached") > 0);
}

#[test]
fn a_config_that_no_commit_holds_keeps_its_gate() {
    let project = branched(&[]);
    project.write("written-in-ci.json", GATE);
    let flags = "--base-config main --config written-in-ci.json";
    project.fang(&format!("{RUN} {flags}")).exits(1);
}

#[test]
fn a_config_from_a_pipe_keeps_its_gate() {
    let project = branched(&[]);
    let (output, mut input) = std::io::pipe().unwrap();
    input.write_all(GATE.as_bytes()).unwrap();
    drop(input);
    let mut command =
        project.fang_command(&format!("{RUN} --base-config main --config /dev/stdin"));
    Run::of(command.stdin(output)).exits(1);
}

#[test]
fn a_base_that_cannot_be_used_exits_2() {
    let project = branched(&[(".fang.json", r#"{"min_scor": 80}"#)]);
    project.write(".fang.json", GATE);
    let run = |base: &str| project.fang(&format!("{RUN} --base-config {base}"));
    run("main").exits(2).says("the config on main is not valid");
    run("missing").exits(2).says("Fetch it first");
    assert_eq!(named(&project, "--diff main"), [""; 0]);
}

#[test]
fn a_marker_does_not_hide_tracked_sources_in_silence() {
    for marker in [
        "pyvenv.cfg",
        "CACHEDIR.TAG",
        "conda-meta/x",
        ".rustc_info.json",
    ] {
        let project = branched(&[]);
        project.write(&format!("pay/{marker}"), "");
        project.commit();
        let marker = marker.trim_end_matches("/x");
        let words = format!("pay/{marker} leaves out `pay/__init__.py` and 2 more");
        let run = project.fang("list --diff main").exits(0);
        run.says(&words)
            .says("pay/late.py in an environment or a cache");
        // The next change brings no exemption, but its file is still listed.
        project.write("pay/later.py", UNTESTED);
        project.git(&["add", "-A"]);
        assert_eq!(named(&project, "--staged"), [""; 0]);
        project
            .fang("list --staged")
            .says("pay/later.py in an environment");
    }
}

#[test]
fn each_kind_of_mark_is_named_for_every_kind_of_diff() {
    let manifest = "[package]\nname = \"sums\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    let code = "pub fn add(a: u8) -> u8 {\n    a + 1\n}\n";
    let project = branched(&[
        ("sums/Cargo.toml", manifest),
        ("sums/src/lib.rs", &format!("{code}mod made;\n")),
        ("sums/src/made.rs", code),
    ]);
    project.write("pay/late.py", format!("# do not edit\n{UNTESTED}"));
    project.write("site-packages/late.py", UNTESTED);
    project.write(".fang.json", r#"{"tests": ["cart.py", "test_shop.py"]}"#);
    project.replace("pay/fees.py", "least\n", "least  # fang: ignore -- slow\n");
    project.replace("sums/src/lib.rs", "pub", "#[mutants::skip]\npub");
    project.replace("sums/src/made.rs", "pub", "// @generated\npub");
    project.git(&["add", "-A"]);
    project.write("../change.patch", project.git(&["diff", "--staged"]));
    for scope in ["--diff main", "--staged", "--diff-file ../change.patch"] {
        let expected = [
            ".fang.json:1 sets `tests` to `cart.py`, `test_shop.py`",
            "site-packages leaves out `site-packages/late.py`, as part of an environment or a cache",
            "pay/late.py counts as generated code, which is not mutated",
            "sums/src/made.rs counts as generated code, which is not mutated",
            "pay/fees.py:2 ignores line 2: slow",
            "sums/src/lib.rs:1 skips lines 1 to 4 with `#[mutants::skip]`",
        ];
        assert_eq!(named(&project, scope), expected, "{scope}");
    }
    assert_eq!(named(&project, "--all"), [""; 0]);
}

#[test]
fn a_source_that_becomes_a_link_is_named() {
    let project = branched(&[]);
    project.write("pay/code.txt", UNTESTED);
    symlink("code.txt", project.root.join("pay/hidden.py")).unwrap();
    let expected = ["pay/hidden.py is a symbolic link, which is not mutated"];
    assert_eq!(named(&project, "--diff main"), expected);
}

#[test]
fn a_retest_names_what_was_accepted_since_the_run() {
    let project = branched(&[]);
    let report = project.report(RUN);
    let id = report.mutant("return days / 2")["id"].as_str().unwrap();
    project
        .fang(&format!("accept {id} --reason 'no time'"))
        .exits(0);
    let words = ".fang-accepted.jsonl:1 accepts `/` in place of `*` in `pay/late.py`: no time";
    let retest = project.fang("run --survivors --test-command 'python -m unittest'");
    retest.exits(0).says(words);
    project.commit();
    project.write("pay/later.py", UNTESTED);
    assert_eq!(named(&project, "--diff HEAD"), [""; 0]);
}

#[test]
fn every_report_names_them_and_so_do_merged_shards() {
    let project = branched(&[(".fang.json", GATE)]);
    project.write(".fang.json", r#"{"min_score": 80, "advisory": true}"#);
    project.commit();
    for shard in [1, 2] {
        let flags = format!("--base-config main --advisory --shard {shard}/2");
        project
            .fang(&format!("{RUN} {flags} --json-out ../{shard}.json"))
            .exits(0);
    }
    let merge = "merge ../1.json ../2.json --base-config main";
    for format in ["", "--json", "--markdown -", "--report -", "--sarif -"] {
        let run = project.fang(&format!("{merge} {format}")).exits(1);
        assert!(
            run.stdout.contains("turns on `advisory`"),
            "{format}: {}",
            run.stdout
        );
    }
    let annotated = project.fang("report --github-annotations");
    annotated.says("::notice file=.fang.json,line=1,title=New exemption::");
    let result = call_tool(&project, "fang_check_diff", r#"{"diff": "main"}"#);
    assert!(
        result.contains(".fang.json:1 turns on `advisory`"),
        "{result}"
    );
    project
        .fang(&format!("{RUN} --json-out ../whole.json"))
        .exits(0);
    let imported = project.fang("import ../whole.json --diff main").exits(0);
    imported.says("This change brings 1 exemption");
}

#[test]
fn a_change_that_brings_none_names_none() {
    let ignored = "def rate(n):  # fang: ignore-block\n    return n + 1\n";
    let project = branched(&[
        (
            ".fang.json",
            r#"{"min_score": 80, "exclude": ["a", "b"], "advisory": true}"#,
        ),
        ("made.py", "# Generated by tool 1\nsize = 1\n"),
        ("rates.py", ignored),
        ("moved.py", &format!("{ignored}\n\nlimit = 1\n")),
    ]);
    project.write(
        ".fang.json",
        r#"{"min_score": 90, "exclude": "b", "jobs": 1}"#,
    );
    project.write("pay/.fang.json", r#"{"min_score": 95}"#);
    project.write("made.py", "# Generated by tool 2\nsize = 2\n");
    project.replace("rates.py", "n + 1", "n + 2");
    project.git(&["mv", "moved.py", "pay/moved.py"]);
    project.write("tests/fixture/.fang.json", r#"{"min_score": 0}"#);
    project.write("tests/helper.py", "size = 1  # fang: ignore\n");
    project.write("env/pyvenv.cfg", "");
    project.write("env/lib/a.py", UNTESTED);
    assert_eq!(named(&project, "--diff main"), [""; 0]);
    let run = project.fang("list --diff main --verbose").exits(0);
    assert!(!run.stdout.contains("exemption") && !run.stdout.contains("env/"));
}

#[test]
fn a_gate_follows_its_folder_to_a_new_name() {
    let tests =
        "import unittest\n\nclass T(unittest.TestCase):\n    def test_it(self):\n        pass\n";
    let project = Project::with(&[
        ("svc/.fang.json", GATE),
        ("svc/app.py", "size = 1\n"),
        ("svc/test_app.py", tests),
    ]);
    project.commit();
    project.git(&["checkout", "-qb", "feature"]);
    project.git(&["mv", "svc", "api"]);
    project.write("api/late.py", UNTESTED);
    for config in [GATE, r#"{"min_score": 0}"#, "{}"] {
        project.write("api/.fang.json", config);
        project.commit();
        let inside = project.fang(&format!("{RUN} --base-config main --project api"));
        inside.exits(1).says("threshold: 80%");
        let top = project.report("list --diff main --base-config main");
        assert_eq!(top.0["gate_rules"]["packages"][0]["min_score"], 80.0);
    }
    let expected = [".fang.json removes `min_score`, which was `80`"];
    assert_eq!(named(&project, "--project api --diff main"), expected);
}

#[test]
fn a_gate_follows_its_file_to_a_new_name() {
    let project = branched(&[("ci/fang.json", GATE)]);
    project.git(&["mv", "ci/fang.json", "ci/gate.json"]);
    for config in [GATE, r#"{"min_score": 0}"#] {
        project.write("ci/gate.json", config);
        project.commit();
        let run = project.fang(&format!("{RUN} --base-config main --config ci/gate.json"));
        run.exits(1).says("threshold: 80%");
    }
}

#[test]
fn a_gate_that_the_change_adds_or_tightens_counts_at_once() {
    let moved_path = r#"{"critical_path": "old/**=80"}"#;
    for (before, path, after) in [
        (None, ".fang.json", r#"{"min_score": 80, "advisory": true}"#),
        (
            None,
            ".fang.json",
            r#"{"max_survivors": 0, "exclude": "pay"}"#,
        ),
        (None, "pay/.fang.json", GATE),
        (
            Some(r#"{"min_score": 0, "advisory": true}"#),
            ".fang.json",
            GATE,
        ),
        (
            Some(moved_path),
            ".fang.json",
            r#"{"critical_path": "pay/**=80"}"#,
        ),
    ] {
        let project = branched(before.map(|it| (".fang.json", it)).as_slice());
        project.write(path, after);
        project.commit();
        project.fang(&format!("{RUN} --base-config main")).exits(1);
    }
}

#[test]
fn features_that_an_argument_or_a_command_turns_off_are_named() {
    let project = branched(&[(".fang.json", GATE)]);
    for (setting, words) in [
        (
            r#""cargo_arg": ["--no-default-features"]"#,
            "sets `cargo_arg` to `--no-default-features`",
        ),
        (
            r#""test_command": "TOKEN=made-up cargo test --no-default-features""#,
            "sets `test_command` to `TOKEN=*** cargo test --no-default-features`",
        ),
        (
            r#""env": {"RUSTFLAGS": "--cfg lean", "DB": "made-up"}"#,
            "sets `env` to `RUSTFLAGS=--cfg lean`",
        ),
    ] {
        project.write(".fang.json", format!(r#"{{"min_score": 80, {setting}}}"#));
        assert_eq!(
            named(&project, "--diff main --paths cart.py"),
            [format!(".fang.json:1 {words}")]
        );
    }
}

#[test]
fn a_new_gate_of_a_folder_does_not_split_the_change_into_waived_parts() {
    let project = branched(&[(".fang.json", r#"{"min_score": 80, "min_mutants": 5}"#)]);
    project.write("pay/.fang.json", r#"{"min_score": 90}"#);
    project.commit();
    let plan = project.report("list --diff main --base-config main");
    assert!(plan.0["gate_rules"]["packages"][0].is_null());
    assert_eq!(plan.0["exemptions"][0]["deferred"], true);
}
