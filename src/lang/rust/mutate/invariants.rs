//! Assertions that only a bug in the crate itself can break.

use proc_macro2::{TokenStream, TokenTree};
use syn::{Block, Expr, Macro, Stmt};

use super::finder::Finder;
use super::locals::Callers;
use crate::lang::rust::syntax::last_name;

impl Finder<'_> {
    pub fn is_invariant(&self, call: &Macro) -> bool {
        is_assertion(call)
            && !self.with_tests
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

pub fn starts_unreachable(block: &Block) -> bool {
    match block.stmts.first() {
        Some(Stmt::Macro(it)) => it.mac.path.is_ident("unreachable"),
        Some(Stmt::Expr(it, _)) => is_unreachable(it),
        _ => false,
    }
}
