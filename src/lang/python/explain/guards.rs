//! The conditions that stand between the start of a function and some code in it.

use ruff_python_ast::{
    AnyNodeRef, BoolOp, Comprehension, ExceptHandler, Expr, ModModule, Stmt, StmtIf, StmtTry,
};
use ruff_text_size::Ranged;

use super::{ancestors, position_of, span_of};
use crate::model::{Mutant, Never, Site, Span};

/// Of the statements, branches or operands before an edit, only this many give guards. Without a
/// limit, the guards of all mutants would grow with the square of a block.
const LOOK_BACK: usize = 100;

/// If `evaluated` ran and `passed` did not, the condition was `never` so.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Guard {
    pub condition: Span,
    pub never: Never,
    /// What a pattern is matched with.
    pub subject: Option<Span>,
    pub evaluated: Site,
    pub passed: Site,
}

/// Nearest first.
pub fn guards(module: &ModModule, mutant: &Mutant) -> Vec<Guard> {
    let (edit, mut found) = (mutant.change.span, Vec::new());
    for node in ancestors(module, edit) {
        let mut blocks = Vec::new();
        let own = match node {
            AnyNodeRef::ExprIf(choice) => {
                let arms = [(&choice.body, Never::True), (&choice.orelse, Never::False)];
                let arm = arms
                    .into_iter()
                    .find(|(arm, _)| span_of(&***arm).contains(edit));
                Vec::from_iter(arm.map(|(arm, never)| test(&choice.test, never, at(arm))))
            }
            AnyNodeRef::ExprBoolOp(chain) => {
                let never = match chain.op {
                    BoolOp::And => Never::True,
                    BoolOp::Or => Never::False,
                };
                let values = &chain.values;
                let earlier = values.partition_point(|it| span_of(it).end <= edit.start);
                nearest(earlier.min(values.len() - 1))
                    .map(|it| test(&values[it], never, at(&values[it + 1])))
                    .collect()
            }
            AnyNodeRef::StmtIf(branches) => {
                let clauses = &branches.elif_else_clauses;
                blocks.push(&branches.body[..]);
                blocks.extend(position_of(clauses, edit).map(|it| &clauses[it].body[..]));
                of_if(branches, edit)
            }
            AnyNodeRef::StmtWhile(repeat) => {
                blocks.extend([&repeat.body[..], &repeat.orelse[..]]);
                let inside = is_in(&repeat.body, edit);
                Vec::from_iter(inside.then(|| test(&repeat.test, Never::True, entry(&repeat.body))))
            }
            AnyNodeRef::StmtFor(repeat) => {
                blocks.extend([&repeat.body[..], &repeat.orelse[..]]);
                let header = Span::new(span_of(repeat).start, span_of(&*repeat.iter).end);
                let guard = || entered(header, at(&repeat.iter), &repeat.body);
                Vec::from_iter(is_in(&repeat.body, edit).then(guard))
            }
            AnyNodeRef::StmtMatch(choice) => {
                let case = position_of(&choice.cases, edit).map(|it| &choice.cases[it]);
                let case = case.filter(|case| is_in(&case.body, edit));
                blocks.extend(case.map(|case| &case.body[..]));
                Vec::from_iter(case.map(|case| {
                    let end = case
                        .guard
                        .as_ref()
                        .map_or(case.pattern.end(), |it| it.end());
                    let header = Span::new(span_of(case).start, end.into());
                    Guard {
                        subject: Some(span_of(&*choice.subject)),
                        ..entered(header, at(&choice.subject), &case.body)
                    }
                }))
            }
            AnyNodeRef::StmtTry(attempt) => {
                blocks.extend([
                    &attempt.body[..],
                    &attempt.orelse[..],
                    &attempt.finalbody[..],
                ]);
                Vec::from_iter(of_try(attempt, edit))
            }
            AnyNodeRef::ExprListComp(it) => of_filters(&it.generators, &it.elt, edit),
            AnyNodeRef::ExprSetComp(it) => of_filters(&it.generators, &it.elt, edit),
            AnyNodeRef::ExprGenerator(it) => of_filters(&it.generators, &it.elt, edit),
            AnyNodeRef::ExprDictComp(it) => of_filters(&it.generators, &it.value, edit),
            AnyNodeRef::ExceptHandlerExceptHandler(handler) => early_exits(&handler.body, edit),
            AnyNodeRef::StmtWith(with) => early_exits(&with.body, edit),
            AnyNodeRef::ModModule(module) => early_exits(&module.body, edit),
            AnyNodeRef::StmtFunctionDef(function) if is_in(&function.body, edit) => {
                found.extend(early_exits(&function.body, edit));
                break;
            }
            AnyNodeRef::ExprLambda(_) => break,
            // What a field evaluates may be part of the string's text.
            AnyNodeRef::InterpolatedElement(_) => {
                found.clear();
                Vec::new()
            }
            _ => Vec::new(),
        };
        found.extend(
            blocks
                .into_iter()
                .flat_map(|block| early_exits(block, edit)),
        );
        found.extend(own);
    }
    found
}

/// The positions before `position` that may give guards, nearest first.
fn nearest(position: usize) -> impl Iterator<Item = usize> {
    (0..position).rev().take(LOOK_BACK)
}

fn of_if(branches: &StmtIf, edit: Span) -> Vec<Guard> {
    let clauses = &branches.elif_else_clauses;
    // The `if` itself is branch 0, and an `else` has no condition.
    let branch = |number: usize| match number.checked_sub(1) {
        None => Some((&*branches.test, &branches.body)),
        Some(clause) => Some((clauses[clause].test.as_ref()?, &clauses[clause].body)),
    };
    let own = clauses.partition_point(|clause| span_of(clause).start <= edit.start);
    let taken = branch(own).filter(|(_, body)| is_in(body, edit));
    let taken = taken.map(|(condition, body)| test(condition, Never::True, entry(body)));
    let passed_over = nearest(own).filter_map(|number| {
        let next = &clauses[number];
        let next = next.test.as_ref().map_or_else(|| entry(&next.body), at);
        Some(test(branch(number)?.0, Never::False, next))
    });
    taken.into_iter().chain(passed_over).collect()
}

/// For an edit in the element of a comprehension: its last filter, or else its last loop.
fn of_filters(clauses: &[Comprehension], element: &Expr, edit: Span) -> Vec<Guard> {
    let last = clauses.last().filter(|_| span_of(element).contains(edit));
    Vec::from_iter(last.map(|clause| match clause.ifs.last() {
        Some(filter) => test(filter, Never::True, at(element)),
        None => Guard {
            condition: span_of(clause),
            never: Never::Entered,
            subject: None,
            evaluated: at(&clause.iter),
            passed: at(element),
        },
    }))
}

fn of_try(attempt: &StmtTry, edit: Span) -> Option<Guard> {
    if is_in(&attempt.orelse, edit) {
        return Some(Guard {
            condition: Span::new(span_of(attempt).start, span_of(attempt.body.last()?).end),
            never: Never::Passed,
            subject: None,
            evaluated: entry(&attempt.body),
            passed: entry(&attempt.orelse),
        });
    }
    let mut handlers = attempt
        .handlers
        .iter()
        .map(|ExceptHandler::ExceptHandler(it)| it);
    let handler = handlers.find(|handler| is_in(&handler.body, edit))?;
    let start = span_of(handler).start;
    let end = (handler.type_.as_deref()).map_or(start + "except".len(), |it| span_of(it).end);
    Some(entered(
        Span::new(start, end),
        entry(&attempt.body),
        &handler.body,
    ))
}

/// Each statement before the edit that has a block, and so may leave this one.
fn early_exits(block: &[Stmt], edit: Span) -> Vec<Guard> {
    let Some(holder) = position_of(block, edit) else {
        return Vec::new();
    };
    let guard = |position: usize| {
        let passed = || entry(&block[position + 1..]);
        match &block[position] {
            Stmt::If(it) if leaves(&it.body) && it.elif_else_clauses.is_empty() => {
                Some(test(&it.test, Never::False, passed()))
            }
            Stmt::If(_) | Stmt::For(_) | Stmt::While(_) | Stmt::Try(_) | Stmt::Match(_) => {
                Some(Guard {
                    condition: span_of(&block[position]),
                    never: Never::Passed,
                    subject: None,
                    evaluated: entry(&block[position..]),
                    passed: passed(),
                })
            }
            _ => None,
        }
    };
    nearest(holder).filter_map(guard).collect()
}

fn leaves(block: &[Stmt]) -> bool {
    matches!(
        block.last(),
        Some(Stmt::Return(_) | Stmt::Raise(_) | Stmt::Break(_) | Stmt::Continue(_))
    )
}

fn test(condition: &Expr, never: Never, passed: Site) -> Guard {
    Guard {
        condition: span_of(condition),
        never,
        subject: None,
        evaluated: at(condition),
        passed,
    }
}

fn entered(header: Span, evaluated: Site, body: &[Stmt]) -> Guard {
    Guard {
        condition: header,
        never: Never::Entered,
        subject: None,
        evaluated,
        passed: entry(body),
    }
}

fn is_in(block: &[Stmt], edit: Span) -> bool {
    position_of(block, edit).is_some()
}

fn at(expr: &Expr) -> Site {
    Site::Expression(span_of(expr))
}

/// The first thing in a block that runs.
fn entry(block: &[Stmt]) -> Site {
    match block.first() {
        Some(Stmt::If(first)) => at(&first.test),
        Some(Stmt::While(first)) => at(&first.test),
        Some(Stmt::For(first)) => at(&first.iter),
        Some(Stmt::Match(first)) => at(&first.subject),
        Some(Stmt::With(first)) => first
            .items
            .first()
            .map_or(Site::Unknown, |it| at(&it.context_expr)),
        Some(Stmt::Try(first)) => entry(&first.body),
        Some(Stmt::FunctionDef(_) | Stmt::ClassDef(_)) => entry(&block[1..]),
        Some(simple) => Site::Statement(span_of(simple)),
        None => Site::Unknown,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The guards of the one `+` in `text`.
    fn conditions(text: &str) -> Vec<String> {
        let parsed = ruff_python_parser::parse_module(text).unwrap();
        let found = guards(parsed.syntax(), &Mutant::examples("m.py", text)[0]);
        let shown =
            |Guard {
                 condition, never, ..
             }| { format!("{} {never:?}", &text[condition.start..condition.end]) };
        found.into_iter().map(shown).collect()
    }

    #[test]
    fn earlier_branches_and_operands_are_guards_nearest_first() {
        assert_eq!(
            conditions("if a: pass\nelif b: pass\nelif c: d and e and +f\nelse: pass"),
            ["e True", "d True", "c True", "b False", "a False"]
        );
        assert_eq!(conditions("if a: pass\nelif +b: pass"), ["a False"]);
        assert_eq!(conditions("if a: pass\nelse: +b"), ["a False"]);
    }

    #[test]
    fn a_long_block_gives_its_nearest_guards_and_those_around_it() {
        let exits = (0..300).map(|number| format!("  if a{number}: return\n"));
        let found = conditions(&format!(
            "def f():\n if b:\n{}  +c",
            String::from_iter(exits)
        ));
        assert_eq!(found.len(), LOOK_BACK + 1);
        assert_eq!([&found[0], &found[LOOK_BACK]], ["a299 False", "b True"]);
    }
}
