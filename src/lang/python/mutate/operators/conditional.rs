//! Forces a condition to one outcome.

use ruff_python_ast::{AnyNodeRef, BoolOp, Expr, UnaryOp};

use super::comparison::case_in_words;
use super::{Position, Proposer};
use crate::model::{Operator, Redundancy};

pub fn propose(position: Position, out: &mut Proposer) {
    let Some(test) = position
        .expr
        .filter(|it| position.is_condition() && !it.is_literal_expr())
    else {
        return;
    };
    if !position.can_remove(test) {
        return negate(position, test, out);
    }
    let [holds, fails] = [true, false].map(|outcome| case_where(position, test, outcome));
    let chosen;
    let (if_never, if_always) = match position.parent().node {
        // A loop that never ends says nothing about the tests.
        AnyNodeRef::StmtWhile(_) => {
            let hint = format!("Add a test in which {holds}, and assert on what the loop does.");
            out.replace(position, "False", hint);
            return;
        }
        AnyNodeRef::Comprehension(_) => ("that the item is kept", "that the item is left out"),
        AnyNodeRef::MatchCase(_) => ("that this case is taken", "that this case is passed over"),
        AnyNodeRef::ExprIf(choice) => {
            chosen = [&choice.body, &choice.orelse]
                .map(|it| format!("that `{}` is used", position.code.excerpt(&**it)));
            (&*chosen[0], &*chosen[1])
        }
        _ => ("on what the branch does", "that the branch is skipped"),
    };
    // A test that notices `a and b` without `b` also notices `True`.
    let by_operands = |op| {
        let chain = test.as_bool_op_expr().filter(|it| it.op == op);
        chain.map(|_| Redundancy::SubsumedBy(Operator::Boolean))
    };
    out.replace(
        position,
        "True",
        format!("Add a test in which {fails}, and assert {if_always}."),
    )
    .redundancy = by_operands(BoolOp::And);
    out.replace(
        position,
        "False",
        format!("Add a test in which {holds}, and assert {if_never}."),
    )
    .redundancy = by_operands(BoolOp::Or);
}

/// The end of "a test in which ...", for one outcome of a test.
pub fn case_where(position: Position, test: &Expr, outcome: bool) -> String {
    let code = position.code;
    match test {
        Expr::UnaryOp(unary) if unary.op == UnaryOp::Not => {
            case_where(position, &unary.operand, !outcome)
        }
        Expr::Compare(compare) if compare.ops.len() == 1 => {
            let (left, right) = (
                code.excerpt(&*compare.left),
                code.excerpt(&compare.comparators[0]),
            );
            case_in_words(&left, compare.ops[0], &right, outcome)
        }
        _ => format!("`{}` is {outcome}", code.excerpt(test)),
    }
}

/// For a condition that has to stay in the code.
fn negate(position: Position, test: &Expr, out: &mut Proposer) {
    let another_mutant_negates_it = match test {
        Expr::Compare(compare) => compare.ops.len() == 1,
        Expr::UnaryOp(unary) => unary.op == UnaryOp::Not,
        _ => false,
    };
    if !another_mutant_negates_it {
        let test = position.excerpt();
        let hint =
            format!("Assert on the outcome both when `{test}` is true and when it is false.");
        out.replace(
            position,
            &format!("not ({})", position.code.text(position)),
            hint,
        );
    }
}

#[cfg(test)]
mod tests {
    use crate::lang::python::mutate::examples::{check, check_hints};
    use crate::model::Operator::Conditional;

    #[test]
    fn branches_filters_and_guards_are_forced_both_ways() {
        for text in [
            "if c: pass",
            "if True: pass\nelif c: pass",
            "x if c else y",
            "[x for x in y if c]",
            "match x:\n  case _ if c: pass",
        ] {
            let forced = ["if True", "if False"].map(|new| text.replace("if c", new));
            check(Conditional, text, &[&forced[0], &forced[1]]);
        }
    }

    #[test]
    fn a_loop_is_only_skipped() {
        check(Conditional, "while[a]: pass", &["while False: pass"]);
        check(Conditional, "while True: pass", &[]);
    }

    #[test]
    fn a_condition_that_shapes_its_scope_is_negated_instead() {
        check(Conditional, "if a := b: pass", &["if not (a := b): pass"]);
        check(Conditional, "if (a := b) is None: pass", &[]);
        check(
            Conditional,
            "(a for a in b if await a)",
            &["(a for a in b if not (await a))"],
        );
    }

    #[test]
    fn hints_ask_for_the_missing_side() {
        let hints = [
            "Add a test in which `items` is true, and assert that the branch is skipped.",
            "Add a test in which `items` is false, and assert on what the branch does.",
        ];
        check_hints(Conditional, "if not items: pass", &hints);
        let hints = [
            "Add a test in which `key` is `None`, and assert that `name` is used.",
            "Add a test in which `key` is not `None`, and assert that `key` is used.",
        ];
        check_hints(Conditional, "key if key is not None else name", &hints);
    }
}
