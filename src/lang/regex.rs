//! Drops the anchors and lookarounds of a regular expression, and changes its quantifiers.

use std::ops::Range;

use super::words::shorten;

/// Of one pattern. Each further one tells less.
const MOST_QUANTIFIERS: usize = 3;

/// Whether each anchor can matter. Python's `match` and `fullmatch` bring their own.
pub struct Anchors {
    pub start: bool,
    pub end: bool,
}

/// Each as a part of the pattern, its replacement and a hint.
pub fn edits(text: &str, anchors: Anchors) -> Vec<(Range<usize>, &'static str, String)> {
    let mut edits = Vec::new();
    let mut replace = |part: Range<usize>, new: &'static str, case: String| {
        let hint = format!("Add a test in which {case}, and assert on the outcome.");
        edits.push((part, new, hint));
    };
    if anchors.start && text.starts_with('^') && !text[1..].trim_start_matches('(').starts_with('.')
    {
        replace(
            0..1,
            "",
            "other text comes before a match of the pattern".to_owned(),
        );
    }
    let rest = text.strip_suffix('$').or(text.strip_suffix("\\Z"));
    let takes_all =
        |it: &str| it.trim_end_matches([')', '*', '+']).ends_with('.') || it.ends_with('\\');
    if let Some(rest) = rest.filter(|it| anchors.end && !takes_all(it)) {
        replace(
            rest.len()..text.len(),
            "",
            "other text follows a match of the pattern".to_owned(),
        );
    }
    let Parts {
        quantifiers,
        lookarounds,
    } = parts(text);
    for group in lookarounds {
        let case = format!(
            "only `{}` keeps the pattern from matching",
            shorten(&text[group.clone()])
        );
        replace(group, "", case);
    }
    for (atom, quantifier) in quantifiers.into_iter().take(MOST_QUANTIFIERS) {
        let what = shorten(&text[atom..quantifier.start]);
        let (new, case) = match &text[quantifier.clone()] {
            // With `*`, a pattern mostly just takes malformed text that nobody wants a test for.
            "+" => continue,
            "*" => ("+", format!("the text matches without any `{what}`")),
            "?" => (
                "",
                format!("the text matches without the optional `{what}`"),
            ),
            open if open.ends_with(",}") => ("*", format!("the text has too few of `{what}`")),
            _ => ("+", format!("the text has too many or too few of `{what}`")),
        };
        replace(quantifier, new, case);
    }
    edits
}

struct Parts {
    /// Each with the start of what it repeats. Those of `.` are left out, since any text fits them.
    quantifiers: Vec<(usize, Range<usize>)>,
    lookarounds: Vec<Range<usize>>,
}

fn parts(pattern: &str) -> Parts {
    let mut lookarounds = Vec::new();
    let (mut found, mut groups, mut atom) = (Vec::new(), Vec::new(), None);
    let mut at = 0;
    while let Some(letter) = pattern[at..].chars().next() {
        let rest = &pattern[at..];
        let mut length = letter.len_utf8();
        match letter {
            '*' | '+' | '?' => found.extend(atom.take().map(|it| (it, at..at + 1))),
            '{' if let Some(count) = count_length(rest) => {
                length = count;
                found.extend(atom.take().map(|it| (it, at..at + count)));
            }
            '(' => {
                groups.push(at);
                atom = None;
            }
            ')' => {
                atom = groups.pop();
                let looks = |start: &usize| {
                    ["(?=", "(?!", "(?<=", "(?<!"]
                        .iter()
                        .any(|it| pattern[*start..].starts_with(it))
                };
                if let Some(start) = atom.filter(looks) {
                    let group = &pattern[start..at];
                    // A lookbehind has a fixed width, and a group may be referred to by its number.
                    if group.starts_with("(?<") {
                        found.truncate(found.partition_point(|it: &(usize, _)| it.0 < start));
                    }
                    let has_groups = group.matches('(').count()
                        > group.matches("(?").count() + group.matches("\\(").count();
                    lookarounds.extend((!has_groups).then_some(start..at + 1));
                }
            }
            '|' | '^' | '$' | '.' => atom = None,
            '#' if pattern.contains('\n') => {
                (length, atom) = (rest.find('\n').unwrap_or(rest.len()), None)
            }
            '[' => (length, atom) = (class_length(rest), Some(at)),
            '\\' => (length, atom) = (rest.chars().take(2).map(char::len_utf8).sum(), Some(at)),
            _ => atom = Some(at),
        }
        at += length;
    }
    Parts {
        quantifiers: found,
        lookarounds,
    }
}

/// Of a leading `{2}`, `{2,}` or `{2,5}`.
fn count_length(text: &str) -> Option<usize> {
    let end = 1 + text[1..].find(|it: char| !it.is_ascii_digit() && it != ',')?;
    (end > 1 && text[end..].starts_with('}')).then_some(end + 1)
}

/// Of a leading `[...]`, whose first member may be a `]`.
fn class_length(text: &str) -> usize {
    let first = if text.starts_with("[^") { 2 } else { 1 };
    let mut is_escaped = false;
    let end = text.char_indices().skip(first).find(|&(at, letter)| {
        let ends = letter == ']' && at > first && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        ends
    });
    end.map_or(text.len(), |(at, _)| at + 1)
}
