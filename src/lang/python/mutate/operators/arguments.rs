//! Swaps two neighbouring arguments whose names show that they are easily confused.

use ruff_python_ast::{AnyNodeRef, Expr};
use ruff_text_size::Ranged;

use super::super::syntax::{last_name, lists, words_of};
use super::{Position, Proposer};

/// Words that make names alike if they differ in nothing else.
const COUNTERPARTS: &[&str] = &[
    "begin end start stop since until",
    "cols columns height rows width",
    "dest destination dst from source src target to",
    "after before current new next old prev previous",
    "first last second",
    "hi high lo low lower max maximum min minimum upper",
    "lat latitude lng lon longitude",
    "left lhs rhs right",
    "actual expected",
    "child parent",
    "receiver recipient sender",
    "x y",
];

/// The order of their arguments does not matter.
const SYMMETRIC: &str = "add all allclose any array_equal compare_digest dist distance eq equal equals \
    gcd hypot intersection isclose lcm max maximum min minimum mul ne print samefile sum union";

pub fn propose(position: Position, out: &mut Proposer) {
    let AnyNodeRef::ExprCall(call) = position.node else {
        return;
    };
    if lists(SYMMETRIC, last_name(&call.func)) {
        return;
    }
    let code = position.code;
    let mut pairs = call.arguments.args.windows(2);
    let Some([a, b]) = pairs.find(|it| are_alike(&it[0], &it[1])) else {
        return;
    };
    let between = code.between(a.end(), b.start());
    if !between.contains(['(', ')']) && !code.text(a).contains('\n') && !code.text(b).contains('\n')
    {
        let hint = format!(
            "Add a test in which `{}` and `{}` differ, and assert on a result that depends on their order in `{}()`.",
            code.excerpt(a),
            code.excerpt(b),
            code.excerpt(&*call.func)
        );
        let swapped = [code.text(b), between, code.text(a)].concat();
        out.replace(a.range().cover(b.range()), &swapped, hint);
    }
}

/// `start` and `end`, `min_age` and `max_age`, or `user_id` and `group_id`.
fn are_alike(a: &Expr, b: &Expr) -> bool {
    let (a, b) = (words_of(last_name(a)), words_of(last_name(b)));
    let differing = Vec::from_iter(a.iter().zip(&b).filter(|(a, b)| a != b));
    let [(one, other)] = differing[..] else {
        return false;
    };
    let are_counterparts = COUNTERPARTS
        .iter()
        .any(|it| lists(it, one) && lists(it, other));
    a.len() == b.len() && (are_counterparts || a.last() == b.last())
}

#[cfg(test)]
mod tests {
    use crate::lang::python::mutate::examples::check;
    use crate::model::Operator::Call;

    #[test]
    fn like_arguments_trade_places() {
        check(Call, "f(a, src, self.dst)", &["f(a, self.dst, src)"]);
        check(Call, "f(user_id,\n group_id)", &["f(group_id,\n user_id)"]);
        check(Call, "f(minAge, maxAge)", &["f(maxAge, minAge)"]);
    }

    #[test]
    fn unlike_arguments_and_those_of_a_symmetric_function_stay() {
        for text in [
            "f(a, b)",
            "f(user_id, user_name)",
            "f(x, x)",
            "f(g(), h())",
            "hypot(x, y)",
            "f((x), y)",
        ] {
            check(Call, text, &[]);
        }
    }
}
