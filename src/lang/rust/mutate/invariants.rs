//! Assertions that only a bug in the crate itself can break.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Block, Expr, ExprIf, Macro, Stmt};

use super::finder::Finder;
use super::locals::Callers;
use crate::lang::rust::syntax::last_name;
use crate::lang::words::lists;

const QUERIES: &str = "capacity contains contains_key len";

impl Finder<'_> {
    pub fn is_invariant(&self, call: &Macro) -> bool {
        is_assertion(call)
            && !self.with_tests
            && !may_have_effect(call.tokens.clone())
            && match self.here.callers {
                Callers::Own => true,
                Callers::OfTrait => !self.names_a_parameter(call.tokens.clone()),
                Callers::Any => false,
            }
    }

    fn names_a_parameter(&self, tokens: TokenStream) -> bool {
        tokens.into_iter().any(|token| match token {
            TokenTree::Ident(name) => self.here.locals.parameters.contains(&name.to_string()),
            TokenTree::Group(group) => self.names_a_parameter(group.stream()),
            TokenTree::Punct(_) | TokenTree::Literal(_) => false,
        })
    }
}

/// Whether it only leads to `unreachable!`.
pub fn is_guard(branch: &ExprIf) -> bool {
    branch.else_branch.is_none()
        && starts_unreachable(&branch.then_branch)
        && !may_have_effect(branch.cond.to_token_stream())
}

/// Any call may, unless its name is that of a query or of a variant.
fn may_have_effect(tokens: TokenStream) -> bool {
    let is_query = |name: String| {
        lists(QUERIES, &name) || name.starts_with("is_") || name.starts_with(char::is_uppercase)
    };
    let mut previous = None;
    tokens.into_iter().any(|token| {
        let before = previous.replace(token.clone());
        let TokenTree::Group(group) = token else {
            return false;
        };
        let is_call = group.delimiter() == Delimiter::Parenthesis
            && match before {
                Some(TokenTree::Ident(name)) => !is_query(name.to_string()),
                // The end of a turbofish.
                Some(TokenTree::Punct(sign)) => sign.as_char() == '>',
                _ => false,
            };
        is_call || may_have_effect(group.stream())
    })
}

pub fn is_assertion(call: &Macro) -> bool {
    let name = last_name(&call.path);
    matches!(
        name.trim_start_matches("debug_"),
        "assert" | "assert_eq" | "assert_ne"
    )
}

pub fn is_unreachable(code: &Expr) -> bool {
    match code {
        Expr::Macro(it) => it.mac.path.is_ident("unreachable"),
        Expr::Block(it) => starts_unreachable(&it.block),
        _ => false,
    }
}

fn starts_unreachable(block: &Block) -> bool {
    match block.stmts.first() {
        Some(Stmt::Macro(it)) => it.mac.path.is_ident("unreachable"),
        Some(Stmt::Expr(it, _)) => is_unreachable(it),
        _ => false,
    }
}
