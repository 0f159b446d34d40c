//! Switches off one clause of an SQL text. Its placeholders stay, so that the statement still runs.

use std::ops::Range;

use ruff_python_ast::AnyNodeRef;

use super::super::code::shorten;
use super::super::syntax::lists;
use super::queries::{may_feed_a_write, mentions_a_write};
use super::strings::{content, replace_within};
use super::{Position, Proposer};

const CLAUSES: &str =
    "except fetch for group having intersect limit offset order returning union where window ;";
/// Each piece of a longer text would read all the others.
const MOST_PIECES: usize = 100;

/// A word or a `;` outside any quotes and parentheses, in lower case.
type Word = (String, Range<usize>);

pub fn propose(position: Position, out: &mut Proposer) {
    let (AnyNodeRef::StringLiteral(piece), AnyNodeRef::ExprStringLiteral(whole)) =
        (position.node, position.parent().node)
    else {
        return;
    };
    let pieces = whole.value.as_slice();
    let first_word = pieces[0]
        .value
        .split_whitespace()
        .next()
        .unwrap_or_default();
    if !lists(
        "delete select update with",
        &first_word.to_ascii_lowercase(),
    ) || pieces.len() > MOST_PIECES
    {
        return;
    }
    let texts = pieces
        .iter()
        .map(|it| (it.range, position.code.text(content(it))));
    let before: usize = texts
        .clone()
        .take_while(|it| it.0 != piece.range)
        .map(|it| it.1.len())
        .sum();
    let (text, own) = (String::from_iter(texts.map(|it| it.1)), content(piece));
    if !mentions_a_write(&text) && may_feed_a_write(position) {
        return;
    }
    for (part, new, case) in edits(&text) {
        if part.start >= before && part.end <= before + own.len().to_usize() {
            let hint = format!("Add a test in which {case}, and assert on the rows.");
            replace_within(own, part.start - before..part.end - before, new, hint, out);
        }
    }
}

/// Each with its replacement, and the case that shows it.
fn edits(text: &str) -> Vec<(Range<usize>, String, String)> {
    let words = words(text);
    let has = |wanted: &str| words.iter().any(|it| it.0 == wanted);
    let mut edits = Vec::new();
    if !has("from") && !has("set") {
        return edits;
    }
    let writes = mentions_a_write(text);
    for (index, (word, range)) in words.iter().enumerate() {
        if !lists("distinct having limit order where", word) {
            continue;
        }
        let rest = &words[index + 1..];
        let length = rest.iter().take_while(|it| !lists(CLAUSES, &it.0)).count();
        let end = || rest.get(length).map_or(text.len(), |it| it.1.start);
        let clause = || trimmed(text, range.start..end());
        let is_literal = || !text[clause()].contains(['?', '%', ':', '$', '{', '@']) && length > 0;
        match word.as_str() {
            "where" if writes => {
                let new = format!("{} 1 = 0 AND", &text[range.clone()]);
                edits.push((
                    range.clone(),
                    new,
                    "this statement changes a row".to_owned(),
                ));
            }
            _ if writes => {}
            "where" | "having" => {
                for part in conditions(text, range.end..end(), &rest[..length]) {
                    let case = format!(
                        "a row is left out by `{}` alone",
                        shorten(&text[part.clone()])
                    );
                    edits.push((part.clone(), format!("(1 = 1 OR {})", &text[part]), case));
                }
            }
            "order" if length > 1 && is_literal() => edits.push((
                clause(),
                String::new(),
                "the rows are stored in another order".to_owned(),
            )),
            "limit" if is_literal() && !has("offset") => edits.push((
                clause(),
                String::new(),
                "there are more rows than the limit".to_owned(),
            )),
            "distinct" if index == 1 && rest.first().is_some_and(|it| it.0 != "on") => {
                edits.push((
                    range.clone(),
                    String::new(),
                    "a row would occur twice".to_owned(),
                ))
            }
            _ => {}
        }
    }
    edits
}

/// What `AND` joins in a clause, or else all of it. A condition that other code completes is left out.
fn conditions(text: &str, clause: Range<usize>, words: &[Word]) -> Vec<Range<usize>> {
    let (mut parts, mut start) = (Vec::new(), clause.start);
    if !words.iter().any(|it| lists("between case or", &it.0)) {
        for (_, and) in words.iter().filter(|it| it.0 == "and") {
            parts.push(std::mem::replace(&mut start, and.end)..and.start);
        }
    }
    let is_whole = |it: &str| {
        let is_paired = it.matches('(').count() == it.matches(')').count()
            && it.matches('\'').count().is_multiple_of(2);
        is_paired
            && !it.contains("--")
            && !it.starts_with("1=1")
            && !it.starts_with("1 = 1")
            && it.ends_with(|end: char| end.is_alphanumeric() || "?')}\"".contains(end))
    };
    let parts = parts
        .into_iter()
        .chain(std::iter::once(start..clause.end))
        .map(|it| trimmed(text, it));
    parts.filter(|it| is_whole(&text[it.clone()])).collect()
}

/// Without the spaces around it, among them an escaped line break.
fn trimmed(text: &str, part: Range<usize>) -> Range<usize> {
    let blank = text[part.clone()].replace("\\n", "  ");
    let start = part.end - blank.trim_start().len();
    start..start + blank.trim().len()
}

fn words(text: &str) -> Vec<Word> {
    let (mut words, mut depth, mut is_quoted) = (Vec::<Word>::new(), 0, false);
    let mut letters = text.char_indices();
    while let Some((at, letter)) = letters.next() {
        match letter {
            '\\' if text[at + 1..].starts_with(['n', 't']) => _ = letters.next(),
            '\'' | '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '(' => depth += 1,
            ')' => depth -= 1,
            _ if depth != 0 => {}
            ';' => words.push((";".to_owned(), at..at + 1)),
            // A name such as `:limit` or `t.order` is no keyword.
            _ if letter.is_alphanumeric() || "_.:@".contains(letter) => {
                if words.last().is_none_or(|it| it.1.end != at || it.0 == ";") {
                    words.push((String::new(), at..at));
                }
                if let Some((word, range)) = words.last_mut() {
                    word.push(letter.to_ascii_lowercase());
                    range.end = at + letter.len_utf8();
                }
            }
            _ => {}
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use crate::lang::python::mutate::examples::check;
    use crate::model::Operator::Constant;

    #[track_caller]
    fn check_text(text: &str, expected: &[&str]) {
        let expected = Vec::from_iter(expected.iter().map(|it| format!("f(\"{it}\")")));
        check(
            Constant,
            &format!("f(\"{text}\")"),
            &Vec::from_iter(expected.iter().map(String::as_str)),
        );
    }

    #[test]
    fn each_condition_of_a_query_is_switched_off() {
        check_text(
            "select a from t where b = ? and c = 'x and y';",
            &[
                "select a from t where (1 = 1 OR b = ?) and c = 'x and y';",
                "select a from t where b = ? and (1 = 1 OR c = 'x and y');",
            ],
        );
        check_text(
            r"SELECT a FROM t WHERE b BETWEEN 1 AND :limit\n",
            &[r"SELECT a FROM t WHERE (1 = 1 OR b BETWEEN 1 AND :limit)\n"],
        );
    }

    #[test]
    fn order_limit_and_distinct_are_dropped() {
        check_text(
            "SELECT DISTINCT a FROM t ORDER BY a DESC LIMIT 1",
            &[
                "SELECT  a FROM t ORDER BY a DESC LIMIT 1",
                "SELECT DISTINCT a FROM t  LIMIT 1",
                "SELECT DISTINCT a FROM t ORDER BY a DESC ",
            ],
        );
    }

    #[test]
    fn a_statement_that_writes_never_reaches_more_rows() {
        check_text(
            "DELETE FROM t WHERE a = ?",
            &["DELETE FROM t WHERE 1 = 0 AND a = ?"],
        );
        check_text("WITH d AS (DELETE FROM t) SELECT a FROM d LIMIT 1", &["XX"]);
    }

    #[test]
    fn a_query_beside_a_write_keeps_its_conditions() {
        check(
            Constant,
            "delete(a, 'select a from t where b')",
            &["delete(a, 'XX')"],
        );
    }

    #[test]
    fn each_piece_gets_its_own_clauses() {
        check_text(
            r#"select a from t " "where b"#,
            &[
                r#"XX" "where b"#,
                r#"select a from t " "where (1 = 1 OR b)"#,
            ],
        );
    }

    #[test]
    fn prose_and_unfinished_clauses_are_ordinary_text() {
        for text in [
            "Select where to go",
            "select a from t where b = ",
            "select a from t limit ?",
        ] {
            check_text(text, &["XX"]);
        }
    }
}
