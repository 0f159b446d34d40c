//! The rounds so far, and what the latest retest caught.

use super::text::{code, prose};
use super::{MOST_ITEMS, place, table, words};
use crate::model::{MutantReport, Report, RunSummary};

/// Nothing for a first measurement.
pub fn rounds(report: &Report) -> String {
    let Some(standing) = report.history.as_ref().filter(|it| it.rounds.len() > 1) else {
        return String::new();
    };
    let row = |run: &RunSummary| {
        format!(
            "| {} | {} | {} | {} | {} | {} |\n",
            run.round,
            run.number,
            words::score_of(run),
            words::change(run.change),
            run.survivors,
            words::tests_added(run.tests_added),
        )
    };
    let head =
        "| Round | Run | Score | Change | Survivors | Tests added |\n|--:|--:|--:|--:|--:|--:|\n";
    let table = table(head, standing.rounds.iter().map(row));
    let advice = prose(&words::advice(&standing.advice));
    format!("### Rounds\n\n{table}\n**Advice:** {advice}")
}

pub fn now_detected(report: &Report) -> String {
    let item = |mutant: &&MutantReport| {
        let killer = mutant.killed_by.as_deref().map(code);
        format!(
            "- {} · {} · {}{}\n",
            place(report, mutant),
            code(&mutant.id.0),
            words::status(mutant.status),
            killer.map(|test| format!(" by {test}")).unwrap_or_default()
        )
    };
    let detected = Vec::from_iter(report.now_detected());
    let list = String::from_iter(detected.iter().take(MOST_ITEMS).map(item));
    match detected.len() {
        0 => String::new(),
        1..=MOST_ITEMS => format!("### Now detected\n\n{list}"),
        all => format!(
            "### Now detected\n\n{list}- and {} more\n",
            all - MOST_ITEMS
        ),
    }
}
