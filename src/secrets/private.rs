//! Finds known private values in a text, whole or in part.

use std::collections::HashSet;
use std::ops::Range;

use aho_corasick::AhoCorasick;

use super::sources::{Kind, Values};
use super::words::{compounds, is_digits, is_whole, mixes_letters_and_digits, words};

/// Text that shares this many characters in a row with a secret is taken for a part of it.
const FRAGMENT: usize = 5;
/// A value this long is no accident, even inside a longer word.
const UNMISTAKABLE: usize = 10;

pub struct PrivateValues {
    pub values: Vec<(String, Kind)>,
    search: AhoCorasick,
    /// In lower case. Test runners shorten long values, and programs split them.
    fragments: HashSet<Vec<u8>>,
    /// The values of the kind `Secret` in lower case, each between line ends.
    secrets: String,
    /// Without leading zeros, as `int` would give them.
    numbers: HashSet<String>,
    pub has_secret_number: bool,
}

impl PrivateValues {
    pub fn new(values: Values) -> Self {
        let values = Vec::from_iter(values.0);
        let (mut fragments, mut numbers) = (HashSet::new(), HashSet::new());
        let (mut secrets, mut has_secret_number) = ("\n".to_owned(), false);
        for (value, kind) in &values {
            let (value, is_secret) = (value.to_ascii_lowercase(), *kind == Kind::Secret);
            if is_secret {
                secrets.extend([&value, "\n"]);
                has_secret_number |= is_digits(&value);
            }
            for (_, word) in words(&value) {
                if is_digits(word) && (is_secret || word == value) {
                    numbers.insert(word.trim_start_matches('0').to_owned());
                }
            }
            for (_, compound) in compounds(&value) {
                if is_secret || mixes_letters_and_digits(compound) {
                    fragments.extend(compound.as_bytes().windows(FRAGMENT).map(<[u8]>::to_vec));
                }
            }
        }
        let search = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .build(values.iter().map(|(value, _)| value))
            .expect("the values are bounded far below the automaton's limits");
        Self {
            values,
            search,
            fragments,
            secrets,
            numbers,
            has_secret_number,
        }
    }

    /// Where each value stands in `text`, in any case.
    pub fn find<'a>(
        &'a self,
        text: &'a str,
    ) -> impl Iterator<Item = (Range<usize>, &'a (String, Kind))> {
        let found = self.search.find_overlapping_iter(text);
        let found = found.filter(|it| it.len() >= UNMISTAKABLE || is_whole(text, &it.range()));
        found.map(|it| (it.range(), &self.values[it.pattern()]))
    }

    pub fn has_fragment_in(&self, compound: &str) -> bool {
        let compound = compound.to_ascii_lowercase();
        (compound.as_bytes().windows(FRAGMENT)).any(|it| self.fragments.contains(it))
    }

    pub fn is_secret(&self, text: &str) -> bool {
        self.is_in_a_secret(&format!("\n{text}\n"))
    }

    pub fn is_in_a_secret(&self, text: &str) -> bool {
        self.secrets.contains(&text.to_ascii_lowercase())
    }

    pub fn has_number(&self, digits: &str) -> bool {
        self.numbers.contains(digits.trim_start_matches('0'))
    }
}
