//! What `fang list` prints: the mutants by file and line, then how they would be tested and gated.

use super::edit::on_one_line;
use super::page::Page;
use super::theme::{BOLD, CYAN, DIM, YELLOW, columns};
use super::{View, exemptions, skipped, summary, words};
use crate::model::{GateRules, MutantReport, Report, Status};
use crate::settings::Verbosity;

pub fn plan(report: &Report, view: &View) -> String {
    let mut page = Page::new(view.theme);
    if view.verbosity != Verbosity::Quiet {
        write_files(&mut page, &report.mutants, view.most_mutants(0));
        skipped::write(&mut page, report, view);
    }
    exemptions::write(&mut page, report);
    if view.verbosity != Verbosity::Quiet {
        summary::write_rule(&mut page);
    }
    summary::write_scope(&mut page, report);
    if view.verbosity != Verbosity::Quiet {
        if report.counts.in_scope == 0 {
            page.row(
                "Reason",
                report
                    .reason
                    .iter()
                    .map(|reason| view.theme.paint(BOLD, reason)),
            );
        }
        let left_out = report
            .change
            .iter()
            .map(|it| it.mutants_left_out)
            .filter(|&it| it > 0);
        let describe = |it| format!("{} of unchanged code", words::counted(it, "mutant"));
        page.row("Left out", left_out.map(describe));
        skipped::write_row(&mut page, report, view);
        summary::write_runners(&mut page, &report.packages);
        let gates = gates(&report.gate_rules).into_iter();
        page.row("Gates", gates.map(|gate| view.theme.escape(&gate)));
        let estimate = |seconds| {
            format!(
                "about {} at the last run's pace, less with cached verdicts",
                words::elapsed(seconds)
            )
        };
        page.row("Time", report.estimated_seconds.map(estimate));
    }
    page.finish()
}

fn write_files(page: &mut Page, mutants: &[MutantReport], most: usize) {
    let mut room = most;
    for file in mutants.chunk_by(|a, b| a.path == b.path) {
        let shown = &file[..file.len().min(room)];
        room -= shown.len();
        let Some(last) = shown.last() else { break };
        page.heading(&last.path, &words::counted(file.len(), "mutant"));
        let digits = last.first_line().to_string().len();
        for function in shown.chunk_by(|a, b| a.function == b.function) {
            let name = function[0].function.as_deref().unwrap_or("(top level)");
            page.line(format!("  {}", page.theme.paint(CYAN, name)));
            for line in function.chunk_by(|a, b| a.line == b.line) {
                write_line(page, line, digits);
            }
        }
    }
    if mutants.len() > most {
        page.gap();
        let remark = format!(
            "Not shown: {} more. Use --limit 0 to see all.",
            mutants.len() - most
        );
        page.wrapped("", page.theme.paint(YELLOW, remark));
    }
}

/// A line of code, and under it the mutants that start there.
fn write_line(page: &mut Page, mutants: &[MutantReport], digits: usize) {
    let theme = page.theme;
    let gutter = |number: &str| {
        theme.paint(
            DIM,
            format!("    {number:>digits$} {} ", theme.glyph("│", "|")),
        )
    };
    let room = theme.code_width().saturating_sub(columns(&gutter("")));
    let first = &mutants[0];
    let code = format!(
        "{}{}{}",
        first.line_prefix,
        first.texts()[0],
        first.line_suffix
    );
    let code = theme.escape(code.lines().next().unwrap_or_default().trim());
    page.line(gutter(&first.first_line().to_string()) + &theme.keep_start(&code, room));
    for mutant in mutants {
        let mut label = theme.paint(
            DIM,
            format!("  {} {:11} ", mutant.id, mutant.operator.name()),
        );
        if mutant.status != Status::NotRun {
            label += &theme.paint(YELLOW, format!("({}) ", words::status(mutant.status)));
        }
        let edit = on_one_line(theme, mutant, room.saturating_sub(columns(&label)));
        page.line(format!("{}{label}{edit}", gutter("")));
    }
}

fn gates(rules: &GateRules) -> Vec<String> {
    let mut gates = Vec::new();
    gates.extend(
        rules
            .min_score
            .map(|least| format!("score of at least {least}%")),
    );
    gates.extend(
        rules
            .max_survivors
            .map(|most| format!("at most {}", words::counted(most, "survivor"))),
    );
    let untested = rules.max_untested_changes;
    gates.extend(
        untested.map(|most| format!("at most {}", words::counted(most, "untested change"))),
    );
    for package in &rules.packages {
        let least = package.min_score.map(|least| format!("at least {least}%"));
        let most = (package.max_survivors)
            .map(|most| format!("at most {}", words::counted(most, "survivor")));
        gates.extend((least.into_iter().chain(most)).map(|it| format!("{it} in {}", package.path)));
    }
    gates.extend(rules.critical_paths.iter().map(|path| {
        let level = if path.warn_only { " (warns)" } else { "" };
        format!("at least {}% in {}{level}", path.min_score, path.glob)
    }));
    gates.extend(rules.target_score.map(|aim| format!("target of {aim}%")));
    if gates.is_empty() {
        return vec!["none".to_owned()];
    }
    if let Some(least @ 1..) = rules.min_mutants {
        gates.push(format!("waived below {}", words::counted(least, "mutant")));
    }
    gates.extend(rules.advisory.then(|| "advisory".to_owned()));
    gates
}
