//! Assertions that only a bug in the project itself can break.

use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::{AnyNodeRef, CmpOp, Expr, StmtFunctionDef};

use super::{Position, dotted_name};
use crate::lang::words::lists;

const QUERIES: &str = "callable hasattr isinstance issubclass len type";

pub fn is_invariant(position: Position) -> bool {
    let condition = match position.node {
        AnyNodeRef::StmtAssert(assertion) => &assertion.test,
        // Behind an `if`, it may be how a helper for tests reports a mismatch.
        AnyNodeRef::StmtRaise(raise) => {
            let parent = position.parent().node;
            let is_fallback = parent.is_stmt_function_def()
                || parent
                    .elif_else_clause()
                    .is_some_and(|it| it.test.is_none());
            let error = raise.exc.as_deref().map(dotted_name);
            return is_fallback && error.is_some_and(|it| it == ["AssertionError"]);
        }
        _ => return false,
    };
    let function = (position.ancestors()).find_map(|it| it.node.stmt_function_def());
    !any_over_expr(condition, may_have_effect)
        && !function.is_some_and(|it| checks_the_caller(it, condition))
}

fn may_have_effect(part: &Expr) -> bool {
    match part {
        Expr::Call(call) => !lists(QUERIES, &dotted_name(&call.func).join(".")),
        _ => part.is_named_expr() || part.is_await_expr(),
    }
}

/// In a public function, any field or local may hold what the caller gave. A decorator can make a
/// private one a validator.
fn checks_the_caller(function: &StmtFunctionDef, condition: &Expr) -> bool {
    let is_public = !function.name.starts_with('_')
        || function.name.ends_with("__")
        || !function.decorator_list.is_empty();
    let is_argument = |part: &Expr| {
        part.as_name_expr()
            .is_some_and(|it| it.id != "self" && function.parameters.includes(&it.id))
    };
    function.name.contains("assert")
        || (is_public && (!narrows_a_type(condition) || any_over_expr(condition, is_argument)))
}

fn narrows_a_type(condition: &Expr) -> bool {
    match condition {
        Expr::Call(call) => dotted_name(&call.func) == ["isinstance"],
        Expr::Compare(it) => *it.ops == [CmpOp::IsNot] && it.comparators[0].is_none_literal_expr(),
        _ => false,
    }
}
