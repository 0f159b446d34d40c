//! Assertions that only a bug in the project itself can break.

use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::{AnyNodeRef, Expr, StmtFunctionDef};

use super::{Position, dotted_name};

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
    !function.is_some_and(|it| checks_the_caller(it, condition))
}

fn checks_the_caller(function: &StmtFunctionDef, condition: &Expr) -> bool {
    let is_public = !function.name.starts_with('_') || function.name.ends_with("__");
    let is_argument = |part: &Expr| {
        part.as_name_expr()
            .is_some_and(|it| it.id != "self" && function.parameters.includes(&it.id))
    };
    function.name.contains("assert") || (is_public && any_over_expr(condition, is_argument))
}
