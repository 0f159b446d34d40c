//! Where a node starts and ends. Syn prints the whole node to find that out, which is slow
//! over all the levels of a deep expression, so expressions are asked for their outer tokens.

use proc_macro2::TokenTree;
use quote::{ToTokens, quote};
use syn::{Expr, Stmt};

use super::bytes;
use crate::model::Span;

pub trait Node: ToTokens + Sized {
    /// The text of a node that is known to have no attributes in front.
    fn bare_extent(&self) -> Option<Span> {
        None
    }
}

impl Node for Expr {
    fn bare_extent(&self) -> Option<Span> {
        Some(Span::new(start(self)?, end(self)))
    }
}

impl Node for Stmt {
    fn bare_extent(&self) -> Option<Span> {
        match self {
            Self::Expr(it, None) => it.bare_extent(),
            Self::Expr(it, Some(semicolon)) => Some(Span::new(start(it)?, printed(semicolon).end)),
            Self::Local(it) if it.attrs.is_empty() => Some(Span::new(
                printed(&it.let_token).start,
                printed(&it.semi_token).end,
            )),
            _ => None,
        }
    }
}

impl<T: Node> Node for Box<T> {
    fn bare_extent(&self) -> Option<Span> {
        T::bare_extent(self)
    }
}

macro_rules! printed_nodes {
    ($($node:ty),*) => { $(impl Node for $node {})* };
}

printed_nodes!(
    syn::Arm,
    syn::BinOp,
    syn::Block,
    syn::ExprRange,
    syn::FieldValue,
    syn::ImplItem,
    syn::Item,
    syn::Lit,
    syn::Member,
    syn::Pat,
    syn::Path,
    syn::RangeLimits,
    syn::Signature,
    syn::TraitItem,
    syn::UnOp,
    syn::punctuated::Pair<&syn::FieldValue, &syn::token::Comma>,
    syn::token::Break,
    syn::token::Continue,
    syn::token::Dot,
    syn::token::Let
);

pub fn printed(node: &impl ToTokens) -> Span {
    bytes(syn::spanned::Spanned::span(node))
}

/// `None` if it starts with an attribute.
fn start(expression: &Expr) -> Option<usize> {
    Some(match expression {
        Expr::Assign(syn::ExprAssign {
            attrs, left: first, ..
        })
        | Expr::Await(syn::ExprAwait {
            attrs, base: first, ..
        })
        | Expr::Binary(syn::ExprBinary {
            attrs, left: first, ..
        })
        | Expr::Call(syn::ExprCall {
            attrs, func: first, ..
        })
        | Expr::Cast(syn::ExprCast {
            attrs, expr: first, ..
        })
        | Expr::Field(syn::ExprField {
            attrs, base: first, ..
        })
        | Expr::Index(syn::ExprIndex {
            attrs, expr: first, ..
        })
        | Expr::MethodCall(syn::ExprMethodCall {
            attrs,
            receiver: first,
            ..
        })
        | Expr::Try(syn::ExprTry {
            attrs, expr: first, ..
        }) if attrs.is_empty() => start(first)?,
        Expr::Break(it) if it.attrs.is_empty() => printed(&it.break_token).start,
        Expr::If(it) if it.attrs.is_empty() => printed(&it.if_token).start,
        Expr::Match(it) if it.attrs.is_empty() => printed(&it.match_token).start,
        Expr::Paren(it) if it.attrs.is_empty() => bytes(it.paren_token.span.open()).start,
        Expr::Reference(it) if it.attrs.is_empty() => printed(&it.and_token).start,
        Expr::Return(it) if it.attrs.is_empty() => printed(&it.return_token).start,
        Expr::Unary(it) if it.attrs.is_empty() => printed(&it.op).start,
        Expr::Block(it) if it.attrs.is_empty() && it.label.is_none() => {
            bytes(it.block.brace_token.span.open()).start
        }
        Expr::Closure(it) if it.attrs.is_empty() => {
            let syn::ExprClosure {
                lifetimes,
                constness,
                asyncness,
                capture,
                inputs_begin,
                ..
            } = it;
            printed(&quote!(#lifetimes #constness #asyncness #capture #inputs_begin)).start
        }
        _ => match expression.to_token_stream().into_iter().next()? {
            TokenTree::Punct(mark) if mark.as_char() == '#' => return None,
            first => bytes(first.span()).start,
        },
    })
}

fn end(expression: &Expr) -> usize {
    match expression {
        Expr::Assign(syn::ExprAssign { right: last, .. })
        | Expr::Binary(syn::ExprBinary { right: last, .. })
        | Expr::Break(syn::ExprBreak {
            expr: Some(last), ..
        })
        | Expr::Closure(syn::ExprClosure { body: last, .. })
        | Expr::If(syn::ExprIf {
            else_branch: Some((_, last)),
            ..
        })
        | Expr::Reference(syn::ExprReference { expr: last, .. })
        | Expr::Return(syn::ExprReturn {
            expr: Some(last), ..
        })
        | Expr::Unary(syn::ExprUnary { expr: last, .. }) => end(last),
        Expr::Block(syn::ExprBlock { block, .. })
        | Expr::If(syn::ExprIf {
            then_branch: block, ..
        }) => bytes(block.brace_token.span.close()).end,
        Expr::Call(syn::ExprCall { paren_token, .. })
        | Expr::MethodCall(syn::ExprMethodCall { paren_token, .. })
        | Expr::Paren(syn::ExprParen { paren_token, .. }) => bytes(paren_token.span.close()).end,
        Expr::Await(it) => printed(&it.await_token).end,
        Expr::Cast(it) => printed(&it.ty).end,
        Expr::Field(it) => printed(&it.member).end,
        Expr::Index(it) => bytes(it.bracket_token.span.close()).end,
        Expr::Match(it) => bytes(it.brace_token.span.close()).end,
        Expr::Try(it) => printed(&it.question_token).end,
        _ => printed(expression).end,
    }
}

#[cfg(test)]
mod tests {
    use syn::visit::{self, Visit};

    use super::*;
    use crate::lang::rust::syntax::with_file;

    /// Counts the expressions that it compared.
    struct Comparer(usize);

    impl Visit<'_> for Comparer {
        fn visit_expr(&mut self, expression: &Expr) {
            if let Some(span) = expression.bare_extent() {
                assert_eq!(
                    span,
                    printed(expression),
                    "{}",
                    expression.to_token_stream()
                );
                self.0 += 1;
            }
            visit::visit_expr(self, expression);
        }

        fn visit_stmt(&mut self, statement: &Stmt) {
            assert!(
                statement
                    .bare_extent()
                    .is_none_or(|it| it == printed(statement))
            );
            visit::visit_stmt(self, statement);
        }
    }

    #[test]
    fn the_outer_tokens_give_what_printing_gives() {
        let code = "fn f() { let a = async move |b| b.0.1 as u8; #[cfg(c)] d[1].e()?.await;
            'g: { break 'g -h(&mut *i) }; if j { return (k) } else { l = match m { _ => ..n } } }";
        let mut comparer = Comparer(0);
        with_file(code, |file| comparer.visit_file(file)).unwrap();
        assert!(comparer.0 > 20);
    }
}
