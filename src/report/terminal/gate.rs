//! The closing lines, which scripts match: each gate and whether it passed.

use super::page::Page;
use super::theme::{BOLD, GREEN, RED, YELLOW};
use super::{View, words};
use crate::model::{Gate, Report};
use crate::score::{self, GateRules, Outcome};

pub fn write(page: &mut Page, report: &Report, view: &View) {
    let theme = page.theme;
    let is_measured = !matches!(score::outcome(&view.rules, report), Outcome::Unmeasured(_));
    let is_decided = is_measured && !view.interrupted;
    if is_decided && let Some(note) = leniency(report, &view.rules) {
        page.wrapped("", theme.paint(YELLOW, note));
    }
    let result = |gate: &Gate| {
        let (style, word) = match gate.passed {
            _ if !is_decided => (YELLOW, "INCONCLUSIVE"),
            true => (GREEN, "PASS"),
            false => (RED, "FAIL"),
        };
        format!(
            "{} {}",
            theme.glyph("—", "-"),
            theme.paint(style.bold(), word)
        )
    };
    let min_score = find(report, "min_score");
    let score = words::percent(&report.counts, min_score.map(|gate| gate.threshold));
    let score = theme.paint(BOLD, format!("Mutation score: {score}"));
    if min_score.is_none() {
        page.line(&score);
    }
    if let Some(gate) = find(report, "max_survivors") {
        let count = gate
            .value
            .map_or("n/a".to_owned(), |count| count.to_string());
        let survivors = theme.paint(BOLD, format!("Survivors: {count}"));
        page.line(format!(
            "{survivors} (limit: {}) {}",
            gate.threshold,
            result(gate)
        ));
    }
    if let Some(gate) = min_score {
        page.line(format!(
            "{score} (threshold: {}%) {}",
            gate.threshold,
            result(gate)
        ));
    }
}

fn find<'a>(report: &'a Report, name: &str) -> Option<&'a Gate> {
    report.gates.iter().find(|gate| gate.name == name)
}

/// Why a run that misses a gate exits 0 all the same.
fn leniency(report: &Report, rules: &GateRules) -> Option<String> {
    let any_failed = |gates: &[Gate]| gates.iter().any(|gate| !gate.passed);
    if any_failed(&report.gates) {
        let note = "The gate failed, but --advisory lets the run pass.";
        return rules.advisory.then(|| note.to_owned());
    }
    let strict = GateRules {
        min_mutants: 0,
        ..rules.clone()
    };
    any_failed(&score::gates(&strict, &report.counts)).then(|| {
        format!(
            "The gate is waived: {} scored, fewer than --min-mutants {}.",
            words::counted(report.counts.scored(), "mutant"),
            rules.min_mutants
        )
    })
}
