//! Takes away what a function returns or yields.

use ruff_python_ast::{AnyNodeRef, Expr};

use super::{Position, Proposer};

pub fn propose(position: Position, out: &mut Proposer) {
    let Some(value) = position.expr else {
        return;
    };
    let function = || {
        position
            .function()
            .map_or("this function".into(), |name| format!("`{name}`"))
    };
    let (new, hint) = match position.parent().node {
        AnyNodeRef::StmtReturn(_) if is_only_exit(position.parent()) => {
            ("None", format!("Assert on what {} returns.", function()))
        }
        AnyNodeRef::StmtReturn(_) => {
            let value = position.excerpt();
            (
                "None",
                format!(
                    "Add a test in which {} returns `{value}`, and assert on it.",
                    function()
                ),
            )
        }
        AnyNodeRef::ExprLambda(_) => {
            let lambda = position.parent().excerpt();
            // A callback may be there for its effect alone.
            let verb = match value {
                Expr::Call(_) => "does or returns",
                _ => "returns",
            };
            (
                "None",
                format!("Assert on a result that depends on what `{lambda}` {verb}."),
            )
        }
        AnyNodeRef::ExprYield(_) => (
            "None",
            format!(
                "Assert that {} yields `{}`.",
                function(),
                position.excerpt()
            ),
        ),
        AnyNodeRef::ExprYieldFrom(_) => {
            let source = position.excerpt();
            (
                "()",
                format!("Assert that {} yields the items of `{source}`.", function()),
            )
        }
        _ => return,
    };
    let adds_nothing = match value {
        // `constant` flips a truth value, and `None` would pass for `False`.
        Expr::NoneLiteral(_) | Expr::BooleanLiteral(_) => true,
        Expr::Tuple(tuple) => new == "()" && tuple.is_empty(),
        Expr::List(list) => new == "()" && list.is_empty(),
        _ => false,
    };
    if !adds_nothing && position.can_remove(value) {
        out.replace(position, new, hint);
    }
}

/// Whether no branch or loop comes before this statement in its function.
fn is_only_exit(statement: Position) -> bool {
    use ruff_python_ast::Stmt::{For, If, Match, Try, While, With};
    let mut earlier = statement.neighbours().0.iter();
    statement.parent().node.is_stmt_function_def()
        && !earlier.any(|it| matches!(it, If(_) | For(_) | While(_) | Try(_) | With(_) | Match(_)))
}

#[cfg(test)]
mod tests {
    use crate::lang::python::mutate::examples::{check, check_hints};
    use crate::model::Operator::Return;

    #[test]
    fn returned_and_yielded_values_are_taken_away() {
        check(Return, "def f(): return*a, b", &["def f(): return None"]);
        check(Return, "lambda a: a.b", &["lambda a: None"]);
        check(Return, "def f(): yield a", &["def f(): yield None"]);
        check(Return, "def f(): yield from a", &["def f(): yield from ()"]);
    }

    #[test]
    fn values_that_are_already_empty_or_flipped_stay() {
        for body in ["return", "return None", "return False", "yield from []"] {
            check(Return, &format!("def f(): {body}"), &[]);
        }
    }

    #[test]
    fn a_yield_or_a_binding_is_never_removed() {
        check(Return, "def f(): return (yield)", &[]);
        check(Return, "def f(): return [a := b]", &[]);
    }

    #[test]
    fn hints_name_the_function_and_which_of_its_exits() {
        check_hints(
            Return,
            "def total(): return a",
            &["Assert on what `total()` returns."],
        );
        let hint = "Add a test in which `Cart.total` returns `b`, and assert on it.";
        let text = "class Cart:\n @property\n def total(self):\n  if a: return b";
        check_hints(Return, text, &[hint]);
    }

    #[test]
    fn a_lambda_that_calls_may_have_no_result() {
        let hint = "Assert on a result that depends on what `lambda: a.clear()` does or returns.";
        check_hints(Return, "lambda: a.clear()", &[hint]);
    }
}
