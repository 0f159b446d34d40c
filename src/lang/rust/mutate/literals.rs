//! The `constant` operator.

use syn::{Lit, LitInt};

use super::finder::{Change, Finder};
use crate::lang::rust::syntax::bytes;
use crate::model::Operator;

impl Finder<'_> {
    pub fn literal(&mut self, literal: &Lit) {
        let span = bytes(literal.span());
        let text = match literal {
            Lit::Bool(flag) => Some((!flag.value).to_string()),
            Lit::Int(number) => next_integer(
                number,
                self.source.slice(span),
                self.here.bound == Some(span),
            ),
            Lit::Float(number) => {
                let value = number.base10_parse::<f64>().ok();
                let next = value.map(|value| if value < 1e6 { value + 1.0 } else { 0.0 });
                // Rounding drops the noise that binary fractions add to the sum.
                next.map(|next| format!("{:?}{}", (next * 1e9).round() / 1e9, number.suffix()))
            }
            Lit::Str(text) if text.value().is_empty() => Some("\"fang\"".to_owned()),
            Lit::Str(_) => Some("\"\"".to_owned()),
            _ => None,
        };
        let Some(text) = text else { return };
        let (value, subject) = (self.quote(literal), self.subject());
        let change = Change {
            operator: Operator::Constant,
            span,
            hint: format!("Add a test that fails if {value} in {subject} becomes `{text}`."),
            text,
        };
        self.propose(span, change);
    }
}

/// One more, in the same base; one less for a bound, or a number that may be the largest of its type.
fn next_integer(number: &LitInt, written: &str, is_bound: bool) -> Option<String> {
    let value: u128 = number.base10_parse().ok()?;
    let is_largest = value.leading_zeros() + value.trailing_ones() == u128::BITS
        && matches!(
            value.count_ones(),
            7 | 8 | 15 | 16 | 31 | 32 | 63 | 64 | 127 | 128
        );
    let next = if is_largest || is_bound {
        value.checked_sub(1)?
    } else {
        value + 1
    };
    let suffix = number.suffix();
    Some(match written.get(..2) {
        Some("0x") => format!("{next:#x}{suffix}"),
        Some("0o") => format!("{next:#o}{suffix}"),
        Some("0b") => format!("{next:#b}{suffix}"),
        _ => format!("{next}{suffix}"),
    })
}
