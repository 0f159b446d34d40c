//! What earlier trials leave in a reused Python process kills nothing.

use std::collections::BTreeSet;

use crate::pythons::WITH_PLUGINS;
use crate::support::{Project, Report};

/// For each place, an expression that gives 0 at first, and more with each use.
const COUNTERS: [(&str, &str); 17] = [
    ("module", "store.count()"),
    (
        "registry",
        "store.NAMES.setdefault(object(), len(store.NAMES))",
    ),
    ("class_attribute", "store.Counter().next()"),
    ("closure", "store.enclosed()"),
    ("default", "store.by_default()"),
    ("nested", "grow(store.TREE['a'][0].items)"),
    ("iterator", "next(store.IDS)"),
    ("bound_slot", "store.next_id()"),
    ("bound_method", "store.pop()"),
    ("mapped", "next(store.MAPPED)"),
    ("numbered", "next(store.NUMBERED)[0]"),
    ("folder", "add_file(folder)"),
    ("cache", "grow(store.cached())"),
    ("late_import", "grow(__import__('late').ITEMS)"),
    ("environment", "store.in_environment()"),
    ("fixture", "grow(items)"),
    (
        "database",
        "database().execute('INSERT INTO t VALUES (1)').lastrowid - 1",
    ),
];
const STORE: &str = "\
import functools, itertools, os

total = -1
IDS = itertools.count()
NAMES = {}
next_id = itertools.count().__next__
pop = list(range(999, -1, -1)).pop
MAPPED = map(int, range(999))
NUMBERED = enumerate(itertools.repeat(0))


def count():
    global total
    total += 1
    return total


def grow(items):
    items.append(1)
    return len(items) - 1


class Counter:
    last = -1

    def next(self):
        Counter.last += 1
        return self.last


class Leaf:
    __slots__ = ['items']


TREE = {'a': (Leaf(),)}
TREE['a'][0].items = []
enclosed = (lambda items: lambda: grow(items))([])
cached = functools.cache(lambda: [])


def by_default(items=[]):
    return grow(items)


def in_environment():
    os.environ['MARKS'] = os.environ.get('MARKS', '') + '.'
    return len(os.environ['MARKS']) - 1
";
const FIXTURES: &str = "\
import sqlite3, weakref

import pytest

import app, store
from store import grow


@pytest.fixture(scope='session')
def items():
    return []


@pytest.fixture(scope='session')
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp('files')


def add_file(folder):
    count = len(list(folder.iterdir()))
    (folder / str(count)).touch()
    return count


@pytest.fixture(scope='session')
def database():
    class Connection(sqlite3.Connection):
        pass

    connection = sqlite3.connect(':memory:', factory=Connection)
    connection.execute('CREATE TABLE t (n)')
    yield weakref.ref(connection)
";

/// No test notices `first - n` while `n` is 0. The mutant before it is truly killed.
fn function(name: &str) -> String {
    format!("def {name}(n):\n    first = 2 * 3\n    return first + n\n\n\n")
}

fn run(project: &Project, command: &str) -> Report {
    project.report(&format!(
        "run --paths app.py -j1 --no-cache --operators arithmetic --python '{}' \
         --test-command '{command}'",
        WITH_PLUGINS.display()
    ))
}

fn survivors(report: &Report) -> BTreeSet<&str> {
    let survivors = report
        .mutants()
        .iter()
        .filter(|it| it["status"] == "survived");
    survivors.filter_map(|it| it["function"].as_str()).collect()
}

#[test]
fn state_anywhere_in_the_project_kills_nothing() {
    let test = |(name, counter)| {
        let fixture = [
            ("fixture", "items"),
            ("database", "database"),
            ("folder", "folder"),
        ]
        .into_iter()
        .find(|it| it.0 == name);
        let fixture = fixture.map_or("", |it| it.1);
        format!(
            "\n\ndef test_{name}({fixture}):\n    n = {counter}\n    assert app.{name}(n) == 6 + n\n"
        )
    };
    let tests = FIXTURES.to_owned() + &String::from_iter(COUNTERS.map(test));
    let project = Project::with(&[
        (
            "app.py",
            &String::from_iter(COUNTERS.map(|it| function(it.0))),
        ),
        ("store.py", STORE),
        ("late.py", "ITEMS = []\n"),
        ("test_app.py", &tests),
    ]);
    let report = run(&project, "pytest -p no:randomly");
    assert_eq!(survivors(&report), COUNTERS.map(|it| it.0).into());
    assert_eq!(report.count("killed"), COUNTERS.len() as u64);
}

#[test]
fn a_registry_or_a_cache_that_is_filled_once_stays_filled() {
    let rate = "def {}(n):\n    import plugin\n    return 2 * 3 + store.RATES.get('a', n - 1)\n";
    let marks = "def {}(n):\n    return 2 * 3 + store.marks() * (n - 1) // 3\n";
    let functions = [("a", rate), ("b", rate), ("c", marks), ("d", marks)];
    let test = |(name, _)| format!("def test_{name}():\n    assert app.{name}(1) == 6\n");
    let store = "import functools, logging\nRATES = {}\nLOG = logging.getLogger('marks')\n\
        set_up = functools.cache(lambda: LOG.addHandler(logging.NullHandler()))\n\
        def marks():\n    set_up()\n    return len(LOG.handlers)\n";
    let app = String::from_iter(functions.map(|(name, code)| code.replace("{}", name)));
    let project = Project::with(&[
        ("app.py", &format!("import store\n{app}")),
        ("store.py", store),
        ("plugin.py", "import store\nstore.RATES['a'] = 0\n"),
        (
            "test_app.py",
            &format!("import app\n{}", String::from_iter(functions.map(test))),
        ),
    ]);
    let report = run(&project, "pytest -p no:randomly");
    let of_subtractions = report.mutants().iter().filter(|it| it["original"] == "-");
    assert_eq!(
        Vec::from_iter(of_subtractions.map(|it| &it["status"])),
        ["survived"; 4]
    );
}

const DJANGO_TESTS: &str = "\
import unittest

from django.core.cache import cache
from django.test import TestCase

import app
from shelf.models import Book


class Base(TestCase):
    uses = -1


class RolledBack(Base):
    def test_sequence(self):
        n = Book.objects.create(copies=1).pk - 2
        self.assertEqual(app.sequence(n), 6 + n)

    def test_cache(self):
        cache.set('n', n := cache.get('n', -1) + 1)
        self.assertEqual(app.cached(n), 6 + n)

    def test_inherited(self):
        type(self).uses += 1
        self.assertEqual(app.inherited(self.uses), 6 + self.uses)


class Committed(unittest.TestCase):
    databases = {'default'}

    def test_rows(self):
        n = Book.objects.filter(copies=77).count()
        Book.objects.create(pk=100 + n, copies=77)
        self.assertEqual(app.rows(n), 6 + n)
";

/// On PostgreSQL if `PGPORT` is set.
pub fn check_django(set_up: impl Fn(&mut std::process::Command)) {
    let names = ["sequence", "cached", "inherited", "rows"];
    let project = Project::copy_of("tests/fixtures/databases");
    project.write("app.py", String::from_iter(names.map(function)));
    project.write("shelf/tests.py", DJANGO_TESTS);
    let mut command = project.fang_command(&format!(
        "run --paths app.py --json -j1 --operators arithmetic --python '{}'",
        WITH_PLUGINS.display()
    ));
    set_up(command.env("XDG_STATE_HOME", project.home.join("state")));
    let report = crate::support::Run::of(&mut command).exits(0).report();
    assert_eq!(survivors(&report), names.into());
    assert_eq!(report.count("killed"), names.len() as u64);
}

#[test]
fn state_in_django_kills_nothing() {
    check_django(|it| _ = it.env_remove("PGPORT"));
}
