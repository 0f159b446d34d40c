//! Reads what cargo and the test harness print.

use std::collections::BTreeSet;

use crate::model::Verdict;
use crate::sandbox::{Exit, Finished};

const NEXTEST_TESTS_FAILED: Exit = Exit::Code(100);

/// The name and the outcome in a line such as `test parses - should panic ... ok`.
pub fn result_line(line: &str) -> Option<(&str, &str)> {
    let (name, outcome) = line.strip_prefix("test ")?.rsplit_once(" ... ")?;
    Some((name.trim_end_matches(" - should panic"), outcome))
}

/// The test that a heading such as `---- parses stdout ----` starts the output of.
pub fn failure_heading(line: &str) -> Option<&str> {
    line.strip_prefix("---- ")?.strip_suffix(" stdout ----")
}

/// The first test that failed and is not `excused`.
pub fn failed_test(stdout: &str, excused: &BTreeSet<String>) -> Option<String> {
    let failed = |line| result_line(line).filter(|(_, outcome)| outcome.starts_with("FAILED"));
    let in_results = stdout.lines().filter_map(failed).map(|(name, _)| name);
    let mut names = in_results.chain(stdout.lines().filter_map(failure_heading));
    names
        .find(|name| !excused.contains(*name))
        .map(str::to_owned)
}

/// The same, for a run of `cargo test` or of nextest.
pub fn culprit(finished: &Finished, excused: &BTreeSet<String>) -> Option<String> {
    let text = String::from_utf8_lossy;
    failed_test(&text(&finished.stdout), excused).or_else(|| {
        let stderr = text(&finished.stderr);
        let found = failed_in_nextest(&stderr).find(|name| !excused.contains(*name));
        found.map(str::to_owned)
    })
}

/// From lines such as `FAIL [ 0.004s] (1/3) shop cart::adds`.
fn failed_in_nextest(stderr: &str) -> impl Iterator<Item = &str> {
    stderr.lines().filter_map(|line| {
        let (status, rest) = line.split_once(" [")?;
        let status = status.split_whitespace().last()?;
        let has_failed = ["FAIL", "TIMEOUT", "ABORT", "SIG"]
            .iter()
            .any(|it| status.starts_with(it));
        rest.split_whitespace().last().filter(|_| has_failed)
    })
}

/// Whether nextest, with `--no-fail-fast`, failed in none but `excused` tests.
pub fn is_green_in_nextest(finished: &Finished, excused: &BTreeSet<String>) -> bool {
    let stderr = String::from_utf8_lossy(&finished.stderr);
    finished.succeeded()
        || (finished.exit == NEXTEST_TESTS_FAILED
            && failed_in_nextest(&stderr).next().is_some()
            && culprit(finished, excused).is_none())
}

pub fn passed_tests(stdout: &str) -> impl Iterator<Item = String> {
    let results = stdout.lines().filter_map(result_line);
    results
        .filter(|(_, outcome)| *outcome == "ok")
        .map(|(name, _)| name.to_owned())
}

/// Whether a test program, or cargo with `--no-fail-fast`, failed in none but `excused` tests.
pub fn is_green(finished: &Finished, excused: &BTreeSet<String>) -> bool {
    let text = String::from_utf8_lossy;
    finished.succeeded()
        || (matches!(finished.exit, Exit::Code(_))
            && fails_only(&text(&finished.stdout), &text(&finished.stderr), excused))
}

fn fails_only(stdout: &str, stderr: &str, excused: &BTreeSet<String>) -> bool {
    // The harness lists the failed tests, indented, just above its summary.
    let is_excused = |above: &str| {
        let listed = above
            .trim_end()
            .lines()
            .rev()
            .map_while(|line| line.strip_prefix("    "));
        let listed: Vec<_> = listed.collect();
        !listed.is_empty() && listed.iter().all(|name| excused.contains(*name))
    };
    let summaries = stdout.match_indices("\ntest result: FAILED");
    let red: Vec<_> = summaries.map(|(at, _)| &stdout[..at]).collect();
    // A program that crashed, or has a harness of its own, fails without a summary.
    let failed_programs = stderr.matches(" failed, to rerun pass `").count();
    red.len() >= failed_programs.max(1) && red.into_iter().all(is_excused)
}

pub fn is_standard_harness(stdout: &str) -> bool {
    let mut counted = stdout
        .lines()
        .filter_map(|line| line.strip_prefix("running ")?.split_once(' '));
    counted.any(|(count, noun)| count.parse::<usize>().is_ok() && matches!(noun, "test" | "tests"))
}

/// How many tests passed, if the standard harness printed the output.
pub fn passed_count(stdout: &str) -> Option<usize> {
    let summary = stdout
        .lines()
        .rev()
        .find_map(|it| it.strip_prefix("test result: ok. "))?;
    summary.split(' ').next()?.parse().ok()
}

/// Whether each program that `cargo test` started said that it passed no test.
pub fn ran_no_test(output: &str) -> bool {
    let count = |start: &str| {
        output
            .lines()
            .filter(|it| it.trim_start().starts_with(start))
            .count()
    };
    let programs = count("Running ") + count("Doc-tests ");
    programs > 0
        && count("test result: ok. 0 passed") == programs
        && count("test result") == programs
}

/// Leaves out the lines that only say that all is well.
pub fn without_passes(output: &str) -> String {
    let is_noise = |line: &str| {
        result_line(line).is_some_and(|(_, outcome)| outcome == "ok")
            || line.trim_start().starts_with("Compiling ")
    };
    output
        .split_inclusive('\n')
        .filter(|line| !is_noise(line.trim_end()))
        .collect()
}

/// The signal that cargo says ended a test program.
pub fn signal_of_test(stderr: &str) -> Option<i32> {
    let (_, rest) = stderr.rsplit_once("(signal: ")?;
    rest.split([',', ')']).next()?.parse().ok()
}

pub fn crash(signal: i32, stderr: &str) -> Verdict {
    let detail = if stderr.contains("has overflowed its stack") {
        "the stack overflowed".to_owned()
    } else if stderr.contains("memory allocation of") {
        "a test ran out of memory".to_owned()
    } else {
        format!("a test was ended by signal {signal}")
    };
    Verdict::Crashed { detail }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_failed_test_is_named_as_its_harness_would_select_it() {
        let stdout = "test a ... ok\ntest b::c - should panic ... FAILED\n";
        let nobody = BTreeSet::new();
        assert_eq!(failed_test(stdout, &nobody).as_deref(), Some("b::c"));
        assert_eq!(failed_test(stdout, &["b::c".to_owned()].into()), None);
        assert_eq!(
            failed_test("test result: ok. 1 passed; 0 failed", &nobody),
            None
        );
    }

    #[test]
    fn a_flaky_test_excuses_no_other_failure() {
        let excused = BTreeSet::from(["a".to_owned()]);
        let red = |listed| format!("failures:\n{listed}\n\ntest result: FAILED. 0 passed\n");
        let cargo = "error: test failed, to rerun pass `--lib`\n";
        assert!(fails_only(&red("    a"), cargo, &excused));
        assert!(!fails_only(&red("    a\n    b"), cargo, &excused));
        assert!(!fails_only(&(red("    b") + &red("    a")), "", &excused));
        assert!(!fails_only(&red("    a"), &cargo.repeat(2), &excused));
        assert!(!fails_only("", "", &excused));
    }

    #[test]
    fn a_custom_harness_counts_as_a_test() {
        let empty = "     Running unittests src/lib.rs\ntest result: ok. 0 passed; 0 failed\n";
        assert!(ran_no_test(empty));
        assert!(!ran_no_test(&format!(
            "{empty}     Running tests/custom.rs\n"
        )));
    }
}
