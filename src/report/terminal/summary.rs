//! The score block: bar, grade, counts, and what the run was.

use anstyle::Style;

use super::page::Page;
use super::theme::{BOLD, DIM, GREEN, PLAIN, RED, Theme, YELLOW, columns};
use super::{View, retest, skipped, words};
use crate::model::{Grade, PackageReport, Report, Status};
use crate::report::change;
use crate::score;

const WIDEST_RULE: usize = 72;
const WIDEST_BAR: usize = 30;
/// The label, score and grade that share the bar's line.
const BESIDE_BAR: usize = 36;

pub fn write(page: &mut Page, report: &Report, view: &View) {
    write_rule(page);
    write_score(page, report);
    write_counts(page, report);
    let left_out = change::not_compiled(report).into_iter();
    page.rows(
        "Uncompiled",
        Vec::from_iter(left_out.map(|it| page.theme.paint(YELLOW, it))),
    );
    retest::write_rows(page, report);
    if report.packages.len() > 1 {
        write_packages(page, &report.packages);
    }
    write_scope(page, report);
    skipped::write_row(page, report, view);
    write_runners(page, &report.packages);
    for (index, import) in report.imports.iter().enumerate() {
        let parts = words::import(import, report).into_iter();
        let parts = Vec::from_iter(parts.map(|part| page.theme.paint(PLAIN, part)));
        page.row(if index == 0 { "Imported" } else { "" }, parts);
    }
    write_time(page, report, view);
    let theme = page.theme;
    page.row(
        "Report",
        view.page.iter().map(|path| theme.paint(PLAIN, path)),
    );
}

pub fn write_rule(page: &mut Page) {
    let theme = page.theme;
    let rule = theme
        .glyph("─", "-")
        .repeat(theme.code_width().min(WIDEST_RULE));
    page.gap();
    page.line(theme.paint(DIM, rule));
}

fn write_score(page: &mut Page, report: &Report) {
    let theme = page.theme;
    match score::score(&report.counts) {
        Some(score) => {
            let style = style_of(score);
            let (letter, word) = words::grade(score::grade(score));
            let shown = theme.paint(
                style.bold(),
                words::percent(&report.counts, report.gate_rules.min_score),
            );
            let cells = theme
                .code_width()
                .saturating_sub(BESIDE_BAR)
                .clamp(5, WIDEST_BAR);
            let grade = format!("{} ({word})", theme.paint(style.bold(), letter));
            page.row(
                "Score",
                [format!("{shown} {} {grade}", bar(theme, score, cells))],
            );
        }
        None => {
            let reason = report.reason.as_deref().unwrap_or("no mutant was scored");
            page.row("No score", [theme.paint(BOLD, reason)]);
        }
    }
    if let Some(range) = words::interval(report) {
        page.row(
            "Interval",
            [format!("{range} {}", theme.paint(DIM, "(95% confidence)"))],
        );
    }
    page.row(
        "Partial",
        words::cut_short(report).map(|words| theme.paint(YELLOW, words)),
    );
}

fn bar(theme: Theme, score: f64, cells: usize) -> String {
    // Only a perfect score fills the bar, and only zero leaves it empty.
    let filled = ((score / 100.0 * cells as f64) as usize).max(usize::from(score > 0.0));
    theme.paint(style_of(score), theme.glyph("█", "#").repeat(filled))
        + &theme.paint(DIM, theme.glyph("░", ".").repeat(cells - filled))
}

fn style_of(score: f64) -> Style {
    match score::grade(score) {
        Grade::APlus | Grade::A => GREEN,
        Grade::B | Grade::C => YELLOW,
        Grade::D | Grade::F => RED,
    }
}

fn write_counts(page: &mut Page, report: &Report) {
    let (theme, counts) = (page.theme, &report.counts);
    let unconfirmed = report.mutants.iter().filter(|m| m.is_unconfirmed()).count();
    let describe = |&(status, count, style): &(Status, usize, Style)| {
        let mut text = theme.paint(style, format!("{count} {}", words::status(status)));
        if status == Status::Survived && unconfirmed > 0 {
            text += &theme.paint(YELLOW, format!(" ({unconfirmed} unconfirmed)"));
        }
        text
    };
    let mut row = |label, tallies: &[(Status, usize, Style)]| {
        page.row(
            label,
            tallies.iter().filter(|tally| tally.1 > 0).map(describe),
        );
    };
    row(
        "Detected",
        &[
            (Status::Killed, counts.killed, GREEN),
            (Status::Timeout, counts.timeout, PLAIN),
            (Status::Crashed, counts.crashed, PLAIN),
        ],
    );
    row(
        "Undetected",
        &[
            (Status::Survived, counts.survived, RED),
            (Status::Unreached, counts.unreached, YELLOW),
        ],
    );
    row(
        "Not scored",
        &[
            (Status::Error, counts.error, RED),
            (Status::Unviable, counts.unviable, PLAIN),
            (Status::NotCompiled, counts.not_compiled, PLAIN),
            (Status::Ignored, counts.ignored, PLAIN),
            (Status::NotRun, counts.not_run, PLAIN),
        ],
    );
}

fn write_packages(page: &mut Page, packages: &[PackageReport]) {
    let theme = page.theme;
    let name = |package: &PackageReport| theme.escape(&package.name);
    let widest = packages
        .iter()
        .map(|p| columns(&name(p)))
        .max()
        .unwrap_or(0);
    for (index, package) in packages.iter().enumerate() {
        let (name, counts) = (name(package), &package.counts);
        let padding = " ".repeat(widest - columns(&name));
        let style = score::score(counts).map_or(DIM, style_of);
        let score = theme.paint(style, format!("{:>6}", words::percent(counts, None)));
        let share = theme.paint(
            DIM,
            format!("{} of {} detected", counts.detected(), counts.scored()),
        );
        let label = if index == 0 { "Packages" } else { "" };
        page.row(label, [format!("{name}{padding}  {score}  {share}")]);
    }
}

pub fn write_scope(page: &mut Page, report: &Report) {
    let mut parts = vec![page.theme.paint(PLAIN, &report.scope)];
    parts.extend(words::amount(report));
    page.row("Scope", parts);
}

pub fn write_runners(page: &mut Page, packages: &[PackageReport]) {
    let theme = page.theme;
    let own = packages
        .iter()
        .filter(|it| it.engine != PackageReport::IMPORTED);
    for (index, package) in own.enumerate() {
        let mut command = theme.paint(PLAIN, &package.test_command);
        if packages.len() > 1 {
            command = format!("{}: {command}", theme.paint(PLAIN, &package.name));
        }
        let engine = theme.paint(PLAIN, format!("{} engine", package.engine));
        page.row(if index == 0 { "Tests" } else { "" }, [command, engine]);
        for further in &package.further_commands {
            page.row("", [theme.paint(PLAIN, format!("then {further}"))]);
        }
    }
}

fn write_time(page: &mut Page, report: &Report, view: &View) {
    let theme = page.theme;
    let mut parts = vec![words::elapsed(report.timings.total_seconds)];
    let cached = report.mutants.iter().filter(|mutant| mutant.cached).count();
    if cached > 0 {
        let origin = if report.retest.is_some() {
            "earlier runs"
        } else {
            "the cache"
        };
        parts.push(format!(
            "{} from {origin}",
            words::counted(cached, "verdict")
        ));
    }
    page.row("Time", parts);
    if view.is_verbose() {
        let phases = report.timings.phases.iter();
        page.row(
            "Phases",
            phases.map(|phase| {
                theme.paint(
                    PLAIN,
                    format!("{} {}", phase.name, words::elapsed(phase.seconds)),
                )
            }),
        );
        let effort = report.timings.effort;
        let floor = words::elapsed(effort.floor_seconds);
        let mut parts = vec![format!("{floor} in the tests that had to run")];
        if effort.import_mutants > 0 {
            let mutants = words::counted(effort.import_mutants, "mutant");
            let time = words::elapsed(effort.import_seconds);
            parts.push(format!("{time} for {mutants} at import"));
        }
        if effort.floor_seconds > 0.0 || effort.import_mutants > 0 {
            page.row("Trials", parts);
        }
    }
}
