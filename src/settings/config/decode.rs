//! The text of a config file, however an editor or shell saved it.

use std::path::Path;

use crate::model::{Error, Result};

/// Without a byte order mark, and with `\n` ending each line.
pub fn decode(path: &Path, bytes: &[u8]) -> Result<String> {
    // A byte order mark overrules UTF-8.
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed || text.contains('\0') {
        return Err(Error::new(
            format!(
                "{} is neither UTF-8 nor UTF-16 with a byte order mark",
                path.display()
            ),
            "Save it as UTF-8.",
        ));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}
