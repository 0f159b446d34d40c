//! Moves a bound that an annotation sets, such as that of `Annotated[int, Field(gt=0)]`.

use ruff_python_ast::AnyNodeRef;
use ruff_text_size::Ranged;

use super::super::syntax::{assigned, last_name};
use super::{Position, Proposer};

/// A keyword or a class of `annotated_types`, the way out of the range, and whether the bound is outside it.
fn bound(name: &str) -> Option<(i64, bool)> {
    Some(match name {
        "gt" | "Gt" => (-1, true),
        "ge" | "Ge" | "min_length" | "min_items" | "MinLen" => (-1, false),
        "lt" | "Lt" => (1, true),
        "le" | "Le" | "max_length" | "max_items" | "MaxLen" => (1, false),
        _ => return None,
    })
}

/// Each edit takes in the name, so that it is no twin of one in a default on the same line.
pub fn propose(position: Position, out: &mut Proposer) {
    let (name, value) = match position.node {
        AnyNodeRef::Keyword(keyword) => {
            (keyword.arg.as_deref().unwrap_or_default(), &keyword.value)
        }
        AnyNodeRef::ExprCall(call) if let [value] = &*call.arguments.args => {
            (last_name(&call.func), value)
        }
        _ => return,
    };
    let (Some((outwards, is_outside)), Some(owner)) = (bound(name), owner(position)) else {
        return;
    };
    let code = position.code;
    let is_length = name.len() > 2;
    let hint = |value: &str, is_valid: bool| {
        let verb = if is_length { "has the length" } else { "is" };
        let fate = if is_valid { "accepted" } else { "refused" };
        format!("Add a test in which {owner} {verb} `{value}`, and assert that it is {fate}.")
    };
    let Ok(old) = code
        .text(value)
        .replace('_', "")
        .parse::<i32>()
        .map(i64::from)
    else {
        return flip_inclusion(
            position,
            name,
            &hint(&code.excerpt(value), !is_outside),
            out,
        );
    };
    let last_valid = old - outwards * i64::from(is_outside);
    for (step, input) in [(-outwards, last_valid), (outwards, last_valid + outwards)] {
        if !is_length || input >= 0 {
            let (before, after) = (
                code.between(position.start(), value.start()),
                code.between(value.end(), position.end()),
            );
            let new = format!("{before}{}{after}", old + step);
            out.replace(
                position,
                &new,
                hint(&input.to_string(), input == last_valid),
            );
        }
    }
}

/// For a bound that is no whole number.
fn flip_inclusion(position: Position, name: &str, hint: &str, out: &mut Proposer) {
    let other = match name {
        "gt" => "ge",
        "ge" => "gt",
        "lt" => "le",
        "le" => "lt",
        _ => return,
    };
    if let Some(rest) = position.code.text(position).strip_prefix(name) {
        out.replace(position, &format!("{other}{rest}"), hint.to_owned());
    }
}

/// What the annotation describes. That of a local variable is never evaluated.
fn owner(position: Position) -> Option<String> {
    let holder = position
        .ancestors()
        .find(|it| it.node.is_parameter() || it.node.is_statement())?;
    let name = match (holder.node, assigned(holder.node)) {
        (AnyNodeRef::Parameter(parameter), _) => parameter.name.as_str(),
        (_, [target])
            if holder.function().is_none() || holder.parent().node.is_stmt_class_def() =>
        {
            last_name(target)
        }
        (_, [_]) => return None,
        (AnyNodeRef::StmtTypeAlias(alias), _) => last_name(&alias.name),
        _ => return Some("the result".to_owned()),
    };
    Some(format!("`{name}`"))
}

#[cfg(test)]
mod tests {
    use crate::lang::python::mutate::examples::{check, check_hints};
    use crate::model::Operator::Constant;

    fn field(metadata: &str) -> String {
        format!("class A:\n qty: Annotated[list['B'], {metadata}]")
    }

    #[track_caller]
    fn check_field(metadata: &str, expected: &[&str]) {
        let expected = Vec::from_iter(expected.iter().map(|it| field(it)));
        check(
            Constant,
            &field(metadata),
            &Vec::from_iter(expected.iter().map(String::as_str)),
        );
    }

    #[test]
    fn a_bound_moves_both_ways() {
        check_field(
            "Field(gt=0, title='a')",
            &["Field(gt=1, title='a')", "Field(gt=-1, title='a')"],
        );
        check_field("at.MaxLen(5)", &["at.MaxLen(4)", "at.MaxLen(6)"]);
        check_field("Field(min_length=0)", &["Field(min_length=1)"]);
        check_field("Field(le=0.5)", &["Field(lt=0.5)"]);
        check_field("Field(pattern='^a')", &["Field(pattern='a')"]);
        check(Constant, "def f():\n a: Annotated[int, Gt(0)]", &[]);
    }

    #[test]
    fn hints_give_the_values_on_both_sides() {
        let hints = [
            "Add a test in which `n` is `9`, and assert that it is accepted.",
            "Add a test in which `n` is `10`, and assert that it is refused.",
        ];
        check_hints(Constant, "def f(n: conint(lt=10)): pass", &hints);
    }
}
