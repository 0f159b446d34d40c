//! What a retest changed, and where the loop stands.

use super::edit::Change;
use super::page::Page;
use super::theme::{GREEN, PLAIN, YELLOW};
use super::{View, mutants, words};
use crate::model::{Report, RetestReport};

/// The report without the survivors that the retest left alone.
pub fn only_retested(report: &Report, retest: &RetestReport) -> Report {
    let mut retested = report.clone();
    let mutants = &mut retested.mutants;
    mutants.retain(|mutant| !mutant.status.is_undetected() || retest.tested.contains(&mutant.id));
    retested
}

pub fn write_detected(page: &mut Page, report: &Report, view: &View) {
    let theme = page.theme;
    let detected = Vec::from_iter(report.now_detected());
    if detected.is_empty() {
        return;
    }
    let title = format!("Now detected ({})", detected.len());
    page.heading(&title, "the tests missed these before");
    let most = view.most_mutants(mutants::DEFAULT_LIMIT);
    for mutant in detected.iter().take(most) {
        mutants::write_title(page, mutant);
        Change::of(mutant).write(page, mutants::INDENT);
        let killer = mutant.killed_by.as_ref().map(|test| format!(" by {test}"));
        let fate = words::status(mutant.status).to_owned() + &killer.unwrap_or_default();
        page.wrapped(mutants::INDENT, theme.paint(GREEN, fate));
    }
    if detected.len() > most {
        let hidden = format!("{} more now detected", detected.len() - most);
        mutants::write_hidden(page, &hidden);
    }
}

pub fn write_rows(page: &mut Page, report: &Report) {
    let theme = page.theme;
    if let Some(retest) = &report.retest {
        let mut parts = vec![
            words::counted(retest.tested.len(), "mutant"),
            format!("{} now detected", retest.now_detected.len()),
        ];
        if retest.unfinished > 0 {
            let remark = format!("{} left as they were, for lack of time", retest.unfinished);
            parts.push(theme.paint(YELLOW, remark));
        }
        page.row("Retested", parts);
    }
    let Some(standing) = &report.history else {
        return;
    };
    let run = &standing.run;
    if run.change.is_some() {
        let mut parts = vec![format!("{} points", words::change(run.change))];
        parts.extend(run.tests_added.filter(|&added| added != 0).map(|added| {
            let tests = words::counted(added.unsigned_abs() as usize, "test");
            format!("{tests} {}", if added > 0 { "added" } else { "removed" })
        }));
        parts.extend((run.round > 0).then(|| format!("round {}", run.round)));
        page.row("Change", parts);
    }
    if report.retest.is_some() {
        let advice = theme.paint(PLAIN, words::advice(&standing.advice));
        page.row("Advice", [advice]);
    }
}
