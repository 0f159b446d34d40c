//! Says which test would notice a changed literal, from the role that the literal plays.

use ruff_python_ast::{AnyNodeRef, CmpOp, Expr};
use ruff_text_size::Ranged;

use super::super::syntax::{assigned, last_name, lists};
use super::Position;

/// `new` is the text that replaces the literal at `position`.
pub fn hint(position: Position, new: &str) -> String {
    let parent = position.parent();
    if matches!(parent.node, AnyNodeRef::ExprUnaryOp(_)) {
        let sign = position
            .code
            .between(parent.start(), position.start())
            .trim_end();
        if sign == "-" {
            return hint(parent, &format!("-{new}"));
        }
    }
    let old = position.excerpt();
    as_tested_value(position, &old, new)
        .or_else(|| as_searched_text(position))
        .or_else(|| as_whole_value(position, &old))
        .unwrap_or_else(|| as_part(position, &old))
}

/// The other operand and the operator, turned so that they read `other < this`.
pub fn compared_with(position: Position<'_>) -> Option<(&Expr, CmpOp)> {
    let compare = position.parent().node.expr_compare()?;
    if position.is(&compare.left) {
        let mirrored = match compare.ops[0] {
            CmpOp::Lt => CmpOp::Gt,
            CmpOp::LtE => CmpOp::GtE,
            CmpOp::Gt => CmpOp::Lt,
            CmpOp::GtE => CmpOp::LtE,
            op => op,
        };
        return Some((&compare.comparators[0], mirrored));
    }
    let index = compare
        .comparators
        .partition_point(|it| it.start() < position.start());
    let other = index
        .checked_sub(1)
        .map_or(&*compare.left, |it| &compare.comparators[it]);
    Some((other, compare.ops[index]))
}

fn as_tested_value(position: Position, old: &str, new: &str) -> Option<String> {
    let code = position.code;
    let mut outer = position
        .ancestors()
        .take_while(|it| !it.node.is_statement());
    if let Some(case) = outer.find_map(|it| it.node.match_case())
        && position.end() <= case.pattern.end()
    {
        let subject = &position
            .ancestors()
            .find_map(|it| it.node.stmt_match())?
            .subject;
        let (subject, pattern) = (code.excerpt(&**subject), code.excerpt(&case.pattern));
        return Some(if pattern == old {
            format!("Add a test in which `{subject}` matches `case {old}`.")
        } else {
            format!("Add a test in which `{subject}` matches the `{old}` in `case {pattern}`.")
        });
    }
    let parent = position.parent();
    if matches!(
        parent.expr,
        Some(Expr::Tuple(_) | Expr::List(_) | Expr::Set(_))
    ) && let Some((item, CmpOp::In | CmpOp::NotIn)) = compared_with(parent)
    {
        return Some(format!(
            "Add a test in which `{}` is `{old}`.",
            code.excerpt(item)
        ));
    }
    let (other, op) = compared_with(position)?;
    let is_on_the_left = position.start() < other.start();
    let other = code.excerpt(other);
    let is_number = new.parse::<f64>().is_ok();
    Some(match op {
        CmpOp::In | CmpOp::NotIn if is_on_the_left => {
            format!("Add a test in which `{other}` contains `{old}`.")
        }
        CmpOp::In | CmpOp::NotIn => format!("Add a test in which `{other}` is in `{old}`."),
        CmpOp::Lt | CmpOp::LtE | CmpOp::Gt | CmpOp::GtE if is_number => {
            // Of the two limits, exactly one passes just one of the two comparisons.
            let grew = new.parse::<f64>().ok() > old.parse::<f64>().ok();
            let value = if grew == matches!(op, CmpOp::Gt | CmpOp::LtE) {
                new
            } else {
                old
            };
            format!("Add a test in which `{other}` is exactly `{value}`.")
        }
        _ => format!("Add a test in which `{other}` is `{old}`."),
    })
}

/// No assertion notices another text to look for, or to put in its place, until an input holds it.
fn as_searched_text(position: Position) -> Option<String> {
    let call = position.call()?;
    let (method, arguments) = (call.func.as_attribute_expr()?, &call.arguments.args);
    let searched = arguments
        .first()
        .filter(|it| it.is_string_literal_expr() || it.is_bytes_literal_expr())?;
    let (relation, texts) = match method.attr.as_str() {
        // These modules have functions of the same names.
        _ if lists("os path re regex shlex", last_name(&method.value)) => return None,
        "replace" if arguments.len() > 1 => ("contains", 2),
        "startswith" | "removeprefix" => ("starts with", 1),
        "endswith" | "removesuffix" => ("ends with", 1),
        name if lists("count find partition rfind rpartition rsplit split", name) => {
            ("contains", 1)
        }
        _ => return None,
    };
    let [whole, part] = [&*method.value, searched].map(|it| position.code.excerpt(it));
    let is_text = arguments.iter().take(texts).any(|it| position.is(it));
    is_text.then(|| {
        format!("Add a test in which `{whole}` {relation} `{part}`, and assert on the outcome.")
    })
}

fn as_whole_value(position: Position, old: &str) -> Option<String> {
    let (code, parent) = (position.code, position.parent());
    Some(match parent.node {
        AnyNodeRef::ParameterWithDefault(parameter) => {
            let is_of_lambda = parent.parent().parent().node.is_expr_lambda();
            let function = position.function().filter(|_| !is_of_lambda)?;
            let name = parameter.name();
            format!("Call `{function}` without `{name}` and assert that it acts as with `{old}`.")
        }
        AnyNodeRef::StmtReturn(_) => {
            format!(
                "Assert that `{}` returns exactly `{old}` in this case.",
                position.function()?
            )
        }
        AnyNodeRef::ExprAttribute(method) if method.attr.as_str() == "join" => {
            let joined = parent.parent().excerpt();
            format!("Assert on the text of `{joined}` with at least two items.")
        }
        AnyNodeRef::StmtWhile(_) => "Assert on a result that needs this loop to run.".into(),
        AnyNodeRef::StmtAssign(_) | AnyNodeRef::StmtAnnAssign(_) => {
            let target = code.excerpt(assigned(parent.node).first()?);
            format!("Add a test that fails unless `{target}` is set to `{old}` here.")
        }
        AnyNodeRef::Keyword(_) => {
            let callee = code.excerpt(&*parent.parent().parent().node.expr_call()?.func);
            format!(
                "Assert on a result that depends on passing `{}` to `{callee}()`.",
                parent.excerpt()
            )
        }
        AnyNodeRef::Arguments(_) => {
            let callee = code.excerpt(&*parent.parent().node.expr_call()?.func);
            format!("Assert on a result that depends on passing `{old}` to `{callee}()`.")
        }
        _ => return None,
    })
}

fn as_part(position: Position, old: &str) -> String {
    let is_display = |it: &Position| {
        matches!(
            it.expr,
            Some(Expr::Tuple(_) | Expr::List(_) | Expr::Set(_) | Expr::Dict(_))
        )
    };
    let holder = position.ancestors().find(|it| !is_display(it));
    if is_display(&position.parent())
        && let Some(table) = holder.and_then(|it| assigned(it.node).first())
    {
        let table = position.code.excerpt(table);
        return format!("Add a test that depends on the entry `{old}` in `{table}`.");
    }
    let mut outer = position.ancestors().filter(|it| !it.node.is_expr_slice());
    match outer.next().map(Position::excerpt) {
        Some(whole) if whole != old && whole.contains(old) => {
            format!("Assert on a result that depends on the `{old}` in `{whole}`.")
        }
        _ => format!("Assert on a result that depends on this `{old}`."),
    }
}

#[cfg(test)]
mod tests {
    use crate::lang::python::mutate::examples::check_hints;
    use crate::model::Operator::Constant;

    #[track_caller]
    fn check(text: &str, hint: &str) {
        check_hints(Constant, text, &[hint]);
    }

    #[test]
    fn a_tested_literal_asks_for_the_input_that_shows_the_change() {
        check("age > 17", "Add a test in which `age` is exactly `18`.");
        check("18 <= age", "Add a test in which `age` is exactly `17`.");
        check("age < 1.5", "Add a test in which `age` is exactly `1.5`.");
        check("age > -1", "Add a test in which `age` is exactly `-1`.");
        check("month in (2, last)", "Add a test in which `month` is `2`.");
        check("'@' in mail", "Add a test in which `mail` contains `'@'`.");
        check(
            "match a:\n case 1: b",
            "Add a test in which `a` matches `case 1`.",
        );
    }

    #[test]
    fn a_text_to_look_for_asks_for_an_input_that_holds_it() {
        let hint = |case| format!("Add a test in which `a` {case}, and assert on the outcome.");
        check("a.startswith('<')", &hint("starts with `'<'`"));
        let contains = hint("contains `'&'`");
        check_hints(Constant, "a.replace('&', '+')", &[&contains, &contains]);
        check(
            "shlex.split('a b')",
            "Assert on a result that depends on passing `'a b'` to `shlex.split()`.",
        );
    }

    #[test]
    fn any_other_literal_is_named_by_its_role() {
        check(
            "'-'.join(a)",
            "Assert on the text of `'-'.join(a)` with at least two items.",
        );
        check(
            "class Cart:\n def __init__(self, size=3): pass",
            "Call `Cart()` without `size` and assert that it acts as with `3`.",
        );
        check(
            "def f(): return 3",
            "Assert that `f()` returns exactly `3` in this case.",
        );
        check(
            "LIMIT = 3",
            "Add a test that fails unless `LIMIT` is set to `3` here.",
        );
        check(
            "RULES = [(a, 'b')]",
            "Add a test that depends on the entry `'b'` in `RULES`.",
        );
        check(
            "round(a, 2)",
            "Assert on a result that depends on passing `2` to `round()`.",
        );
        check(
            "a[1:]",
            "Assert on a result that depends on the `1` in `a[1:]`.",
        );
    }
}
