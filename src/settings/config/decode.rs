//! The text of a config file, however an editor or shell saved it.

use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::model::{Error, Result};

/// Without a byte order mark, and with `\n` ending each line.
pub fn decode(path: &Path, bytes: &[u8]) -> Result<String> {
    // JSON starts with an ASCII character, so an early zero byte gives away unmarked UTF-16.
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or(match bytes {
        [0, _, ..] => (UTF_16BE, 0),
        [_, 0, ..] => (UTF_16LE, 0),
        _ => (UTF_8, 0),
    });
    let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]);
    let text = text.filter(|text| !text.contains('\0')).ok_or_else(|| {
        Error::new(
            format!("{} is neither UTF-8 nor UTF-16 text", path.display()),
            "Save it as UTF-8.",
        )
    })?;
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}
