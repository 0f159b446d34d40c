//! Reads the files that fang only looks at, and never edits.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

/// As UTF-8, without a byte order mark, and with invalid bytes replaced.
pub fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode_with_bom_removal(bytes).0
}

pub fn read_text(path: &Path) -> Option<String> {
    Some(text_of(&std::fs::read(path).ok()?).into_owned())
}

/// The keys of one section of a file such as `setup.cfg`, whose values may go on over several lines.
pub fn ini_section(text: &str, section: &str) -> Option<BTreeMap<String, String>> {
    let mut ini = configparser::ini::Ini::new_cs();
    ini.set_multiline(true);
    let keys = ini.read(text.to_owned()).ok()?.remove(section)?;
    Some(
        (keys
            .into_iter()
            .map(|(key, value)| (key, value.unwrap_or_default())))
        .collect(),
    )
}
