//! Finds the sources that a package also reads as text, where a switch would hide an edit.

use std::fs;
use std::path::{Path, PathBuf};

const READERS: [&str; 4] = [
    "include_str!",
    "include_bytes!",
    "read_to_string(",
    "File::open(",
];

/// The ends of their paths, as the code in `folder` spells them.
pub fn read_as_text(folder: &Path) -> Vec<PathBuf> {
    let files = ignore::Walk::new(folder).flatten().map(|it| it.into_path());
    let sources = files.filter(|file| file.extension().is_some_and(|end| end == "rs"));
    let texts = sources.flat_map(fs::read_to_string);
    texts.flat_map(|text| named_in(&text)).collect()
}

fn named_in(text: &str) -> Vec<PathBuf> {
    let reads = |line: &&str| READERS.iter().any(|reader| line.contains(reader));
    let strings = text.lines().filter(reads).flat_map(|line| line.split('"'));
    strings
        .filter(|string| string.ends_with(".rs"))
        .map(|path| path.trim_start_matches(['.', '/']).into())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_source_that_is_read_counts() {
        let text = "include_str!(\"../src/a.rs\");\ninclude!(\"b.rs\");\ninclude_str!(\"c.md\");";
        assert_eq!(named_in(text), [PathBuf::from("src/a.rs")]);
    }
}
