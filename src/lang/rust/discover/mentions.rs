//! The files that a package's sources name in their strings.

use std::fs;
use std::path::{Path, PathBuf};

use super::normalize;

const READERS: [&str; 4] = [
    "include_str!",
    "include_bytes!",
    "read_to_string(",
    "File::open(",
];

#[derive(Default)]
pub struct Mentions {
    /// Files outside the folder that a string names by a relative path, as those of `include_str!`
    /// and `#[path]` do.
    pub outside: Vec<PathBuf>,
    /// The ends of the paths of sources that are read as text, where a switch would hide an edit.
    pub read_as_text: Vec<PathBuf>,
}

impl Mentions {
    pub fn in_sources_of(folder: &Path) -> Self {
        let mut mentions = Self::default();
        let files = ignore::Walk::new(folder).flatten().map(|it| it.into_path());
        for source in files.filter(|file| file.extension().is_some_and(|end| end == "rs")) {
            let text = fs::read_to_string(&source).unwrap_or_default();
            mentions.read_as_text.extend(named_in(&text));
            let strings = text.split('"').map(|piece| piece.trim_start_matches('/'));
            for relative in strings.filter(|piece| piece.starts_with("../")) {
                let bases = [source.parent().unwrap_or(folder), folder];
                let named = bases
                    .map(|base| normalize(&base.join(relative)))
                    .into_iter();
                let outside = named.filter(|file| !file.starts_with(folder) && file.is_file());
                mentions.outside.extend(outside);
            }
        }
        mentions
    }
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
