//! A file's text and tokens: what the syntax tree leaves out.

use crate::lang::words::{EXCERPT_LENGTH, shorten};
use ruff_python_ast::token::{Token, TokenKind};
use ruff_text_size::{Ranged, TextRange, TextSize};

#[derive(Clone, Copy)]
pub struct Code<'a> {
    text: &'a str,
    tokens: &'a [Token],
}

impl<'a> Code<'a> {
    pub fn new(text: &'a str, tokens: &'a [Token]) -> Self {
        Self { text, tokens }
    }

    pub fn text(self, node: impl Ranged) -> &'a str {
        &self.text[node.range()]
    }

    pub fn between(self, start: TextSize, end: TextSize) -> &'a str {
        self.text(TextRange::new(start, end))
    }

    /// The tokens from `offset` on, without comments and layout.
    pub fn tokens_from(self, offset: TextSize) -> impl Iterator<Item = &'a Token> {
        let first = self.tokens.partition_point(|token| token.start() < offset);
        self.tokens[first..].iter().filter(is_significant)
    }

    pub fn token_before(self, offset: TextSize) -> Option<&'a Token> {
        let end = self.tokens.partition_point(|token| token.start() < offset);
        self.tokens[..end].iter().rfind(is_significant)
    }

    /// The operator between two operands, which may be two words and have parentheses beside it.
    pub fn operator_between(self, left: impl Ranged, right: impl Ranged) -> TextRange {
        self.tokens_from(left.end())
            .take_while(|token| token.start() < right.start())
            .filter(|token| !matches!(token.kind(), TokenKind::Lpar | TokenKind::Rpar))
            .map(Ranged::range)
            .reduce(TextRange::cover)
            .unwrap_or(TextRange::new(left.end(), right.start()))
    }

    pub fn is_called(self, name: impl Ranged) -> bool {
        self.text[name.end().to_usize()..].starts_with('(')
    }

    pub fn is_in_parentheses(self, node: impl Ranged) -> bool {
        self.token_before(node.start()).map(Token::kind) == Some(TokenKind::Lpar)
            && self.tokens_from(node.end()).next().map(Token::kind) == Some(TokenKind::Rpar)
    }

    /// An item of a list with one of its commas, reaching onto no other item's line.
    pub fn with_comma(self, item: impl Ranged) -> TextRange {
        let on_one_line = |start: TextSize, end: TextSize| !self.between(start, end).contains('\n');
        let mut after = self.tokens_from(item.end());
        if let Some(comma) = after.next().filter(|it| it.kind() == TokenKind::Comma) {
            let next = after.next().map(Ranged::start);
            let end = next.filter(|&next| on_one_line(comma.end(), next));
            return TextRange::new(item.start(), end.unwrap_or(comma.end()));
        }
        match self.token_before(item.start()) {
            Some(comma)
                if comma.kind() == TokenKind::Comma && on_one_line(comma.end(), item.start()) =>
            {
                comma.range().cover(item.range())
            }
            _ => item.range(),
        }
    }

    /// `replacement`, with a space on either side where it would fuse with a neighbouring token.
    pub fn spaced(self, range: TextRange, replacement: &str) -> String {
        let before = self.text[..range.start().to_usize()].chars().next_back();
        let after = self.text[range.end().to_usize()..].chars().next();
        let gap = |left: Option<char>, right: Option<char>| match left.zip(right) {
            // In an f-string, two braces are an escape.
            Some(('{', '{')) => " ",
            Some((left, right)) if is_word(left) && is_word(right) => " ",
            _ => "",
        };
        let first = replacement.chars().next().or(after);
        let last = replacement.chars().next_back();
        format!("{}{replacement}{}", gap(before, first), gap(last, after))
    }

    /// Whole tokens as one short line without comments, for a hint.
    pub fn excerpt(self, node: impl Ranged) -> String {
        let mut line = String::new();
        let mut done = node.start();
        let tokens = self.tokens_from(node.start());
        for token in tokens.take_while(|token| token.end() <= node.end()) {
            let (gap, text) = (self.between(done, token.start()), self.text(token));
            let hugs_bracket = line.ends_with(['(', '[', '{']) || text.starts_with([')', ']', '}']);
            if !gap.is_empty() && !hugs_bracket {
                line.push(' ');
            }
            line.extend(text.chars().take(4 * EXCERPT_LENGTH));
            done = token.end();
            if line.len() >= 4 * EXCERPT_LENGTH {
                break;
            }
        }
        shorten(&line)
    }
}

fn is_significant(token: &&Token) -> bool {
    use TokenKind::{Dedent, Indent, Newline};
    !token.kind().is_trivia() && !matches!(token.kind(), Newline | Indent | Dedent)
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || !c.is_ascii()
}
