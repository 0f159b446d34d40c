//! The exemptions that a change brings, in words, the same in every format.

use super::words;
use crate::model::{Exemption, Report};

/// Such as `This change brings 2 exemptions`.
pub fn title(report: &Report) -> Option<String> {
    let count = report.exemptions.len();
    (count > 0).then(|| format!("This change brings {}", words::counted(count, "exemption")))
}

/// `path`, with the line if there is one.
pub fn place(exemption: &Exemption, path: &str) -> String {
    let line = exemption.line;
    line.map_or(path.to_owned(), |line| format!("{path}:{line}"))
}

/// What follows the place.
pub fn effect(exemption: &Exemption) -> String {
    let detail = words::clipped(&exemption.detail, 300);
    match exemption.deferred {
        true => format!("{detail} (counts once merged)"),
        false => detail,
    }
}

/// Such as ``.fang.json:2 turns on `advisory` ``.
pub fn sentence(exemption: &Exemption) -> String {
    let place = words::clipped(&place(exemption, &exemption.path), 200);
    format!("{place} {}", effect(exemption))
}

/// For a model's context, which has no room for a long list.
pub fn sentences(report: &Report) -> Vec<String> {
    const MOST: usize = 50;
    let hidden = report.exemptions.len().saturating_sub(MOST);
    let rest = (hidden > 0).then(|| format!("and {hidden} more, which `fang report` lists"));
    let shown = report.exemptions.iter().take(MOST).map(sentence);
    shown.chain(rest).collect()
}
