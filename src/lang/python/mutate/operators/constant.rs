//! Changes numbers, truth values and the members of enums.

use ruff_python_ast::{AnyNodeRef, CmpOp, ExprAttribute, Number, Singleton};

use super::super::syntax::last_name;
use super::constant_hint::{compared_with, hint};
use super::{Position, Proposer, members};
use crate::lang::numbers::doubled_fraction;
use crate::model::{Operator, Redundancy};

pub fn propose(position: Position, out: &mut Proposer) {
    let flipped = |value: bool| if value { "False" } else { "True" }.to_owned();
    let new = match position.node {
        AnyNodeRef::ExprBooleanLiteral(literal) => flipped(literal.value),
        AnyNodeRef::PatternMatchSingleton(pattern) if pattern.value != Singleton::None => {
            flipped(pattern.value == Singleton::True)
        }
        AnyNodeRef::ExprNumberLiteral(literal) => {
            let fraction = literal.value.as_float().copied().and_then(doubled_fraction);
            let next = other_number(position, &literal.value);
            out.replace(position, &next, hint(position, &next))
                .redundancy = fraction.map(|_| Redundancy::SubsumedBy(Operator::Constant));
            let Some(fraction) = fraction else { return };
            fraction.to_string()
        }
        AnyNodeRef::ExprAttribute(member) => return swap_member(position, member, out),
        _ => return,
    };
    out.replace(position, &new, hint(position, &new));
}

fn swap_member(position: Position, member: &ExprAttribute, out: &mut Proposer) {
    let class = last_name(&member.value);
    if let Some(sibling) = out.names.sibling(class, &member.attr)
        && member.ctx.is_load()
        && !members::is_member(position)
    {
        out.replace(&member.attr, sibling, hint(position, sibling));
    }
}

fn other_number(position: Position, number: &Number) -> String {
    let text = position.code.text(position);
    let int = match number {
        Number::Int(int) => int.as_u64(),
        Number::Float(float) => return next_float(text, *float),
        Number::Complex { imag, .. } => return next_float(&text[..text.len() - 1], *imag) + "j",
    };
    // For whole numbers, `x < 11` would repeat the `x <= 10` that `comparison` makes of `x < 10`.
    let goes_down = matches!(compared_with(position), Some((_, CmpOp::Lt | CmpOp::GtE)));
    let new = match int {
        Some(0) if goes_down => return "-1".into(),
        Some(1..) if position.is_condition() => 0,
        Some(int) if goes_down => int - 1,
        Some(int) => int.wrapping_add(1),
        None => 0,
    };
    match text.get(..2) {
        Some("0x" | "0X") if text[2..].contains(char::is_lowercase) => format!("{new:#x}"),
        Some("0x" | "0X") => format!("{new:#X}"),
        Some("0o" | "0O") => format!("{new:#o}"),
        Some("0b" | "0B") => format!("{new:#b}"),
        _ => new.to_string(),
    }
}

fn next_float(text: &str, value: f64) -> String {
    if value + 1.0 == value {
        return "1.0".into();
    }
    // Adding to the digits keeps `0.14` from becoming `1.1400000000000001`.
    match text.split_once('.') {
        Some((_, fraction)) if !fraction.contains(['e', 'E']) => {
            format!("{}.{fraction}", value.trunc() + 1.0)
        }
        _ => format!("{:?}", value + 1.0),
    }
}

#[cfg(test)]
mod tests {
    use crate::lang::python::mutate::examples::check;
    use crate::model::Operator::Constant;

    #[test]
    fn numbers_grow_by_one_in_their_own_notation() {
        let pairs = "0 1,1_000 1001,0xfe 0xff,0xFE 0xFF,0o7 0o10,0b1 0b10,2.14 3.14,0.001 0.002,1e-9 1.000000001,.5 1.5,1e3 1001.0,2j 3.0j";
        for (old, new) in pairs.split(',').filter_map(|pair| pair.split_once(' ')) {
            check(Constant, old, &[new]);
        }
    }

    #[test]
    fn numbers_too_large_to_step_still_change() {
        check(Constant, "1e999", &["1.0"]);
        check(Constant, "99999999999999999999999", &["0"]);
    }

    #[test]
    fn a_limit_moves_to_the_side_that_the_boundary_mutant_does_not_cover() {
        check(Constant, "a < 10", &["a < 9"]);
        check(Constant, "a <= 10", &["a <= 11"]);
        check(Constant, "0 <= a", &["-1 <= a"]);
    }

    #[test]
    fn truth_values_flip_and_none_stays() {
        check(Constant, "a is True, None", &["a is False, None"]);
        check(Constant, "while 1: pass", &["while 0: pass"]);
        let case = |pattern: &str| format!("match a:\n case {pattern} | None: pass");
        check(Constant, &case("False"), &[&case("True")]);
    }

    #[test]
    fn a_member_becomes_the_next_of_its_enum_or_of_those_in_the_file() {
        let text =
            |member| format!("class A(Enum):\n on = a()\n off = b()\n same = on\nx = A.{member}");
        check(Constant, &text("on"), &[&text("off")]);
        check(Constant, &text("same"), &[]);
        check(
            Constant,
            "f(B.ON, B.OFF, C.ON)",
            &["f(B.OFF, B.OFF, C.ON)", "f(B.ON, B.ON, C.ON)"],
        );
        check(
            Constant,
            "B.ON = os.O_EXCL | os.O_SYNC; a in (B.ON, B.OFF)",
            &[],
        );
    }

    #[test]
    fn a_number_never_fuses_with_a_keyword() {
        check(Constant, "1if a else b", &["2 if a else b"]);
    }
}
