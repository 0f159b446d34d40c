//! The file of accepted mutants: one JSON object a line, sorted, so that it merges well in git.

use std::io::ErrorKind;
use std::path::Path;

use crate::model::{Acceptance, Error, IoContext, Result};
use crate::settings::ACCEPTED_FILE;

pub fn accepted(project: &Path) -> Result<Vec<Acceptance>> {
    let path = project.join(ACCEPTED_FILE);
    let text = match std::fs::read_to_string(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        read => read.or_cannot("read", &path)?,
    };
    let parse = |(number, line): (usize, &str)| {
        serde_json::from_str(line).map_err(|error| {
            let error = error.to_string();
            let (cause, _) = error.rsplit_once(" at line ").unwrap_or((&error, ""));
            Error::new(
                format!("{ACCEPTED_FILE}:{number}: not an entry: {cause}"),
                "Mend or delete the line. After a merge conflict, keep the entries of both sides.",
            )
        })
    };
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
    lines
        .filter(|(_, line)| !line.trim().is_empty())
        .map(parse)
        .collect()
}

/// The text of the file. Of two entries for one mutant, the earlier is kept.
pub fn accepted_text(mut entries: Vec<Acceptance>) -> Result<String> {
    entries.sort_by(|a, b| a.anchor.cmp(&b.anchor));
    entries.dedup_by(|a, b| a.anchor == b.anchor);
    let line = |entry| Ok(serde_json::to_string(entry)? + "\n");
    let text: std::io::Result<_> = entries.iter().map(line).collect();
    text.or_cannot("write", Path::new(ACCEPTED_FILE))
}
