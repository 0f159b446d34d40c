//! A small run on a large Python suite starts with the likeliest tests, and keeps every verdict.

use std::fs;

use crate::pythons::WITH_PLUGINS;
use crate::support::{Project, Report, Run};

const APP: &str = "\
def is_adult(age):
    return age >= 18


def double(n):
    return n * 2
";
const TESTS: &str = "\
from unittest import TestCase

import app


class AppTest(TestCase):
    def test_is_adult(self):
        self.assertTrue(app.is_adult(30))

    def test_double(self):
        self.assertEqual(app.double(3), 6)
";
/// Its tests share no rare word with the source, so none of them is likely.
const OTHERS: &str = "\
import os
import time
from unittest import TestCase

import front


class Others(TestCase):
    def test_counted(self):
        with open(os.environ['XDG_CACHE_HOME'] + '-runs', 'a') as log:
            log.write('.')
";
const MANAGE: &str = "\
import sys
from django.conf import settings
from django.core.management import execute_from_command_line
settings.configure()
execute_from_command_line(sys.argv)
";
const OPERATORS: &str = "--operators arithmetic,comparison";

/// `later` is the body of a test that reaches the source only through `front`.
fn project(app: &str, front: &str, later: &str) -> Project {
    let body = String::from_iter(later.lines().flat_map(|it| ["        ", it, "\n"]));
    let fillers = (0..70).map(|it| format!("    def test_filler_{it}(self): pass\n"));
    let others = format!(
        "{OTHERS}    def test_later(self):\n{body}{}",
        String::from_iter(fillers)
    );
    Project::with(&[
        ("app.py", app),
        ("front.py", front),
        ("test_app.py", TESTS),
        ("test_others.py", &others),
        ("site/manage.py", MANAGE),
    ])
}

fn fang(project: &Project, command: &str, flags: &str) -> Run {
    fs::write(project.home.join("cache-runs"), "").unwrap();
    project.fang(&format!(
        "run --paths app.py --json --python '{}' --test-command '{command}' \
         --allow-write '{}' {flags}",
        WITH_PLUGINS.display(),
        project.home.join("cache-runs").display()
    ))
}

/// With the number of runs of the whole suite.
fn run(project: &Project, command: &str, flags: &str) -> (Report, usize) {
    let log = project.home.join("cache-runs");
    let report = fang(project, command, flags).exits(0).report();
    (report, fs::read(log).unwrap().len())
}

/// Also holds the fast engine to the plain one.
fn check(project: &Project, flags: &str) -> (Report, usize) {
    let command = "python -m unittest";
    let (fast, suites) = run(project, command, &format!("--no-cache {flags}"));
    let plain = format!("--no-cache --engine plain {flags}");
    fast.agrees_with(&run(project, command, &plain).0);
    (fast, suites)
}

#[test]
fn one_run_of_the_suite_is_both_baseline_and_confirmation() {
    for (command, jobs, expected) in [
        ("python -m unittest", 1, 1),
        ("pytest", 1, 1),
        ("python site/manage.py test", 1, 1),
        ("pytest -n 2", 2, 1),
        // Side by side.
        ("python -m unittest", 2, 2),
    ] {
        let project = project(APP, "", "pass");
        let (report, suites) = run(&project, command, &format!("{OPERATORS} -j{jobs}"));
        assert_eq!((report.count("survived"), report.count("killed")), (1, 2));
        let survivor = report.mutant("return age > 18");
        assert_eq!(survivor["confirmed"], true);
        assert_eq!(survivor["why"]["kind"], "never_differed");
        assert_eq!(suites, expected, "{command}");
    }
}

#[test]
fn an_unlikely_test_still_kills_and_is_likely_in_the_next_run() {
    let front = "from app import is_adult as admits\n";
    for command in ["python -m unittest", "pytest -x"] {
        let project = project(APP, front, "assert front.admits(9 + 9)");
        let (report, suites) = run(&project, command, &format!("{OPERATORS} -j1"));
        let killer = report.mutant("return age > 18")["killed_by"].to_string();
        assert!(killer.contains("test_later"), "{killer}");
        assert_eq!(suites, 2, "{command}");
        // Without open mutants, the second worker has no collision to rule out.
        project.write("app.py", format!("{APP}# changed\n"));
        let (report, suites) = run(&project, command, &format!("{OPERATORS} -j2"));
        assert_eq!((report.count("killed"), suites), (3, 1), "{command}");
    }
}

#[test]
fn a_test_that_never_runs_the_edit_kills_through_a_cached_value() {
    let app = APP.replace(
        "def is_adult",
        "import functools\n@functools.cache\ndef is_adult",
    );
    let project = project(
        &app,
        "from app import is_adult as admits\n",
        "assert front.admits(18)",
    );
    project.replace(
        "test_app.py",
        "        self.assertTrue",
        "        app.is_adult(18)\n        self.assertTrue",
    );
    for jobs in [1, 2] {
        let (report, _) = check(&project, &format!("{OPERATORS} -j{jobs}"));
        assert_eq!(report.status("return age > 18"), "killed");
    }
}

#[test]
fn coverage_is_that_of_the_unmutated_code() {
    let app = format!(
        "{APP}\n\ndef fee(age):\n    if age > 70:\n        return age + 5\n    return age - 1\n\
         \n\ndef rate(age):\n    if age >= 70:\n        return age * 3\n    return age // 4\n"
    );
    let later = "front.a(70)\nfront.b(70)";
    let project = project(&app, "from app import fee as a, rate as b\n", later);
    let likely = "    def test_fee_and_rate(self):\n        app.fee(9), app.rate(9)\n";
    project.write("test_app.py", format!("{TESTS}\n{likely}"));
    let (report, _) = check(&project, &format!("{OPERATORS} -j1"));
    // The first run of the suite has `age >= 70` in `fee`, and `age > 70` in `rate`.
    assert_eq!(report.status("return age - 5"), "unreached");
    assert_eq!(report.status("return age / 3"), "survived");
}

#[test]
fn code_that_an_edit_keeps_from_running_is_not_called_unreached() {
    let app =
        format!("import functools\n@functools.cache\n{APP}\n\ndef grant(n):\n    return n + 7\n");
    let front = "from app import is_adult as admits, grant as a\n";
    let project = project(
        &app,
        front,
        "assert not front.admits(18) or front.a(1) == 8",
    );
    let primed = "        app.is_adult(18)\n        self.assertTrue";
    project.replace("test_app.py", "        self.assertTrue", primed);
    let (report, _) = check(&project, &format!("{OPERATORS} -j1"));
    assert_eq!(report.status("return n - 7"), "killed");
}

#[test]
fn code_that_a_test_reaches_only_after_others_is_not_called_unreached() {
    let app = format!(
        "{APP}\n\nSEEN = []\n\n\ndef greet(n):\n    if SEEN:\n        return n + 7\n    SEEN.append(n)\n"
    );
    let front = "from app import is_adult as admits, greet as a\n";
    let project = project(
        &app,
        front,
        "front.admits(40)\nassert front.a(1) in (None, 8)",
    );
    let counted = "    def test_counted(self):\n";
    project.replace(
        "test_others.py",
        counted,
        &format!("{counted}        front.a(0)\n"),
    );
    let (report, _) = check(&project, &format!("{OPERATORS} -j1"));
    assert_eq!(report.status("return n - 7"), "killed");
}

#[test]
fn an_edit_that_hangs_an_unlikely_test_is_a_timeout() {
    let front = "from app import is_adult as admits\n";
    let project = project(APP, front, "while not front.admits(9 + 9): pass");
    for jobs in [1, 2] {
        let flags = format!("{OPERATORS} --no-cache -j{jobs}");
        let (report, _) = run(&project, "python -m unittest", &flags);
        assert_eq!(report.status("return age > 18"), "timeout");
    }
}

#[test]
fn workers_that_collide_in_an_unlikely_test_kill_nothing() {
    let project = project(APP, "from app import is_adult as admits\n", "pass");
    let (_, literal) = project.shared_path("cache-runs");
    let later = format!(
        "test_later(self):\n        import fcntl\n        with open({literal}) as it:\n            \
         fcntl.flock(it, fcntl.LOCK_EX | fcntl.LOCK_NB)\n            time.sleep(front.admits(40) * 1.5)"
    );
    project.replace("test_others.py", "test_later(self):\n        pass", &later);
    let (report, _) = run(&project, "python -m unittest", &format!("{OPERATORS} -j2"));
    assert_eq!(report.status("return age > 18"), "survived");
    let notices = report.0["notices"].to_string();
    assert!(notices.contains("fang uses one worker"), "{notices}");
}

#[test]
fn all_operators_agree_with_the_plain_engine() {
    let app = format!(
        "LIMIT = 3\n{APP}\n\ndef label(n, seen):\n    seen.append(n)\n    \
         return 'few' if n < LIMIT and n else str(-n - 1 * n)\n"
    );
    let later = "assert front.a(7, []) == '-14'";
    let project = project(&app, "from app import label as a\n", later);
    let likely = "    def test_label(self):\n        app.label(1, [])\n";
    project.write("test_app.py", format!("{TESTS}\n{likely}"));
    check(&project, "-j2");
}

#[test]
fn a_red_suite_is_an_error_though_the_likely_tests_pass() {
    let front = "from app import is_adult as admits\n";
    // The last fails only without the edit that the first run of the suite has.
    for later in [
        "assert False",
        "assert front.admits(1)",
        "assert front.admits(9 + 9) and not hasattr(front, 'spoiled')",
        "assert not front.admits(9 + 9)",
    ] {
        let project = project(APP, front, later);
        let counted = "    def test_counted(self):\n";
        project.replace(
            "test_others.py",
            counted,
            &format!("{counted}        front.spoiled = 1\n"),
        );
        let run = fang(&project, "python -m unittest", &format!("{OPERATORS} -j1"));
        run.exits(2).says("FAIL: test_later");
    }
}

#[test]
fn a_suite_that_is_red_in_its_order_is_an_error_though_an_edit_ends_the_leak() {
    let app = format!("{APP}\n\nSEEN = []\n\n\ndef remember(n):\n    SEEN.append(n)\n");
    let project = project(&app, "from app import SEEN as a\n", "assert not front.a");
    let likely = "    def test_remember(self):\n        app.remember(1)\n";
    project.write("test_app.py", format!("{TESTS}\n{likely}"));
    let run = fang(&project, "python -m unittest", "--operators statement -j1");
    run.exits(2).says("FAIL: test_later");
}

#[test]
fn a_suite_that_is_red_in_its_order_is_an_error_though_an_edit_hides_the_leak() {
    let front = "from app import is_adult as admits\nseen = []\n";
    let project = project(
        APP,
        front,
        "assert front.admits(40) and not any(front.seen)",
    );
    project.replace("test_app.py", "import app\n", "import app\nimport front\n");
    let leak = "        front.seen.append(app.is_adult(18))\n        self.assertTrue";
    project.replace("test_app.py", "        self.assertTrue", leak);
    let run = fang(&project, "python -m unittest", &format!("{OPERATORS} -j1"));
    run.exits(2).says("FAIL: test_later");
}

#[test]
fn a_test_that_always_fails_takes_three_runs_of_the_suite() {
    let project = project(APP, "", "assert False");
    // The plain engine starts with the whole suite, as a large run does.
    for flags in [OPERATORS, "--engine plain"] {
        let run = fang(
            &project,
            "python site/manage.py test",
            &format!("{flags} -j1"),
        );
        run.exits(2).says("FAIL: test_later");
        assert_eq!(fs::read(project.home.join("cache-runs")).unwrap().len(), 3);
    }
}

/// With `LAST = 2` there is a further test, whose failure `SLACK = 1` would hide.
const GENERATED: &str = "\
import app


def check(n):
    def test():
        assert n <= 1 + app.SLACK
    return test


for n in range(app.LAST + 1):
    globals()[f'test_last_slack_{n}'] = check(n)


def test_last_and_slack():
    assert app.LAST > 0 and app.SLACK >= 0
";

#[test]
fn a_test_function_that_an_edit_adds_is_not_masked_by_its_neighbour() {
    let project = project("LAST = 1\nSLACK = 0\n", "", "pass");
    project.write("test_app.py", GENERATED);
    let status = || {
        let (report, _) = run(&project, "pytest", "--no-cache --operators constant -j1");
        report.status("LAST = 2").to_owned()
    };
    assert_eq!(status(), "killed");
    // With so few tests, the baseline comes first.
    let slow = "import time\ndef test_slow(): time.sleep(0.1)\n";
    project.write("test_others.py", slow);
    assert_eq!(status(), "killed");
}

#[test]
fn a_likely_test_that_needs_an_unlikely_one_is_put_off() {
    let project = project(APP, "", "pass");
    let first = "import front\nfrom unittest import TestCase\n\
                 class First(TestCase):\n    def test_first(self): front.ready = 1\n";
    project.write("test_0.py", first);
    project.replace("test_app.py", "import app\n", "import app\nimport front\n");
    project.replace(
        "test_app.py",
        "app.double(3)",
        "app.double(3 * front.ready)",
    );
    let (report, _) = check(&project, &format!("{OPERATORS} -j1"));
    assert_eq!((report.count("survived"), report.count("killed")), (1, 2));
}

#[test]
fn a_likely_test_that_flakes_is_named() {
    let project = project(APP, "", "pass");
    let (_, mark) = project.shared_path("mark");
    let flake = format!(
        "    def test_is_adult_too(self):\n        import os\n        \
         assert os.path.exists({mark}) or os.mkdir({mark})\n"
    );
    project.write("test_app.py", format!("{TESTS}\n{flake}"));
    let (report, _) = run(&project, "python -m unittest", &format!("{OPERATORS} -j1"));
    let notices = report.0["notices"].to_string();
    assert!(notices.contains("test_is_adult_too is flaky"), "{notices}");
    assert_eq!((report.count("survived"), report.count("killed")), (1, 2));
}

#[test]
fn an_edit_that_a_migration_runs_gets_one_though_no_likely_test_needs_a_database() {
    let project = project(APP, "", "pass");
    let settings = "configure(INSTALLED_APPS=['shelf'], \
                    DATABASES={'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': 'db'}})";
    project.replace("site/manage.py", "configure()", settings);
    project.replace(
        "site/manage.py",
        "import sys\n",
        "import sys\nsys.path.append('.')\n",
    );
    project.write("shelf/__init__.py", "");
    project.write("shelf/migrations/__init__.py", "");
    let migration = "\
from django.db import migrations
import app
def fill(_, editor):
    editor.execute(f'CREATE TABLE rules AS SELECT {app.is_adult(18)}')
class Migration(migrations.Migration):
    operations = [migrations.RunPython(fill)]
";
    project.write("shelf/migrations/0001_first.py", migration);
    // The second worker comes late, and so finds the first one's database to copy.
    let test = "\
import os, time
from django.db import connection
from django.test import TestCase
time.sleep(2 * (os.environ['FANG_WORKER'] == '1'))
class Stored(TestCase):
    def test_stored(self):
        assert connection.cursor().execute('SELECT * FROM rules').fetchone() == (1,)
";
    project.write("test_stored.py", test);
    let (report, _) = run(
        &project,
        "python site/manage.py test",
        &format!("{OPERATORS} -j2"),
    );
    assert_eq!(report.status("return age > 18"), "killed");
}

#[test]
fn a_file_that_only_the_run_with_edits_reads_counts_for_the_cache() {
    let project = project(APP, "from app import is_adult as admits\n", "pass");
    let (data, literal) = project.shared_path("data");
    let later = format!(
        "test_later(self):\n        assert not open({literal}).read() or front.admits(9 + 9)"
    );
    project.replace("test_others.py", "test_later(self):\n        pass", &later);
    for (text, status) in [("", "survived"), ("strict", "killed")] {
        fs::write(&data, text).unwrap();
        let (report, _) = run(&project, "python -m unittest", &format!("{OPERATORS} -j1"));
        assert_eq!(report.status("return age > 18"), status);
    }
}

#[test]
fn a_run_with_edits_is_confined_though_it_stands_for_the_baseline() {
    let project = project(APP, "from app import is_adult as admits\n", "pass");
    let (file, literal) = project.shared_path("precious");
    fs::write(&file, "kept").unwrap();
    let later = format!("test_later(self):\n        front.admits(9 + 9) or os.remove({literal})");
    project.replace("test_others.py", "test_later(self):\n        pass", &later);
    let (report, _) = run(&project, "python -m unittest", &format!("{OPERATORS} -j1"));
    assert_eq!(report.status("return age > 18"), "ignored");
    assert_eq!(fs::read_to_string(file).unwrap(), "kept");
    let notices = report.0["notices"].to_string();
    assert!(notices.contains("/precious, outside its copy"), "{notices}");
}

#[test]
fn a_survivor_is_shown_while_the_suite_first_runs() {
    let project = project(APP, "", "time.sleep(3)");
    let run = fang(&project, "python -m unittest", &format!("{OPERATORS} -j1")).exits(0);
    // The suite is too quick for its trials to show one.
    run.says("not yet confirmed: app.py:2 `>=` to `>`");
}
