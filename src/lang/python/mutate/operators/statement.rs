//! Drops statements that act without binding a name, and swaps `break` with `continue`.

use ruff_python_ast::{AnyNodeRef, Expr, Stmt, StmtAssign, StmtRaise};
use ruff_text_size::{Ranged, TextRange};

use super::super::syntax::{assigned, last_name, without_await};
use super::{Place, Proposer};

pub fn propose(place: Place, out: &mut Proposer) {
    match place.node {
        AnyNodeRef::StmtBreak(_) => {
            let hint = "Add a test in which going on after this `break` would change the result.";
            out.replace(place, "continue", hint.into());
        }
        AnyNodeRef::StmtContinue(_) => {
            let hint =
                "Add a test in which an item that matters follows one that this `continue` skips.";
            out.replace(place, "break", hint.into());
        }
        AnyNodeRef::StmtAssign(assign) if assign.targets.len() > 1 => {
            drop_targets(place, assign, out)
        }
        _ => {
            if let Some((parts, hint)) = droppable(place)
                && parts.into_iter().all(|part| place.can_remove(part))
                && !repeats_previous(place)
            {
                out.replace(place, "pass", hint);
            }
        }
    }
}

/// The expressions that would go with the statement, and the hint.
fn droppable(place: Place<'_>) -> Option<(Vec<&Expr>, String)> {
    let code = place.code;
    let assignment = |value| {
        let target = assigned(place.node)
            .first()
            .filter(|it| binds_no_name(it))?;
        Some((vec![target, value], assignment_hint(place, target)))
    };
    match place.node {
        AnyNodeRef::StmtExpr(statement) => {
            let value = &*statement.value;
            let acts = value.is_await_expr() || without_await(value).is_call_expr();
            acts.then(|| {
                (
                    vec![value],
                    format!("Assert on the effect of `{}`.", place.excerpt()),
                )
            })
        }
        AnyNodeRef::StmtRaise(raise) => {
            let parts = raise.exc.iter().chain(&raise.cause).map(|it| &**it);
            Some((parts.collect(), raise_hint(place, raise)))
        }
        AnyNodeRef::StmtAssign(assign) => assignment(&*assign.value),
        AnyNodeRef::StmtAugAssign(assign) => assignment(&*assign.value),
        AnyNodeRef::StmtAnnAssign(assign) => assignment(assign.value.as_deref()?),
        AnyNodeRef::StmtDelete(delete) if delete.targets.iter().all(binds_no_name) => {
            let target = code.excerpt(delete.targets.first()?);
            Some((
                delete.targets.iter().collect(),
                format!("Assert that `{target}` is gone afterwards."),
            ))
        }
        AnyNodeRef::StmtReturn(exit)
            if exit.value.as_deref().is_none_or(Expr::is_none_literal_expr)
                && !ends_function(place) =>
        {
            let function = place.function()?;
            Some((
                vec![],
                format!(
                    "Add a test in which `{function}` returns here, and assert that it does no more."
                ),
            ))
        }
        _ => None,
    }
}

/// Without its last binding a name would stop being local, even in runs that never come here.
fn binds_no_name(target: &Expr) -> bool {
    match target {
        Expr::Tuple(tuple) => tuple.iter().all(binds_no_name),
        Expr::List(list) => list.iter().all(binds_no_name),
        Expr::Starred(starred) => binds_no_name(&starred.value),
        _ => !target.is_name_expr(),
    }
}

/// `a.x = b = value` loses one target at a time.
fn drop_targets(place: Place, assign: &StmtAssign, out: &mut Proposer) {
    let code = place.code;
    let followers = assign.targets.iter().skip(1).chain([&*assign.value]);
    let mut start = place.start();
    for (target, follower) in assign.targets.iter().zip(followers) {
        let equals = code.operator_between(target, follower);
        let end = code
            .tokens_from(equals.end())
            .next()
            .map_or(equals.end(), Ranged::start);
        if binds_no_name(target) && place.can_remove(target) {
            out.replace(
                TextRange::new(start, end),
                "",
                assignment_hint(place, target),
            );
        }
        start = end;
    }
}

fn assignment_hint(place: Place, target: &Expr) -> String {
    let target = place.code.excerpt(target);
    match place.function() {
        Some(function) => {
            format!("Assert on a result that depends on `{function}` setting `{target}` here.")
        }
        None => format!("Assert on a result that depends on `{target}` being set here."),
    }
}

fn raise_hint(place: Place, raise: &StmtRaise) -> String {
    let raiser = place
        .function()
        .map_or("this code".into(), |name| format!("`{name}`"));
    let error = match raise.exc.as_deref() {
        Some(Expr::Call(call)) if last_name(&call.func).starts_with(char::is_uppercase) => {
            &*call.func
        }
        Some(error) => error,
        None => return format!("Add a test that expects {raiser} to pass this exception on."),
    };
    format!(
        "Add a test that expects {raiser} to raise `{}` here.",
        place.code.excerpt(error)
    )
}

/// Dropping either of two equal statements gives the same program.
fn repeats_previous(place: Place) -> bool {
    let previous = place.neighbours().0.last();
    previous.is_some_and(|it| place.code.text(it) == place.code.text(place))
}

/// Whether the function would end here anyway.
fn ends_function(place: Place) -> bool {
    let is_last = !place.node.is_statement() || place.neighbours().1.is_empty();
    is_last
        && match place.parent().node {
            AnyNodeRef::StmtFunctionDef(_) | AnyNodeRef::ModModule(_) => true,
            AnyNodeRef::StmtFor(it) if is_in(place, &it.body) => false,
            AnyNodeRef::StmtWhile(it) if is_in(place, &it.body) => false,
            AnyNodeRef::StmtTry(it) if is_in(place, &it.body) && !it.orelse.is_empty() => false,
            _ => ends_function(place.parent()),
        }
}

fn is_in(last: Place, block: &[Stmt]) -> bool {
    block.last().is_some_and(|it| it.range() == last.range())
}

#[cfg(test)]
mod tests {
    use crate::lang::python::mutate::examples::{check, check_hints};
    use crate::model::Operator::Statement;

    #[test]
    fn calls_raises_and_changes_to_objects_are_dropped() {
        for text in [
            "f(\n a, # why\n)",
            "await a",
            "raise A from b",
            "raise",
            "a.b = c",
            "a[b] += c",
            "a.b: int = c",
            "a.b, a.c = d",
            "del a[b]",
        ] {
            check(Statement, text, &["pass"]);
        }
    }

    #[test]
    fn bindings_and_yields_stay() {
        for text in [
            "a = b",
            "a += b",
            "a.b, c = d",
            "del a",
            "f(a := b)",
            "a.b = yield",
            "a.b: int",
        ] {
            check(Statement, text, &[]);
        }
    }

    #[test]
    fn a_chained_assignment_loses_one_target_at_a_time() {
        check(
            Statement,
            "a.b = c = (a.d) = e",
            &["c = (a.d) = e", "a.b = c = e"],
        );
    }

    #[test]
    fn break_and_continue_trade_places() {
        check(Statement, "while a: break", &["while a: continue"]);
        check(Statement, "while a: continue", &["while a: break"]);
    }

    #[test]
    fn a_bare_return_is_dropped_only_if_something_would_follow() {
        check(
            Statement,
            "def f():\n if a: return\n b",
            &["def f():\n if a: pass\n b"],
        );
        check(
            Statement,
            "def f():\n for a in b: return",
            &["def f():\n for a in b: pass"],
        );
        check(
            Statement,
            "def f():\n if a: return\n else: return None",
            &[],
        );
    }

    #[test]
    fn of_two_equal_statements_one_is_dropped() {
        check(Statement, "f(); f()", &["pass; f()"]);
    }

    #[test]
    fn hints_name_the_effect() {
        let hints = [
            "Assert on the effect of `save(a)`.",
            "Add a test that expects `f()` to raise `KeyError` here.",
        ];
        check_hints(Statement, "def f(): save(a); raise KeyError(a)", &hints);
    }
}
