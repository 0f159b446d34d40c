//! The conditions that stand between the start of a function and each piece of its code.

use syn::visit::Visit;
use syn::{Block, Expr, Stmt};

use super::finder::Finder;
use super::{Guard, Mark};
use crate::lang::rust::syntax::{last_name, span_of};
use crate::model::{Never, Span};

impl Finder<'_> {
    /// Until the end of the enclosing `nested`, code runs only past this condition.
    pub fn pass_guard(&mut self, condition: Span, never: Never, entry: Mark) -> Option<&mut Guard> {
        let here = &mut self.here;
        let is_run = !here.is_const && here.promoted.is_none();
        let arrival = here.last_mark.filter(|_| is_run)?;
        here.last_mark = Some(entry);
        self.found.flow.guards.push(Guard {
            outer: here.guard.replace(self.found.flow.guards.len()),
            arrival,
            entry,
            condition,
            never,
            subject: None,
        });
        self.found.flow.guards.last_mut()
    }

    /// Visits code that runs only past a condition.
    pub fn behind_guard(
        &mut self,
        condition: Span,
        never: Never,
        code: Span,
        visit: impl FnOnce(&mut Self),
    ) {
        self.nested(|finder| {
            finder.pass_guard(condition, never, Mark::Around(code));
            visit(finder);
        });
    }

    /// A statement that leaves early is a guard for all that follow it.
    pub fn statements(&mut self, block: &Block) {
        self.nested(|finder| {
            let mut exit = None;
            for pair in block.stmts.windows(2) {
                finder.note_unread_fill(&pair[0], &pair[1]);
            }
            for statement in &block.stmts {
                let start = Mark::Before(span_of(statement).start);
                if let Some((condition, never)) = exit {
                    finder.pass_guard(condition, never, start);
                }
                finder.here.last_mark = Some(start);
                finder.visit_stmt(statement);
                exit = early_exit(statement);
            }
        });
    }
}

/// From the `let` to the end of the value, if the statement has an `else`.
pub fn let_else_condition(local: &syn::Local) -> Option<Span> {
    let init = local.init.as_ref().filter(|init| init.diverge.is_some())?;
    Some(Span::new(
        span_of(&local.let_token).start,
        span_of(&init.expr).end,
    ))
}

/// What has to hold for the next statement to run.
fn early_exit(statement: &Stmt) -> Option<(Span, Never)> {
    match statement {
        Stmt::Local(local) if let Some(condition) = let_else_condition(local) => {
            Some((condition, Never::True))
        }
        Stmt::Expr(Expr::If(it), _) if it.else_branch.is_none() && leaves(&it.then_branch) => {
            Some((span_of(&it.cond), Never::False))
        }
        _ => {
            let mut exits = Exits(false);
            exits.visit_stmt(statement);
            exits.0.then(|| (span_of(statement), Never::Passed))
        }
    }
}

pub fn may_leave(block: &Block) -> bool {
    let mut exits = Exits(false);
    exits.visit_block(block);
    exits.0
}

/// Whether any `?`, `return`, `break` or `continue` was visited.
struct Exits(bool);

impl Visit<'_> for Exits {
    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::Try(_) | Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => self.0 = true,
            Expr::Closure(_) | Expr::Async(_) => {}
            _ => syn::visit::visit_expr(self, expression),
        }
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

fn leaves(block: &Block) -> bool {
    match block.stmts.last() {
        Some(Stmt::Expr(Expr::Return(_) | Expr::Break(_) | Expr::Continue(_), _)) => true,
        Some(
            Stmt::Macro(syn::StmtMacro { mac, .. })
            | Stmt::Expr(Expr::Macro(syn::ExprMacro { mac, .. }), _),
        ) => {
            matches!(last_name(&mac.path).as_str(), "bail" | "panic")
        }
        _ => false,
    }
}
