//! The work that the fast Python engine spares, counted in runs and processes, and the verdicts it keeps.

use std::collections::BTreeSet;
use std::fs;

use crate::pythons::WITH_PLUGINS;
use crate::support::{Project, Report};

/// `note(text)` adds a line to a log that all processes share.
const NOTE: &str = "\
import os


def note(text):
    with open(os.environ['XDG_CACHE_HOME'] + '-log', 'a') as log:
        log.write(f'{text}\\n')
";
const UNRELATED: &str = "\
import time

from notes import note


def test_unrelated():
    note('unrelated')
    time.sleep(0.1)
";

fn project(app: &str, tests: &str) -> Project {
    Project::with(&[
        ("app.py", app),
        ("notes.py", NOTE),
        ("test_app.py", tests),
        ("test_other.py", UNRELATED),
    ])
}

fn run(project: &Project, flags: &str) -> Report {
    project
        .fang(&format!("run --paths app.py -j1 --json {flags}"))
        .exits(0)
        .report()
}

#[test]
fn a_test_that_watches_imports_keeps_the_fast_engine() {
    let tests = "\
import subprocess, sys

WATCH = '''
import builtins
real = builtins.__import__
def watch(name, scope=None, *rest):
    scope and scope['__name__']
    return real(name, scope, *rest)
builtins.__import__ = watch
import app
assert app.double(3) == 6
'''

def test_imports():
    subprocess.run([sys.executable, '-c', WATCH], check=True)
";
    let report = run(&project("def double(a):\n    return a * 2\n", tests), "");
    assert_eq!(report.0["packages"][0]["engine"], "fast");
}

/// Of the lines that were noted since the last call, those with each start.
fn notes(project: &Project, starts: [&str; 2]) -> [Vec<String>; 2] {
    let log = project.home.join("cache-log");
    let text = fs::read_to_string(&log).unwrap_or_default();
    fs::write(log, "").unwrap();
    starts.map(|start| {
        let lines = text.lines().filter(|it| it.starts_with(start));
        lines.map(str::to_owned).collect()
    })
}

const SUMS: &str =
    "def total(a, b):\n    c = a + b\n    d = c * 3\n    e = d - 4\n    return e + 5\n";
const TEST_OF_SUMS: &str = "\
import os

import pytest

from app import total
from notes import note

note('imported')


@pytest.fixture(scope='session')
def service():
    note('service up')
    yield
    note('service down')


def test_total(service):
    note(f'process {os.getpid()}')
    assert total(2, 5) == 22
";

#[test]
fn kills_share_a_process_and_the_baseline_s_collection() {
    let project = project(SUMS, TEST_OF_SUMS);
    let report = run(&project, "");
    assert_eq!(report.count("killed"), report.count("in_scope"));
    let [imports, processes] = notes(&project, ["imported", "process"]);
    assert_eq!(imports.len(), 1);
    // A busy machine can send a mutant on to a process of its own.
    let processes = BTreeSet::from_iter(processes).len() as u64;
    assert!(processes < report.count("killed"), "{processes}");
}

#[test]
fn a_reused_process_tears_down_the_fixtures_of_its_session() {
    let project = project(SUMS, TEST_OF_SUMS);
    run(&project, "");
    let [ups, downs] = notes(&project, ["service up", "service down"]);
    assert!(ups.len() > 1);
    assert_eq!(ups.len(), downs.len());
}

#[test]
fn survivors_that_run_at_import_share_runs_of_the_suite() {
    let app = "\
from marks import echo, option


@option(help='Who to greet', metavar='NAME')
@option(help='Shout', hidden=False)
def hello(name):
    echo(name)
";
    let tests = "from app import hello\n\n\ndef test_hello(capsys):\n    hello('a')\n    \
                 assert capsys.readouterr().out == 'a\\n'\n";
    let project = project(app, tests);
    let marks = "echo = print\n\n\ndef option(**_):\n    return lambda it: it\n";
    project.write("marks.py", marks);
    let report = run(&project, "--no-filter display_text");
    assert!(report.count("survived") >= 6);
    let mut survivors = report
        .mutants()
        .iter()
        .filter(|it| it["status"] == "survived");
    assert!(survivors.all(|it| it["confirmed"] == true));
    let [suites, _] = notes(&project, ["unrelated"; 2]);
    assert_eq!(suites.len(), 3);
}

#[test]
fn arguments_of_a_decorator_whose_edits_cancel_are_each_killed() {
    let app = "from marks import limit\n\n\n@limit(10)\ndef upload():\n    pass\n\n\n\
               @limit(10)\ndef download():\n    pass\n";
    let tests = "import app\n\n\ndef test_both():\n    app.upload()\n    app.download()\n";
    let project = project(app, tests);
    let marks = "LIMITS = set()\n\n\ndef limit(n):\n    LIMITS.add(n)\n    return lambda it: it\n";
    project.write("marks.py", marks);
    let test = "import marks\n\n\ndef test_one_limit():\n    assert len(marks.LIMITS) <= 1\n";
    project.write("test_marks.py", test);
    assert_eq!(run(&project, "--operators constant").count("killed"), 2);
}

#[test]
fn a_later_test_of_a_cached_value_kills_without_a_run_of_the_suite() {
    let app = "CACHE = []\n\n\ndef limits():\n    if not CACHE:\n        \
               CACHE.append(2 + 3)\n    return CACHE\n";
    let tests = "import pytest\n\nfrom app import limits\n\n\n\
                 @pytest.mark.parametrize('n', range(12))\n\
                 def test_limits(n):\n    assert limits() == [5] or n < 11\n";
    let project = project(app, tests);
    fs::rename(
        project.root.join("test_other.py"),
        project.root.join("test_0.py"),
    )
    .unwrap();
    let report = run(&project, "--operators arithmetic");
    assert_eq!(report.status("CACHE.append(2 - 3)"), "killed");
    assert_eq!(notes(&project, ["unrelated"; 2])[0].len(), 1);
}

#[test]
fn constants_whose_edits_cancel_are_each_killed() {
    let app =
        "LOW = 3\nHIGH = 9\nA = 1\nB = 1\nC = 5\nD = 5\n\n\ndef width():\n    return HIGH - LOW\n";
    let tests = "from app import A, B\n\n\ndef test_equal():\n    assert A == B\n";
    let project = project(app, tests);
    // Neither of these tests names a constant.
    project.write(
        "gap.py",
        "from app import C, D\n\n\ndef gap():\n    return C - D\n",
    );
    project.write(
        "test_gap.py",
        "from gap import gap\n\n\ndef test_gap():\n    assert not gap()\n",
    );
    project.write(
        "test_width.py",
        "from app import width\n\n\ndef test_width():\n    assert width() == 6\n",
    );
    let report = run(&project, "--operators constant");
    assert_eq!((report.count("killed"), report.count("in_scope")), (6, 6));
}

#[test]
fn an_attribute_that_another_source_reads_is_not_masked_by_its_neighbour() {
    let tests = "from service import accept\n\n\ndef test_accept():\n    assert accept('abc')\n";
    let project = project(
        "class Settings:\n    validate = True\n    shortest = 3\n",
        tests,
    );
    let service = "from app import Settings\n\n\ndef accept(name):\n    \
                   return not (Settings.validate and len(name) < Settings.shortest)\n";
    project.write("service.py", service);
    let report = run(&project, "");
    assert_eq!(report.status("shortest = 4"), "killed");
    assert_eq!(report.status("validate = False"), "survived");
}

#[test]
fn what_an_earlier_trial_has_left_kills_nothing() {
    let app = "\
import os

from store import items


def count(a):
    total = a + 1
    is_again = os.path.exists('out')
    items.clear()
    return total * 2 + is_again * (a - 1) * (a - 2)
";
    let tests = "\
from app import count
from store import items


def test_count():
    result = count(2)
    open('out', 'w').close()
    items.append(result)
    assert items == [6]
";
    let project = project(app, tests);
    project.write("store.py", "items = []\n");
    let report = project.engines_agree("--paths app.py");
    assert_eq!(report.status("pass"), "survived");
    assert_eq!(
        report.status("return total * 2 + is_again * (a - 1) * (a + 2)"),
        "survived"
    );
}

#[test]
fn the_fixtures_of_one_package_are_gone_before_those_of_the_next() {
    let tests = "\
import fcntl
import os

import pytest

from app import total


@pytest.fixture(scope='session')
def lock():
    with open(os.environ['XDG_CACHE_HOME'] + '-lock', 'w') as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


def test_total(lock):
    assert total(2, 5) == 22
";
    let project = Project::with(&[]);
    for package in ["one", "two"] {
        project.write(&format!("{package}/pyproject.toml"), "");
        project.write(&format!("{package}/app.py"), SUMS);
        project.write(&format!("{package}/test_app.py"), tests);
    }
    let report = project.report("run --all -j1");
    assert_eq!(report.0["packages"].as_array().unwrap().len(), 2);
    assert_eq!(report.count("killed"), report.count("in_scope"));
}

#[test]
fn a_test_that_needs_its_neighbours_collected_kills_nothing() {
    let tests = "\
import app

seen = []


def pytest_generate_tests(metafunc):
    seen.append(metafunc.function.__name__)


def test_all_are_collected():
    assert len(seen) == 2


def test_slow():
    __import__('time').sleep(0.2)
";
    let project = project("if 1 < 2:\n    pass\n", tests);
    assert_eq!(run(&project, "").count("killed"), 0);
}

#[test]
fn a_case_that_an_edit_renames_kills_without_a_run_of_the_suite() {
    let tests = "\
import pytest

from app import WORD


@pytest.mark.parametrize('word', [WORD])
def test_word(word):
    assert word.islower()
";
    let project = project("WORD = 'ab'\n", tests);
    let report = run(&project, "");
    assert_eq!((report.count("killed"), report.count("in_scope")), (1, 1));
    let [suites, _] = notes(&project, ["unrelated"; 2]);
    assert_eq!(suites.len(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn an_event_loop_that_nothing_can_wake_is_not_waited_for_twice() {
    let app = "\
import asyncio
import threading


async def by_itself():
    done = asyncio.Event()
    done.set()
    await done.wait()


async def by_thread():
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    threading.Timer(0.3, loop.call_soon_threadsafe, [ready.set]).start()
    ready.set()
    await ready.wait()
";
    let tests = "\
import asyncio

from app import by_itself, by_thread
from notes import note


def test_by_itself():
    note('began')
    asyncio.run(by_itself())
    note('ended')


def test_by_thread(monkeypatch):
    monkeypatch.setattr('os.listdir', lambda _: ['one'])
    asyncio.run(by_thread())
";
    let project = project(app, tests);
    let status_at = |line: u32| {
        let report = run(&project, &format!("--operators statement --lines {line}"));
        report.status("pass").to_owned()
    };
    assert_eq!(status_at(7), "timeout");
    // It is not tried again under a wider limit.
    let [began, ended] = notes(&project, ["began", "ended"]);
    assert_eq!(began.len() - ended.len(), 1);
    assert_eq!(status_at(14), "survived");
}

#[test]
fn plugins_that_are_installed_or_select_tests_keep_the_quickest_route() {
    let ordered = "\nseen = []\n\n\n@pytest.mark.parametrize('n', range(8))\n\
                   def test_order(n):\n    seen.append(n)\n    assert seen == list(range(n + 1))\n";
    let project = project(SUMS, &format!("{TEST_OF_SUMS}{ordered}"));
    for arguments in ["", "-- --testmon", "-- --reruns 1"] {
        let flags = format!(
            "--no-cache --python '{}' {arguments}",
            WITH_PLUGINS.display()
        );
        let report = run(&project, &flags);
        assert_eq!(report.count("killed"), report.count("in_scope"));
        assert_eq!(report.0["notices"].to_string(), "[]");
        assert_eq!(notes(&project, ["imported"; 2])[0].len(), 1);
    }
}

#[test]
fn a_plugin_s_thread_is_named_with_the_mutants_that_it_slows() {
    let project = project(SUMS, TEST_OF_SUMS);
    let plugin = "import threading\nimport time\n\n\ndef serve():\n    time.sleep(600)\n\n\n\
                  threading.Thread(target=serve, daemon=True).start()\n";
    project.write("busy.py", plugin);
    let report = run(&project, "--operators arithmetic --lines 2-3 -- -p busy");
    let notice = report.0["notices"][0].as_str().unwrap();
    assert!(
        notice.starts_with("Each of 2 mutants needs a new import"),
        "{notice}"
    );
    assert!(notice.contains("a thread runs `busy.serve`"), "{notice}");
}

const ADULT: &str =
    "def is_adult(age):\n    return age >= 18\n\n\ndef is_old(age):\n    return age >= 80\n";
const TEST_OF_ADULT: &str =
    "from app import is_adult, is_old\n\n\ndef test_adult():\n    assert is_adult(30)\n";

#[test]
fn a_retest_runs_only_the_changed_test_files() {
    let project = project(ADULT, TEST_OF_ADULT);
    run(&project, "");
    notes(&project, ["unrelated"; 2]);
    let new = "from app import is_old\n\n\ndef test_old():\n    assert is_old(80)\n";
    project.write("test_new.py", new);
    let retest = project.report("run --survivors");
    assert_eq!(notes(&project, ["unrelated"; 2])[0].len(), 0);
    assert_eq!(retest.status("return age > 80"), "killed");
    assert_eq!(retest.status("return age > 18"), "survived");
    assert_eq!(retest.mutant("return age > 18")["confirmed"], true);
    let whole = run(&project, "");
    retest.agrees_with(&whole);
    assert!(whole.mutants().iter().all(|it| it["cached"] == false));
}

#[test]
fn a_retest_of_a_crate_runs_only_the_tests_of_the_changed_files() {
    use crate::rust_projects::tiny;
    let test = |name: &str, check: &str| format!("#[test]\nfn {name}() {{ assert!({check}) }}\n");
    let code = "pub fn is_adult(age: u8) -> bool { age >= 18 }\n\
                pub fn is_old(age: u8) -> bool { age >= 80 }\n";
    let lib = code.to_owned() + &test("adults", "is_adult(30) && is_old(90)");
    let project = tiny(&[&lib]);
    let log = project.home.join("log");
    let writes = format!("std::fs::write({log:?}, \"ran\").is_ok()");
    project.write("tests/other.rs", test("unrelated", &writes));
    fs::write(&log, "").unwrap();
    let options = format!("--operators comparison --allow-write {}", log.display());
    let report = |line| project.report(&format!("run {line} {options}"));
    report("--all");
    fs::write(&log, "").unwrap();
    project.write("src/lib.rs", lib + &test("eighty", "is_old(80)"));
    let retest = report("--survivors");
    assert_eq!(fs::read(&log).unwrap(), b"");
    let [adult, old] = [
        "is_adult(age: u8) -> bool { age > 18 }",
        "is_old(age: u8) -> bool { age > 80 }",
    ]
    .map(|it| format!("pub fn {it}"));
    assert_eq!(
        [&adult, &old].map(|it| retest.status(it)),
        ["survived", "killed"]
    );
    retest.agrees_with(&report("--all"));
    // Only the whole suite knows of the test that takes over.
    project.write("tests/more.rs", test("also", "tiny::is_old(80)"));
    report("--survivors");
    project.replace("src/lib.rs", "is_old(80)", "is_old(81)");
    assert_eq!(report("--survivors").mutant(&old)["killed_by"], "also");
}

#[test]
fn survivors_that_a_retest_has_left_out_meet_its_new_tests_later() {
    let project = project(ADULT, TEST_OF_ADULT);
    let first = run(&project, "");
    let new = "from app import is_old\n\n\ndef test_old():\n    assert is_old(80)\n";
    project.write("test_new.py", new);
    let id = first.mutant("return age > 18")["id"].as_str().unwrap();
    project.report(&format!("run --mutant {id}"));
    project.write("test_more.py", "def test_nothing():\n    pass\n");
    notes(&project, ["unrelated"; 2]);
    let retest = project.report("run --survivors");
    assert_eq!(retest.status("return age > 80"), "killed");
    assert_eq!(notes(&project, ["unrelated"; 2])[0].len(), 0);
}

#[test]
fn a_retest_runs_the_tests_that_a_macro_makes_in_a_new_file() {
    let lib =
        "pub fn is_old(age: u8) -> bool { age >= 80 }\n#[test]\nfn old() { assert!(is_old(90)) }\n";
    let project = crate::rust_projects::tiny(&[lib]);
    let survivors = |line| {
        project
            .report(&format!("run {line} --operators comparison"))
            .count("survived")
    };
    assert_eq!(survivors("--all"), 1);
    let tests = "#[test]\nfn smoke() {}\n\
        macro_rules! case { ($name:ident) => { #[test] fn $name() { assert!(tiny::is_old(80)) } } }\n\
        case!(eighty);\n";
    project.write("tests/cases.rs", tests);
    assert_eq!(survivors("--survivors"), 0);
}

#[test]
fn a_retest_of_a_node_package_runs_only_the_changed_test_files() {
    let test =
        |name: &str, check: &str| format!("test('{name}', () => expect({check}).toBe(true));\n");
    let adults = test("adults", "require('./a.js').isAdult(30)");
    for command in ["vitest run --globals", "jest"] {
        let code = ("a.js", "exports.isAdult = (age) => age >= 18;\n");
        let files = [
            code,
            ("a.test.js", "require('./age-cases.js');\n"),
            ("age-cases.js", &adults),
        ];
        let project = Project::with(&files).on_node("current", command);
        let log = project.home.join("log");
        let writes = format!("!require('fs').writeFileSync({log:?}, 'ran')");
        project.write("b.test.js", test("unrelated", &writes));
        fs::write(&log, "").unwrap();
        let options = format!("--operators comparison --allow-write {}", log.display());
        let report = |line| project.report(&format!("run {line} {options}"));
        let boundary = "exports.isAdult = (age) => age > 18;";
        assert_eq!(report("--all").status(boundary), "survived");
        fs::write(&log, "").unwrap();
        let added = test("eighteen", "require('./a.js').isAdult(18)");
        project.write("age-cases.js", adults.clone() + &added);
        project.write("c.test.js", test("nothing", "true"));
        assert_eq!(report("--survivors").status(boundary), "killed");
        assert_eq!(fs::read(&log).unwrap(), b"", "{command}");
    }
}

#[test]
fn a_kill_that_an_edited_test_has_lost_meets_the_whole_suite() {
    let project = project(ADULT, TEST_OF_ADULT);
    project.write(
        "test_same.py",
        TEST_OF_ADULT.replace("test_adult", "test_same"),
    );
    let first = run(&project, "");
    let killer = first.mutant("return age < 18")["killed_by"]
        .as_str()
        .unwrap();
    project.replace(killer.split("::").next().unwrap(), "assert ", "");
    let retest = project.report("run --survivors");
    assert_eq!(retest.status("return age < 18"), "killed");
    assert_ne!(retest.mutant("return age < 18")["killed_by"], killer);
}

#[test]
fn a_new_test_runs_in_the_files_that_inherit_it() {
    let base = "class Checks:\n    age = 30\n\n    def test_nothing(self):\n        pass\n";
    let project = project(ADULT, &format!("{TEST_OF_ADULT}\n\n{base}"));
    let child = "from test_app import Checks\n\n\nclass TestAt18(Checks):\n    age = 18\n";
    project.write("test_child.py", child);
    run(&project, "");
    let added = "def test_age(self):\n        assert is_adult(self.age)\n\n    def test_nothing";
    project.replace("test_app.py", "def test_nothing", added);
    assert_eq!(
        project.report("run --survivors").status("return age > 18"),
        "killed"
    );
}
