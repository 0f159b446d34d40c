//! Errors and notices.

use anstyle::Style;

use super::page::Page;
use super::theme::{BOLD, CYAN, PLAIN, RED, Theme, YELLOW};
use crate::credentials::mask;
use crate::model::Problem;

const MOST_OUTPUT_LINES: usize = 80;

/// The cause, then what was printed, then the next step. Credentials are masked here too, since an
/// error in the config comes before anything is known of the project's secrets.
pub fn problem(problem: &Problem, theme: Theme) -> String {
    let mut page = Page::new(theme);
    labelled(
        &mut page,
        &theme.paint(RED.bold(), "error:"),
        BOLD,
        &mask(&problem.cause),
    );
    if let Some(output) = &problem.output {
        page.quote("  ", &mask(output), MOST_OUTPUT_LINES);
    }
    labelled(
        &mut page,
        &theme.paint(CYAN.bold(), " next:"),
        PLAIN,
        &mask(&problem.next_step),
    );
    page.finish()
}

pub fn notice(text: &str, theme: Theme) -> String {
    let mut page = Page::new(theme);
    labelled(&mut page, &theme.paint(YELLOW.bold(), "note:"), PLAIN, text);
    page.finish()
}

/// Lines are left for the terminal to wrap, so that a command in them can be copied whole.
fn labelled(page: &mut Page, label: &str, style: Style, text: &str) {
    let indent = " ".repeat(super::theme::columns(label));
    for (index, line) in text.lines().enumerate() {
        let lead = if index == 0 { label } else { &indent };
        page.line(format!("{lead} {}", page.theme.paint(style, line)));
    }
}
