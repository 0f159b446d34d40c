//! Secrets that must reach no output. All of them are made up.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::processes::wait_until;
use crate::support::{Project, Report, Run};

const IN_ENVIRONMENT: &str = "vexq-7Hw2-zorb";
const IN_DOTENV: &str = "plughxyzzy";
const IN_SETTINGS: &str = "quaz!9wibble";
const IN_COMMAND: &str = "frob-nitz-41x";
const PIN: &str = "48213";
/// Parts of each, so that a secret that was cut or split is found too.
const TRACES: &[&str] = &[
    "vexq", "7hw2", "zorb", "plugh", "xyzzy", "quaz", "wibble", "frob-", "nitz",
];
const FORMATS: &[&str] = &[
    "json-out",
    "report",
    "markdown",
    "sarif",
    "stryker-json",
    "survivors-json",
];

const SETTINGS: &str = "import os\nfrom site_conf import MAIL\n\
                        DOTENV = open('.env').read().strip().split('=')[1]\n\
                        PASSWORD = os.environ['DB_PASSWORD']\n";
const CARGO: &str = "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";

/// A repository of `files`, with ignored settings beside them.
fn project(files: &[(&str, &str)]) -> Project {
    let project = Project::with(files);
    project.write(
        ".gitignore",
        ".env\nsite_conf.py\ngenerated.rs\n__pycache__\nCargo.lock\n",
    );
    project.write(".env", format!("SERVICE={IN_DOTENV}\n"));
    project.write("site_conf.py", format!("MAIL = '{IN_SETTINGS}'\n"));
    project.commit();
    let remote = format!("https://me:{IN_COMMAND}@example.invalid/app");
    project.git(&["remote", "add", "origin", &remote]);
    fs::create_dir(project.home.join("out")).unwrap();
    project
}

fn command(project: &Project, line: &str) -> Command {
    let mut command = project.fang_command(line);
    for (name, folder) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
        let usual = dirs::home_dir().unwrap().join(folder);
        command.env(name, std::env::var_os(name).unwrap_or(usual.into()));
    }
    command
        .env("HOME", project.home.join("home"))
        .env("DB_PASSWORD", IN_ENVIRONMENT)
        .env("CARD_PIN", PIN);
    command
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let walk = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .build();
    let files = walk
        .flatten()
        .filter(|it| it.file_type().is_some_and(|it| it.is_file()));
    files.map(ignore::DirEntry::into_path).collect()
}

#[track_caller]
fn assert_clean(place: &str, text: &str) {
    let text = text.to_lowercase();
    for trace in TRACES {
        let line = text.lines().find(|line| line.contains(trace));
        assert_eq!(line, None, "`{trace}` is in {place}");
    }
}

/// The files below `folder` that hold a whole secret. Parts could occur by chance in a program.
fn holders(folder: &Path) -> Vec<PathBuf> {
    let secrets = [IN_ENVIRONMENT, IN_DOTENV, IN_SETTINGS, IN_COMMAND];
    let search = aho_corasick::AhoCorasick::new(secrets).unwrap();
    let mut files = files_in(folder);
    files.retain(|file| fs::read(file).is_ok_and(|bytes| search.is_match(&bytes)));
    files
}

/// Runs fang, and searches both streams, the reports and all of `.fang`.
#[track_caller]
fn fang(project: &Project, line: &str) -> Run {
    let run = Run::of(&mut command(project, line));
    assert_clean("the output", &format!("{}{}", run.stdout, run.stderr));
    for folder in [project.root.join(".fang"), project.home.join("out")] {
        for file in files_in(&folder) {
            let text = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
            assert_clean(&file.display().to_string(), &text);
        }
    }
    run
}

/// A run that writes every format.
#[track_caller]
fn measure(project: &Project, flags: &str) -> Report {
    let files = Vec::from_iter(FORMATS.iter().map(|it| format!("--{it} ../out/{it}"))).join(" ");
    let line = format!("run --all -j1 --verbose --github-annotations {files} {flags}");
    fang(project, &line).exits(0);
    assert_eq!(files_in(&project.home.join("out")).len(), FORMATS.len());
    let json = fs::read(project.home.join("out/json-out")).unwrap();
    Report(serde_json::from_slice(&json).unwrap())
}

#[track_caller]
fn assert_says(report: &Report, field: &str, text: &str) {
    let all = report
        .mutants()
        .iter()
        .filter_map(|it| it.pointer(field)?.as_str());
    let all = Vec::from_iter(all);
    assert!(
        all.iter().any(|it| it.contains(text)),
        "no `{text}` in {all:#?}"
    );
}

fn call_tool(project: &Project, name: &str, arguments: Value) -> String {
    let mut server = command(project, "mcp");
    let mut server = server
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let params = json!({"name": name, "arguments": arguments, "_meta": meta});
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    writeln!(server.stdin.as_mut().unwrap(), "{call}").unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let answer = lines.next().unwrap().unwrap();
    assert!(server.wait().unwrap().success());
    assert_clean(name, &answer);
    answer
}

#[test]
fn a_python_value_is_shown_only_if_it_is_tracked() {
    let app = "\
import os
from conf import DOTENV, MAIL, PASSWORD

def password():
    return os.environ['DB_PASSWORD']

def service():
    return DOTENV

def mail():
    return MAIL.encode()

def prefix():
    return PASSWORD.split('-')[0].upper()

def next_pin():
    return int(os.environ['CARD_PIN']) + 1

def is_early(word):
    return word < 'a'

def same(word):
    return word
";
    let project = project(&[("app.py", app), ("conf.py", SETTINGS)]);
    // It is new, and git does not track it yet.
    project.write(
        "test_app.py",
        "from app import *\n\ndef test_all():\n    password(), service(), mail(), prefix()\n    \
         next_pin(), is_early(PASSWORD), same('good morning')\n",
    );
    for _fresh_then_cached in 0..2 {
        let report = measure(&project, "");
        for text in [
            "`os.environ['DB_PASSWORD']` went from a string of 14 characters to None",
            "`DOTENV` went from a string of 10 characters",
            "went from a string of 12 bytes",
            "went from a string of 4 characters",
            "went from a number to another number",
            "closest: word=a string of 14 characters",
            "`word` went from `'good morning'` to None in test_app.py::test_all",
        ] {
            assert_says(&report, "/why/detail", text);
        }
        let mut whys = report.mutants().iter().map(|it| it["why"].to_string());
        assert_eq!(whys.find(|why| why.contains(&PIN[..4])), None);
    }
    let answer = call_tool(&project, "fang_list_survivors", json!({}));
    assert!(answer.contains("a string of"), "{answer}");

    fs::remove_dir_all(project.root.join(".git")).unwrap();
    let without_git = measure(&project, "--no-cache");
    assert_says(&without_git, "/why/detail", "from `'good morning'` to None");
    assert_says(&without_git, "/why/detail", "a string of 12 bytes");
}

#[test]
fn a_crash_keeps_only_tracked_text() {
    let app = "\
import conf

RETRIES = 1
if RETRIES != 1:
    raise ValueError(f'no login as {conf.PASSWORD[::-1]} or {conf.MAIL} at {conf.DOTENV}')
";
    let tests = "import app, unittest\n\nclass AppTest(unittest.TestCase):\n    \
                 def test_it(self):\n        pass\n";
    let project = project(&[("app.py", app), ("conf.py", SETTINGS), ("tests.py", tests)]);
    let report = measure(&project, "--test-command 'python -m unittest'");
    assert_says(
        &report,
        "/detail",
        "ValueError: no login as *** or *** at ***",
    );
}

#[test]
fn a_test_id_keeps_only_tracked_text() {
    let app = "\
import conf

def size(word):
    return len(word) * 2

def is_long(word):
    return len(word) > 99

def triple(n):
    return n * 3

def first(case):
    return case[0]
";
    let tests = "\
import os, pytest
from app import *

@pytest.mark.parametrize('word', [conf.PASSWORD, conf.DOTENV, conf.MAIL])
def test_size(word):
    is_long(word)
    assert size(word) == len(word) + len(word)

@pytest.mark.parametrize('n, label', [(3, 'abc')])
def test_triple(n, label):
    assert triple(n) == 9

@pytest.mark.parametrize('case', [[5, 6]])
def test_first(case):
    assert first(case) == 5

@pytest.mark.parametrize('word', [conf.PASSWORD.upper()[2:]])
def test_flaky(word):
    mark = os.environ['XDG_CACHE_HOME'] + '-ran'
    has_run = os.path.exists(mark)
    open(mark, 'w').close()
    assert has_run
";
    let project = project(&[
        ("app.py", app),
        ("conf.py", SETTINGS),
        ("test_app.py", tests),
    ]);
    let report = measure(&project, "");
    assert_says(&report, "/killed_by", "test_app.py::test_size[***]");
    assert_says(&report, "/killed_by", "test_app.py::test_triple[3-abc]");
    assert_says(&report, "/killed_by", "test_app.py::test_first[case0]");
    assert_says(&report, "/reached_by/0", "test_app.py::test_size[***]");
    let notices = report.0["notices"].to_string();
    assert!(notices.contains("test_flaky[***] is flaky"), "{notices}");

    let edit = json!({"path": "app.py", "original": "* 2", "replacement": "* 5"});
    let answer = call_tool(&project, "fang_try_mutant", edit);
    assert!(answer.contains("test_size[***]"), "{answer}");
}

#[test]
fn a_red_baseline_stays_readable_without_its_secrets() {
    let tests = "\
import os
from conf import *

def test_login():
    print('connecting with', os.environ['EXTRA'], DOTENV, MAIL)
    assert PASSWORD * 9 == 'expected'
";
    let app = crate::small::APP;
    let project = project(&[
        ("app.py", app),
        ("conf.py", SETTINGS),
        ("test_app.py", tests),
    ]);
    let run = format!("run --all -j1 --env EXTRA={IN_COMMAND}");
    fang(&project, &run)
        .exits(2)
        .says("connecting with *** *** ***")
        .says("assert PASSWORD * 9 == 'expected'");

    let setup =
        format!("echo refused $DB_PASSWORD $EXTRA; cat .env; false --password {IN_SETTINGS}");
    fang(&project, &format!("{run} --worker-setup '{setup}'"))
        .exits(2)
        .says("false --password ***`")
        .says("refused *** ***")
        .says("SERVICE=***");

    project.write(
        ".fang.json",
        json!({"env": {"EXTRA": IN_COMMAND}}).to_string(),
    );
    let answer = call_tool(&project, "fang_mutation_score", json!({}));
    assert!(answer.contains("connecting with *** *** ***"), "{answer}");
}

#[test]
fn credentials_in_commands_are_masked_and_other_arguments_stay() {
    let options = "def pytest_addoption(parser):\n    parser.addoption('--api-key')\n    \
                   parser.addoption('--db')\n";
    let tests = "from app import *\n\ndef test_double():\n    assert double(3) == 6\n";
    let app = crate::small::APP;
    let project = project(&[
        ("app.py", app),
        ("conftest.py", options),
        ("test_app.py", tests),
    ]);
    let own = format!("TOKEN={IN_COMMAND} OTHER=nitzfoo pytest -m 'not slow' --api-key frob-x");
    let flags = format!("--test-command \"{own}\" -- --api-key=nitz9 --db pg://me:nitz8@db/app");
    let report = measure(&project, &flags);
    let shown = report.0["packages"][0]["test_command"].as_str().unwrap();
    assert!(
        shown.starts_with("TOKEN=*** OTHER=*** pytest -m 'not slow' --api-key *** ")
            && shown.contains("--api-key=***")
            && shown.contains("pg://me:***@db/app"),
        "{shown}"
    );
    let retest = fang(&project, &format!("run --survivors -j1 {flags}")).exits(0);
    assert!(
        !retest.stderr.contains("The last run used"),
        "{}",
        retest.stderr
    );
    fang(&project, &format!("list --all --json {flags}"))
        .exits(0)
        .says("TOKEN=***");
    fang(&project, &format!("doctor --test-command \"{own}\"")).says("TOKEN=*** OTHER=***");

    let shell = format!("--test-command 'TOKEN={IN_COMMAND} python -m pytest && true'");
    let teardown = format!("--worker-teardown 'false --token={IN_COMMAND}'");
    fang(
        &project,
        &format!("run --all -j1 --sample 1 {shell} {teardown}"),
    )
    .exits(0)
    .says("`TOKEN=*** python -m pytest && true` is not a pytest")
    .says("`false --token=***`");
    fang(&project, &format!("run --jobs TOKEN={IN_COMMAND}"))
        .exits(2)
        .says("TOKEN=***");
    project.write(
        ".fang.json",
        format!(r#"{{"test_command": "TOKEN={IN_COMMAND} pytest" x}}"#),
    );
    fang(&project, "run --all").exits(2).says(".fang.json");
}

#[test]
fn another_tools_results_are_masked_too() {
    let project = project(&[("app.js", "a + b\n")]);
    let at = |column: u8| json!({"line": 1, "column": column});
    let mutant = json!({
        "id": "1", "mutatorName": "Arithmetic", "replacement": "a - b", "status": "RuntimeError",
        "location": {"start": at(1), "end": at(6)},
        "statusReason": format!("no login with {IN_ENVIRONMENT}"),
    });
    let file = json!({"language": "javascript", "source": "a + b\n", "mutants": [mutant]});
    let results = json!({"schemaVersion": "1", "thresholds": {}, "files": {"app.js": file}});
    project.write("../mutation.json", results.to_string());
    let report = fang(&project, "import ../mutation.json --json").report();
    assert_says(&report, "/detail", "no login with ***");
}

#[test]
fn a_rust_run_shows_and_keeps_no_secret() {
    let lib = r#"
pub fn either<'a>(first: bool, one: &'a str, other: &'a str) -> &'a str {
    if first { one } else { other }
}

pub fn trimmed(text: &str) -> &str {
    text.trim_start()
}

pub fn tidied(text: &str) -> &str {
    text.trim_end()
}

pub fn next(pin: u32) -> u32 {
    pin + 1
}

#[test]
fn all() {
    let password = std::env::var("DB_PASSWORD").unwrap();
    let dotenv = std::fs::read_to_string(".env").unwrap();
    std::fs::write(std::env::temp_dir().join("session"), &password).unwrap();
    either(true, &password, &password);
    trimmed(&dotenv[8..]);
    tidied("good morning");
    next(std::env::var("CARD_PIN").unwrap().parse().unwrap());
    assert!(std::env::var("BROKEN").is_err(), "no login with {password}, {dotenv}");
}
"#;
    let project = project(&[("Cargo.toml", CARGO), ("src/lib.rs", lib)]);
    let report = measure(&project, &format!("--env API_TOKEN={IN_COMMAND}"));
    assert_says(&report, "/why/detail", "a string of 11 characters");
    assert_says(&report, "/why/detail", "\"good morning\"");
    assert_says(
        &report,
        "/why/detail",
        "went from a number to another number",
    );
    let kept = project.home.join("cache/fang");
    assert!(files_in(&kept).iter().any(|it| it.ends_with("src/lib.rs")));
    assert_eq!(holders(&kept), [] as [PathBuf; 0]);

    fang(&project, "run --all -j1 --env BROKEN=1")
        .exits(2)
        .says("no login with ***, SERVICE=***");
    assert_eq!(holders(&kept), [] as [PathBuf; 0]);
}

#[test]
fn ignored_files_come_back_without_a_rebuild_unless_they_have_changed() {
    let lib = "pub fn double(n: u8) -> u8 {\n    n * 2\n}\n\n#[test]\nfn doubles() {\n    \
               assert_eq!(double(helper::N), helper::N + helper::N);\n}\n";
    let script = r#"fn main() {
    use std::io::Write;
    println!("cargo::rerun-if-changed=src");
    let log = std::env::var("XDG_CACHE_HOME").unwrap() + "-builds";
    let log = std::fs::File::options().append(true).create(true).open(log);
    log.unwrap().write_all(b"x").unwrap();
}"#;
    let project = project(&[
        (
            "Cargo.toml",
            &format!("{CARGO}[dependencies]\nhelper.path = \"helper\"\n"),
        ),
        ("src/lib.rs", lib),
        ("helper/Cargo.toml", &CARGO.replace("app", "helper")),
        ("helper/build.rs", script),
        ("helper/src/lib.rs", "include!(\"generated.rs\");\n"),
        ("helper/src/generated.rs", "pub const N: u8 = 3;\n"),
    ]);
    let run = || {
        let line = "run --paths src -j1 --no-cache --engine plain --operators arithmetic --json";
        let killed = fang(&project, line).exits(0).report().count("killed");
        let builds = fs::read(project.home.join("cache-builds")).unwrap().len();
        (killed, builds)
    };
    let (killed, builds) = run();
    let kept = files_in(&project.home.join("cache/fang"));
    assert!(killed > 0 && !kept.iter().any(|it| it.ends_with("generated.rs")));
    assert_eq!(run(), (killed, builds));
    project.replace("helper/src/generated.rs", "3", "0");
    assert_eq!(run(), (0, builds + 1));
}

#[test]
fn a_kept_python_copy_holds_no_secret_however_the_run_ends() {
    let tests = "\
import conf, os, time
from app import double

def test_double():
    if 'STICK' in os.environ:
        open(os.environ['STICK'], 'w').close()
        time.sleep(300)
    assert double(3) == 6
";
    let app = crate::small::APP;
    let project = project(&[
        ("app.py", app),
        ("conf.py", SETTINGS),
        ("test_app.py", tests),
    ]);
    (0..2000).for_each(|number| project.write(&format!("data/{number}"), ""));
    let (kept, line) = (
        project.home.join("cache/fang"),
        "run --all -j1 --no-cache --sample 2",
    );
    let end_with = |signal: Signal| {
        let stuck = project.home.join(format!("stuck-{}", signal.as_raw()));
        let mut run = command(&project, line);
        let run = run
            .env("STICK", &stuck)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut run = run.spawn().unwrap();
        wait_until("it sticks", || stuck.exists());
        kill_process(Pid::from_child(&run), signal).unwrap();
        run.wait().unwrap();
    };
    fang(&project, line).exits(0);
    assert_eq!(holders(&kept), [] as [PathBuf; 0]);
    let is_bytecode = |it: &PathBuf| it.to_string_lossy().contains("__pycache__/conf.");
    assert!(files_in(&kept).iter().any(is_bytecode));

    end_with(Signal::INT);
    assert_eq!(holders(&kept), [] as [PathBuf; 0]);

    end_with(Signal::KILL);
    assert!(holders(&kept).iter().any(|it| it.ends_with(".env")));
    fang(&project, line).exits(0);
    assert_eq!(holders(&kept), [] as [PathBuf; 0]);
}

#[test]
fn an_untracked_source_with_a_private_name_is_not_mutated() {
    let project = project(&[("app.py", "size = 1 + 1\n"), ("local.py", "size = 2 + 1\n")]);
    project.write("test_app.py", "def test_it():\n    pass\n");
    let private = [
        "app/local_settings.py",
        "secrets.py",
        ".prod.py",
        ".deploy/keys.py",
    ];
    for path in private {
        project.write(path, format!("KEY = '{IN_SETTINGS}'\nDEBUG = 1 + 1\n"));
    }
    let mutated = |run: Run| {
        let report = run.exits(0).report();
        let paths = report
            .mutants()
            .iter()
            .map(|it| it["path"].as_str().unwrap());
        let mut paths = Vec::from_iter(paths);
        paths.dedup();
        paths.join(" ")
    };
    assert_eq!(
        mutated(fang(&project, "list --all --json")),
        "app.py local.py"
    );
    let changed = fang(&project, "list --diff main").exits(0);
    changed
        .says(private[0])
        .says("`git add` it or name it in --paths");
    assert_eq!(
        mutated(project.fang("list --paths secrets.py --json")),
        "secrets.py"
    );

    // A patch names the file too.
    project.git(&["add", "secrets.py"]);
    project.write("../change.patch", project.git(&["diff", "--staged"]));
    project.git(&["reset", "-q"]);
    assert_eq!(
        mutated(project.fang("list --diff-file ../change.patch --json")),
        "secrets.py"
    );

    fs::remove_dir_all(project.root.join(".git")).unwrap();
    assert_eq!(
        mutated(fang(&project, "list --all --json")),
        "app.py local.py"
    );
}

#[test]
fn a_variable_or_a_command_that_is_not_valid_is_not_quoted() {
    let project = project(&[("app.py", "size = 1 + 1\n")]);
    let command = format!("login\u{a0}{IN_COMMAND}");
    for (flags, cause) in [
        (format!("--env API_KEY:{IN_COMMAND}"), "expected NAME=VALUE"),
        (format!("--cache-env NAME={IN_COMMAND}"), "without a value"),
        (format!("--test-command='{command}'"), "no-break space"),
    ] {
        fang(&project, &format!("run --all {flags}"))
            .exits(2)
            .says(cause);
    }
    for (config, cause) in [
        (
            json!({"env": [format!("API_KEY:{IN_COMMAND}")]}),
            "expected NAME=VALUE",
        ),
        (
            json!({"env": {format!("A={IN_COMMAND}"): IN_DOTENV}}),
            "a name without `=`",
        ),
        (json!({"worker_setup": command}), "no-break space"),
    ] {
        project.write(".fang.json", config.to_string());
        fang(&project, "run --all")
            .exits(2)
            .says(".fang.json:1:")
            .says(cause);
    }
}

#[test]
fn the_change_shows_no_text_of_untracked_settings() {
    let project = project(&[("test_app.py", "def test_it():\n    pass\n")]);
    project.write("app.py", "size = 1\n");
    for path in [".env.js", ".deploy/keys.ts", "app.config.js"] {
        project.write(path, format!("export const a = '{IN_SETTINGS}';\n"));
    }
    let report = project.report("run --diff main").0.to_string();
    assert!(report.contains("size = 1") && !report.contains(IN_SETTINGS));
}
