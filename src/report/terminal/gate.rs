//! The closing lines, which scripts match: each gate and whether it passed.

use super::page::Page;
use super::theme::{BOLD, GREEN, PLAIN, RED, YELLOW};
use super::words;
use crate::model::{Gate, GateName, Report};
use crate::report::gates::{self, GateResult};
use crate::score;

pub fn write(page: &mut Page, report: &Report) {
    let theme = page.theme;
    if let Some(note) = gates::leniency(report) {
        page.wrapped("", theme.paint(YELLOW, note));
    }
    let gives_score =
        |gate: &Gate| gate.name == GateName::MinScore && score::covers_all(report, gate);
    if !report.gates.iter().any(gives_score) {
        let score = words::percent(&report.counts, None);
        page.line(theme.paint(BOLD, format!("Mutation score: {score}")));
    }
    let mut lines = gates::lines(report);
    // The last line is read as the run's result, so a failure is never followed by a pass.
    lines.sort_by_key(|line| {
        let is_score = line.gate.name == GateName::MinScore;
        (
            line.result == GateResult::Fail,
            !line.gate.warn_only,
            is_score,
        )
    });
    for line in lines {
        let style = match line.result {
            GateResult::Pass | GateResult::Met => GREEN,
            GateResult::Fail => RED,
            GateResult::Warn | GateResult::Missed | GateResult::Inconclusive => YELLOW,
        };
        page.line(format!(
            "{} ({}) {} {}",
            theme.paint(BOLD, format!("{}: {}", line.subject, line.value)),
            theme.paint(PLAIN, &line.bound),
            theme.glyph("—", "-"),
            theme.paint(style.bold(), line.result.word())
        ));
    }
}
