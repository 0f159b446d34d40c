//! Numbers and names as a reader sees them.

use crate::model::{Counts, Grade, Import, LoopAdvice, MutantReport, Report, RunSummary, Status};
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

/// The counts of an import may give a score that the run did not have.
pub fn score_of(run: &RunSummary) -> String {
    percent(
        &run.score.map_or_else(Counts::default, |_| run.counts),
        None,
    )
}

/// Worked out anew, since rounding the report's two decimals to one can be off by one.
pub fn interval(report: &Report) -> Option<String> {
    let exact = report.interval.and(score::exact_interval(&report.counts))?;
    Some(format!("{:.1}% to {:.1}%", exact.low, exact.high))
}

/// A change of the score, in points.
pub fn change(points: Option<f64>) -> String {
    points.map_or("-".to_owned(), |points| format!("{:+.2}", points + 0.0))
}

pub fn tests_added(count: Option<i64>) -> String {
    count.map_or("-".to_owned(), |count| count.to_string())
}

pub fn advice(advice: &LoopAdvice) -> String {
    let verdict = if advice.stop { "Stop" } else { "Go on" };
    format!("{verdict}: {}.", advice.reason)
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

/// How many mutants there are, and which of them the run took.
pub fn amount(report: &Report) -> Vec<String> {
    let counts = &report.counts;
    let mut amount = counted(counts.in_scope, "mutant");
    if !report.files.is_empty() && counts.in_scope > 0 {
        amount += &format!(" in {}", counted(report.files.len(), "file"));
    }
    let mut parts = vec![amount];
    let unlisted = report.imports.iter().map(|import| import.unlisted.in_scope);
    let listed = report.mutants.len() + unlisted.sum::<usize>();
    match &report.shard {
        Some(shard) => parts.push(format!("{listed} in shard {}/{}", shard.index, shard.count)),
        None if listed < counts.in_scope => {
            let refused = report
                .mutants
                .iter()
                .filter(|m| m.is_set_aside_for_a_write());
            let sampled = listed - counts.ignored + refused.count();
            parts.push(format!("{sampled} sampled with seed {}", report.seed));
        }
        None => {}
    }
    parts
}

/// The tool, where its results come from, and its own score if that is not the report's.
pub fn import(import: &Import, report: &Report) -> Vec<String> {
    let tool = import
        .version
        .iter()
        .fold(import.tool.clone(), |tool, version| {
            format!("{tool} {version}")
        });
    let own = import
        .own_score
        .as_ref()
        .filter(|own| Some(own.value) != report.score || own.name.contains("rate"));
    let own = own.map(|own| format!("its own {} is {}%", own.name, own.value));
    [tool, clipped(&import.source, 200)]
        .into_iter()
        .chain(own)
        .collect()
}

/// Why a run is partial.
pub fn cut_short(report: &Report) -> Option<&'static str> {
    report.partial.then_some(if report.interrupted {
        "the run was interrupted; only finished mutants count"
    } else if report.tool != "fang" {
        "the tool has not run every mutant; only finished ones count"
    } else {
        "the budget ran out; only finished mutants count"
    })
}

/// A mutant's lines before and after the edit, without the indentation of the first. An edit that
/// another tool only describes has those words for its second side.
pub fn sides(mutant: &MutantReport) -> [String; 2] {
    let lead = mutant.line_prefix.trim_start();
    let margin = &mutant.line_prefix[..mutant.line_prefix.len() - lead.len()];
    let [before, after] = mutant.texts().map(|middle| {
        let text = format!("{lead}{middle}{}", mutant.line_suffix);
        let lines = text.trim_end().lines();
        let lines = lines.map(|line| line.strip_prefix(margin).unwrap_or(line));
        Vec::from_iter(lines).join("\n")
    });
    let description = mutant
        .origin
        .as_ref()
        .and_then(|it| it.description.as_deref());
    match mutant.replacement {
        Some(_) => [before, after],
        None => [
            before,
            format!("({})", description.unwrap_or("the tool does not say how")),
        ],
    }
}

/// As two lines of a diff.
pub fn edit(mutant: &MutantReport) -> String {
    let [before, after] = sides(mutant).map(|code| {
        let lines = Vec::from_iter(code.lines().map(str::trim));
        clipped(&lines.join(" "), 200)
    });
    format!("- {before}\n+ {after}")
}

/// The edit and the test to write, as a few lines of plain text.
pub fn message(mutant: &MutantReport) -> String {
    let fate = match mutant.status {
        Status::Survived => "The tests pass with this edit",
        Status::Unreached => "No test runs this code",
        Status::Timeout => "The tests time out with this edit, which counts as detected",
        _ => "The edit",
    };
    let mut message = format!("{fate}:\n{}", edit(mutant));
    if mutant.status.is_undetected() {
        message += &format!("\n{}", clipped(&mutant.hint, 400));
    }
    if let Some(evidence) = mutant.evidence() {
        message += &format!("\nWhy: {}", clipped(evidence, 400));
    }
    message
}

/// At most `most` characters of `text`, on one line, with those that cannot be seen spelled out.
pub fn clipped(text: &str, most: usize) -> String {
    let mut safe = String::new();
    for c in text.chars().take(most) {
        match c {
            '\t' => safe.push_str("    "),
            _ if is_unprintable(c) => safe.extend(c.escape_default()),
            _ => safe.push(c),
        }
    }
    safe.extend(text.chars().nth(most).map(|_| '…'));
    safe
}

pub fn is_unprintable(c: char) -> bool {
    let breaks_or_reorders = matches!(c, '\u{061c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    c.is_control() || breaks_or_reorders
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
