//! A suite that its project runs in parallel is shared out between the workers.

use std::fs;

use crate::pythons::WITH_PLUGINS;
use crate::small::APP;
use crate::support::Project;

const TESTS: &str = "\
import os
from unittest import TestCase
from app import double, is_adult

def note():
    with open(os.environ['XDG_CACHE_HOME'] + '-runs', 'a') as log:
        log.write('.')

class Adults(TestCase):
    def test_adult(self):
        self.assertTrue(is_adult(30))

class Doubles(TestCase):
    def test_double(self):
        self.assertEqual(double(3), 6)

class Bystander(TestCase):
    def test_nothing_mutated(self):
        note()
";

const MANAGE: &str = "\
import sys
from django.conf import settings
from django.core.management import execute_from_command_line
settings.configure()
execute_from_command_line(sys.argv)
";

#[test]
fn each_test_runs_once_in_the_baseline_and_once_in_a_confirmation() {
    for (command, runs) in [
        ("pytest -n 2 test_app.py", 2),
        ("python site/manage.py test --parallel 2", 2),
        ("pytest test_app.py", 3),
    ] {
        let project = Project::with(&[
            ("app.py", APP),
            ("test_app.py", TESTS),
            ("site/manage.py", MANAGE),
        ]);
        let report = project.report(&format!(
            "run --all --jobs 2 --operators arithmetic,comparison --python '{}' --test-command '{command}'",
            WITH_PLUGINS.display()
        ));
        assert_eq!(report.mutant("return age > 18")["confirmed"], true);
        assert_eq!((report.count("survived"), report.count("killed")), (1, 2));
        let log = fs::read(project.home.join("cache-runs")).unwrap();
        assert_eq!(log.len(), runs, "{command}");
    }
}

#[test]
fn tests_that_pass_only_in_processes_of_their_own_kill_nothing() {
    let project = Project::with(&[
        ("app.py", "LIMIT = 10\nSEEN = []\n"),
        (
            "test_a.py",
            "import app\ndef test_a():\n    app.SEEN.append(1)\n",
        ),
        (
            "test_b.py",
            "import app, os\ndef test_b(worker_id):\n    assert not app.SEEN\n    \
             assert worker_id == os.environ['PYTEST_XDIST_WORKER']\n",
        ),
        ("pytest.ini", "[pytest]\naddopts = -n 2 --dist loadfile\n"),
    ]);
    let line = format!(
        "run --region app.py:1 --jobs 2 --python '{}'",
        WITH_PLUGINS.display()
    );
    let report = project.report(&line);
    assert_eq!(report.status("LIMIT = 11"), "survived");
    assert_eq!(report.0["notices"].to_string(), "[]");
}
