//! What a diff does beyond its score: to the tests, and to each function.

use super::mutants::{self, DEFAULT_LIMIT};
use super::page::Page;
use super::theme::{BOLD, CYAN, DIM, GREEN, PLAIN, YELLOW};
use super::{View, words};
use crate::model::{Report, UndoOutcome};
use crate::report::change;
use crate::report::findings::lost_kills;

pub fn write_lost_kills(page: &mut Page, report: &Report, view: &View) {
    let (findings, most) = (lost_kills(report), view.most_mutants(DEFAULT_LIMIT));
    if findings.is_empty() {
        return;
    }
    let title = format!("Lost kills ({})", report.lost_kills.len());
    page.heading(&title, "the tests noticed these edits before this change");
    for finding in findings.iter().take(most) {
        mutants::write_finding(page, finding, view, mutants::write_lost_kill);
    }
    if findings.len() > most {
        mutants::write_hidden(page, &words::counted(findings.len() - most, "more line"));
    }
    page.gap();
    page.wrapped("  ", page.theme.paint(PLAIN, change::LOST_KILL_ADVICE));
}

pub fn write_functions(page: &mut Page, report: &Report, view: &View) {
    let (functions, most, theme) = (
        change::functions(report),
        view.most_mutants(DEFAULT_LIMIT),
        page.theme,
    );
    if functions.is_empty() {
        return;
    }
    let title = format!("Changed functions ({})", functions.len());
    page.heading(
        &title,
        "each was given its earlier code back; outside the score",
    );
    for function in functions.iter().take(most) {
        let (style, mark) = match function.outcome {
            UndoOutcome::Untested => (YELLOW, "!"),
            UndoOutcome::Tested => (GREEN, theme.glyph("✓", "+")),
            UndoOutcome::NotUndone | UndoOutcome::NotRun => (DIM, "-"),
        };
        let text = format!(
            "{} {}: {}",
            theme.paint(BOLD, format!("{}:{}", function.path, function.line)),
            theme.paint(CYAN, &function.function),
            theme.paint(PLAIN, change::outcome(function, report))
        );
        page.wrapped(&format!("  {} ", theme.paint(style, mark)), text);
    }
    if functions.len() > most {
        mutants::write_hidden(
            page,
            &words::counted(functions.len() - most, "more function"),
        );
    }
}

/// The last rows of the summary.
pub fn write_rows(page: &mut Page, report: &Report) {
    let theme = page.theme;
    let problems = change::comparison_problems(report).into_iter();
    page.rows("Uncompared", problems.map(|it| theme.paint(YELLOW, it)));
    let tests = change::tests(report).into_iter();
    page.rows("Compared", tests.map(|it| theme.paint(PLAIN, it)));
    page.row("Lines", change::account(report));
}
