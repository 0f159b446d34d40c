//! Quick tests that a trial calls without pytest's hooks, and all that keeps a test from that.

use std::collections::BTreeSet;
use std::fs;

use crate::support::{Project, Report};

const APP: &str = "\
import warnings

LIMIT = 10


def shift(a):
    return a + 1


def scale(a):
    return a * 2


def check(a):
    if a > 0:
        warnings.warn('old', DeprecationWarning)


def spare(a):
    return a - LIMIT
";
/// Every function has a first test that notices nothing. Each test logs how it was called.
const TESTS: &str = "\
import os
import sys

import pytest

from app import check, scale, shift, spare


def note(name):
    frame, route = sys._getframe(), 'direct'
    while frame := frame.f_back:
        route = 'hooks' if frame.f_code.co_name == 'runtestprotocol' else route
    assert name in os.environ['PYTEST_CURRENT_TEST']
    with open(os.environ['XDG_CACHE_HOME'] + '-log', 'a') as log:
        log.write(f'{name} {route}\\n')


@pytest.fixture
def doubled(request):
    return request.param * 2


def test_shift_scale_check_spare():
    shift(0), scale(0), spare(0), check(-1)


@pytest.mark.parametrize('a', range(20))
def test_plain(a):
    note('plain')
    spare(a)


@pytest.mark.parametrize('doubled', range(1, 11), indirect=True)
def test_indirect(doubled):
    note('indirect')
    spare(0)
    assert doubled % 2 == 0 and shift(doubled) > doubled


@pytest.mark.xfail(strict=True)
def test_marked():
    note('marked')
    assert scale(2) < 4


def test_warned():
    check(0)


@pytest.mark.skip
def test_skipped():
    note('skipped')
";
const GUARD: &str = "def pytest_runtest_setup(item):\n    item.is_guarded = True\n";

fn project() -> Project {
    let config = "[pytest]\nfilterwarnings = error\n";
    Project::with(&[
        ("app.py", APP),
        ("test_app.py", TESTS),
        ("pytest.ini", config),
    ])
}

/// The tests that a run calls directly.
fn called_directly(project: &Project, flags: &str) -> Vec<String> {
    let operators = "--operators arithmetic,comparison,constant";
    let report = project.report(&format!("run --paths app.py -j1 {operators} {flags}"));
    for line in ["return a - 1", "return a / 2", "if a >= 0:"] {
        assert_eq!(report.status(line), "killed", "{line}");
    }
    assert_eq!(report.status("LIMIT = 11"), "survived");
    let log = fs::read_to_string(project.home.join("cache-log")).unwrap();
    assert!(!log.contains("skipped"));
    let direct = log.lines().filter_map(|it| it.strip_suffix(" direct"));
    Vec::from_iter(BTreeSet::from_iter(direct.map(str::to_owned)))
}

#[test]
fn unmarked_tests_are_called_directly_and_marks_and_warnings_still_kill() {
    assert_eq!(called_directly(&project(), ""), ["indirect", "plain"]);
}

#[test]
fn a_hook_of_the_project_surrounds_every_test() {
    let project = project();
    project.write("conftest.py", GUARD);
    assert_eq!(called_directly(&project, ""), [""; 0]);
}

#[test]
fn without_confirmation_every_test_has_its_hooks() {
    assert_eq!(called_directly(&project(), "--no-confirm"), [""; 0]);
}

fn verdicts(app: &str, tests: &str, operators: &str) -> Report {
    let project = Project::with(&[("app.py", app), ("test_app.py", tests)]);
    project.report(&format!("run --paths app.py -j1 --operators {operators}"))
}

#[test]
fn a_case_that_an_edit_adds_is_not_masked_by_another_edit() {
    let app = "COUNT = 30\nSIZE = 30\nTABLE = [None] * SIZE\n";
    let tests = "import pytest\n\nfrom app import COUNT, TABLE\n\n\n\
                 @pytest.mark.parametrize('i', range(COUNT))\n\
                 def test_get(i):\n    assert TABLE[i] is None\n";
    let report = verdicts(app, tests, "constant");
    let killer = &report.mutant("COUNT = 31")["killed_by"];
    assert_eq!(killer, "test_app.py::test_get[30]");
    assert_eq!(report.status("SIZE = 31"), "survived");
}

#[test]
fn a_test_that_its_fixture_forbids_does_not_run() {
    let tests = "\
import pytest

from app import size


@pytest.fixture
def known_hang(request):
    size(1)
    request.applymarker(pytest.mark.xfail(run=False))


@pytest.mark.parametrize('n', range(5))
def test_hangs(known_hang, n):
    while True:
        pass


def test_size():
    size(1)
";
    let report = verdicts("def size(n):\n    return n + 1\n", tests, "arithmetic");
    assert_eq!(report.status("return n - 1"), "survived");
}

#[test]
fn a_log_message_that_cannot_be_formatted_is_not_masked_by_another_edit() {
    let app = "import logging\n\n\ndef f(n):\n    a = n + 1\n    b = 0 + 1\n    \
               logging.getLogger('app').warning('%d', a if a > 0 or b < 0 else 'none')\n";
    let tests = "import pytest\n\nfrom app import f\n\n\n\
                 @pytest.mark.parametrize('n', [5, 6, 7, 8, 0, 9, 10])\n\
                 def test_f(n):\n    f(n)\n";
    let report = verdicts(app, tests, "arithmetic");
    assert_eq!(report.status("a = n - 1"), "killed");
}
