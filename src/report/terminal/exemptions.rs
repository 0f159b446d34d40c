//! The exemptions that a change brings. No option hides them, since the change could set that too.

use super::page::Page;
use super::theme::{BOLD, PLAIN, YELLOW};
use crate::model::Report;
use crate::report::exemptions;

pub fn write(page: &mut Page, report: &Report) {
    let Some(title) = exemptions::title(report) else {
        return;
    };
    let theme = page.theme;
    page.heading(&title, "review them with the code");
    let bullet = format!("  {} ", theme.paint(YELLOW, "!"));
    for exemption in &report.exemptions {
        let place = theme.paint(BOLD, exemptions::place(exemption, &exemption.path));
        let effect = theme.paint(PLAIN, exemptions::effect(exemption));
        page.wrapped(&bullet, format!("{place} {effect}"));
    }
    page.gap();
}
