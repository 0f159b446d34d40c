//! Drops one of the types of an `except` or `isinstance`, or one of the names behind an `in`.

use ruff_python_ast::{AnyNodeRef, CmpOp, ExceptHandlerExceptHandler, Expr, Stmt};
use ruff_text_size::Ranged;

use super::super::syntax::{last_name, lists};
use super::constant_hint::compared_with;
use super::{Position, Proposer};

/// A longer list is a table, and nobody tests each of its rows.
const MOST_MEMBERS: usize = 8;

/// Built-in types, and those that they already cover.
const SUBTYPES: &[(&str, &str)] = &[
    (
        "EnvironmentError IOError OSError",
        "ConnectionError EnvironmentError FileExistsError \
        FileNotFoundError IOError IsADirectoryError NotADirectoryError OSError PermissionError TimeoutError",
    ),
    (
        "ValueError",
        "JSONDecodeError UnicodeDecodeError UnicodeEncodeError UnicodeError",
    ),
    ("LookupError", "IndexError KeyError"),
    ("ImportError", "ModuleNotFoundError"),
    ("ArithmeticError", "OverflowError ZeroDivisionError"),
    ("int", "bool"),
    ("date", "datetime"),
];

enum Holder<'a> {
    Handler,
    /// With the object that is asked about.
    Types(&'a Expr),
    Values(&'a Expr),
}

pub fn propose(position: Position, out: &mut Proposer) {
    if let Some((holder, members)) = list_at(position) {
        (0..members.len()).for_each(|index| drop_member(position, &holder, members, index, out));
    } else if let AnyNodeRef::ExceptHandlerExceptHandler(handler) = position.parent().node
        && let Some(caught) = position.expr.map(last_name)
        && !matches!(caught, "" | "ImportError" | "ModuleNotFoundError")
        && only_ignores(handler)
    {
        out.replace(position, "()", raising_hint(&position.excerpt()));
    }
}

/// Whether this is one of the members that `propose` drops.
pub fn is_member(position: Position) -> bool {
    list_at(position.parent()).is_some()
}

fn list_at(position: Position<'_>) -> Option<(Holder<'_>, &[Expr])> {
    let members = match position.expr? {
        Expr::Tuple(it) => &it.elts,
        Expr::List(it) => &it.elts,
        Expr::Set(it) => &it.elts,
        _ => return None,
    };
    let holder = match (position.call(), compared_with(position)) {
        _ if position.parent().node.is_except_handler() => Holder::Handler,
        (Some(call), _) if lists("isinstance issubclass", last_name(&call.func)) => {
            Holder::Types(call.arguments.args.first().filter(|it| !position.is(it))?)
        }
        (_, Some((item, CmpOp::In | CmpOp::NotIn))) if item.start() < position.start() => {
            Holder::Values(item)
        }
        _ => return None,
    };
    (2..=MOST_MEMBERS)
        .contains(&members.len())
        .then_some((holder, &members[..]))
}

fn drop_member(
    position: Position,
    holder: &Holder,
    members: &[Expr],
    index: usize,
    out: &mut Proposer,
) {
    let (code, member) = (position.code, &members[index]);
    let covers = |other: &Expr| {
        let is_subtype =
            |it: &(&str, &str)| lists(it.0, last_name(other)) && lists(it.1, last_name(member));
        other.range() != member.range()
            && (code.text(other) == code.text(member) || SUBTYPES.iter().any(is_subtype))
    };
    // `constant` changes the other literals.
    let is_plain = !last_name(member).is_empty() || member.is_none_literal_expr();
    if !is_plain
        || !position.can_remove(member)
        || code.is_in_parentheses(member)
        || members.iter().any(covers)
    {
        return;
    }
    let name = code.excerpt(member);
    let hint = match *holder {
        Holder::Handler => raising_hint(&name),
        Holder::Types(object) => format!(
            "Add a test in which `{}` is of type `{name}`, and assert on the outcome.",
            code.excerpt(object)
        ),
        Holder::Values(item) => format!(
            "Add a test in which `{}` is `{name}`, and assert on the outcome.",
            code.excerpt(item)
        ),
    };
    // One value in parentheses would be no tuple.
    if matches!(holder, Holder::Values(_)) && members.len() == 2 && position.node.is_expr_tuple() {
        let other = &members[1 - index];
        if position.can_remove(other) && !other.is_starred_expr() {
            out.replace(position, &format!("({},)", code.text(other)), hint);
        }
    } else {
        out.replace(code.with_comma(member), "", hint);
    }
}

fn raising_hint(exception: &str) -> String {
    format!("Add a test in which the `try` block raises `{exception}`, and assert on the outcome.")
}

/// Such a handler may have no mutant of its own to show that no test enters it.
fn only_ignores(handler: &ExceptHandlerExceptHandler) -> bool {
    let is_bare = |it: &Expr| it.is_none_literal_expr() || !last_name(it).is_empty();
    match &handler.body[..] {
        [Stmt::Pass(_)] => true,
        [Stmt::Return(exit)] => exit.value.as_deref().is_none_or(Expr::is_none_literal_expr),
        [Stmt::Assign(assign)] => assign.targets[0].is_name_expr() && is_bare(&assign.value),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use crate::lang::python::mutate::examples::{check, check_hints};
    use crate::model::Operator::Conditional;

    fn handler(types: &str, body: &str) -> String {
        format!("try: a\nexcept {types}: {body}")
    }

    #[test]
    fn a_handler_loses_each_type_that_no_other_covers() {
        let expected = ["(b.B)", "(A)"].map(|it| handler(it, "f()"));
        check(
            Conditional,
            &handler("(A, b.B)", "f()"),
            &[&expected[0], &expected[1]],
        );
        let covered = handler("(ValueError, json.JSONDecodeError)", "f()");
        check(
            Conditional,
            &covered,
            &[&handler("(json.JSONDecodeError)", "f()")],
        );
        check(Conditional, &handler("(IOError, OSError)", "f()"), &[]);
    }

    #[test]
    fn a_handler_without_mutants_loses_its_only_type() {
        check(
            Conditional,
            &handler("A", "pass"),
            &[&handler("()", "pass")],
        );
        check(Conditional, &handler("A", "f()"), &[]);
        check(Conditional, &handler("ImportError", "pass"), &[]);
    }

    #[test]
    fn a_test_of_type_or_membership_loses_each_name() {
        check(
            Conditional,
            "isinstance(a, (A, B))",
            &["isinstance(a, (B))", "isinstance(a, (A))"],
        );
        check(
            Conditional,
            "a in (A, None)",
            &["a in (None,)", "a in (A,)"],
        );
        check(Conditional, "a not in {A, 1, 'b'}", &["a not in {1, 'b'}"]);
        check(Conditional, "(A, B) in a; f(a, (A, B))", &[]);
        let hint = "Add a test in which `a` is of type `A`, and assert on the outcome.";
        check_hints(Conditional, "isinstance(a, (A, type(b)))", &[hint]);
    }
}
