//! Where a Rust file's comments, items, statements and match arms are.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};

use super::syntax;
use crate::lang::Commentary;
use crate::model::Span;

pub fn commentary(text: &str) -> Commentary {
    let read = |file: &syn::File| {
        let mut literals = Vec::new();
        find_literals(file.to_token_stream(), &mut literals);
        // The lexer turns a doc comment into a literal with the comment's span.
        literals.retain(|literal| !text[literal.start..].starts_with('/'));
        literals.sort();
        let mut blocks = Blocks::default();
        blocks.visit_file(file);
        Commentary {
            comments: comments(text, &literals),
            blocks: blocks.0,
        }
    };
    syntax::with_file(text, read).unwrap_or_default()
}

fn find_literals(tokens: TokenStream, literals: &mut Vec<Span>) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => find_literals(group.stream(), literals),
            TokenTree::Literal(literal) => literals.push(syntax::bytes(literal.span())),
            TokenTree::Ident(_) | TokenTree::Punct(_) => {}
        }
    }
}

/// The lexer drops comments, but outside a literal nothing else starts as they do.
fn comments(text: &str, literals: &[Span]) -> Vec<Span> {
    let (mut comments, mut done) = (Vec::new(), 0);
    for (start, _) in text.match_indices('/') {
        let before = literals.partition_point(|literal| literal.start <= start);
        if start < done
            || literals[..before]
                .last()
                .is_some_and(|last| start < last.end)
        {
            continue;
        }
        let rest = &text[start..];
        done = start
            + match rest.as_bytes().get(1) {
                Some(b'/') => rest.find('\n').unwrap_or(rest.len()),
                Some(b'*') => block_comment_length(rest.as_bytes()),
                _ => continue,
            };
        comments.push(Span::new(start, done));
    }
    comments
}

fn block_comment_length(text: &[u8]) -> usize {
    let (mut depth, mut length) = (1, 2);
    while depth > 0 && length < text.len() {
        (depth, length) = match text[length..] {
            [b'/', b'*', ..] => (depth + 1, length + 2),
            [b'*', b'/', ..] => (depth - 1, length + 2),
            _ => (depth, length + 1),
        };
    }
    length
}

#[derive(Default)]
struct Blocks(Vec<Span>);

macro_rules! note_blocks {
    ($($method:ident: $node:ident),*) => {$(
        fn $method(&mut self, node: &'ast syn::$node) {
            self.0.push(syntax::span_of(node));
            visit::$method(self, node);
        }
    )*};
}

impl<'ast> Visit<'ast> for Blocks {
    note_blocks!(
        visit_item: Item, visit_impl_item: ImplItem, visit_trait_item: TraitItem,
        visit_stmt: Stmt, visit_arm: Arm, visit_block: Block
    );
}
