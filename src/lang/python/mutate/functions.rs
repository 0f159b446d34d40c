//! The edit that shows whether any test runs a function.

use ruff_python_ast::{Expr, Stmt, StmtFunctionDef};
use ruff_text_size::Ranged;

use super::position::span;
use super::syntax::last_name;
use crate::model::{Candidate, Operator, Region, Site};

/// With whether the function is a stub.
pub fn failing_body(function: &StmtFunctionDef, region: &Region) -> Option<(Candidate, bool)> {
    let is_text = |it: &&Stmt| matches!(it, Stmt::Expr(it) if it.value.is_string_literal_expr());
    let last = function.body.last()?;
    let first = function.body.iter().find(|it| !is_text(it)).unwrap_or(last);
    let body = span(first.range().cover(last.range()));
    let edit = Candidate {
        span: body,
        replacement: "raise AssertionError".to_owned(),
        operator: Operator::Function,
        redundancy: None,
        region: region.clone(),
        statement: body,
        site: first_site_of(function).unwrap_or(Site::Unknown),
        hint: format!(
            "Add a test that calls `{}` and checks what it does.",
            region.item_name()?
        ),
    };
    Some((edit, first.range() == last.range() && is_stub(first)))
}

pub fn is_stub(statement: &Stmt) -> bool {
    let raised = |it: &'_ Expr| last_name(it.as_call_expr().map_or(it, |it| &it.func)).to_owned();
    match statement {
        Stmt::Pass(_) => true,
        Stmt::Expr(it) => it.value.is_literal_expr(),
        Stmt::Raise(it) => it.exc.as_deref().map(raised).as_deref() == Some("NotImplementedError"),
        _ => false,
    }
}

/// A site that executes in every call.
pub fn first_site_of(function: &StmtFunctionDef) -> Option<Site> {
    fn of_block(block: &[Stmt]) -> Option<Site> {
        block.iter().find_map(|statement| {
            let first = match statement {
                Stmt::Expr(it) if it.value.is_string_literal_expr() => return None,
                Stmt::FunctionDef(_) | Stmt::ClassDef(_) => return None,
                Stmt::Try(it) => return of_block(&it.body),
                Stmt::If(it) => &it.test,
                Stmt::While(it) => &it.test,
                Stmt::For(it) => &it.iter,
                Stmt::Match(it) => &it.subject,
                Stmt::With(it) => &it.items.first()?.context_expr,
                _ => return Some(Site::Statement(span(statement))),
            };
            Some(Site::Expression(span(first)))
        })
    }
    of_block(&function.body)
}
