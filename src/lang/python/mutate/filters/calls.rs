//! Logging, and the calls that the user asked to leave alone.

use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::{AnyNodeRef, Expr, Stmt};

use super::super::syntax::{dotted_name, last_name, without_await};
use super::Position;

const LOG_METHODS: &[&str] = &[
    "trace",
    "debug",
    "info",
    "success",
    "warn",
    "warning",
    "error",
    "exception",
    "critical",
    "fatal",
    "log",
    "isEnabledFor",
];

pub fn is_logging(position: Position) -> bool {
    covers(position, &is_logging_call)
}

pub fn is_logging_call(callee: &Expr) -> bool {
    match last_name(callee) {
        "getLogger" | "get_logger" => true,
        method if LOG_METHODS.contains(&method) => {
            dotted_name(callee).into_iter().rev().skip(1).any(is_logger)
        }
        _ => false,
    }
}

fn is_logger(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.ends_with("logger") || matches!(name.rsplit('_').next(), Some("log" | "logging"))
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

/// `*` stands for any text, dots included.
fn fits(pattern: &str, name: &str) -> bool {
    let Some((head, tail)) = pattern.rsplit_once('*') else {
        return pattern == name;
    };
    let mut parts = head.split('*');
    let first = parts.next().unwrap_or_default();
    let middle = name
        .strip_prefix(first)
        .and_then(|rest| rest.strip_suffix(tail));
    middle
        .and_then(|middle| parts.try_fold(middle, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some()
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
