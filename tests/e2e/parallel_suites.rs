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
        ("python manage.py test --parallel 2", 2),
        ("pytest test_app.py", 3),
    ] {
        let project = Project::with(&[
            ("app.py", APP),
            ("test_app.py", TESTS),
            ("manage.py", MANAGE),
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
