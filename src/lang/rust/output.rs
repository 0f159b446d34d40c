//! Reads what cargo and the test harness print.

use crate::model::Verdict;

/// The name and the outcome in a line such as `test parses - should panic ... ok`.
pub fn result_line(line: &str) -> Option<(&str, &str)> {
    let (name, outcome) = line.strip_prefix("test ")?.rsplit_once(" ... ")?;
    Some((name.trim_end_matches(" - should panic"), outcome))
}

/// The test that a heading such as `---- parses stdout ----` starts the output of.
pub fn failure_heading(line: &str) -> Option<&str> {
    line.strip_prefix("---- ")?.strip_suffix(" stdout ----")
}

pub fn failed_test(stdout: &str) -> Option<String> {
    let failed = |line| result_line(line).filter(|(_, outcome)| outcome.starts_with("FAILED"));
    let name = stdout.lines().find_map(failed).map(|(name, _)| name);
    name.or_else(|| stdout.lines().find_map(failure_heading))
        .map(str::to_owned)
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
        assert_eq!(failed_test(stdout).as_deref(), Some("b::c"));
        assert_eq!(failed_test("test result: ok. 1 passed; 0 failed"), None);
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
