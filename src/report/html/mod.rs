//! The HTML report: one file that works offline.
//!
//! The summary is plain HTML. The views below it are built in the browser, a page at a time, from
//! the JSON that `data` embeds.

mod changed;
mod data;
mod rerun;
mod statuses;
mod summary;
#[cfg(test)]
mod tests;

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use super::{change, findings, words};
use crate::model::Report;
use summary::Summary;

const STYLE: [&str; 6] = [
    include_str!("style/base.css"),
    include_str!("style/summary.css"),
    include_str!("style/code.css"),
    include_str!("style/views.css"),
    include_str!("style/change.css"),
    include_str!("style/print.css"),
];

/// The parts of one module, each of which may use those before it while it loads.
const SCRIPT: [&str; 13] = [
    include_str!("script/dom.js"),
    include_str!("script/model.js"),
    include_str!("script/highlight.js"),
    include_str!("script/mutant.js"),
    include_str!("script/listing.js"),
    include_str!("script/source.js"),
    include_str!("script/map.js"),
    include_str!("script/findings.js"),
    include_str!("script/change.js"),
    include_str!("script/table.js"),
    include_str!("script/navigation.js"),
    include_str!("script/keyboard.js"),
    include_str!("script/print.js"),
];

#[derive(Template)]
#[template(path = "page.html", config = "src/report/html/askama.toml")]
struct Page<'a> {
    report: &'a Report,
    summary: Summary,
    findings: usize,
    has_change: bool,
    data: String,
    style: Inline,
    script: Inline,
}

pub fn render(report: &Report) -> String {
    let findings = findings::findings(report);
    let changes = changed::by_path(report);
    let page = Page {
        report,
        summary: Summary::of(report),
        findings: findings.len(),
        has_change: !changes.is_empty() || !report.lost_kills.is_empty(),
        data: data::json(report, &findings, changes),
        style: Inline::of(&STYLE),
        script: Inline::of(&SCRIPT),
    };
    // A browser would drop a NUL without a trace. The script shows it in the same way.
    page.to_string().replace('\0', "‹U+0000›")
}

/// A style sheet or script, and the hash by which the Content-Security-Policy allows it alone.
struct Inline {
    text: String,
    hash: String,
}

impl Inline {
    fn of(parts: &[&str]) -> Self {
        // A browser hashes the text after it has made all line endings `\n`.
        let text = parts.join("\n").replace('\r', "");
        let hash = BASE64_STANDARD.encode(Sha256::digest(&text));
        Self { text, hash }
    }
}
