//! Moves the boundary of a comparison, and negates it.

use ruff_python_ast::{AnyNodeRef, CmpOp};
use ruff_text_size::Ranged;

use super::{Position, Proposer};

pub fn propose(position: Position, out: &mut Proposer) {
    let AnyNodeRef::ExprCompare(compare) = position.node else {
        return;
    };
    let lefts = std::iter::once(&*compare.left).chain(&compare.comparators);
    let links = lefts.zip(&compare.comparators).zip(&compare.ops);
    for (index, ((left, right), &op)) in links.enumerate() {
        let token = position.code.operator_between(left, right);
        // A later link of a chain runs only if the earlier ones hold.
        let operand = (index > 0).then(|| right.range());
        let (left, right) = (position.code.excerpt(left), position.code.excerpt(right));
        if let Some(shifted) = shift_boundary(op) {
            let hint = format!("Add a test in which `{left}` equals `{right}`.");
            out.replace(token, shifted.as_str(), hint).operand = operand;
        }
        let hint = format!(
            "Assert on the outcome both when `{left}` {} `{right}` and when it {}.",
            in_words(op),
            if matches!(op, CmpOp::Eq | CmpOp::NotEq) {
                "does not"
            } else {
                "is not"
            },
        );
        out.replace(token, op.negate().as_str(), hint).operand = operand;
    }
}

fn shift_boundary(op: CmpOp) -> Option<CmpOp> {
    match op {
        CmpOp::Lt => Some(CmpOp::LtE),
        CmpOp::LtE => Some(CmpOp::Lt),
        CmpOp::Gt => Some(CmpOp::GtE),
        CmpOp::GtE => Some(CmpOp::Gt),
        CmpOp::Eq | CmpOp::NotEq | CmpOp::Is | CmpOp::IsNot | CmpOp::In | CmpOp::NotIn => None,
    }
}

/// The operator or its opposite, whichever reads without a "not".
fn in_words(op: CmpOp) -> &'static str {
    match op {
        CmpOp::Lt => "is below",
        CmpOp::LtE => "is at most",
        CmpOp::Gt => "is above",
        CmpOp::GtE => "is at least",
        CmpOp::Eq | CmpOp::NotEq => "equals",
        CmpOp::Is | CmpOp::IsNot => "is",
        CmpOp::In | CmpOp::NotIn => "is in",
    }
}

/// The end of "a test in which ...", for one outcome of a comparison.
pub fn case_in_words(left: &str, op: CmpOp, right: &str, outcome: bool) -> String {
    let op = if outcome { op } else { op.negate() };
    let verb = match op {
        CmpOp::NotEq => "differs from",
        CmpOp::IsNot => "is not",
        CmpOp::NotIn => "is not in",
        _ => in_words(op),
    };
    format!("`{left}` {verb} `{right}`")
}

#[cfg(test)]
mod tests {
    use crate::lang::python::mutate::examples::{check, check_hints};
    use crate::model::Operator::Comparison;

    #[test]
    fn each_link_of_a_chain_is_shifted_and_negated() {
        let expected = ["a <= b >= c", "a >= b >= c", "a < b > c", "a < b < c"];
        check(Comparison, "a < b >= c", &expected);
    }

    #[test]
    fn equality_identity_and_membership_are_negated() {
        check(Comparison, "a == b", &["a != b"]);
        check(Comparison, "a is None", &["a is not None"]);
        check(Comparison, "(a)not  in(b)", &["(a)in(b)"]);
        check(Comparison, "((a) # is\n is not b)", &["((a) # is\n is b)"]);
    }

    #[test]
    fn hints_name_both_operands_on_one_short_line() {
        let hints = [
            "Add a test in which `count` equals `stock(item,)`.",
            "Assert on the outcome both when `count` is above `stock(item,)` and when it is not.",
        ];
        check_hints(Comparison, "count > stock(\n  item, # why\n)", &hints);
        let long = format!("a == '''`\n    {}'''", "é".repeat(300));
        let hint = format!(
            "Assert on the outcome both when `a` equals `'''' {}...` and when it does not.",
            "é".repeat(43)
        );
        check_hints(Comparison, &long, &[&hint]);
    }
}
