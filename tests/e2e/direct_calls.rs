//! Quick tests that a trial calls without pytest's hooks, and all that keeps a test from that.

use std::collections::BTreeSet;
use std::fs;

use crate::support::Project;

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
