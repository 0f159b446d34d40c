//! Comparisons that only choose the larger or smaller of their operands.

use syn::{Expr, ExprIf, Stmt, UnOp};

use super::finder::Finder;
use crate::lang::rust::syntax::span_of;
use crate::lang::ties::agree;
use crate::model::Filter;

impl Finder<'_> {
    pub fn note_tie(&mut self, branch: &ExprIf) {
        if let Expr::Binary(comparison) = &*branch.cond
            && let operands = [&*comparison.left, &*comparison.right]
            && operands.into_iter().all(is_plain)
            && let Some(outcomes) = self.outcomes(branch)
            && agree(
                operands.map(|it| self.text(it)),
                outcomes.map(|it| self.text(it)),
            )
            && !self.settings.disabled_filters.contains(&Filter::Ties)
        {
            self.ties.insert(span_of(&branch.cond));
        }
    }

    /// What the `if` gives or assigns on either side, if it does nothing else.
    fn outcomes<'e>(&self, branch: &'e ExprIf) -> Option<[&'e Expr; 2]> {
        let otherwise = match branch.else_branch.as_ref().map(|it| &*it.1) {
            Some(Expr::Block(it)) => &it.block.stmts[..],
            Some(_) => return None,
            None => &[],
        };
        match (&branch.then_branch.stmts[..], otherwise) {
            ([Stmt::Expr(Expr::Assign(one), _)], []) => Some([&one.right, &one.left]),
            ([Stmt::Expr(Expr::Assign(one), _)], [Stmt::Expr(Expr::Assign(other), _)]) => {
                (self.text(&one.left) == self.text(&other.left))
                    .then_some([&one.right, &other.right])
            }
            ([Stmt::Expr(one, None)], [Stmt::Expr(other, None)]) => Some([one, other]),
            _ => None,
        }
    }
}

fn is_plain(operand: &Expr) -> bool {
    match operand {
        Expr::Path(_) | Expr::Lit(_) => true,
        Expr::Field(it) => is_plain(&it.base),
        Expr::Unary(it) => matches!(it.op, UnOp::Deref(_)) && is_plain(&it.expr),
        Expr::MethodCall(it) => it.method == "len" && it.args.is_empty() && is_plain(&it.receiver),
        _ => false,
    }
}
