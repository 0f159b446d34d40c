//! What was in scope and gave no mutant.

use super::page::Page;
use super::theme::{BOLD, DIM, PLAIN, RED};
use super::{View, words};
use crate::model::{Report, SkipKind, Skipped};

/// Entries of each kind that explain an empty result.
const EXAMPLES: usize = 5;

/// The kinds that may be summed up, each with a noun and the words that follow it.
const ROUTINE: [(SkipKind, &str, &str); 5] = [
    (SkipKind::Filtered, "place", " left alone by a filter"),
    (
        SkipKind::NothingToMutate,
        "place",
        " with nothing to mutate",
    ),
    (SkipKind::Excluded, "excluded path", ""),
    (SkipKind::Test, "test file", ""),
    (SkipKind::Unsupported, "unsupported file", ""),
];

pub fn write(page: &mut Page, report: &Report, view: &View) {
    let theme = page.theme;
    if is_itemised(report, view) {
        let most = if view.is_verbose() {
            usize::MAX
        } else {
            EXAMPLES
        };
        write_routine(page, report, most);
    }
    let unparsable = of_kind(report, SkipKind::Unparsable);
    if !unparsable.is_empty() {
        let title = format!("Unparsable ({})", unparsable.len());
        page.heading(&title, "these files were not mutated");
        let cross = theme.paint(RED, theme.glyph("✗", "x"));
        for skipped in unparsable {
            let (place, reason) = (
                theme.paint(BOLD, place(skipped)),
                theme.paint(PLAIN, &skipped.reason),
            );
            page.wrapped(&format!("  {cross} "), format!("{place}  {reason}"));
        }
    }
}

/// The row of the summary that counts what `write` did not list.
pub fn write_row(page: &mut Page, report: &Report, view: &View) {
    if is_itemised(report, view) {
        return;
    }
    let theme = page.theme;
    let count = |(kind, noun, rest)| match of_kind(report, kind).len() {
        0 => None,
        count => Some(words::counted(count, noun) + rest),
    };
    let mut parts: Vec<_> = ROUTINE.into_iter().filter_map(count).collect();
    if let Some(last) = parts.last_mut() {
        *last += &theme.paint(DIM, " (--verbose lists them)");
    }
    page.row("Skipped", parts);
}

fn is_itemised(report: &Report, view: &View) -> bool {
    view.is_verbose() || report.counts.in_scope == 0
}

fn write_routine(page: &mut Page, report: &Report, most: usize) {
    let theme = page.theme;
    let groups = ROUTINE.map(|(kind, ..)| of_kind(report, kind));
    let total: usize = groups.iter().map(Vec::len).sum();
    if total == 0 {
        return;
    }
    page.heading(
        &format!("Skipped ({total})"),
        "in scope, but gave no mutant",
    );
    let shown: Vec<_> = groups
        .iter()
        .flat_map(|group| group.iter().take(most))
        .collect();
    let bullet = format!("  {} ", theme.paint(DIM, theme.glyph("·", "-")));
    for skipped in &shown {
        let (place, reason) = (
            theme.paint(PLAIN, place(skipped)),
            theme.paint(DIM, &skipped.reason),
        );
        page.wrapped(&bullet, format!("{place}  {reason}"));
    }
    if shown.len() < total {
        let rest = format!("and {} more (--verbose lists them)", total - shown.len());
        page.wrapped("    ", theme.paint(DIM, rest));
    }
}

fn of_kind(report: &Report, kind: SkipKind) -> Vec<&Skipped> {
    report.skipped.iter().filter(|s| s.kind == kind).collect()
}

fn place(skipped: &Skipped) -> String {
    match skipped.line {
        Some(line) => format!("{}:{line}", skipped.path),
        None => skipped.path.clone(),
    }
}
