//! Numbers and names as a reader sees them.

use crate::model::{Counts, Grade, Status};
use crate::score;

/// `1 mutant`, `2 mutants`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The score with one decimal, or with as many more as keep it on the true side of `threshold`,
/// of a grade's boundary, of 0 and of 100.
pub fn percent(counts: &Counts, threshold: Option<f64>) -> String {
    let Some(exact) = score::score(counts) else {
        return "n/a".to_owned();
    };
    let meaning = |score: f64| {
        let passes = threshold.map(|least| score >= least);
        (passes, score::grade(score), score > 0.0, score < 100.0)
    };
    let is_faithful = |text: &String| {
        text.parse()
            .is_ok_and(|shown| meaning(shown) == meaning(exact))
    };
    let mut roundings = (1..=15).map(|decimals| format!("{exact:.decimals$}"));
    roundings
        .find(is_faithful)
        .unwrap_or_else(|| exact.to_string())
        + "%"
}

pub fn elapsed(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    match seconds {
        ..0.995 => format!("{seconds:.2}s"),
        ..59.95 => format!("{seconds:.1}s"),
        ..3599.5 => format!("{}m {:02}s", whole / 60, whole % 60),
        _ => format!("{}h {:02}m", whole / 3600, whole % 3600 / 60),
    }
}

/// The letter and its word.
pub fn grade(grade: Grade) -> (&'static str, &'static str) {
    match grade {
        Grade::APlus => ("A+", "excellent"),
        Grade::A => ("A", "strong"),
        Grade::B => ("B", "decent"),
        Grade::C => ("C", "thin"),
        Grade::D => ("D", "weak"),
        Grade::F => ("F", "toothless"),
    }
}

pub fn status(status: Status) -> &'static str {
    match status {
        Status::Killed => "killed",
        Status::Timeout => "timed out",
        Status::Crashed => "crashed",
        Status::Survived => "survived",
        Status::Unreached => "unreached",
        Status::Unviable => "unviable",
        Status::NotCompiled => "not compiled",
        Status::Ignored => "ignored",
        Status::NotRun => "not run",
        Status::Error => "in error",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(killed: usize, survived: usize, threshold: Option<f64>, expected: &str) {
        let counts = Counts {
            killed,
            survived,
            ..Counts::default()
        };
        assert_eq!(percent(&counts, threshold), expected);
    }

    #[test]
    fn a_rounded_score_never_crosses_the_threshold() {
        check(44, 16, Some(80.0), "73.3%");
        check(2, 1, Some(66.7), "66.67%");
        check(2, 1, Some(66.67), "66.667%");
        check(44, 16, Some(73.33), "73.33%");
    }

    #[test]
    fn a_rounded_score_claims_no_better_grade_and_no_perfection() {
        check(8996, 1004, None, "89.96%");
        check(9999, 1, None, "99.99%");
        check(5, 0, None, "100.0%");
        check(0, 0, None, "n/a");
    }

    #[test]
    fn time_is_given_in_the_largest_units_that_fit() {
        let times = [0.042, 3.21, 59.97, 125.0, 3700.0].map(elapsed);
        assert_eq!(times, ["0.04s", "3.2s", "1m 00s", "2m 05s", "1h 01m"]);
    }
}
