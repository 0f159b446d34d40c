//! The file of accepted mutants: one JSON object a line, sorted, so that it merges well in git.

use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use super::OutputFile;
use crate::model::{Acceptance, Error, IoContext, Result};
use crate::settings::ACCEPTED_FILE;

pub fn accepted(project: &Path) -> Result<Vec<Acceptance>> {
    let path = project.join(ACCEPTED_FILE);
    let bytes = match std::fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        read => read.or_cannot("read", &path)?,
    };
    // Git shows no lines of a UTF-16 file, so nobody could review what such a file accepts.
    let (text, is_malformed) = encoding_rs::UTF_8.decode_with_bom_removal(&bytes);
    if is_malformed {
        let cause = format!("{ACCEPTED_FILE} is not UTF-8 text");
        return Err(Error::new(cause, "Save it as UTF-8."));
    }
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
    let lines = (1..).zip(text.lines());
    lines
        .filter(|(_, line)| !line.trim().is_empty())
        .map(parse)
        .collect()
}

pub fn update_accepted(
    project: &Path,
    change: impl FnOnce(Vec<Acceptance>) -> Vec<Acceptance>,
) -> Result<()> {
    // Two calls at once must not lose an entry. Without locks, the write is still atomic.
    let folder = File::open(project).or_cannot("open", project)?;
    let _ = folder.lock();
    let text = accepted_text(change(accepted(project)?))?;
    OutputFile::check(&project.join(ACCEPTED_FILE))?.write(&text)
}

/// The text of the file. Of two entries for one mutant, the earlier is kept.
fn accepted_text(mut entries: Vec<Acceptance>) -> Result<String> {
    entries.sort_by(|a, b| a.anchor.cmp(&b.anchor));
    entries.dedup_by(|a, b| a.anchor == b.anchor);
    let line = |entry| Ok(serde_json::to_string(entry)? + "\n");
    let text: std::io::Result<_> = entries.iter().map(line).collect();
    text.or_cannot("write", Path::new(ACCEPTED_FILE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_is_skipped_and_utf16_is_refused_by_name() {
        let project = tempfile::tempdir().unwrap();
        let read = |bytes: &[u8]| {
            std::fs::write(project.path().join(ACCEPTED_FILE), bytes).unwrap();
            accepted(project.path())
        };
        assert!(read(b"\xEF\xBB\xBF\r\n").unwrap().is_empty());
        let error = read(b"\xFF\xFE\n\0").unwrap_err();
        assert!(error.to_string().contains("is not UTF-8"), "{error}");
    }
}
