//! Reads what cargo and the test harness print.

use std::collections::BTreeSet;

use crate::model::SkippedTest;
use crate::runner::{FailureKind, TestId};
use crate::sandbox::{Exit, Finished};

pub const NEXTEST_SHOWS_SKIPS: [(&str, &str); 1] = [("NEXTEST_FINAL_STATUS_LEVEL", "skip")];
const NEXTEST_TESTS_FAILED: Exit = Exit::Code(100);
/// The shim prints this before a test program, with the package and the program's file.
const ANNOUNCEMENT: &str = "fang-running ";

/// The name and the outcome in a line such as `test parses - should panic ... ok`.
pub fn result_line(line: &str) -> Option<(&str, &str)> {
    let (name, outcome) = line.strip_prefix("test ")?.rsplit_once(" ... ")?;
    Some((name.trim_end_matches(" - should panic"), outcome))
}

/// The test that a heading such as `---- parses stdout ----` starts the output of.
pub fn failure_heading(line: &str) -> Option<&str> {
    line.strip_prefix("---- ")?.strip_suffix(" stdout ----")
}

/// The group of the tests of one target.
pub fn group_of(package: &str, target: &str) -> String {
    format!("{package} {target}")
}

/// A doctest's name holds its file, and so needs no group.
pub fn test_id(group: &str, name: &str) -> TestId {
    TestId {
        name: name.to_owned(),
        group: if name.contains("(line ") { "" } else { group }.to_owned(),
    }
}

/// The output of each test program, with its group. What comes before any announcement is `group`'s.
fn sections<'a>(stdout: &'a str, group: &str) -> impl Iterator<Item = (String, &'a str)> {
    let mut parts = stdout.split(ANNOUNCEMENT);
    let first = parts.next().map(|text| (group.to_owned(), text));
    first.into_iter().chain(parts.filter_map(|part| {
        let (announced, text) = part.split_once('\n')?;
        let (package, file) = announced.split_once(' ')?;
        Some((group_of(package, file.rsplit_once('-')?.0), text))
    }))
}

/// Those that failed and are not `excused`, in a run of a test program, of cargo or of nextest.
pub fn failed_tests(finished: &Finished, group: &str, excused: &BTreeSet<TestId>) -> Vec<TestId> {
    let text = String::from_utf8_lossy;
    let mut failed = failed_in_harness(&text(&finished.stdout), group);
    failed.extend(failed_in_nextest(&text(&finished.stderr)));
    let mut seen = excused.clone();
    failed.retain(|it| seen.insert(it.clone()));
    failed
}

fn failed_in_harness(stdout: &str, group: &str) -> Vec<TestId> {
    let failed = |line| result_line(line).filter(|(_, outcome)| outcome.starts_with("FAILED"));
    let mut tests = Vec::new();
    for (group, text) in sections(stdout, group) {
        let in_results = text.lines().filter_map(failed).map(|(name, _)| name);
        let names = in_results.chain(text.lines().filter_map(failure_heading));
        tests.extend(names.map(|name| test_id(&group, name)));
    }
    tests
}

/// From lines such as `FAIL [ 0.004s] (1/3) shop::it cart::adds`. Their group is the package.
fn failed_in_nextest(stderr: &str) -> impl Iterator<Item = TestId> {
    stderr.lines().filter_map(|line| {
        let (status, rest) = line.split_once(" [")?;
        let status = status.split_whitespace().last()?;
        let has_failed = ["FAIL", "TIMEOUT", "ABORT", "SIG"]
            .iter()
            .any(|it| status.starts_with(it));
        let mut words = rest.split_whitespace().rev().filter(|_| has_failed);
        let (name, program) = (words.next()?, words.next()?);
        Some(test_id(program.split("::").next()?, name))
    })
}

/// The test during which a program that runs one at a time has ended.
pub fn last_started(stdout: &str, group: &str) -> Option<TestId> {
    Some(test_id(group, result_line(stdout.lines().last()?)?.0))
}

/// Whether nextest, with `--no-fail-fast`, failed in none but `excused` tests.
pub fn is_green_in_nextest(finished: &Finished, excused: &BTreeSet<TestId>) -> bool {
    let stderr = String::from_utf8_lossy(&finished.stderr);
    finished.succeeded()
        || (finished.exit == NEXTEST_TESTS_FAILED
            && failed_in_nextest(&stderr).next().is_some()
            && failed_tests(finished, "", excused).is_empty())
}

pub fn passed_tests(stdout: &str, group: &str) -> BTreeSet<TestId> {
    let mut tests = BTreeSet::new();
    for (group, text) in sections(stdout, group) {
        let passed = text
            .lines()
            .filter_map(result_line)
            .filter(|(_, outcome)| *outcome == "ok");
        tests.extend(passed.map(|(name, _)| test_id(&group, name)));
    }
    tests
}

/// The tests that the harness has ignored. A doctest with `ignore` is an illustration, and no test.
pub fn ignored_tests(stdout: &str) -> impl Iterator<Item = SkippedTest> {
    stdout.lines().filter_map(|line| {
        let (name, rest) = line.strip_prefix("test ")?.split_once(" ... ignored")?;
        (!name.contains("(line ")).then(|| SkippedTest {
            name: name.trim_end_matches(" - should panic").to_owned(),
            reason: rest.trim_start_matches(", ").to_owned(),
        })
    })
}

/// From lines such as `SKIP [  ] (───) shop::it cart::adds`, which `NEXTEST_SHOWS_SKIPS` asks for.
pub fn skipped_by_nextest(stderr: &str) -> impl Iterator<Item = SkippedTest> {
    stderr.lines().filter_map(|line| {
        let name = line
            .trim_start()
            .strip_prefix("SKIP [")?
            .split_whitespace()
            .last()?;
        Some(SkippedTest {
            name: name.to_owned(),
            reason: "ignored, or filtered out by nextest".to_owned(),
        })
    })
}

/// Whether a test program, or cargo with `--no-fail-fast`, failed in none but `excused` tests.
pub fn is_green(finished: &Finished, group: &str, excused: &BTreeSet<TestId>) -> bool {
    let text = String::from_utf8_lossy;
    finished.succeeded()
        || (matches!(finished.exit, Exit::Code(_))
            && fails_only(
                &text(&finished.stdout),
                &text(&finished.stderr),
                group,
                excused,
            ))
}

fn fails_only(stdout: &str, stderr: &str, group: &str, excused: &BTreeSet<TestId>) -> bool {
    let mut red_runs = 0;
    for (group, text) in sections(stdout, group) {
        for (at, _) in text.match_indices("\ntest result: FAILED") {
            // The harness lists the failed tests, indented, just above its summary.
            let above = text[..at].trim_end().lines().rev();
            let listed = Vec::from_iter(above.map_while(|line| line.strip_prefix("    ")));
            if listed.is_empty()
                || !listed
                    .iter()
                    .all(|name| excused.contains(&test_id(&group, name)))
            {
                return false;
            }
            red_runs += 1;
        }
    }
    // A program that crashed, or has a harness of its own, fails without a summary.
    red_runs >= stderr.matches(" failed, to rerun pass `").count().max(1)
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
            || line.starts_with(ANNOUNCEMENT)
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

pub fn crash(signal: i32, stderr: &str) -> FailureKind {
    let detail = if stderr.contains("has overflowed its stack") {
        "the stack overflowed".to_owned()
    } else if stderr.contains("memory allocation of") {
        "a test ran out of memory".to_owned()
    } else {
        format!("a test was ended by signal {signal}")
    };
    FailureKind::Crash(detail)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_failed_test_is_named_as_its_harness_would_select_it() {
        let stdout = "test a ... ok\ntest b::c - should panic ... FAILED\n";
        assert_eq!(failed_in_harness(stdout, "g"), [test_id("g", "b::c")]);
        assert_eq!(
            failed_in_harness("test result: ok. 1 passed; 0 failed", "g"),
            []
        );
    }

    fn red(listed: &str) -> String {
        format!("failures:\n{listed}\n\ntest result: FAILED. 0 passed\n")
    }

    #[test]
    fn a_flaky_test_excuses_no_other_failure() {
        let excused = BTreeSet::from([test_id("g", "a")]);
        let is_excused = |stdout: &str, stderr: &str| fails_only(stdout, stderr, "g", &excused);
        let cargo = "error: test failed, to rerun pass `--lib`\n";
        assert!(is_excused(&red("    a"), cargo));
        assert!(!is_excused(&red("    a\n    b"), cargo));
        assert!(!is_excused(&(red("    b") + &red("    a")), ""));
        assert!(!is_excused(&red("    a"), &cargo.repeat(2)));
        assert!(!is_excused("", ""));
    }

    #[test]
    fn a_flaky_test_does_not_excuse_one_of_its_name_in_another_crate() {
        let excused = BTreeSet::from([test_id(&group_of("shop", "it"), "a")]);
        let stdout = |package| format!("{ANNOUNCEMENT}{package} it-0f3a\n{}", red("    a"));
        assert!(fails_only(&stdout("shop"), "", "", &excused));
        assert!(!fails_only(&stdout("cart"), "", "", &excused));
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
