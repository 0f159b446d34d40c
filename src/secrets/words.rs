//! Splits text into the words by which its origin is judged.

use std::ops::Range;

/// Random text that is shorter than this cannot be told from a name such as `sha256sum`.
const SHORTEST_TOKEN: usize = 12;
const LONGEST_PLAIN_WORD: usize = 14;

/// Each run of letters and digits.
pub fn words(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    runs(text, char::is_alphanumeric)
}

/// Words with what joins them in a key or a password, but not in a path, a URL or a list.
pub fn compounds(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    runs(text, |it| it.is_alphanumeric() || "-_+!#$%^&~".contains(it))
}

pub fn runs(
    text: &str,
    belongs: impl Fn(char) -> bool,
) -> impl Iterator<Item = (Range<usize>, &str)> {
    let runs = text.split(move |it| !belongs(it));
    runs.filter(|run| !run.is_empty()).map(|run| {
        let start = run.as_ptr().addr() - text.as_ptr().addr();
        (start..start + run.len(), run)
    })
}

/// Whether the span cuts no word of `text` in two.
pub fn is_whole(text: &str, span: &Range<usize>) -> bool {
    let cuts = |at: usize| {
        text[..at].ends_with(char::is_alphanumeric) && text[at..].starts_with(char::is_alphanumeric)
    };
    !cuts(span.start) && !cuts(span.end)
}

pub fn is_digits(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|it| it.is_ascii_digit())
}

/// Whether it could be a word of a sentence.
pub fn is_plain(word: &str) -> bool {
    word.len() <= LONGEST_PLAIN_WORD && word.chars().all(char::is_alphabetic)
}

pub fn mixes_letters_and_digits(text: &str) -> bool {
    text.contains(|it: char| it.is_ascii_digit()) && text.contains(char::is_alphabetic)
}

/// Whether it looks generated, as a key does.
pub fn is_token(word: &str) -> bool {
    word.len() >= SHORTEST_TOKEN && mixes_letters_and_digits(word)
}

/// Undoes the escapes with which Python and Rust write a string.
pub fn unescaped(text: &str) -> String {
    let (mut plain, mut rest) = (String::new(), text);
    while let Some((before, escape)) = rest.split_once('\\') {
        let (letter, length) = first_escape(escape).unwrap_or(('\\', 0));
        plain.push_str(before);
        plain.push(letter);
        rest = &escape[length..];
    }
    plain + rest
}

/// The character that the text after a backslash stands for, and how long that text is.
fn first_escape(text: &str) -> Option<(char, usize)> {
    let coded = |digits: Range<usize>, length| {
        let code = u32::from_str_radix(text.get(digits)?, 16).ok()?;
        Some((char::from_u32(code)?, length))
    };
    match text.chars().next()? {
        'u' if text.starts_with("u{") => text.find('}').and_then(|end| coded(2..end, end + 1)),
        'x' => coded(1..3, 3),
        'u' => coded(1..5, 5),
        'U' => coded(1..9, 9),
        'n' => Some(('\n', 1)),
        'r' => Some(('\r', 1)),
        't' => Some(('\t', 1)),
        '0' => Some(('\0', 1)),
        other => Some((other, other.len_utf8())),
    }
}
