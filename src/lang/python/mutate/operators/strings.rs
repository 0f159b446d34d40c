//! Changes the text of strings, bytes and f-strings. Quotes and prefixes stay as they are, which
//! keeps a string inside an f-string valid before Python 3.12.

use std::ops::Range;

use ruff_python_ast::{AnyNodeRef, InterpolatedStringElement, StringFlags, StringLiteral};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::{Position, Proposer, constant_hint};
use crate::lang::words::shorten;
use crate::model::Redundancy;

pub fn propose(position: Position, out: &mut Proposer) {
    match position.node {
        AnyNodeRef::StringLiteral(piece) => replace_piece(position, piece.flags, out),
        AnyNodeRef::BytesLiteral(piece) => replace_piece(position, piece.flags, out),
        AnyNodeRef::FString(piece) => replace_longest_text(position, &piece.elements, out),
        AnyNodeRef::TString(piece) => replace_longest_text(position, &piece.elements, out),
        AnyNodeRef::InterpolatedStringLiteralElement(_)
            if position.parent().node.is_interpolated_element() =>
        {
            change_format_spec(position, out);
        }
        _ => {}
    }
}

/// The text between the quotes of one piece of a string, as the source spells it.
pub fn content(piece: &StringLiteral) -> TextRange {
    let (flags, range) = (piece.flags, piece.range());
    range
        .add_start(flags.opener_len())
        .sub_end(flags.closer_len())
}

/// Replaces `part` of a string's `content`, unless that would leave a quote beside the closing ones.
pub fn replace_within(
    content: TextRange,
    part: Range<usize>,
    new: String,
    hint: String,
    out: &mut Proposer,
) {
    let text = out.position.code.text(content);
    if !new.is_empty() || part.end < text.len() || !text[..part.start].ends_with(['"', '\'']) {
        let at = |offset| content.start() + TextSize::try_from(offset).unwrap_or_default();
        out.replace_verbatim(TextRange::new(at(part.start), at(part.end)), new, hint);
    }
}

fn marker(old: &str) -> &'static str {
    if old == "XX" { "YY" } else { "XX" }
}

/// Each piece of an implicit concatenation is changed by itself, since each may be a changed line.
fn replace_piece(position: Position, flags: impl StringFlags, out: &mut Proposer) {
    let text = position.code.text(position);
    let (opener, rest) = text.split_at(flags.opener_len().to_usize());
    let (old, closer) = rest.split_at(rest.len() - flags.closer_len().to_usize());
    let is_whole = position.range() == position.parent().range();
    if old.is_empty() && !is_whole {
        return;
    }
    // Without its placeholders a template would only raise an error.
    let kept = if has_placeholder(old) { old } else { "" };
    let new = format!("{opener}{kept}{}{closer}", marker(old));
    let hint = if is_whole && kept.is_empty() {
        constant_hint::hint(position.parent(), &new)
    } else {
        format!(
            "Assert on the whole of a result that depends on `{}`.",
            position.excerpt()
        )
    };
    let subtler = out
        .proposals
        .iter()
        .map(|it| Redundancy::SubsumedBy(it.operator))
        .next();
    out.replace_verbatim(position, new, hint).redundancy = subtler;
}

fn has_placeholder(text: &str) -> bool {
    let starts_conversion = |c: char| c.is_ascii_alphanumeric() || "(.-+#*".contains(c);
    text.split('%')
        .skip(1)
        .any(|rest| rest.starts_with(starts_conversion))
        || text
            .split_once('{')
            .is_some_and(|(_, rest)| rest.contains('}'))
}

fn replace_longest_text(
    position: Position,
    elements: &[InterpolatedStringElement],
    out: &mut Proposer,
) {
    let texts = elements.iter().filter_map(|it| it.as_literal());
    if let Some(text) = texts.rev().max_by_key(|it| it.range().len()) {
        let whole = shorten(position.code.text(position));
        let hint = format!("Assert on the whole text that `{whole}` builds.");
        out.replace_verbatim(text, marker(&text.value).into(), hint);
    }
}

/// Changes the precision or width: `.2f` becomes `.3f`.
fn change_format_spec(position: Position, out: &mut Proposer) {
    let spec = position.code.text(position);
    let Some(at) = spec.rfind(|c: char| c.is_ascii_digit()) else {
        return;
    };
    let (before, after) = (&spec[..at], &spec[at + 1..]);
    // A digit may also be part of an escape, or the fill character.
    if spec.contains('\\') || after.starts_with(['<', '>', '^', '=']) {
        return;
    }
    let digit = match spec.as_bytes()[at] {
        b'9' => '8',
        digit => char::from(digit + 1),
    };
    let field = shorten(position.code.text(position.parent()));
    let hint = format!("Assert on the exact digits and padding that `{field}` gives.");
    out.replace_verbatim(position, format!("{before}{digit}{after}"), hint);
}

#[cfg(test)]
mod tests {
    use crate::lang::python::mutate::examples;
    use crate::model::Operator::Constant;

    #[track_caller]
    fn check(value: &str, expected: &[&str]) {
        let expected: Vec<_> = expected.iter().map(|it| format!("x = {it}")).collect();
        let expected: Vec<_> = expected.iter().map(String::as_str).collect();
        examples::check(Constant, &format!("x = {value}"), &expected);
    }

    #[test]
    fn text_is_replaced_inside_its_own_quotes() {
        check("''", &["'XX'"]);
        check("'XX'", &["'YY'"]);
        check(r"Rb'\d\\'", &["Rb'XX'"]);
        check("'''é\n'''", &["'''XX'''"]);
        check(r#"f"{a['k']}""#, &[r#"f"{a['XX']}""#]);
    }

    #[test]
    fn a_template_keeps_its_placeholders() {
        check("'%d days'", &["'%d daysXX'"]);
        check("'{} days'", &["'{} daysXX'"]);
        check("'100%'", &["'XX'"]);
    }

    #[test]
    fn each_piece_of_a_concatenation_is_changed() {
        check("'a' '' f'b{c}'", &["'XX' '' f'b{c}'", "'a' '' f'XX{c}'"]);
    }

    #[test]
    fn an_f_string_loses_its_longest_text_and_changes_its_precision() {
        check("f'a{b}{{c}}'", &["f'a{b}XX'"]);
        check("f'{a:.2f}'", &["f'{a:.3f}'"]);
        check("f'{a:0>{b}}{c:%Y}'", &[]);
    }
}
