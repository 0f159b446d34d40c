//! Branches that never run under test: `if TYPE_CHECKING` and `if __name__ == "__main__"`.

use ruff_python_ast::{AnyNodeRef, BoolOp, CmpOp, Expr, UnaryOp};

use super::{Position, assigns_to, last_name};

pub fn is_type_checking(position: Position) -> bool {
    assigns_to(position, "TYPE_CHECKING")
        || is_guarded(position, &|it| last_name(it) == "TYPE_CHECKING")
}

pub fn is_main(position: Position) -> bool {
    let names_main = |name: &Expr, value: &Expr| {
        name.is_name_expr()
            && last_name(name) == "__name__"
            && value
                .as_string_literal_expr()
                .is_some_and(|it| it.value == *"__main__")
    };
    is_guarded(position, &|test| {
        test.as_compare_expr().is_some_and(|compare| {
            matches!((&*compare.ops, &*compare.comparators), ([CmpOp::Eq], [right])
                if names_main(&compare.left, right) || names_main(right, &compare.left))
        })
    })
}

/// The guard itself, and the side of the branch that needs it to hold.
fn is_guarded(position: Position, is_guard: &dyn Fn(&Expr) -> bool) -> bool {
    let (test, is_other_side) = match position.parent().node {
        AnyNodeRef::StmtIf(branch) => (Some(&*branch.test), position.node.is_elif_else_clause()),
        AnyNodeRef::ElifElseClause(clause) => (clause.test.as_ref(), false),
        _ => return false,
    };
    match test {
        Some(Expr::UnaryOp(unary)) if unary.op == UnaryOp::Not => {
            is_guard(&unary.operand) && (is_other_side || position.is_some(test))
        }
        Some(Expr::BoolOp(all)) if all.op == BoolOp::And => {
            !is_other_side && all.values.iter().any(is_guard)
        }
        Some(test) => !is_other_side && is_guard(test),
        None => false,
    }
}
