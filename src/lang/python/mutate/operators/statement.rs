//! Drops statements that act without binding a new name, and swaps `break` with `continue`.

use ruff_python_ast::{AnyNodeRef, Expr, Operator, Stmt, StmtAssign, StmtRaise};
use ruff_text_size::{Ranged, TextRange};

use super::super::syntax::{assigned, last_name, without_await};
use super::{Position, Proposer};

pub fn propose(position: Position, out: &mut Proposer) {
    match position.node {
        AnyNodeRef::StmtBreak(_) => {
            let hint = "Add a test in which going on after this `break` would change the result.";
            out.replace(position, "continue", hint.into());
        }
        AnyNodeRef::StmtContinue(_) => {
            let hint =
                "Add a test in which an item that matters follows one that this `continue` skips.";
            out.replace(position, "break", hint.into());
        }
        AnyNodeRef::StmtAssign(assign) if assign.targets.len() > 1 => {
            drop_targets(position, assign, out)
        }
        _ => {
            if let Some((parts, hint)) = droppable(position)
                && parts.into_iter().all(|part| position.can_remove(part))
                && !repeats_previous(position)
            {
                out.replace(position, "pass", hint);
            }
        }
    }
}

/// The expressions that would go with the statement, and the hint.
fn droppable(position: Position<'_>) -> Option<(Vec<&Expr>, String)> {
    let code = position.code;
    let assignment = |value| {
        let target = assigned(position.node)
            .first()
            .filter(|it| binds_no_name(it))?;
        Some((vec![target, value], assignment_hint(position, target)))
    };
    match position.node {
        AnyNodeRef::StmtExpr(statement) => {
            let value = &*statement.value;
            let acts = value.is_await_expr() || without_await(value).is_call_expr();
            acts.then(|| {
                (
                    vec![value],
                    format!("Assert on the effect of `{}`.", position.excerpt()),
                )
            })
        }
        AnyNodeRef::StmtRaise(raise) => {
            let parts = raise.exc.iter().chain(&raise.cause).map(|it| &**it);
            Some((parts.collect(), raise_hint(position, raise)))
        }
        AnyNodeRef::StmtAssign(assign) => assignment(&*assign.value),
        // Something else has bound the name, or this would fail.
        AnyNodeRef::StmtAugAssign(assign) if assign.target.is_name_expr() => {
            let is_step = matches!(assign.op, Operator::Add | Operator::Sub)
                && super::arithmetic::magnitude(&assign.value) != Some(0.0);
            let hint = format!(
                "Assert on a result that depends on `{}`.",
                position.excerpt()
            );
            (is_step && !may_end_a_loop(position)).then(|| (vec![&*assign.value], hint))
        }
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
                && !ends_function(position) =>
        {
            let function = position.function()?;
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

/// A loop that never ends says nothing about the tests.
fn may_end_a_loop(step: Position) -> bool {
    let mut outer = step
        .ancestors()
        .take_while(|it| !it.node.is_stmt_function_def());
    outer.any(|it| it.node.is_stmt_while())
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
fn drop_targets(position: Position, assign: &StmtAssign, out: &mut Proposer) {
    let code = position.code;
    let followers = assign.targets.iter().skip(1).chain([&*assign.value]);
    let mut start = position.start();
    for (target, follower) in assign.targets.iter().zip(followers) {
        let equals = code.operator_between(target, follower);
        let end = code
            .tokens_from(equals.end())
            .next()
            .map_or(equals.end(), Ranged::start);
        if binds_no_name(target) && position.can_remove(target) {
            out.replace(
                TextRange::new(start, end),
                "",
                assignment_hint(position, target),
            );
        }
        start = end;
    }
}

fn assignment_hint(position: Position, target: &Expr) -> String {
    let target = position.code.excerpt(target);
    match position.function() {
        Some(function) => {
            format!("Assert on a result that depends on `{function}` setting `{target}` here.")
        }
        None => format!("Assert on a result that depends on `{target}` being set here."),
    }
}

fn raise_hint(position: Position, raise: &StmtRaise) -> String {
    let raiser = position
        .function()
        .map_or("this code".into(), |name| format!("`{name}`"));
    // The parser gives `raise; a` an empty name for its exception.
    let error = match raise.exc.as_deref().filter(|it| !it.range().is_empty()) {
        Some(Expr::Call(call)) if last_name(&call.func).starts_with(char::is_uppercase) => {
            &*call.func
        }
        Some(error) => error,
        None => return format!("Add a test that expects {raiser} to pass this exception on."),
    };
    format!(
        "Add a test that expects {raiser} to raise `{}` here.",
        position.code.excerpt(error)
    )
}

/// Dropping either of two equal statements gives the same program.
fn repeats_previous(position: Position) -> bool {
    let previous = position.neighbours().0.last();
    previous.is_some_and(|it| position.code.text(it) == position.code.text(position))
}

/// Whether the function would end here anyway.
fn ends_function(position: Position) -> bool {
    let is_last = !position.node.is_statement() || position.neighbours().1.is_empty();
    is_last
        && match position.parent().node {
            AnyNodeRef::StmtFunctionDef(_) | AnyNodeRef::ModModule(_) => true,
            AnyNodeRef::StmtFor(it) if is_in(position, &it.body) => false,
            AnyNodeRef::StmtWhile(it) if is_in(position, &it.body) => false,
            AnyNodeRef::StmtTry(it) if is_in(position, &it.body) && !it.orelse.is_empty() => false,
            _ => ends_function(position.parent()),
        }
}

fn is_in(last: Position, block: &[Stmt]) -> bool {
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
            "a -= b",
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
            "while a: a += b",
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
