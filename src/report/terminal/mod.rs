//! Text for people at a terminal or reading a log.

mod checks;
mod detail;
mod diff;
mod edit;
mod exemptions;
mod gate;
mod history;
mod mutants;
mod page;
mod plan;
mod problem;
mod retest;
mod skipped;
mod summary;
#[cfg(test)]
mod tests;
mod theme;

pub use checks::checks;
pub use detail::detail;
pub use history::history;
pub use plan::plan;
pub use problem::{notice, problem};
pub use theme::Theme;
pub use words::elapsed;

use super::words;
use crate::model::Report;
use crate::settings::Verbosity;
use page::Page;

#[derive(Clone, Debug, Default)]
pub struct View {
    pub theme: Theme,
    pub verbosity: Verbosity,
    /// How many findings to show; 0 is all of them, and `None` the default.
    pub limit: Option<usize>,
    /// Where the HTML report is.
    pub page: Option<String>,
    /// Of a retest's survivors, show only those that it tested.
    pub only_retested: bool,
}

/// The report of a run. The score comes last, where it stays on screen.
pub fn report(report: &Report, view: &View) -> String {
    let mut page = Page::new(view.theme);
    if view.verbosity != Verbosity::Quiet {
        let shown = report.retest.as_ref().filter(|_| view.only_retested);
        let shown = shown.map(|retest| retest::only_retested(report, retest));
        mutants::undetected(&mut page, shown.as_ref().unwrap_or(report), view);
        diff::write_lost_kills(&mut page, report, view);
        diff::write_functions(&mut page, report, view);
        retest::write_detected(&mut page, report, view);
        mutants::unusual(&mut page, report, view);
        skipped::write(&mut page, report, view);
        summary::write(&mut page, report, view);
        diff::write_rows(&mut page, report);
        page.gap();
    }
    exemptions::write(&mut page, report);
    gate::write(&mut page, report);
    page.finish()
}

impl View {
    fn is_verbose(&self) -> bool {
        self.verbosity == Verbosity::Verbose
    }

    fn most_mutants(&self, default: usize) -> usize {
        match self.limit.unwrap_or(default) {
            0 => usize::MAX,
            limit => limit,
        }
    }
}
