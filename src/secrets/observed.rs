//! Shows an observed value only if the tracked text has it, and otherwise describes it.

use std::collections::HashSet;

use super::Secrets;
use super::words::{is_whole, unescaped};
use crate::model::{Difference, Evidence, Rewrite};

const NUMBER: &str = "a number";

/// A string, bytes or a character, as Python or Rust writes it.
struct Literal<'a> {
    is_bytes: bool,
    /// Between the quotes.
    escaped: &'a str,
    content: String,
}

impl Secrets<'_> {
    /// Takes them all at once, so that the tracked text is searched once.
    pub(super) fn mask_evidence(&self, evidence: Vec<&mut Evidence>) {
        let mut observations = Vec::from_iter(evidence.into_iter().filter_map(values_of));
        let values = observations.iter().flat_map(|(_, values)| values);
        let literals = values.filter_map(|value| Literal::parse(value));
        let wanted = HashSet::from_iter(literals.flat_map(|it| self.spellings(&it)));
        let tracked = match wanted.is_empty() {
            true => wanted,
            false => self.public().find(wanted),
        };
        for (code, values) in &mut observations {
            let mut previous = None;
            for value in values {
                let Some(description) = self.describe(value, code, &tracked) else {
                    continue;
                };
                **value = match previous.replace(description.clone()) {
                    Some(same) if same == description => description.replacen('a', "another", 1),
                    _ => description,
                };
            }
        }
    }

    /// `None` for a value that may be shown.
    fn describe(&self, value: &str, code: &Rewrite, tracked: &HashSet<String>) -> Option<String> {
        let sides = [&code.original, &code.mutated];
        if sides.iter().any(|side| side.trim() == value) {
            return None;
        }
        let Some(literal) = Literal::parse(value) else {
            let unsigned = value.trim_start_matches('-');
            let mut digits = unsigned.split(|it: char| !it.is_ascii_digit());
            let whole = digits.next().filter(|whole| !whole.is_empty())?;
            let is_public = self.is_public_number(whole) && !self.private().is_secret(whole);
            return (!is_public).then(|| NUMBER.to_owned());
        };
        // The edit's own text, such as `"XX"`, is in no file.
        let is_in_edit = |phrase: &String| {
            let mut found = code.mutated.match_indices(phrase);
            found.any(|(at, _)| is_whole(&code.mutated, &(at..at + phrase.len())))
        };
        let is_public = literal.content.is_empty()
            || (self.spellings(&literal).iter()).any(|it| tracked.contains(it) || is_in_edit(it));
        (!is_public).then(|| literal.description())
    }

    /// The tracked text must have one of these.
    fn spellings(&self, literal: &Literal) -> Vec<String> {
        let (content, escaped) = (&literal.content, literal.escaped);
        if content.is_empty() || self.private().is_secret(content) {
            // A weak password may be a tracked word, and that it is the password is the secret.
            Vec::new()
        } else if self.private().is_in_a_secret(content) {
            vec![format!("'{escaped}'"), format!("\"{escaped}\"")]
        } else {
            vec![escaped.to_owned(), content.clone()]
        }
    }
}

fn values_of(evidence: &mut Evidence) -> Option<(&Rewrite, Vec<&mut String>)> {
    match evidence {
        Evidence::NeverDiffered {
            observed, closest, ..
        } => Some((observed, closest.iter_mut().map(|it| &mut it.1).collect())),
        Evidence::NotAsserted {
            observed,
            difference,
        } => match difference {
            Difference::Value { from, to } => Some((observed, from.iter_mut().chain(to).collect())),
            Difference::Skipped => None,
        },
        Evidence::Unreached { .. } | Evidence::Unknown { .. } => None,
    }
}

impl<'a> Literal<'a> {
    fn parse(value: &'a str) -> Option<Self> {
        let (prefix, rest) = value.split_once(['\'', '"'])?;
        let escaped = rest.strip_suffix(['\'', '"']).unwrap_or(rest);
        Some(Self {
            is_bytes: prefix == "b",
            escaped,
            content: unescaped(escaped),
        })
    }

    fn description(&self) -> String {
        let count = self.content.chars().count();
        let unit = if self.is_bytes { "byte" } else { "character" };
        let plural = if count == 1 { "" } else { "s" };
        format!("a string of {count} {unit}{plural}")
    }
}
