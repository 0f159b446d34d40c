//! What `fang doctor` prints.

use super::page::Page;
use super::theme::{BOLD, CYAN, GREEN, PLAIN, RED, Theme, YELLOW, columns};
use super::words;
use crate::model::{Check, Health};

pub fn checks(checks: &[Check], theme: Theme) -> String {
    let mut page = Page::new(theme);
    let subject = |check: &Check| theme.paint(BOLD, &check.subject);
    let widest = checks
        .iter()
        .map(|check| columns(&subject(check)))
        .max()
        .unwrap_or(0);
    for check in checks {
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
