//! The `constant` operator.

use syn::visit::Visit;
use syn::{Expr, ExprAssign, ExprLit, Lit, LitFloat, LitInt};

use super::finder::{Change, Finder, quote};
use crate::lang::numbers::doubled_fraction;
use crate::lang::rust::syntax::bytes;
use crate::model::{Filter, Operator, Redundancy, Span};

impl Finder<'_> {
    pub fn literal(&mut self, literal: &Lit) {
        let span = bytes(literal.span());
        let (written, is_bound) = (self.source.slice(span), self.here.bound == Some(span));
        // Each edit of a table that the compiler evaluates would need a build of its own.
        let is_in_table = self.here.is_const && self.here.item != span;
        // A single word may be a key or a code.
        if self.here.is_in_error
            && matches!(literal, Lit::Str(it) if it.value().trim().contains(' '))
        {
            self.decline(Filter::ErrorMessages, span);
        }
        let text = match literal {
            Lit::Bool(flag) => Some((!flag.value).to_string()),
            Lit::Int(number) => next_integer(number, written, is_bound),
            Lit::Float(number) => return self.float(number, span),
            Lit::Str(text) if text.value().is_empty() => Some("\"fang\"".to_owned()),
            Lit::Str(_) => Some("\"\"".to_owned()),
            _ if is_in_table => None,
            Lit::Char(letter) => Some(format!("{:?}", other_letter(letter.value(), is_bound))),
            Lit::Byte(byte) => Some(format!(
                "b{:?}",
                other_letter(byte.value().into(), is_bound)
            )),
            // Its length is part of its type.
            Lit::ByteStr(_) => written.strip_prefix("b\"").and_then(|rest| {
                let first = rest.chars().next().filter(|it| !matches!(it, '"' | '\\'))?;
                Some(format!(
                    "b\"{}{}",
                    if first == 'x' { 'y' } else { 'x' },
                    rest.get(1..)?
                ))
            }),
            _ => None,
        };
        let is_unread = self.unread.contains(&span);
        self.redundant(is_unread.then_some(Redundancy::Equivalent), |finder| {
            text.into_iter()
                .for_each(|text| finder.change_value(span, span, text));
        });
    }

    fn float(&mut self, number: &LitFloat, span: Span) {
        let Ok(value) = number.base10_parse::<f64>() else {
            return;
        };
        // Rounding drops the noise that binary fractions add to the sum.
        let written = |new: f64| format!("{:?}{}", (new * 1e9).round() / 1e9, number.suffix());
        let (next, fraction) = (
            if value < 1e6 { value + 1.0 } else { 0.0 },
            doubled_fraction(value),
        );
        self.redundant(
            fraction.map(|_| Redundancy::SubsumedBy(Operator::Constant)),
            |it| it.change_value(span, span, written(next)),
        );
        fraction
            .into_iter()
            .for_each(|it| self.change_value(span, span, written(it)));
    }

    /// Another index leaves the element as it was, just as a dropped assignment does.
    pub fn assign(&mut self, assignment: &ExprAssign) {
        if let Expr::Index(element) = &*assignment.left
            && let Expr::Lit(ExprLit {
                lit: Lit::Int(index),
                ..
            }) = &*element.index
        {
            self.visit_expr(&element.expr);
            self.nested(|finder| {
                let (span, hint) = (bytes(index.span()), finder.assignment(assignment));
                let text =
                    next_integer(index, finder.source.slice(span), false).unwrap_or_default();
                let operator = Operator::Constant;
                finder.propose(
                    span,
                    Change {
                        operator,
                        span,
                        text,
                        hint,
                    },
                );
            });
        } else {
            self.visit_expr(&assignment.left);
        }
        self.visit_expr(&assignment.right);
    }

    pub fn variant(&mut self, path: &syn::Path, span: Span) {
        if let (Some(sibling), Some(last)) = (self.types.sibling(path), path.segments.last()) {
            self.change_value(span, bytes(last.ident.span()), sibling.to_owned());
        }
    }

    /// Puts `text` in the place of `part` of a value.
    fn change_value(&mut self, value: Span, part: Span, text: String) {
        let [old, statement] = [value, self.here.statement].map(|it| quote(self.source.slice(it)));
        let hint = match self.here.compared.filter(|it| it.0 == value) {
            Some((_, other, must_equal)) => {
                // Of two limits, only one passes just one of the two comparisons.
                let grows = size(&text) > size(self.source.slice(part));
                let is_new = !must_equal
                    && size(&text).is_some()
                    && grows != (self.here.bound == Some(value));
                let input = if is_new { quote(&text) } else { old };
                let other = quote(self.source.slice(other));
                format!("Add a test in which {other} is exactly {input}, and check the outcome.")
            }
            None if statement.contains(old.trim_matches('`')) && statement != old => {
                format!("Add a test that checks a result that depends on the {old} in {statement}.")
            }
            None => format!(
                "Add a test that checks a result that depends on this {old} in {}.",
                self.subject()
            ),
        };
        let change = Change {
            operator: Operator::Constant,
            span: part,
            text,
            hint,
        };
        self.propose(value, change);
    }
}

/// Of a number, character or byte.
fn size(literal: &str) -> Option<f64> {
    match syn::parse_str(literal).ok()? {
        Lit::Int(it) => it.base10_parse().ok(),
        Lit::Float(it) => it.base10_parse().ok(),
        Lit::Char(it) => Some(u32::from(it.value()).into()),
        Lit::Byte(it) => Some(it.value().into()),
        _ => None,
    }
}

/// A letter or digit moves by one, as a number does.
fn other_letter(letter: char, is_bound: bool) -> char {
    match u8::try_from(letter) {
        Ok(code) if code.is_ascii_alphanumeric() => {
            char::from(if is_bound { code - 1 } else { code + 1 })
        }
        _ => 'x',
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
