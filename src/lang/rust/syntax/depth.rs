//! Bounds from the tokens alone how deeply the parser would recurse, before it can overflow.

use proc_macro2::{Delimiter, Punct, Spacing, Span, TokenStream, TokenTree};

/// Parsing and walking recurse about once for each operator of an unfinished expression.
const DEEPEST: usize = 1500;
/// What a pair of brackets adds to the depth.
const BRACKET_DEPTH: usize = 6;
const NESTING_KEYWORDS: &[&str] = &["as", "break", "if", "match", "return", "while", "yield"];

/// Where the code becomes too deep, if it does.
pub fn excess(tokens: TokenStream) -> Option<Span> {
    excess_within(tokens, 0)
}

/// The tokens since the last place where everything was finished.
#[derive(Default)]
struct Unfinished {
    depth: usize,
    open_angles: usize,
    in_parameters: bool,
    after_value: bool,
    after_block: bool,
    /// The previous character, where it is part of the same operator.
    joined_to: Option<char>,
}

fn excess_within(tokens: TokenStream, outer: usize) -> Option<Span> {
    let mut state = Unfinished::default();
    for token in tokens {
        state.add(&token);
        let depth = outer + state.depth;
        if depth > DEEPEST {
            return Some(token.span());
        }
        if let TokenTree::Group(group) = token
            && let Some(span) = excess_within(group.stream(), depth + BRACKET_DEPTH)
        {
            return Some(span);
        }
    }
    None
}

impl Unfinished {
    fn add(&mut self, token: &TokenTree) {
        let continues = match token {
            TokenTree::Ident(word) => word == "else" || word == "as",
            TokenTree::Punct(mark) => mark.as_char() != '#',
            TokenTree::Group(_) | TokenTree::Literal(_) => false,
        };
        if std::mem::take(&mut self.after_block) && !continues {
            *self = Self::default();
        }
        match token {
            TokenTree::Punct(mark) => return self.add_mark(mark),
            TokenTree::Group(group) => {
                self.depth += 1;
                self.after_block = group.delimiter() == Delimiter::Brace;
                self.after_value = true;
            }
            TokenTree::Ident(word) => {
                let nests = NESTING_KEYWORDS.iter().any(|keyword| word == keyword);
                self.depth += usize::from(nests);
                self.after_value = !nests && word != "move" && word != "async";
            }
            TokenTree::Literal(_) => self.after_value = true,
        }
        self.joined_to = None;
    }

    fn add_mark(&mut self, mark: &Punct) {
        let is_joint = mark.spacing() == Spacing::Joint;
        match (self.joined_to, mark.as_char()) {
            (_, ';') => *self = Self::default(),
            // Among generic arguments or a closure's parameters, a comma finishes nothing.
            (_, ',') if self.open_angles == 0 && !self.in_parameters => *self = Self::default(),
            (Some('<'), '<' | '=') => {
                self.open_angles = self.open_angles.saturating_sub(1);
                self.depth += 1;
            }
            (_, '<') => (self.depth, self.open_angles) = (self.depth + 2, self.open_angles + 1),
            (_, '>') => self.open_angles = self.open_angles.saturating_sub(1),
            (Some('|'), '|') if !self.in_parameters => self.depth += 1,
            (_, '|') => {
                self.in_parameters = !self.after_value && !self.in_parameters;
                self.depth += 1;
            }
            // An attribute, such as a line of documentation, takes back what the one before added.
            (_, '#') => self.depth = self.depth.saturating_sub(2),
            (_, ':' | '\'' | ',') | (Some('.'), '=') => {}
            // A range after a value cannot nest, and long patterns are made of them.
            (_, '.') if self.after_value && is_joint => {
                self.joined_to = Some('.');
                return;
            }
            (Some('.'), '.') if self.after_value => {}
            _ => self.depth += 1,
        }
        self.after_value = false;
        self.joined_to = is_joint.then_some(mark.as_char());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_flat_code_is_not_taken_for_deep_code() {
        for flat in [
            "//! Text.\n".repeat(5000),
            "/// Text.\n".repeat(5000),
            "fn f() { g(); }\n".repeat(5000),
            "-1, A << 2, a || b, ".repeat(5000),
            "A if a <= b => f(|a, b| a), ".repeat(5000),
            "'a'..='b' | ".repeat(1400),
        ] {
            assert!(excess(flat.parse().unwrap()).is_none(), "{}", &flat[..30]);
        }
    }
}
