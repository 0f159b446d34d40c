//! Changes arithmetic and bitwise operators: binary, augmented and unary.

use ruff_python_ast::{
    AnyNodeRef, Expr, ExprBinOp, ExprUnaryOp, Number, Operator, OperatorPrecedence, StmtAugAssign,
    UnaryOp,
};
use ruff_text_size::{Ranged, TextRange};

use super::super::syntax::{is_text, last_name};
use super::boolean::prefix_operator;
use super::{Position, Proposer};

pub fn propose(position: Position, out: &mut Proposer) {
    match position.node {
        AnyNodeRef::ExprBinOp(binary) if joins_sequences(binary) => {
            swap_operands(position, binary, out)
        }
        AnyNodeRef::ExprBinOp(binary) => replace_binary(position, binary, out),
        AnyNodeRef::StmtAugAssign(assign) => replace_augmented(position, assign, out),
        AnyNodeRef::ExprUnaryOp(unary) => replace_unary(position, unary, out),
        _ => {}
    }
}

/// `None` where the right operand would make the other operator give the same value.
fn counterpart(op: Operator, right: &Expr) -> Option<Operator> {
    use Operator::*;
    let (new, neutral) = match op {
        Add => (Sub, Some(0.0)),
        Sub => (Add, Some(0.0)),
        Mult => (Div, Some(1.0)),
        Div | Pow => (Mult, Some(1.0)),
        FloorDiv => (Div, None),
        Mod => (FloorDiv, None),
        MatMult => (Mult, None),
        LShift => (RShift, Some(0.0)),
        RShift => (LShift, Some(0.0)),
        BitAnd => (BitOr, None),
        BitOr | BitXor => (BitAnd, None),
    };
    (neutral.is_none() || magnitude(right) != neutral).then_some(new)
}

pub fn magnitude(expr: &Expr) -> Option<f64> {
    match expr {
        Expr::UnaryOp(unary) if unary.op == UnaryOp::USub => magnitude(&unary.operand),
        Expr::NumberLiteral(literal) => match &literal.value {
            Number::Int(int) => int.as_u8().map(f64::from),
            Number::Float(float) => Some(*float),
            Number::Complex { imag, .. } => (*imag == 0.0).then_some(0.0),
        },
        _ => None,
    }
}

fn replace_binary(position: Position, binary: &ExprBinOp, out: &mut Proposer) {
    let Some(new) = counterpart(binary.op, &binary.right) else {
        return;
    };
    let code = position.code;
    let token = code.operator_between(&*binary.left, &*binary.right);
    let condition = telling_input(position, binary.op, &binary.left, &binary.right);
    let hint = format!(
        "Assert on a result that depends on `{}`{condition}.",
        position.excerpt()
    );

    let level = OperatorPrecedence::from(new);
    let bare_level =
        |operand: &Expr| (!code.is_in_parentheses(operand)).then(|| operand.precedence());
    let wrap_left = bare_level(&binary.left).is_some_and(|left| left < level);
    let wrap_right = bare_level(&binary.right).is_some_and(|right| right <= level);
    let wrap_all = !code.is_in_parentheses(position)
        && match position.parent().node {
            AnyNodeRef::ExprBinOp(outer) if position.is(&outer.left) => level < outer.op.into(),
            AnyNodeRef::ExprBinOp(outer) => level <= outer.op.into(),
            AnyNodeRef::ExprUnaryOp(outer) => level < outer.op.into(),
            _ => false,
        };

    let start = if wrap_left || wrap_all {
        position.start()
    } else {
        token.start()
    };
    let end = if wrap_right || wrap_all {
        position.end()
    } else {
        token.end()
    };
    let mut before = code.between(start, token.start()).to_owned();
    let mut after = code.between(token.end(), end).to_owned();
    if wrap_left {
        let gap = code.between(binary.left.end(), token.start());
        before = format!("({}){gap}", code.text(&*binary.left));
    }
    if wrap_right {
        let gap = code.between(token.end(), binary.right.start());
        after = format!("{gap}({})", code.text(&*binary.right));
    }
    let mut text = format!("{before}{}{after}", new.as_str());
    if wrap_all {
        text = format!("({text})");
    }
    out.replace(TextRange::new(start, end), &text, hint);
}

/// The end of a hint: operands for which the operator and its counterpart disagree.
fn telling_input(position: Position, op: Operator, left: &Expr, right: &Expr) -> String {
    use Operator::*;
    let (a, b) = (position.code.excerpt(left), position.code.excerpt(right));
    // A test cannot choose the value of a literal or of a CONSTANT.
    let is_fixed = |it: &Expr| {
        let name = last_name(it);
        it.is_literal_expr() || name.len() > 1 && !name.contains(char::is_lowercase)
    };
    match (op, is_fixed(left), is_fixed(right)) {
        (_, true, true) | (Add | Sub, _, true) | (MatMult, ..) => String::new(),
        (Add | Sub | LShift | RShift, _, false) => format!(", in a case where `{b}` is not zero"),
        (Mult | Div | Pow, _, false) => format!(", in a case where `{b}` is neither 0 nor 1"),
        (Mult | Div | LShift | RShift, _, true) => format!(", in a case where `{a}` is not zero"),
        (Pow, _, true) => format!(", in a case where `{a}` is above 2"),
        (FloorDiv | Mod, ..) => format!(", in a case where `{a}` is not a multiple of `{b}`"),
        (BitAnd | BitOr | BitXor, ..) => format!(", in a case where `{a}` and `{b}` differ"),
    }
}

fn is_sequence(expr: &Expr) -> bool {
    match expr {
        Expr::List(_) | Expr::Tuple(_) | Expr::ListComp(_) => true,
        Expr::Call(call)
            if matches!(
                last_name(&call.func),
                "str" | "repr" | "bytes" | "list" | "tuple"
            ) =>
        {
            true
        }
        _ => is_text(expr),
    }
}

/// On strings and lists another operator is only a `TypeError`, which says nothing of the tests.
fn joins_sequences(binary: &ExprBinOp) -> bool {
    matches!(binary.op, Operator::Add | Operator::Mult | Operator::Mod)
        && (is_sequence(&binary.right) || is_sequence(&binary.left))
}

fn swap_operands(position: Position, binary: &ExprBinOp, out: &mut Proposer) {
    let code = position.code;
    let token = code.operator_between(&*binary.left, &*binary.right);
    let (Some(last_of_left), Some(first_of_right)) = (
        code.token_before(token.start()),
        code.tokens_from(token.end()).next(),
    ) else {
        return;
    };
    // In `a + b + c`, the second `+` swaps `b` and `c`.
    let (start, left_operand) = match &*binary.left {
        Expr::BinOp(chain) if !code.is_in_parentheses(chain) && chain.op == Operator::Add => {
            let plus = code.operator_between(&*chain.left, &*chain.right);
            let first = code.tokens_from(plus.end()).next();
            (
                first.map_or(chain.right.start(), Ranged::start),
                &*chain.right,
            )
        }
        Expr::BinOp(chain) if !code.is_in_parentheses(chain) && chain.op == Operator::Sub => return,
        left => (position.start(), left),
    };
    let left = code.between(start, last_of_left.end());
    let middle = code.between(last_of_left.end(), first_of_right.start());
    let right = code.between(first_of_right.start(), position.end());
    if binary.op == Operator::Add && left != right {
        let (first, second) = (code.excerpt(left_operand), code.excerpt(&*binary.right));
        let hint = format!("Assert that `{first}` comes before `{second}` in the result.");
        out.replace(
            TextRange::new(start, position.end()),
            &format!("{right}{middle}{left}"),
            hint,
        );
    }
}

fn replace_augmented(position: Position, assign: &StmtAugAssign, out: &mut Proposer) {
    let token = position
        .code
        .operator_between(&*assign.target, &*assign.value);
    let (target, statement) = (position.code.excerpt(&*assign.target), position.excerpt());
    if assign.op == Operator::Add && is_sequence(&assign.value) {
        let hint = format!("Assert that `{target}` keeps its earlier content after `{statement}`.");
        out.replace(token, "=", hint);
    } else if let Some(new) = counterpart(assign.op, &assign.value) {
        let condition = telling_input(position, assign.op, &assign.target, &assign.value);
        let hint = format!("Assert on a result that depends on `{statement}`{condition}.");
        out.replace(token, &format!("{}=", new.as_str()), hint);
    }
}

fn replace_unary(position: Position, unary: &ExprUnaryOp, out: &mut Proposer) {
    let is_doubled = unary
        .operand
        .as_unary_op_expr()
        .is_some_and(|inner| inner.op == unary.op);
    let is_signed_zero = unary.op != UnaryOp::Invert && magnitude(&unary.operand) == Some(0.0);
    // `conditional` and `return` would make the same edit.
    let is_keyword =
        unary.operand.is_boolean_literal_expr() || unary.operand.is_none_literal_expr();
    if unary.op == UnaryOp::Not || is_doubled || is_signed_zero || is_keyword {
        return;
    }
    let (whole, operand) = (position.excerpt(), position.code.excerpt(&*unary.operand));
    let hint = if unary.op == UnaryOp::Invert {
        format!("Assert on a result that depends on `{operand}` being inverted.")
    } else if unary.operand.is_literal_expr() {
        super::constant_hint::hint(position, &whole)
    } else {
        format!("Assert on the sign of `{whole}`, in a case where `{operand}` is not zero.")
    };
    let new = if unary.op == UnaryOp::UAdd { "-" } else { "" };
    out.replace(prefix_operator(position), new, hint);
}

#[cfg(test)]
mod tests {
    use crate::lang::python::mutate::examples::{check, check_hints};
    use crate::model::Operator::Arithmetic;

    #[test]
    fn each_operator_has_one_counterpart_also_when_augmented() {
        let pairs = "+ -,- +,* /,/ *,// /,% //,** *,@ *,<< >>,>> <<,& |,| &,^ &";
        for (old, new) in pairs.split(',').filter_map(|pair| pair.split_once(' ')) {
            check(Arithmetic, &format!("a {old} b"), &[&format!("a {new} b")]);
            check(
                Arithmetic,
                &format!("a {old}= b"),
                &[&format!("a {new}= b")],
            );
        }
    }

    #[test]
    fn a_new_precedence_never_regroups_the_expression() {
        check(Arithmetic, "a / b ** c", &["a * b ** c", "a / (b * c)"]);
        check(Arithmetic, "-a ** b", &["a ** b", "-(a * b)"]);
        check(Arithmetic, "a | b | c", &["(a | b) & c", "a & b | c"]);
        check(Arithmetic, "a & b & c", &["(a | b) & c", "a & b | c"]);
        check(Arithmetic, "a | b ^ c", &["a & (b ^ c)", "a | b & c"]);
        check(Arithmetic, "(a & b) ^ c", &["(a | b) ^ c", "(a & b) & c"]);
    }

    #[test]
    fn signs_and_inversions_are_dropped_without_fusing_words() {
        check(
            Arithmetic,
            "lambda: a if~b else-c",
            &["lambda: a if b else-c", "lambda: a if~b else c"],
        );
        check(Arithmetic, "+a", &["-a"]);
        check(
            Arithmetic,
            "match a:\n case -2: pass",
            &["match a:\n case 2: pass"],
        );
    }

    #[test]
    fn edits_that_cannot_change_the_value_are_left_out() {
        for text in [
            "a + 0", "a * 1", "a / 1.0", "1 << 0", "a -= 0", "-0", "-True", "-None",
        ] {
            check(Arithmetic, text, &[]);
        }
        check(Arithmetic, "--a", &["-a"]);
    }

    #[test]
    fn strings_and_lists_get_edits_that_are_not_type_errors() {
        check(
            Arithmetic,
            "a + '/' + (b)",
            &["'/' + a + (b)", "a + (b) + '/'"],
        );
        check(Arithmetic, "a += [b]", &["a = [b]"]);
        check(Arithmetic, "'%s' % a, [a] * b", &[]);
    }

    #[test]
    fn hints_name_an_input_that_tells_the_operators_apart() {
        let hint =
            "Assert on a result that depends on `net + tax`, in a case where `tax` is not zero.";
        check_hints(Arithmetic, "net + tax", &[hint]);
    }
}
