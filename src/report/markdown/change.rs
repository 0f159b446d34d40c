//! The sections on what a diff does beyond its score.

use super::text::{code, prose};
use super::{MOST_ITEMS, finding};
use crate::model::{Report, UndoOutcome};
use crate::report::findings::lost_kills;
use crate::report::{change, words};

/// With the findings of the score, these leave room in a comment.
const MOST_LOST_KILLS: usize = 8;

pub fn tests(report: &Report) -> String {
    let (sentences, findings) = (change::tests(report), lost_kills(report));
    let title = match report.lost_kills.len() {
        0 if sentences.is_empty() => return String::new(),
        0 => "Changed tests".to_owned(),
        count => format!("❌ {}", words::counted(count, "lost kill")),
    };
    let items = sentences.iter().map(|it| format!("- {}\n", prose(it)));
    let mut section = format!("### {title}\n\n{}\n", String::from_iter(items));
    for lost in findings.iter().take(MOST_LOST_KILLS) {
        let advice = prose(&change::former_killer(lost.lead));
        section += &format!("{}\n\n", finding(report, lost, &advice));
    }
    if let more @ 1.. = findings.len().saturating_sub(MOST_LOST_KILLS) {
        section += &format!(
            "The HTML report has {}. ",
            words::counted(more, "more line")
        );
    }
    section.extend(findings.first().map(|_| change::LOST_KILL_ADVICE));
    section
}

pub fn functions(report: &Report) -> String {
    let functions = change::functions(report);
    if functions.is_empty() {
        return String::new();
    }
    let mut section = "### Changed functions, each with its earlier code back\n\n".to_owned();
    for function in functions.iter().take(MOST_ITEMS) {
        let mark = match function.outcome {
            UndoOutcome::Untested => "⚠️ ",
            UndoOutcome::Tested => "✅ ",
            UndoOutcome::NotUndone | UndoOutcome::NotRun => "",
        };
        let place = format!(
            "{}:{}",
            report.repository_path(&function.path),
            function.line
        );
        let (name, outcome) = (
            code(&function.function),
            prose(&change::outcome(function, report)),
        );
        section += &format!("- {mark}{} in {name}: {outcome}\n", code(&place));
    }
    if let more @ 1.. = functions.len().saturating_sub(MOST_ITEMS) {
        section += &format!("- and {more} more; the HTML report has all\n");
    }
    section
}
