//! The files that a run writes, and rendering them again.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::gates::{RUN, small_shop};
use crate::support::{Project, Run};

const FORMATS: [&str; 7] = [
    "json-out",
    "report",
    "badge",
    "markdown",
    "survivors-json",
    "stryker-json",
    "sarif",
];

/// Flags that write each format into `folder`, in a file named after its flag.
fn every_format(folder: &str) -> String {
    FORMATS
        .map(|flag| format!("--{flag} {folder}/{flag}"))
        .join(" ")
}

fn read(project: &Project, path: &str) -> String {
    fs::read_to_string(project.root.join(path)).unwrap()
}

fn read_json(project: &Project, path: &str) -> Value {
    serde_json::from_str(&read(project, path)).unwrap()
}

fn await_file(path: &Path) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !path.exists() {
        assert!(Instant::now() < deadline, "no {}", path.display());
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn a_failed_gate_writes_every_format_and_report_renders_the_same() {
    let project = small_shop();
    project.fang("report").exits(2).says("Run `fang run` first");
    let run = project
        .fang(&format!("{RUN} --min-score 99 {}", every_format("first")))
        .exits(1);
    project
        .fang(&format!("report {}", every_format("again")))
        .exits(0)
        .says("FAIL");
    for name in FORMATS {
        let [first, again] =
            ["first", "again"].map(|folder| read(&project, &format!("{folder}/{name}")));
        let difference = first.lines().zip(again.lines()).find(|(a, b)| a != b);
        assert!(
            !first.is_empty() && first == again,
            "{name}: {difference:#?}"
        );
    }
    let markdown = project.fang("report --markdown -").exits(0).stdout;
    assert!(markdown.starts_with("<!-- fang-report -->\n"));
    assert_eq!(markdown, read(&project, "first/markdown"));
    project.fang("report --min-score 50").exits(0).says("PASS");
    project.fang("report --max-survivors 0").exits(1);

    let rerun = project.report(RUN);
    let tested_again = Vec::from_iter(rerun.mutants().iter().filter(|it| it["cached"] != true));
    assert!(
        tested_again.is_empty(),
        "not cached: {tested_again:#?}\nafter:\n{}\nnotices: {}",
        run.stderr,
        rerun.0["notices"]
    );
}

#[test]
fn a_diff_without_code_passes_and_writes_every_format() {
    let project = small_shop();
    project.commit();
    project.write("README.md", "Words.\n");
    project
        .fang(&format!(
            "run --diff HEAD --min-score 80 {}",
            every_format("out")
        ))
        .exits(0);
    assert!(read(&project, "out/badge").contains(">n/a<"));
    assert!(read(&project, "out/markdown").contains("Mutation score: n/a"));
    assert!(read(&project, "out/report").contains("n/a"));
    assert_eq!(
        read_json(&project, "out/survivors-json")["mutation_score"],
        Value::Null
    );
    assert_eq!(read_json(&project, "out/stryker-json")["files"], json!({}));
    assert_eq!(
        read_json(&project, "out/sarif")["runs"][0]["results"],
        json!([])
    );
}

#[test]
fn a_terminated_run_writes_every_format_and_passes_no_gate() {
    let project = small_shop();
    let marker = project.home.join("waiting");
    let wait = format!(
        "if total(2, 3, 4) != 10:\n            open({marker:?}, 'w'); __import__('time').sleep(200)"
    );
    project.replace(
        "test_shop.py",
        "self.assertEqual(total(2, 3, 4), 10)",
        &wait,
    );
    let line = format!(
        "{RUN} --timeout 200 --allow-write {marker:?} --min-score 0 --shard 1/1 {}",
        every_format("out")
    );
    let mut command = project.fang_command(&line);
    let fang = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    await_file(&marker);
    kill_process(Pid::from_child(&fang), Signal::TERM).unwrap();
    Run::from(fang.wait_with_output().unwrap())
        .exits(143)
        .says("INCONCLUSIVE");
    assert!(
        FORMATS
            .iter()
            .all(|name| !read(&project, &format!("out/{name}")).is_empty())
    );
    assert_eq!(read_json(&project, "out/json-out")["partial"], true);
    assert!(read(&project, "out/markdown").contains("the run was interrupted"));
    project
        .fang("merge out/json-out")
        .exits(2)
        .says("interrupted");
}

#[test]
fn a_run_that_is_interrupted_before_its_plan_still_writes_every_format() {
    let project = small_shop();
    let marker = project.home.join("waiting");
    project.write("slow", format!("#!/bin/sh\ntouch {marker:?}\nsleep 200\n"));
    fs::set_permissions(project.root.join("slow"), fs::Permissions::from_mode(0o755)).unwrap();
    let line = format!(
        "run --all --python ./slow --min-score 0 {}",
        every_format("out")
    );
    let mut command = project.fang_command(&line);
    let fang = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    await_file(&marker);
    kill_process(Pid::from_child(&fang), Signal::INT).unwrap();
    Run::from(fang.wait_with_output().unwrap()).exits(130);
    assert!(
        FORMATS
            .iter()
            .all(|name| !read(&project, &format!("out/{name}")).is_empty())
    );
    assert_eq!(
        read_json(&project, "out/json-out")["gates"][0]["passed"],
        false
    );
}

#[test]
fn what_tests_print_or_are_called_corrupts_no_document() {
    let test = "\
import pytest
from adult import is_adult
print('::error::\\0 {')

@pytest.mark.parametrize('age', [30], ids=['\\x1b</script>\"'])
def test_adult(age):
    print('\\0 }')
    assert is_adult(age)
";
    let project = Project::with(&[
        ("adult.py", "def is_adult(age):\n    return age >= 18\n"),
        ("conftest.py", "import os\nos.write(1, b'\\xff noise')\n"),
        (
            "pytest.ini",
            "[pytest]\naddopts = -s\ndisable_test_id_escaping_and_forfeit_all_rights_to_community_support = True\n",
        ),
        ("test_adult.py", test),
    ]);
    let run = project
        .fang("run --all --json --github-annotations --stryker-json s.json")
        .exits(0);
    let killer = "test_adult.py::test_adult[\x1b</script>\"]";
    assert!(
        run.report()
            .mutants()
            .iter()
            .any(|mutant| mutant["killed_by"] == killer),
        "{}",
        run.stdout
    );
    assert_eq!(
        read_json(&project, "s.json")["testFiles"][""]["tests"][0]["name"],
        killer
    );
    assert!(
        !run.says("::warning file=adult.py,line=2,")
            .stderr
            .contains("::error")
    );
}

#[test]
fn places_are_right_in_a_subfolder_and_after_wide_characters() {
    let project = Project::with(&[
        (
            "app/m.py",
            "\u{feff}def f(a, b):\r\n    '😀é'; return a < b\r\n",
        ),
        ("app/test_m.py", "import m\ndef test_m():\n    m.f(1, 2)\n"),
    ]);
    project.commit();
    let run =
        project.fang("run app --all --operators comparison --github-annotations --sarif s.json");
    assert!(
        run.exits(0)
            .stdout
            .starts_with("::warning file=app/m.py,line=2,")
    );
    let place = json!({
        "artifactLocation": {"uri": "app/m.py"},
        "region": {"startLine": 2, "startColumn": 21, "endLine": 2, "endColumn": 22},
    });
    let sarif = read_json(&project, "s.json");
    assert_eq!(
        sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"],
        place
    );
}

#[test]
fn the_page_is_written_by_default_and_opened_on_request() {
    let project = Project::with(&[(
        "browser",
        "#!/bin/sh\ncp \"$1\" seen.part && mv seen.part seen\n",
    )]);
    let (page, browser) = (
        project.root.join(".fang/report.html"),
        project.root.join("browser"),
    );
    fs::set_permissions(&browser, fs::Permissions::from_mode(0o755)).unwrap();
    project.write(".fang.json", r#"{"badge": "badge.svg"}"#);
    project.fang("list --all").exits(0);
    assert!(!project.root.join("badge.svg").exists());
    project.fang("run --all --no-report").exits(0);
    assert!(!page.exists());
    Run::of(
        project
            .fang_command("run --all --open")
            .env("BROWSER", browser),
    )
    .exits(0)
    .says(".fang/report.html");
    await_file(&project.root.join("seen"));
    assert_eq!(read(&project, "seen"), read(&project, ".fang/report.html"));
}

#[test]
fn outputs_that_collide_or_a_damaged_last_run_are_refused() {
    let project = Project::with(&[]);
    project
        .fang("run --all --sarif x --badge ./x")
        .exits(2)
        .says("--badge and --sarif would both write");
    project
        .fang("run --all --json --markdown -")
        .exits(2)
        .says("standard output");
    project.write(".fang/last-run.json", r#"{"schema_version": 2}"#);
    project.fang("report").exits(2).says("schema version 2");
    project.write(".fang/last-run.json", r#"{"schema_version": 1, "to"#);
    project
        .fang("report")
        .exits(2)
        .says("not a whole JSON report");
}

#[test]
fn bash_completes_a_flag() {
    let project = Project::with(&[]);
    project.write("script", project.fang("completions bash").exits(0).stdout);
    let typed = "source ./script; COMP_WORDS=(fang merge --sar); COMP_CWORD=2; _fang fang --sar merge; echo $COMPREPLY";
    assert_eq!(
        Run::of(project.command("bash").args(["-c", typed])).stdout,
        "--sarif\n"
    );
}
