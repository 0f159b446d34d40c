//! Reads the files that fang only looks at, and never edits.

use std::borrow::Cow;
use std::path::Path;

/// As UTF-8, without a byte order mark, and with invalid bytes replaced.
pub fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode_with_bom_removal(bytes).0
}

pub fn read_text(path: &Path) -> Option<String> {
    Some(text_of(&std::fs::read(path).ok()?).into_owned())
}
