//! Tests that their own suite skips.

use crate::rust_projects::{SUM, TEST, tiny};
use crate::support::{Project, Report, Run};
use crate::test_files::{RUN, TAX};

const FEE: &str = "def fee(net):\n    return net + 2\n";
const IGNORED: &str = "pub fn less(a: u8) -> u8 {\n    a - 1\n}\n\
                       #[test]\n#[ignore = \"needs a GPU\"]\nfn slow() { assert_eq!(less(2), 1); }\n";

#[track_caller]
fn check(report: &Report, notice: &str, line: &str, why: &str) {
    let notices = report.0["notices"].to_string();
    assert!(notices.contains(notice), "{notices}");
    let detail = report.mutant(line)["why"]["detail"].as_str().unwrap();
    assert!(detail.ends_with(why), "{detail}");
}

#[test]
fn a_suite_that_skips_everything_measures_nothing() {
    let project = Project::with(&[("tax.py", TAX)]);
    for test in [
        "def test_tax():\n    pytest.importorskip('solver')",
        "pytest.importorskip('solver')\ndef test_tax(): pass",
        "@pytest.mark.skip(reason='no solver')\ndef test_tax(): pass",
    ] {
        project.write("test_tax.py", format!("import pytest, tax\n{test}\n"));
        let run = project.fang(RUN).exits(2);
        run.says("every test is skipped: test_tax.py")
            .says("solver");
    }
    let case = "import unittest\nclass T(unittest.TestCase):\n    \
                @unittest.skip('no solver')\n    def test_tax(self): pass\n";
    project.write("test_tax.py", case);
    let run = project.fang(&format!("{RUN} --test-command 'python -m unittest'"));
    run.exits(2)
        .says("skipped: test_tax.T.test_tax (no solver)");
}

#[test]
fn every_report_counts_the_skips_and_an_unreached_finding_names_its_own() {
    let tests = "import os, pytest, tax\n\
                 @pytest.mark.skipif(True, reason='no host ' + os.environ['DB_PASSWORD'])\n\
                 def test_total():\n    assert tax.tax(1) == 2\n\
                 @pytest.mark.skip\ndef test_other(): pass\n\
                 @pytest.mark.xfail\ndef test_known(): assert False\n";
    let whole = "import pytest, fees\npytest.skip('slow', allow_module_level=True)\n\
                 def test_a(): fees.fee(1)\n";
    let project = Project::with(&[
        ("tax.py", TAX),
        ("fees.py", FEE),
        ("test_tax.py", tests),
        ("test_fees.py", whole),
    ]);
    for is_cached in [false, true] {
        let mut fang = project.fang_command(&format!("{RUN} --json"));
        let run = Run::of(fang.env("DB_PASSWORD", "qz7-made-up-Kx91"));
        let report = run.exits(0).report();
        assert_eq!(report.mutant("return net / 2")["cached"], is_cached);
        let why = "code; the suite skips `test_tax.py::test_total` (no host ***), which may run it";
        check(&report, "3 tests are skipped", "return net / 2", why);
        let why = "code; the suite skips `test_fees.py` (slow), which may run it";
        check(&report, "test_fees.py (slow)", "return net - 2", why);
    }
    let stored = std::fs::read_to_string(project.root.join(".fang/cache.json")).unwrap();
    assert!(!stored.contains("made-up"));
}

#[test]
fn a_skipped_test_is_not_taken_for_a_file_of_its_name() {
    let skipped = "import pytest\n@pytest.mark.skip\ndef test_sync(): pass\n";
    let project = Project::with(&[
        ("tax.py", TAX),
        ("test_logs.py", skipped),
        ("test_sync.py", "import tax\ndef test_import(): pass\n"),
    ]);
    let (report, why) = (project.report(RUN), "no test runs this code");
    check(&report, "1 test is skipped", "return net / 2", why);
}

#[test]
fn rusts_ignored_tests_are_skipped_tests() {
    let project = tiny(&[SUM, TEST, IGNORED]);
    let (notice, why) = (
        "1 test is skipped: slow (needs a GPU)",
        "skips `slow` (needs a GPU), which may run it",
    );
    check(&project.report(RUN), notice, "a + 1", why);
    project
        .fang(&format!("{RUN} --engine plain -j1"))
        .exits(0)
        .says(notice);
    project.write("src/lib.rs", IGNORED);
    for engine in ["auto", "plain"] {
        let run = project
            .fang(&format!("{RUN} --engine {engine} -j1"))
            .exits(2);
        run.says("every test is skipped: slow (needs a GPU)");
    }
}

#[test]
#[ignore = "needs cargo-nextest, which tests/services/run installs"]
fn nextest_names_the_tests_that_it_skips() {
    let project = tiny(&[SUM, TEST, IGNORED]);
    let report = project.report(&format!("{RUN} --test-command 'cargo nextest run'"));
    check(
        &report,
        "1 test is skipped: slow",
        "a + 1",
        "filtered out by nextest), which may run it",
    );
}
