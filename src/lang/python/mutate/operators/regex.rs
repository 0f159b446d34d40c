//! Finds the strings that are regular expressions, and edits those.

use ruff_python_ast::AnyNodeRef;
use ruff_text_size::Ranged;

use super::super::syntax::{assigned, dotted_name, last_name, lists};
use super::strings::{content, replace_within};
use super::{Position, Proposer};
use crate::lang::regex::{self, Anchors};

const SEARCHES: &str = "findall finditer search split sub subn";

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
    let anchors = Anchors {
        start: anchors.start && piece.start() == whole.start(),
        end: anchors.end && piece.end() == whole.end(),
    };
    for (part, new, hint) in regex::edits(text, anchors) {
        replace_within(range, part, new.to_owned(), hint, out);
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
            r"\d{5}é*?(?:b)?",
            &[r"\d+é*?(?:b)?", r"\d{5}é+?(?:b)?", r"\d{5}é*?(?:b)"],
        );
        check_in(code, r"a+b+?c?", &["a+b+?c"]);
        check_in(code, r"[]*\]+]*a{2,}", &[r"[]*\]+]+a{2,}", r"[]*\]+]*a*"]);
        check_in(code, r"\+.*a{b(?:c)[", &["XX"]);
        check_in("re.match(r'''@''', a)", "a # why?\nb", &["XX"]);
    }
}
