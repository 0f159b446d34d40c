//! What `fang doctor` prints.

use super::page::Page;
use super::theme::{BOLD, CYAN, GREEN, PLAIN, RED, Theme, YELLOW, columns};
use super::words;
use crate::model::{Check, Confidence, DetectedTool, Detection, Diagnosis, Health};

pub fn checks(diagnosis: &Diagnosis, theme: Theme) -> String {
    let found = diagnosis.detection.iter().flat_map(detected);
    let checks = Vec::from_iter(diagnosis.checks.iter().cloned().chain(found));
    let mut page = Page::new(theme);
    let subject = |check: &Check| theme.paint(BOLD, &check.subject);
    let widest = checks
        .iter()
        .map(|check| columns(&subject(check)))
        .max()
        .unwrap_or(0);
    for check in &checks {
        let mark = match check.health {
            Health::Ok => theme.paint(GREEN, theme.glyph("✓", "+")),
            Health::Warning => theme.paint(YELLOW, "!"),
            Health::Broken => theme.paint(RED, theme.glyph("✗", "x")),
        };
        let subject = subject(check);
        let lead = format!(
            "{mark} {subject}{}  ",
            " ".repeat(widest - columns(&subject))
        );
        let indent = " ".repeat(columns(&lead));
        let mut lines = check.detail.lines().map(|line| theme.paint(PLAIN, line));
        page.wrapped(&lead, lines.next().unwrap_or_default());
        lines.for_each(|line| page.wrapped(&indent, line));
        if let Some(next_step) = &check.next_step {
            let arrow = theme.paint(CYAN, theme.glyph("↳", ">"));
            page.wrapped(&format!("{indent}{arrow} "), theme.paint(PLAIN, next_step));
        }
    }
    let count = |health| checks.iter().filter(|check| check.health == health).count();
    let (style, conclusion) = match (count(Health::Broken), count(Health::Warning)) {
        (0, 0) => (GREEN, "Ready to run.".to_owned()),
        (0, warnings) => (
            YELLOW,
            format!(
                "Ready to run, with {}.",
                words::counted(warnings, "warning")
            ),
        ),
        (broken, _) => (
            RED,
            format!("{} to fix before a run.", words::counted(broken, "problem")),
        ),
    };
    page.gap();
    page.line(theme.paint(style.bold(), conclusion));
    page.finish()
}

fn detected(detection: &Detection) -> Vec<Check> {
    let languages = detection.languages.iter();
    let languages =
        languages.map(|it| format!("{} ({})", it.name, words::counted(it.files, "file")));
    let languages = Some(Vec::from_iter(languages).join(", ")).filter(|it| !it.is_empty());
    let advice = (detection.recommendation.iter())
        .map(|it| Check::ok("use", format!("`{}`: {}", it.command, it.reason)));
    (languages.map(|it| Check::ok("languages", it)).into_iter())
        .chain(detection.tools.iter().map(tool))
        .chain(advice)
        .collect()
}

fn tool(tool: &DetectedTool) -> Check {
    let confidence = match tool.confidence {
        Confidence::Low => "low",
        Confidence::Medium => "medium",
        Confidence::High => "high",
    };
    let version = tool
        .version
        .iter()
        .map(|version| format!("version {version}"));
    let facts = Vec::from_iter(version.chain(tool.evidence.iter().cloned())).join("; ");
    Check::ok(&tool.name, format!("{facts} ({confidence} confidence)"))
}
