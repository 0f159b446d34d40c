//! Drops the anchors and lookarounds of a regular expression, and changes its quantifiers.

use std::ops::Range;

use ruff_python_ast::AnyNodeRef;
use ruff_text_size::Ranged;

use super::super::code::shorten;
use super::super::syntax::{assigned, dotted_name, last_name, lists};
use super::strings::{content, replace_within};
use super::{Position, Proposer};

const SEARCHES: &str = "findall finditer search split sub subn";
/// Of one piece of a pattern. Each further one tells less.
const MOST_QUANTIFIERS: usize = 3;

/// Whether each anchor can matter. `match` and `fullmatch` bring their own.
struct Anchors {
    start: bool,
    end: bool,
}

pub fn propose(position: Position, out: &mut Proposer) {
    let AnyNodeRef::StringLiteral(piece) = position.node else {
        return;
    };
    let (whole, range) = (position.parent(), content(piece));
    let text = position.code.text(range);
    let by_its_look =
        (piece.flags.prefix().is_raw() && looks_like_a_pattern(text)).then_some(Anchors {
            start: false,
            end: false,
        });
    let Some(anchors) = use_as_pattern(whole, text, out).or(by_its_look) else {
        return;
    };
    // Elsewhere a backslash may be the string's, and not the pattern's.
    if text.contains('\\') && !piece.flags.prefix().is_raw() {
        return;
    }
    let mut replace = |part: Range<usize>, new: &str, case: String| {
        let hint = format!("Add a test in which {case}, and assert on the outcome.");
        replace_within(range, part, new.to_owned(), hint, out);
    };
    if anchors.start
        && piece.start() == whole.start()
        && text.starts_with('^')
        && !text[1..].trim_start_matches('(').starts_with('.')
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
    if let Some(rest) =
        rest.filter(|it| anchors.end && piece.end() == whole.end() && !takes_all(it))
    {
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
            "+" => (
                "*",
                format!("the text lacks the `{what}` that the pattern needs"),
            ),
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
}

fn use_as_pattern(string: Position, text: &str, out: &Proposer) -> Option<Anchors> {
    if let AnyNodeRef::Keyword(keyword) = string.parent().node {
        // A glob goes by the same names.
        let is_regex = lists("pattern regex", keyword.arg.as_ref()?)
            && (text.starts_with('^') || text.ends_with('$'));
        return is_regex.then_some(Anchors {
            start: true,
            end: true,
        });
    }
    let call = string
        .call()
        .filter(|it| string.is_some(it.arguments.args.first()))?;
    let methods = match dotted_name(&call.func)[..] {
        ["re" | "regex", "compile"] => {
            let target = assigned(string.parent().parent().parent().node).first();
            Vec::from_iter(
                target
                    .into_iter()
                    .flat_map(|it| out.names.attributes_of(last_name(it))),
            )
        }
        ["re" | "regex", method] if lists(SEARCHES, method) || method.ends_with("match") => {
            vec![method]
        }
        _ => return None,
    };
    Some(Anchors {
        start: methods.iter().any(|it| lists(SEARCHES, it)),
        end: methods != ["fullmatch"],
    })
}

/// For a pattern in a table, which other code compiles.
fn looks_like_a_pattern(text: &str) -> bool {
    let signs = r"(?: (?= (?! (?< (?P< \d+ \d* \d{ \s+ \s* \w+ \w*";
    signs.split(' ').any(|it| text.contains(it))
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

#[cfg(test)]
mod tests {
    use crate::lang::python::mutate::examples::check;
    use crate::model::Operator::Constant;

    #[track_caller]
    fn check_in(code: &str, pattern: &str, expected: &[&str]) {
        let expected = Vec::from_iter(expected.iter().map(|it| code.replace('@', it)));
        check(
            Constant,
            &code.replace('@', pattern),
            &Vec::from_iter(expected.iter().map(String::as_str)),
        );
    }

    #[test]
    fn an_anchor_is_dropped_where_it_can_matter() {
        check_in("re.search('@', a)", "^a$", &["a$", "^a"]);
        check_in("re.match('@', a)", "^a$", &["^a"]);
        check_in("re.fullmatch('@', a)", "^a$", &["XX"]);
        check_in("re.search(r'@', a)", r"^.a\$", &["XX"]);
        check_in("A = re.compile('@'); A.match(a)", "^a", &["XX"]);
        check_in("A = re.compile('@'); A.sub(a, b)", "^a", &["a"]);
        check_in("glob(pattern='@')", "a*", &["XX"]);
    }

    #[test]
    fn a_pattern_in_a_table_is_known_by_its_look() {
        check_in("RULES = [r'@']", r"^\w*(?!a)", &[r"^\w+(?!a)", r"^\w*"]);
        check_in("PATHS = [r'@']", r"C:\data\*", &["XX"]);
    }

    #[test]
    fn no_edit_breaks_the_pattern_or_its_string() {
        check_in("re.match(r'@', a)", r"(?<=a{3})(?=(b))\1", &[r"(?=(b))\1"]);
        check_in(r#"re.match("""@""", a)"#, r#"a"$"#, &["XX"]);
    }

    #[test]
    fn quantifiers_change_but_not_what_only_looks_like_one() {
        let code = "re.match(r'@', a)";
        check_in(
            code,
            r"\d{5}é+?(?:b)?",
            &[r"\d+é+?(?:b)?", r"\d{5}é*?(?:b)?", r"\d{5}é+?(?:b)"],
        );
        check_in(code, r"[]*\]+]*a{2,}", &[r"[]*\]+]+a{2,}", r"[]*\]+]*a*"]);
        check_in(code, r"\+.*a{b(?:c)[", &["XX"]);
        check_in("re.match(r'''@''', a)", "a # why?\nb", &["XX"]);
    }
}
