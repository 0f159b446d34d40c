//! Takes a zero for `None`, as `if limit:` does in place of `if limit is not None:`.

use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::{AnyNodeRef, CmpOp, Expr};

use super::super::syntax::{last_name, lists, words_of};
use super::{Position, Proposer};

const FALSY_TYPES: &str = "Decimal bool float int timedelta";

/// Without an annotation, a name with one of these words is taken to hold a number.
const NUMBERS: &str = "amount balance count depth digits idx index length limit max maximum min minimum \
    number offset places position precision price quantity retries seconds seed size timeout total ttl";

pub fn propose(position: Position, out: &mut Proposer) {
    let AnyNodeRef::ExprCompare(compare) = position.node else {
        return;
    };
    let (not, value) = match (&*compare.ops, &*compare.comparators) {
        ([CmpOp::Is], [Expr::NoneLiteral(_)]) => ("not ", &*compare.left),
        ([CmpOp::IsNot], [Expr::NoneLiteral(_)]) => ("", &*compare.left),
        _ => return,
    };
    let text = position.code.text(value);
    // For an object that is always true, the edit would change nothing.
    if may_be_zero(position, value) && position.is_tested() && !text.contains('\n') {
        let name = position.code.excerpt(value);
        let hint = format!(
            "Add a test in which `{name}` is zero or false but not `None`, and assert on the outcome."
        );
        out.replace(position, &format!("{not}{text}"), hint);
    }
}

fn may_be_zero(position: Position, value: &Expr) -> bool {
    let name = last_name(value);
    let function = position
        .ancestors()
        .find_map(|it| it.node.stmt_function_def());
    let parameter = function.and_then(|it| it.parameters.find(name));
    match parameter
        .filter(|_| value.is_name_expr())
        .and_then(|it| it.annotation())
    {
        Some(annotation) => {
            let is_generic = |it: &Expr| {
                it.as_subscript_expr()
                    .is_some_and(|it| !lists("Optional Union", last_name(&it.value)))
            };
            any_over_expr(annotation, |it| lists(FALSY_TYPES, last_name(it)))
                && !any_over_expr(annotation, is_generic)
        }
        None => words_of(name).iter().any(|it| lists(NUMBERS, it)),
    }
}

#[cfg(test)]
mod tests {
    use crate::lang::python::mutate::examples::check;
    use crate::model::Operator::Comparison;

    #[test]
    fn a_number_is_tested_for_truth_and_not_for_none() {
        let expected = ["if a and limit: b", "if a and limit is None: b"];
        check(Comparison, "if a and limit is not None: b", &expected);
        let text = |test| format!("def f(a: int | None):\n if {test}: b");
        check(
            Comparison,
            &text("a is None"),
            &[&text("not a"), &text("a is not None")],
        );
    }

    #[test]
    fn what_may_never_be_false_and_what_is_not_only_tested_stay() {
        for text in [
            "if user is None: b",
            "x = limit is None",
            "def f(limit: list[int]):\n if limit is None: b",
        ] {
            check(Comparison, text, &[&text.replace("is None", "is not None")]);
        }
    }
}
