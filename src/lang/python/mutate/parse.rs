//! Turns text into a syntax tree that is safe to walk recursively.

use ruff_python_ast::token::{Token, TokenKind};
use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, TraversalSignal};
use ruff_python_ast::{AnyNodeRef, ModModule, PySourceType};
use ruff_python_parser::{Mode, ParseError, Parsed, lexer, parse_unchecked_source};
use ruff_text_size::Ranged;

use super::Unparsable;
use crate::model::Source;

/// CPython's own limit.
const MAX_BRACKETS: usize = 200;
const MAX_DEPTH: usize = 2000;

pub fn parse(source: &Source) -> Result<Parsed<ModModule>, Unparsable> {
    let refuse = |offset: Option<usize>, reason: String| Unparsable {
        line: offset.map(|offset| source.line_at(offset)),
        reason,
    };
    let text = &source.text;
    if let Some(offset) = text.find('\0') {
        return Err(refuse(Some(offset), "holds a null byte".into()));
    }
    // Python would count lines differently from git.
    let mut returns = text.match_indices('\r').map(|(offset, _)| offset);
    if let Some(offset) = returns.find(|&offset| !text[offset..].starts_with("\r\n")) {
        let reason = "a line ends in a lone carriage return; convert it to LF or CRLF";
        return Err(refuse(Some(offset), reason.into()));
    }
    let parsed = parse_within_limits(text).map_err(|(offset, reason)| refuse(offset, reason))?;
    // Ruff's parser wants an exception in `raise; a`, and carries on with an empty name for it.
    let is_after_bare_raise = |error: &&ParseError| {
        let tokens: &[Token] = parsed.tokens();
        let at = tokens.partition_point(|it| it.start() < error.location.start());
        let (before, after) = tokens.split_at(at);
        let kinds = [before.last(), after.first()].map(|it| it.map(Token::kind));
        kinds == [Some(TokenKind::Raise), Some(TokenKind::Semi)]
    };
    match parsed.errors().iter().find(|it| !is_after_bare_raise(it)) {
        Some(error) => Err(refuse(
            Some(error.location.start().to_usize()),
            format!("does not parse: {}", error.error),
        )),
        None => Ok(parsed),
    }
}

/// The tree with whatever the parser recovers around syntax errors.
pub fn parse_leniently(text: &str) -> Option<Parsed<ModModule>> {
    parse_within_limits(text).ok()
}

fn parse_within_limits(text: &str) -> Result<Parsed<ModModule>, (Option<usize>, String)> {
    if u32::try_from(text.len()).is_err() {
        return Err((None, "larger than 4 GiB".into()));
    }
    if has_too_many_open_brackets(text) {
        return Err((
            None,
            format!("brackets are nested more than {MAX_BRACKETS} deep"),
        ));
    }
    let parsed = parse_unchecked_source(text, PySourceType::Python);
    let mut gauge = DepthGauge::default();
    gauge.visit_body(parsed.suite());
    if gauge.too_deep_at.is_some() {
        // Dropping the tree would recurse as deep as it goes.
        std::mem::forget(parsed);
        let reason = format!("an expression is nested or chained more than {MAX_DEPTH} deep");
        return Err((gauge.too_deep_at, reason));
    }
    Ok(parsed)
}

fn has_too_many_open_brackets(text: &str) -> bool {
    let mut lexer = lexer::lex(text, Mode::Module);
    let mut open = 0_usize;
    while open <= MAX_BRACKETS {
        match lexer.next_token() {
            TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace => open += 1,
            TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace => open = open.saturating_sub(1),
            TokenKind::EndOfFile => return false,
            _ => {}
        }
    }
    true
}

#[derive(Default)]
struct DepthGauge {
    depth: usize,
    too_deep_at: Option<usize>,
}

impl SourceOrderVisitor<'_> for DepthGauge {
    fn enter_node(&mut self, node: AnyNodeRef) -> TraversalSignal {
        self.depth += 1;
        if self.depth <= MAX_DEPTH {
            return TraversalSignal::Traverse;
        }
        self.too_deep_at.get_or_insert(node.start().to_usize());
        TraversalSignal::Skip
    }

    fn leave_node(&mut self, _: AnyNodeRef) {
        self.depth -= 1;
    }
}

#[cfg(test)]
mod tests {
    use super::super::find_mutants;
    use super::*;

    /// The number of mutants, found on a stack of the size that callers provide.
    fn count(text: String) -> Result<usize, Unparsable> {
        let find = move || find_mutants(&Source::from_text("m.py", &text), &Default::default());
        let thread = std::thread::Builder::new().stack_size(64 << 20).spawn(find);
        Ok(thread.unwrap().join().unwrap()?.candidates.len())
    }

    fn check_refused(text: &str, line: Option<u32>, reason: &str) {
        let refusal = count(text.to_owned()).unwrap_err();
        assert_eq!(refusal.line, line);
        assert!(refusal.reason.contains(reason), "{}", refusal.reason);
    }

    #[test]
    fn text_that_python_would_not_read_is_refused_with_its_line() {
        check_refused("a = 1\nb = = 2\n", Some(2), "Expected an expression");
        check_refused("a = 1\n'\0'", Some(2), "null byte");
        check_refused("a = 1\r\nb = 2\rc = 3", Some(2), "lone carriage return");
    }

    #[test]
    fn extreme_nesting_is_refused_with_the_limit() {
        let brackets = format!("{}1{}", "(".repeat(5000), ")".repeat(5000));
        check_refused(&brackets, None, "more than 200 deep");
        for link in ["a + ", "-", "not ", "lambda: ", "a if b else ", "a."] {
            check_refused(&(link.repeat(20_000) + "a"), Some(1), "more than 2000 deep");
        }
    }

    #[test]
    fn long_chains_and_large_tables_are_mutated_in_full() {
        assert_eq!(count("a + ".repeat(1900) + "a").unwrap(), 1900);
        assert_eq!(count("a and b and ".repeat(5000) + "a").unwrap(), 20_001);
        let table = format!("TABLE = {{{}}}", "'key': 1, ".repeat(50_000));
        assert_eq!(count(table).unwrap(), 100_000);
    }

    #[test]
    fn a_bare_raise_may_have_a_semicolon() {
        let counts = ["raise\n a - b", "raise; a - b", "raise ;\n a - b"]
            .map(|body| count(format!("try: a\nexcept E:\n {body}\n")).unwrap());
        assert!(counts[0] > 0 && counts == [counts[0]; 3], "{counts:?}");
        check_refused("raise;;", Some(1), "does not parse");
    }

    #[test]
    fn the_newest_syntax_is_accepted() {
        let text = "def f[T = int](a):\n try: t'{a + a}'\n except A, B: f'{f'{a - a}'}'";
        assert_eq!(count(text.into()).unwrap(), 4);
    }
}
