//! Logging, and the calls that the user asked to leave alone.

use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::{AnyNodeRef, Expr, Stmt};

use super::super::syntax::{dotted_name, last_name, without_await};
use super::Position;
use crate::lang::words::{LOG_METHODS, fits, is_logger, lists};

pub fn is_logging(position: Position) -> bool {
    covers(position, &is_logging_call)
}

pub fn is_logging_call(callee: &Expr) -> bool {
    match last_name(callee) {
        "getLogger" | "get_logger" => true,
        method if lists(LOG_METHODS, method) => {
            dotted_name(callee).into_iter().rev().skip(1).any(is_logger)
        }
        _ => false,
    }
}

/// A type checker proves that no such call is reached.
pub fn is_assert_never(position: Position) -> bool {
    let value = match position.node {
        AnyNodeRef::StmtExpr(it) => Some(&*it.value),
        AnyNodeRef::StmtReturn(it) => it.value.as_deref(),
        _ => None,
    };
    let call = value.and_then(Expr::as_call_expr);
    call.is_some_and(|it| last_name(&it.func) == "assert_never")
}

pub fn is_skipped(position: Position, patterns: &[String]) -> bool {
    !patterns.is_empty()
        && covers(position, &|callee| {
            // `f(a)(b)` is not a call of `f`.
            let name = dotted_name(callee).join(".");
            !callee.is_call_expr() && patterns.iter().any(|pattern| fits(pattern, &name))
        })
}

/// Such a call, a statement that makes one, or an `if` that decides nothing else.
fn covers(position: Position, is_callee: &dyn Fn(&Expr) -> bool) -> bool {
    let is_call = |expr: &Expr| {
        without_await(expr)
            .as_call_expr()
            .is_some_and(|it| is_callee(&it.func))
    };
    match position.node {
        AnyNodeRef::StmtExpr(statement) => is_call(&statement.value),
        AnyNodeRef::StmtIf(branch) => {
            let only_calls = |block: &[Stmt]| {
                block
                    .iter()
                    .all(|it| it.as_expr_stmt().is_some_and(|it| is_call(&it.value)))
            };
            let may_act = |part: &Expr| {
                matches!(part, Expr::Call(_) | Expr::Named(_) | Expr::Await(_)) && !is_call(part)
            };
            only_calls(&branch.body)
                && branch
                    .elif_else_clauses
                    .iter()
                    .all(|it| it.test.is_none() && only_calls(&it.body))
                && !any_over_expr(&branch.test, may_act)
        }
        _ => position.expr.is_some_and(is_call),
    }
}
