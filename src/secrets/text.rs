//! Masks text. The less of it is fang's own wording, the stricter the rule.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::Secrets;
use super::sources::Kind;
use super::words::{compounds, is_digits, is_plain, is_token, runs, unescaped, words};
use crate::credentials::{self, pattern, replace};

/// Numbers with fewer digits are too common to give anything away.
const FEWEST_DIGITS: usize = 3;
/// A number with this many digits can hold a whole secret, or a digest of one.
const MANY_DIGITS: usize = 7;
/// Of the count that a runner adds to a parameter's name, as in `case12`.
const LONGEST_COUNT: usize = 3;

/// The words of test runners' commands and ids, and those of Python's own exceptions.
static VOCABULARY: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("vocabulary.txt").split_whitespace().collect());
/// Of a test id within other text.
static PARAMETERS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)(?:::\w+|\btest\w*)\[(.*?)(?:\](?:[\s,.:`)]|$)|$)"));
/// A library may have made such a name from a parameter.
static TEST_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"\w(?:\.|::)(test\w+)"));

type Spans = Vec<Range<usize>>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Author {
    Fang,
    Program,
}

impl Secrets<'_> {
    /// For a command, and for fang's own sentences, which may quote commands and test ids.
    pub fn message(&self, text: &str) -> String {
        // The usual commands need no look at the project.
        if words(text).all(|(_, word)| VOCABULARY.contains(word)) {
            return credentials::mask(text);
        }
        let mut spans = self.suspects(text, Author::Fang);
        for name in groups(&TEST_NAME, text) {
            spans.extend(within(name, text, |name| self.untracked_words(name)));
        }
        replace(text, spans)
    }

    /// For what a test run, a compiler or another tool printed, which must stay readable.
    pub fn output(&self, text: &str) -> String {
        // A colour code would join the word after it, and a highlight would split a value.
        let text = anstream::adapter::strip_str(text).to_string();
        replace(&text, self.suspects(&text, Author::Program))
    }

    /// Whether a text that cannot be masked, such as another tool's state, holds a known value.
    pub fn are_in(&self, text: &str) -> bool {
        !self.known_values(text, Author::Fang).is_empty()
    }

    /// Keeps only what is made of tracked words.
    pub(super) fn test_id(&self, id: &str) -> String {
        let parameters = id.find('[').unwrap_or(id.len());
        let mut spans = self.known_values(id, Author::Program);
        spans.extend(self.untracked_words(&id[..parameters]));
        spans.extend(within(parameters..id.len(), id, |it| {
            self.untracked_runs(it)
        }));
        replace(id, spans)
    }

    /// After `SomeError: ` the words are the program's, so only tracked ones are kept.
    pub(super) fn crash(&self, detail: &str) -> String {
        let detail = self.message(detail);
        let start = detail.find(": ").unwrap_or(detail.len());
        let mut spans = self.known_values(&detail, Author::Program);
        spans.extend(within(start..detail.len(), &detail, |it| {
            self.untracked_runs(it)
        }));
        replace(&detail, spans)
    }

    /// Numbers are mostly worked out and not quoted, so only a suspect one must be tracked.
    pub(super) fn is_public_number(&self, digits: &str) -> bool {
        let length = digits.trim_start_matches('0').len();
        if length < FEWEST_DIGITS {
            return true;
        }
        let private = self.private();
        // Any number could have been worked out from a secret one.
        let is_suspect =
            length >= MANY_DIGITS || private.has_secret_number || private.has_number(digits);
        !is_suspect || self.public().has_word(digits)
    }

    fn is_all_public(&self, text: &str) -> bool {
        words(text).all(|(_, word)| self.is_public_word(word))
    }

    fn is_public_word(&self, word: &str) -> bool {
        if is_digits(word) {
            return self.is_public_number(word);
        }
        // A word that is not in the tracked text costs a whole search, so that comes last.
        VOCABULARY.contains(&*word.to_lowercase())
            || self.is_generated_id(word)
            || self.public().has_word(word)
    }

    /// pytest names a value that it cannot print by its parameter and its position, as in
    /// `case12`. Any other word with digits at its end may be a weak password.
    fn is_generated_id(&self, word: &str) -> bool {
        let stem = word.trim_end_matches(|it: char| it.is_ascii_digit());
        let count = &word[stem.len()..];
        let is_position =
            (1..=LONGEST_COUNT).contains(&count.len()) && (count == "0" || !count.starts_with('0'));
        // It also counts ids that repeat.
        let is_constant = matches!(stem, "None" | "True" | "False");
        is_position
            && self.is_public_number(count)
            && !credentials::is_secret_name(stem)
            && (is_constant || self.public().has_parameter(stem))
    }

    fn suspects(&self, text: &str, author: Author) -> Spans {
        let mut spans = credentials::find(text);
        spans.extend(self.known_values(text, author));
        for (span, compound) in compounds(text) {
            let has = |is_such: fn(&str) -> bool| words(compound).any(|(_, word)| is_such(word));
            let has_fragment = || self.private().has_fragment_in(compound);
            let is_suspect = match author {
                Author::Fang => has(|word| !is_plain(word)) && has_fragment(),
                Author::Program => has(is_token) || has_fragment(),
            };
            spans.extend((is_suspect && !self.is_all_public(compound)).then_some(span));
        }
        for parameters in groups(&PARAMETERS, text) {
            spans.extend(within(parameters, text, |it| self.untracked_runs(it)));
        }
        spans
    }

    fn known_values(&self, text: &str, author: Author) -> Spans {
        let is_hidden = |found: &str, (value, kind): &(String, Kind)| {
            // `STAGE=baseline` must not blank that word in fang's own sentences.
            let is_fangs = author == Author::Fang && *kind == Kind::Private && is_plain(value);
            // Nor must `MODE=STRICT` blank a part of `test_strict`.
            let is_chance = is_fangs || (found != value && self.is_all_public(found));
            !is_chance && !self.tracked_values().contains(value)
        };
        let found = self.private().find(text);
        let hidden = found.filter(|(span, value)| is_hidden(&text[span.clone()], value));
        hidden.map(|(span, _)| span).collect()
    }

    fn untracked_words(&self, text: &str) -> Spans {
        let untracked = words(text).filter(|(_, word)| !self.is_public_word(word));
        untracked.map(|(span, _)| span).collect()
    }

    /// Each stretch between spaces, quotes and brackets that has a word which is not tracked.
    fn untracked_runs(&self, text: &str) -> Spans {
        let runs = runs(text, |it| !it.is_whitespace() && !"'\"`[]()".contains(it));
        // The source may have an escape too, or the character that it stands for.
        let is_public = |part| self.is_all_public(&unescaped(part)) || self.is_all_public(part);
        let untracked = runs.filter(|(_, run)| !run.split('-').all(is_public));
        untracked.map(|(span, _)| span).collect()
    }
}

fn groups(pattern: &Regex, text: &str) -> Spans {
    let found = pattern.captures_iter(text.as_bytes());
    found.filter_map(|it| Some(it.get(1)?.range())).collect()
}

/// What `find` finds in a part of `text`, as spans of the whole.
fn within(part: Range<usize>, text: &str, find: impl Fn(&str) -> Spans) -> Spans {
    let spans = find(&text[part.clone()]).into_iter();
    (spans.map(|it| part.start + it.start..part.start + it.end)).collect()
}
