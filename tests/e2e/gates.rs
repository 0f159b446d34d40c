//! What makes a run pass, fail or decide nothing.

use crate::support::Project;

const TESTS: &str = "\
import unittest
from cart import total
from pay.fees import is_free

class Shop(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total(2, 3, 4), 10)

    def test_free(self):
        self.assertIs(is_free(9, 5), True)
";

/// Every mutant of `cart.py` is killed, and the boundary in `pay/fees.py` survives.
pub fn small_shop() -> Project {
    Project::with(&[
        (
            "cart.py",
            "def total(price, count, fee):\n    return price * count + fee\n",
        ),
        ("pay/__init__.py", ""),
        (
            "pay/fees.py",
            "def is_free(total, least):\n    return total > least\n",
        ),
        ("test_shop.py", TESTS),
    ])
}

pub const RUN: &str = "run --all --test-command 'python -m unittest'";

#[test]
fn each_gate_decides_for_itself_and_the_last_line_is_the_result() {
    let project = small_shop();
    for (flags, code, last_line) in [
        (
            "--min-score 60 --target-score 99",
            0,
            "(threshold: 60%) — PASS",
        ),
        ("--target-score 99", 0, "(target: 99%) — MISSED"),
        (
            "--min-score 60 --max-survivors 0",
            1,
            "Survivors: 1 (limit: 0) — FAIL",
        ),
        (
            "--min-score 60 --critical-path pay/=90",
            1,
            "(threshold: 90%) — FAIL",
        ),
        ("--critical-path pay/=90:warn", 0, "(threshold: 90%) — WARN"),
        ("--critical-path cart.py=100", 0, "(threshold: 100%) — PASS"),
        (
            "--min-score 99 --min-mutants 50",
            0,
            "(threshold: 99%) — PASS",
        ),
        ("--min-score 99 --advisory", 0, "(threshold: 99%) — FAIL"),
    ] {
        let run = project.fang(&format!("{RUN} {flags}")).exits(code);
        assert!(
            run.stdout.trim_end().ends_with(last_line),
            "{flags}: {}",
            run.stdout
        );
    }
}

#[test]
fn a_broken_run_fails_even_when_advisory() {
    let project = small_shop();
    project.replace("cart.py", "+ fee", "- fee");
    let run = project.fang(&format!("{RUN} --min-score 60 --advisory"));
    assert!(!run.exits(2).says("test_total").stdout.contains("PASS"));
}

#[test]
fn gates_come_from_a_manifest_or_from_init() {
    let project = small_shop();
    project.write("pyproject.toml", "[tool.fang]\nmin-score = 99\n");
    project.fang(RUN).exits(1).says("(threshold: 99%) — FAIL");
    project
        .fang("init")
        .exits(2)
        .says("pyproject.toml already holds");

    project.write("pyproject.toml", "");
    project.fang("init").exits(0);
    let run = project.fang(RUN).exits(0).says("(threshold: 60%) — PASS");
    run.says("(target: 80%)")
        .says("not in scope (threshold: 90%)");
}
