//! Where a Python file's comments and indented blocks are.

use ruff_python_ast::PySourceType;
use ruff_python_ast::token::TokenKind;
use ruff_python_parser::parse_unchecked_source;
use ruff_text_size::Ranged;

use crate::lang::Commentary;
use crate::model::Span;

/// A block is a logical line and whatever is indented under it. A decorator's runs to the end of
/// what it decorates.
pub fn commentary(text: &str) -> Commentary {
    let parsed = parse_unchecked_source(text, PySourceType::Python);
    let mut found = Commentary::default();
    let blocks = &mut found.blocks;
    // Positions in `blocks`: the last logical line with its decorators, and each enclosing one.
    let (mut last, mut enclosing) = (0..0, Vec::new());
    let (mut is_line_start, mut is_decorator, mut end) = (true, false, 0);
    for token in parsed.tokens() {
        let span = Span::new(token.start().to_usize(), token.end().to_usize());
        let ended = match token.kind() {
            TokenKind::Comment => {
                found.comments.push(span);
                None
            }
            TokenKind::NonLogicalNewline | TokenKind::EndOfFile => None,
            TokenKind::Indent => {
                enclosing.push(last.clone());
                None
            }
            TokenKind::Dedent => enclosing.pop(),
            TokenKind::Newline => {
                is_line_start = true;
                Some(last.clone())
            }
            kind => {
                if std::mem::take(&mut is_line_start) {
                    let first = if is_decorator {
                        last.start
                    } else {
                        blocks.len()
                    };
                    blocks.push(span);
                    (last, is_decorator) = (first..blocks.len(), kind == TokenKind::At);
                }
                end = span.end;
                None
            }
        };
        for block in &mut blocks[ended.unwrap_or_default()] {
            block.end = end;
        }
    }
    found
}
