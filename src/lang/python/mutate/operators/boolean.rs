//! Swaps `and` with `or`, and drops `not`.

use ruff_python_ast::{AnyNodeRef, BoolOp, Expr, ExprBoolOp, ExprUnaryOp, UnaryOp};
use ruff_text_size::{Ranged, TextRange};

use super::conditional::case_where;
use super::{Position, Proposer};

pub fn propose(position: Position, out: &mut Proposer) {
    match position.node {
        AnyNodeRef::ExprBoolOp(chain) => swap(position, chain, out),
        AnyNodeRef::ExprUnaryOp(unary) if unary.op == UnaryOp::Not => {
            drop_not(position, unary, out)
        }
        _ => {}
    }
}

/// The token alone is enough. The only neighbours that the new precedence could capture are
/// joined by the new operator itself, which is associative.
fn swap(position: Position, chain: &ExprBoolOp, out: &mut Proposer) {
    for pair in chain.values.windows(2) {
        let (left, right) = (&pair[0], &pair[1]);
        let (new, first_to_matter, others) = match chain.op {
            BoolOp::And => ("or", &chain.values[0], "true"),
            BoolOp::Or => ("and", first_operand(left), "false"),
        };

        let rest = match chain.values.len() {
            2 => String::new(),
            _ => format!(", with the rest of the condition {others}"),
        };
        let hint = if chain.op == BoolOp::Or && rest.is_empty() && is_fallback(position, left) {
            let (one, other) = (position.code.excerpt(left), position.code.excerpt(right));
            format!("Assert on the result both when `{one}` is set and when `{other}` stands in.")
        } else {
            let (holds, fails) = (
                case_where(position, left, true),
                case_where(position, right, false),
            );
            format!("Add a test in which {holds} and {fails}{rest}.")
        };
        let token = position.code.operator_between(left, right);
        out.replace(token, new, hint).operand = Some(first_to_matter.range());
    }
}

/// In `a and b or c` the edit merges `a and b` into a longer chain, so only `a` is left to probe.
fn first_operand(expr: &Expr) -> &Expr {
    expr.as_bool_op_expr()
        .map_or(expr, |chain| &chain.values[0])
}

/// `name or default`, used for its value.
fn is_fallback(position: Position, left: &Expr) -> bool {
    use AnyNodeRef::{Arguments, Keyword, StmtAnnAssign, StmtAssign};
    matches!(left, Expr::Name(_) | Expr::Attribute(_))
        && matches!(
            position.parent().node,
            StmtAssign(_) | StmtAnnAssign(_) | Arguments(_) | Keyword(_)
        )
}

fn drop_not(position: Position, unary: &ExprUnaryOp, out: &mut Proposer) {
    let another_mutant_negates_it = match &*unary.operand {
        Expr::Compare(compare) => compare.ops.len() == 1,
        Expr::UnaryOp(inner) => inner.op == UnaryOp::Not,
        operand => operand.is_literal_expr(),
    };
    if !another_mutant_negates_it {
        let operand = position.code.excerpt(&*unary.operand);
        let hint =
            format!("Assert on the outcome both when `{operand}` is true and when it is false.");
        out.replace(prefix_operator(position), "", hint);
    }
}

/// A unary operator with the gap after it, which would be indentation at the start of a line.
pub fn prefix_operator(position: Position) -> TextRange {
    let operand = position.code.tokens_from(position.start()).nth(1);
    TextRange::new(
        position.start(),
        operand.map_or(position.end(), Ranged::start),
    )
}

#[cfg(test)]
mod tests {
    use crate::lang::python::mutate::examples::{check, check_hints};
    use crate::model::Operator::Boolean;

    #[test]
    fn each_and_and_or_is_swapped() {
        check(Boolean, "a and b or c", &["a or b or c", "a and b and c"]);
        check(
            Boolean,
            "(a or b)and c",
            &["(a and b)and c", "(a or b)or c"],
        );
        check(Boolean, "0and a", &["0 or a"]);
    }

    #[test]
    fn not_is_dropped() {
        check(Boolean, "not a", &["a"]);
        check(Boolean, "x = not(a)", &["x = (a)"]);
        check(Boolean, "f'{not {a}}'", &["f'{ {a}}'"]);
    }

    #[test]
    fn not_stays_where_another_mutant_does_the_same() {
        check(Boolean, "not a == b", &[]);
        check(Boolean, "not True", &[]);
        check(Boolean, "not not a", &["not a"]);
    }

    #[test]
    fn hints_give_the_case_that_tells_the_operators_apart() {
        check_hints(
            Boolean,
            "a and b",
            &["Add a test in which `a` is true and `b` is false."],
        );
        let hint = "Add a test in which `a` is below `b` and `c` is not in `d`.";
        check_hints(Boolean, "a < b or c in d", &[hint]);
        let hint = "Assert on the result both when `a` is set and when `[]` stands in.";
        check_hints(Boolean, "x = a or []", &[hint]);
    }
}
