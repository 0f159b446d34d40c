//! A mapping pattern that names one key twice does not compile.

use ruff_python_ast::{Expr, Number, Operator, UnaryOp};
use ruff_text_size::Ranged;

use super::{Position, Proposal};

#[derive(PartialEq)]
enum Key {
    /// Real and imaginary part; `1`, `1.0` and `True` are one key.
    Number(f64, f64),
    Text(String),
    Bytes(Vec<u8>),
}

pub fn repeats_a_key(position: Position, proposal: &Proposal) -> bool {
    let mut outer = position.ancestors();
    let pattern = outer.find(|it| it.node.is_pattern() || it.node.is_statement());
    let Some(mapping) = pattern.and_then(|it| it.node.pattern_match_mapping()) else {
        return false;
    };
    let mut keys = mapping.keys.iter();
    let Some(edited) = keys.find(|key| key.range().contains_range(proposal.range)) else {
        return false;
    };
    let text = format!(
        "({}{}{})",
        position
            .code
            .between(edited.start(), proposal.range.start()),
        proposal.replacement,
        position.code.between(proposal.range.end(), edited.end()),
    );
    let parsed = ruff_python_parser::parse_expression(&text);
    let new_key = parsed.ok().and_then(|parsed| key(parsed.expr()));
    new_key.is_none() || mapping.keys.iter().any(|other| key(other) == new_key)
}

fn key(expr: &Expr) -> Option<Key> {
    match expr {
        Expr::StringLiteral(text) => Some(Key::Text(text.value.to_string())),
        Expr::BytesLiteral(bytes) => Some(Key::Bytes(bytes.value.bytes().collect())),
        _ => number(expr).map(|(real, imaginary)| Key::Number(real, imaginary)),
    }
}

fn number(expr: &Expr) -> Option<(f64, f64)> {
    match expr {
        Expr::BooleanLiteral(truth) => Some((f64::from(truth.value), 0.0)),
        Expr::NumberLiteral(literal) => match &literal.value {
            Number::Int(int) => Some((int.as_u64()? as f64, 0.0)),
            Number::Float(float) => Some((*float, 0.0)),
            Number::Complex { real, imag } => Some((*real, *imag)),
        },
        Expr::UnaryOp(unary) if unary.op == UnaryOp::USub => {
            number(&unary.operand).map(|(real, imaginary)| (-real, -imaginary))
        }
        Expr::BinOp(binary) => {
            let sign = if binary.op == Operator::Sub {
                -1.0
            } else {
                1.0
            };
            Some((number(&binary.left)?.0, sign * number(&binary.right)?.1))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::lang::python::mutate::examples::check;
    use crate::model::Operator::{Arithmetic, Constant};

    #[test]
    fn a_key_never_becomes_one_of_the_others() {
        let case = |keys: &str| format!("match a:\n case {{{keys}}}: pass");
        check(Constant, &case("1: _, 2.0: _"), &[&case("1: _, 3.0: _")]);
        check(Constant, &case("True: _, 0: _"), &[]);
        check(
            Constant,
            &case("'a': _, 'XX': _"),
            &[&case("'a': _, 'YY': _")],
        );
        check(Arithmetic, &case("-1: _, 1: _"), &[]);
    }
}
