//! The mutants that deserve a look, one block each.

use super::edit::Change;
use super::page::Page;
use super::theme::{BOLD, CYAN, DIM, PLAIN, RED, YELLOW};
use super::{View, words};
use crate::model::{MutantReport, Report, Status};
use crate::report::change::former_killer;
use crate::report::findings::{Finding, FindingKind, findings};

pub const DEFAULT_LIMIT: usize = 20;
const MOST_DETAIL_LINES: usize = 8;
pub const INDENT: &str = "    ";

/// The sections share one limit.
pub fn undetected(page: &mut Page, report: &Report, view: &View) {
    let findings = findings(report);
    let most = view.most_mutants(DEFAULT_LIMIT);
    let mut room = most;
    for section in findings.chunk_by(|a, b| section_of(a) == section_of(b)) {
        let shown = &section[..section.len().min(room)];
        room -= shown.len();
        let Some(first) = shown.first() else { break };
        let (title, meaning) = section_of(first);
        let count = match first.kind {
            FindingKind::Line => words::counted(section.len(), "line"),
            FindingKind::UncheckedFunction | FindingKind::UnreachedFunction => {
                section.len().to_string()
            }
        };
        page.heading(&format!("{title} ({count})"), meaning);
        for finding in shown {
            write_finding(page, finding, view, write_mutant);
        }
    }
    if let Some(hidden @ [_, ..]) = findings.get(most..) {
        let mutants = hidden.iter().flat_map(Finding::mutants).count();
        let findings = words::counted(hidden.len(), "more finding");
        write_hidden(
            page,
            &format!("{findings} with {}", words::counted(mutants, "mutant")),
        );
    }
}

fn section_of(finding: &Finding) -> (&'static str, &'static str) {
    match (finding.kind, finding.lead.status) {
        (FindingKind::Line, Status::Survived) => ("Survived", "the tests pass with these edits"),
        (FindingKind::Line, _) => ("Unreached", "no test runs this code"),
        _ => ("Untested functions", "the tests notice no edit to these"),
    }
}

pub fn write_finding(
    page: &mut Page,
    finding: &Finding,
    view: &View,
    write: fn(&mut Page, &MutantReport, Option<String>),
) {
    let theme = page.theme;
    write(page, finding.lead, finding.introduction());
    if view.is_verbose() {
        for mutant in &finding.folded {
            write(page, mutant, None);
        }
    } else if !finding.folded.is_empty() && finding.kind == FindingKind::Line {
        let rest = format!(
            "and {} more on this line (--verbose shows them)",
            finding.folded.len()
        );
        page.wrapped(&format!("{INDENT}  "), theme.paint(DIM, rest));
    }
}

pub fn write_hidden(page: &mut Page, what: &str) {
    page.gap();
    let remark = format!("Not shown: {what}. Use --limit 0 to see all.");
    page.wrapped("", page.theme.paint(YELLOW, remark));
}

/// Errors and refused writes, and with `--verbose` whatever else did not end in a failed test.
pub fn unusual(page: &mut Page, report: &Report, view: &View) {
    let most = view.most_mutants(DEFAULT_LIMIT);
    if view.is_verbose() {
        let sections = [
            (Status::Timeout, "Timed out", "counted as detected"),
            (Status::Crashed, "Crashed", "counted as detected"),
            (Status::Unviable, "Unviable", "these edits do not compile"),
            (Status::Ignored, "Ignored", "not run, and outside the score"),
        ];
        write_sections(page, report, most, &sections);
    }
    write_refused(page, report, most);
    let errors = [(Status::Error, "Errors", "fang could not test these")];
    write_sections(page, report, most, &errors);
}

fn write_refused(page: &mut Page, report: &Report, most: usize) {
    let refused = report
        .mutants
        .iter()
        .filter(|m| m.is_set_aside_for_a_write());
    let count = refused.clone().count();
    if count > 0 {
        let meaning = "these tried to write outside their copy, and are not scored";
        page.heading(&format!("Set aside ({count})"), meaning);
    }
    for mutant in refused.take(most) {
        write_mutant(page, mutant, None);
    }
    if count > most {
        write_hidden(page, &format!("{} more set aside", count - most));
    }
}

/// The sections share one limit.
fn write_sections(
    page: &mut Page,
    report: &Report,
    mut room: usize,
    sections: &[(Status, &str, &str)],
) {
    let mut hidden = Vec::new();
    for &(status, title, meaning) in sections {
        let mutants: Vec<_> = report
            .mutants
            .iter()
            .filter(|m| m.status == status && !m.is_set_aside_for_a_write())
            .collect();
        let shown = mutants.len().min(room);
        room -= shown;
        if shown > 0 {
            page.heading(&format!("{title} ({})", mutants.len()), meaning);
        }
        for mutant in &mutants[..shown] {
            write_mutant(page, mutant, None);
        }
        if shown < mutants.len() {
            hidden.push(format!(
                "{} more {}",
                mutants.len() - shown,
                words::status(status)
            ));
        }
    }
    if !hidden.is_empty() {
        write_hidden(page, &hidden.join(", "));
    }
}

pub fn write_title(page: &mut Page, mutant: &MutantReport) {
    let theme = page.theme;
    let mut title = theme.paint(BOLD, mutant.place(&mutant.path));
    if let Some(function) = &mutant.function {
        title += &format!(" in {}", theme.paint(CYAN, function));
    }
    let mut facts = vec![
        title,
        theme.paint(DIM, mutant.operator.name()),
        theme.paint(DIM, &mutant.id.0),
    ];
    if mutant.is_unconfirmed() {
        facts.push(theme.paint(YELLOW, "unconfirmed"));
    }
    page.gap();
    page.parts(&format!("  {} ", bullet(page, mutant.status)), facts);
}

fn write_mutant(page: &mut Page, mutant: &MutantReport, headline: Option<String>) {
    let theme = page.theme;
    write_title(page, mutant);
    if let Some(headline) = headline {
        page.wrapped(INDENT, theme.paint(YELLOW, headline));
    }
    match mutant.replacement {
        Some(_) => Change::of(mutant).write(page, INDENT),
        None => page.quote(INDENT, &words::sides(mutant)[0], MOST_DETAIL_LINES),
    }
    if mutant.status.is_undetected() {
        write_advice(page, mutant);
    } else if let Some(detail) = &mutant.detail {
        page.quote(INDENT, detail, MOST_DETAIL_LINES);
    }
}

pub fn write_lost_kill(page: &mut Page, mutant: &MutantReport, _: Option<String>) {
    write_title(page, mutant);
    Change::of(mutant).write(page, INDENT);
    let arrow = page.theme.paint(CYAN, page.theme.glyph("↳", ">"));
    let text = page.theme.paint(PLAIN, former_killer(mutant));
    page.wrapped(&format!("{INDENT}{arrow} "), text);
}

fn write_advice(page: &mut Page, mutant: &MutantReport) {
    let theme = page.theme;
    if !mutant.hint.is_empty() {
        let arrow = theme.paint(CYAN, theme.glyph("↳", ">"));
        page.wrapped(
            &format!("{INDENT}{arrow} "),
            theme.paint(PLAIN, &mutant.hint),
        );
    }
    if let Some(evidence) = mutant.evidence() {
        page.wrapped(&format!("{INDENT}  "), theme.paint(DIM, evidence));
    }
}

fn bullet(page: &Page, status: Status) -> String {
    let (style, unicode, ascii) = match status {
        Status::Survived => (RED, "●", "*"),
        Status::Unreached => (YELLOW, "○", "o"),
        Status::Error => (RED, "✗", "x"),
        Status::Killed
        | Status::Timeout
        | Status::Crashed
        | Status::Unviable
        | Status::NotCompiled
        | Status::Ignored
        | Status::NotRun => (DIM, "●", "*"),
    };
    page.theme.paint(style, page.theme.glyph(unicode, ascii))
}
