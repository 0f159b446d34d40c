//! A tiny unittest project that many tests start from.

use std::fs;
use std::path::PathBuf;

use crate::support::Project;

pub const APP: &str = "\
def is_adult(age):
    return age >= 18


def double(n):
    return n * 2
";

const TESTS: &str = "\
import os
import unittest

from app import double, is_adult

# One line for each process that imports the tests.
with open(os.path.join(os.environ['XDG_CACHE_HOME'] + '-imports'), 'a') as log:
    log.write('imported\\n')


class AppTest(unittest.TestCase):
    def test_adult(self):
        self.assertTrue(is_adult(30))

    def test_double(self):
        self.assertEqual(double(3), 6)
";

impl Project {
    /// `age > 18` and `age >= 17` survive in it; its other mutants are killed.
    pub fn small() -> Self {
        Self::with(&[("app.py", APP), ("tests.py", TESTS)])
    }

    /// Adds a method to its test class. `body` is indented here.
    pub fn add_test(&self, name: &str, body: &str) {
        let lines: String = body
            .lines()
            .flat_map(|line| ["        ", line, "\n"])
            .collect();
        let class = "class AppTest(unittest.TestCase):\n";
        self.replace(
            "tests.py",
            class,
            &format!("{class}    def {name}(self):\n{lines}\n"),
        );
    }

    /// How many processes have imported its tests so far.
    pub fn test_processes(&self) -> usize {
        let log = fs::read_to_string(self.home.join("cache-imports"));
        log.unwrap_or_default().lines().count()
    }

    /// A path that every worker shares, and its Python literal.
    pub fn shared_path(&self, name: &str) -> (PathBuf, String) {
        let path = self.home.join(name);
        let literal = format!("{path:?}");
        (path, literal)
    }
}
