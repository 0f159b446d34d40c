//! What `fang history` prints.

use super::page::Page;
use super::theme::{BOLD, DIM, GREEN, PLAIN, RED, Theme};
use super::words;
use crate::model::{LoopAdvice, RunKind, RunSummary};

const HEADINGS: [&str; 8] = [
    "Run",
    "Ended (UTC)",
    "Commit",
    "Round",
    "Score",
    "Change",
    "Survivors",
    "Tests added",
];
const CHANGE_COLUMN: usize = 5;

pub fn history(runs: &[RunSummary], advice: Option<&LoopAdvice>, theme: Theme) -> String {
    let mut page = Page::new(theme);
    let Some(advice) = advice else {
        page.line("No run is kept here yet. Start with `fang run`.");
        return page.finish();
    };
    let rows = Vec::from_iter(runs.iter().map(cells));
    let width = |column: usize| {
        let cells = rows.iter().map(|row| row[column].len());
        cells.fold(HEADINGS[column].len(), usize::max)
    };
    let padded = |(column, text): (usize, &str)| format!("{text:>0$}  ", width(column));
    let headings: String = HEADINGS.into_iter().enumerate().map(padded).collect();
    page.line(theme.paint(DIM, headings + "Scope"));
    for (run, row) in runs.iter().zip(&rows) {
        let painted = row.iter().enumerate().map(|(column, text)| {
            let style = match run.change.filter(|_| column == CHANGE_COLUMN) {
                Some(change) if change > 0.0 => GREEN,
                Some(change) if change < 0.0 => RED,
                _ => PLAIN,
            };
            theme.paint(style, padded((column, text)))
        });
        let remarks = theme.paint(DIM, remarks(run));
        page.line(String::from_iter(painted) + &theme.escape(&run.scope) + &remarks);
    }
    page.gap();
    page.wrapped("", theme.paint(BOLD, words::advice(advice)));
    page.finish()
}

fn cells(run: &RunSummary) -> [String; 8] {
    let start = |text: &str, count| String::from_iter(text.chars().take(count));
    [
        run.number.to_string(),
        start(&run.timestamp, 16).replace('T', " "),
        start(run.commit.as_deref().unwrap_or("-"), 7),
        run.round.to_string(),
        words::score_of(run),
        words::change(run.change),
        run.survivors.to_string(),
        words::tests_added(run.tests_added),
    ]
}

fn remarks(run: &RunSummary) -> String {
    let counts = &run.counts;
    let remarks = [
        (counts.listed() < counts.in_scope, "sample or shard"),
        (run.partial, "partial"),
        (run.kind == RunKind::Survivors, "--survivors"),
        (run.kind == RunKind::Named, "--mutant"),
    ];
    let remarks = remarks.iter().filter(|(holds, _)| *holds);
    match Vec::from_iter(remarks.map(|(_, remark)| *remark)).join(", ") {
        remarks if remarks.is_empty() => remarks,
        remarks => format!(" ({remarks})"),
    }
}
