//! The entries that a change adds to the file of accepted mutants.

use std::collections::HashSet;
use std::fs;

use super::Change;
use crate::model::{Acceptance, Exemption, ExemptionKind, Result};
use crate::settings::ACCEPTED_FILE;

pub fn new_entries(change: &Change) -> Result<Vec<Exemption>> {
    let file = change.settings.project.join(ACCEPTED_FILE);
    let Ok(now) = fs::read(&file) else {
        return Ok(Vec::new());
    };
    let before = entries(&change.before(&file)?.unwrap_or_default());
    let known: HashSet<_> = before.into_iter().map(|(_, it)| it.anchor).collect();
    let exemption = |(line, Acceptance { anchor, reason })| {
        let detail = format!(
            "accepts `{}` in place of `{}` in `{}`: {reason}",
            anchor.replacement, anchor.original, anchor.path
        );
        Exemption::new(ExemptionKind::Acceptance, ACCEPTED_FILE, Some(line), detail)
    };
    let new = entries(&now).into_iter();
    let new = new.filter(|(_, entry)| !known.contains(&entry.anchor));
    Ok(new.map(exemption).collect())
}

/// Each with its line. A line that is no entry accepts nothing.
fn entries(bytes: &[u8]) -> Vec<(u32, Acceptance)> {
    let text = String::from_utf8_lossy(bytes);
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
    let parse = |(number, line)| Some((number, serde_json::from_str(line).ok()?));
    lines.filter_map(parse).collect()
}
