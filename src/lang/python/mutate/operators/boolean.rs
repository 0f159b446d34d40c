//! Drops an operand of `and` or `or`, swaps the two, and drops `not`.

use ruff_python_ast::{AnyNodeRef, BoolOp, Expr, ExprBoolOp, ExprUnaryOp, UnaryOp};
use ruff_text_size::{Ranged, TextRange};

use super::super::filters::is_platform_check;
use super::conditional::case_where;
use super::{Position, Proposer};
use crate::model::{Operator, Redundancy};

pub fn propose(position: Position, out: &mut Proposer) {
    match position.node {
        AnyNodeRef::ExprBoolOp(chain) => {
            // Beside a check of the platform, one operand never matters in a given run.
            let can_drop =
                (chain.values.iter()).all(|it| position.can_remove(it) && !is_platform_check(it));
            swap(position, chain, can_drop, out);
            if can_drop {
                drop_operands(position, chain, out);
            }
        }
        AnyNodeRef::ExprUnaryOp(unary) if unary.op == UnaryOp::Not => {
            drop_not(position, unary, out)
        }
        _ => {}
    }
}

/// A test that notices a missing operand also notices the other operator.
fn drop_operands(position: Position, chain: &ExprBoolOp, out: &mut Proposer) {
    let (code, values) = (position.code, &chain.values);
    // These take in the parentheses around an operand.
    let operator_after = |index: usize| code.operator_between(&values[index], &values[index + 1]);
    let end_of = |index: usize| match index + 1 == values.len() {
        true => Some(position.end()),
        false => (code.token_before(operator_after(index).start())).map(Ranged::end),
    };
    for (index, operand) in values.iter().enumerate() {
        let ends = match index.checked_sub(1) {
            Some(previous) if code.text(&values[previous]) == code.text(operand) => None,
            Some(previous) => end_of(previous)
                .map(|end| {
                    let operator = operator_after(previous).start();
                    let gap = code.between(end, operator);
                    // An operator that starts a line keeps the edit on that line.
                    if gap.contains('\n') && !gap.contains('\\') {
                        operator
                    } else {
                        end
                    }
                })
                .zip(end_of(index)),
            None => (code.tokens_from(operator_after(0).end()).next())
                .map(|second| (position.start(), second.start())),
        };
        // `return` and `conditional` put these in the place of the whole.
        let leaves_a_constant = values.len() == 2
            && matches!(
                values[1 - index],
                Expr::NoneLiteral(_) | Expr::BooleanLiteral(_)
            );
        if let Some((start, end)) = ends.filter(|_| !leaves_a_constant) {
            let hint = operand_hint(position, chain, index);
            out.replace(TextRange::new(start, end), "", hint);
        }
    }
}

fn operand_hint(position: Position, chain: &ExprBoolOp, index: usize) -> String {
    let decides = chain.op == BoolOp::Or;
    let case = match &chain.values[..] {
        [first, second]
            if decides && (is_fallback(position, first) || second.is_literal_expr()) =>
        {
            let (first, second) = (position.code.excerpt(first), position.code.excerpt(second));
            return match index {
                0 => format!("Add a test in which `{first}` is set, and assert that it is used."),
                _ => format!(
                    "Add a test in which `{first}` is empty or `None`, and assert that `{second}` stands in."
                ),
            };
        }
        // The second operand may be valid only behind the first.
        [first, second] if index == 1 => format!(
            "{} and {}",
            case_where(position, first, !decides),
            case_where(position, second, decides)
        ),
        values => format!(
            "{} and that alone decides the condition",
            case_where(position, &values[index], decides)
        ),
    };
    format!("Add a test in which {case}, and assert on the outcome.")
}

/// The token alone is enough. The only neighbours that the new precedence could capture are
/// joined by the new operator itself, which is associative.
fn swap(position: Position, chain: &ExprBoolOp, is_subsumed: bool, out: &mut Proposer) {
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
        let proposal = out.replace(token, new, hint);
        proposal.operand = Some(first_to_matter.range());
        proposal.redundancy = is_subsumed.then_some(Redundancy::SubsumedBy(Operator::Boolean));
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
    fn each_operand_is_dropped_with_its_parentheses() {
        check(
            Boolean,
            "a and b or c",
            &["b or c", "c", "a or c", "a and b"],
        );
        check(
            Boolean,
            "x = (a)and(b)and c",
            &["x = (b)and c", "x = (a)and c", "x = (a)and(b)"],
        );
        check(Boolean, "if(a)or b: c", &["if b: c", "if(a): c"]);
        check(Boolean, "(a # why\n or b)", &["(b)", "(a # why\n )"]);
        check(Boolean, "a and a", &["a"]);
        check(Boolean, "x = a or None", &["x = a"]);
    }

    #[test]
    fn operands_that_must_stay_have_their_operator_swapped() {
        check(
            Boolean,
            "a and (b := c) and d",
            &["a or (b := c) and d", "a and (b := c) or d"],
        );
        check(Boolean, "0and (a := b)", &["0 or (a := b)"]);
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
        let hints = [
            "Add a test in which `a` is below `b` and that alone decides the condition, and assert on the outcome.",
            "Add a test in which `a` is at least `b` and `c` is in `d`, and assert on the outcome.",
        ];
        check_hints(Boolean, "a < b or c in d", &hints);
        let hints = [
            "Add a test in which `a` is set, and assert that it is used.",
            "Add a test in which `a` is empty or `None`, and assert that `[]` stands in.",
        ];
        check_hints(Boolean, "x = a or []", &hints);
        let hint = "Add a test in which `a` is true and `b := c` is false.";
        check_hints(Boolean, "a and (b := c)", &[hint]);
    }
}
