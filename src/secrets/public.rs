//! Looks words and phrases up in the project's tracked text, reading no more of it than it must.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use parking_lot::Mutex;
use regex::bytes::Regex;

use super::files::{Files, text_of};
use super::words::{is_whole, runs, words};
use crate::credentials::pattern;

const LARGEST_FILE: u64 = 8 << 20;
/// A search ends here, and what it has not found counts as private.
const MOST_BYTES: usize = 64 << 20;

/// The one group that matches holds the names that pytest gives values to.
static PARAMETERS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"parametrize\(\s*(?:argnames\s*=\s*)?(?:["']([\w\s,]+)|[(\[]([\w\s,"']+))"#,
        r"|fixture\([^@]*?\bparams\s*=[^@]*?\bdef (\w+)",
    ))
});

pub struct PublicText {
    /// The names of the project's files, one a line.
    names: String,
    files: Vec<PathBuf>,
    index: Mutex<Index>,
}

/// The words of the files that have been read so far, in lower case.
#[derive(Default)]
struct Index {
    words: HashSet<String>,
    /// The last word of each parameter's name, in its own case.
    parameters: HashSet<String>,
    files: usize,
    bytes: usize,
}

impl PublicText {
    pub fn new(files: &Files, more_words: &str) -> Self {
        let names = Vec::from_iter(files.listed.iter().map(|it| it.to_string_lossy())).join("\n");
        let mut index = Index::default();
        index.add(&names);
        index.add(more_words);
        // Rust's tests and Python's packages may be named after the project's folder.
        index.add(&files.root.file_name().unwrap_or_default().to_string_lossy());
        Self {
            names,
            files: files.public(),
            index: Mutex::new(index),
        }
    }

    /// In any case. Each file is read once, however many words are asked for.
    pub fn has_word(&self, word: &str) -> bool {
        let word = word.to_lowercase();
        self.read_until(|index| index.words.contains(&word))
    }

    /// Whether the name of a parameter that pytest gives values to ends in this word.
    pub fn has_parameter(&self, word: &str) -> bool {
        self.read_until(|index| index.parameters.contains(word))
    }

    fn read_until(&self, is_found: impl Fn(&Index) -> bool) -> bool {
        let mut index = self.index.lock();
        while !is_found(&index) {
            if index.files == self.files.len() || index.bytes > MOST_BYTES {
                return false;
            }
            let text = self.text(index.files);
            index.add(&text);
            index.files += 1;
        }
        true
    }

    /// Those of `phrases` that occur exactly and cut no word in two, found in one pass.
    pub fn find(&self, phrases: HashSet<String>) -> HashSet<String> {
        let phrases = Vec::from_iter(phrases.into_iter().filter(|it| !it.is_empty()));
        let Ok(search) = AhoCorasick::new(&phrases) else {
            return HashSet::new();
        };
        let (mut is_found, mut missing) = (vec![false; phrases.len()], phrases.len());
        let files = (0..self.files.len()).map(|number| self.text(number));
        let (mut texts, mut bytes) = ([self.names.clone()].into_iter().chain(files), 0);
        while missing > 0
            && bytes <= MOST_BYTES
            && let Some(text) = texts.next()
        {
            bytes += text.len();
            for found in search.find_overlapping_iter(&text) {
                if !is_found[found.pattern()] && is_whole(&text, &found.range()) {
                    is_found[found.pattern()] = true;
                    missing -= 1;
                }
            }
        }
        let judged = phrases.into_iter().zip(is_found);
        judged.filter(|it| it.1).map(|it| it.0).collect()
    }

    /// Git tracks a link, and not the text behind it.
    fn text(&self, number: usize) -> String {
        let path = Some(&self.files[number]).filter(|path| !path.is_symlink());
        (path.and_then(|path| text_of(path, LARGEST_FILE))).unwrap_or_default()
    }
}

impl Index {
    fn add(&mut self, text: &str) {
        self.bytes += text.len();
        if text.contains("parametrize(") || text.contains("fixture(") {
            for found in PARAMETERS.captures_iter(text.as_bytes()) {
                let lists = found.iter().skip(1).flatten();
                let names = lists.flat_map(|list| text[list.range()].split(','));
                let last_words = names.filter_map(|name| words(name).last());
                (self.parameters).extend(last_words.map(|(_, word)| word.to_owned()));
            }
        }
        let text = text.to_lowercase();
        for (_, word) in words(&text) {
            if !self.words.contains(word) {
                self.words.insert(word.to_owned());
            }
        }
        // At run time, `1_000_000` is written without its underscores.
        let numbers = runs(&text, |it| it.is_ascii_digit() || it == '_');
        let numbers = numbers.filter(|(_, number)| number.len() > 1 && number.contains('_'));
        (self.words).extend(numbers.map(|(_, number)| number.replace('_', "")));
    }
}
