//! The boundary of a comparison that only chooses the larger or smaller of its operands.

use ruff_python_ast::{AnyNodeRef, CmpOp, Expr, Stmt, StmtIf};

use super::{Position, dotted_name};
use crate::lang::ties::agree;

pub fn moves_only_a_tie(position: Position, replacement: &str) -> bool {
    let Some(compare) = position.node.expr_compare() else {
        return false;
    };
    let ([op], [right]) = (&*compare.ops, &*compare.comparators) else {
        return false;
    };
    let moves_boundary = matches!(
        (op, replacement.trim()),
        (CmpOp::Lt, "<=") | (CmpOp::LtE, "<") | (CmpOp::Gt, ">=") | (CmpOp::GtE, ">")
    );
    let (operands, text) = ([&*compare.left, right], |it: &Expr| position.code.text(it));
    moves_boundary
        && position.is_condition()
        && operands.into_iter().all(is_plain)
        && outcomes(position.parent()).is_some_and(|it| agree(operands.map(text), it.map(text)))
}

/// What a choice gives, assigns or returns on either side, if it does nothing else.
fn outcomes(choice: Position<'_>) -> Option<[&Expr; 2]> {
    match choice.node {
        AnyNodeRef::ExprIf(it) => Some([&it.body, &it.orelse]),
        AnyNodeRef::StmtIf(it) => outcomes_of_statement(choice, it),
        _ => None,
    }
}

fn outcomes_of_statement<'a>(position: Position<'a>, branch: &'a StmtIf) -> Option<[&'a Expr; 2]> {
    let otherwise = match &branch.elif_else_clauses[..] {
        [] => None,
        [clause] if clause.test.is_none() => Some(&clause.body[..]),
        _ => return None,
    };
    let text = |it: &Expr| position.code.text(it);
    match (&branch.body[..], otherwise) {
        ([Stmt::Assign(one)], None) if one.targets.len() == 1 => {
            Some([&one.value, &one.targets[0]])
        }
        ([Stmt::Assign(one)], Some([Stmt::Assign(other)])) => {
            let [ours, theirs] = [one, other].map(|it| it.targets.iter().map(text));
            ours.eq(theirs).then_some([&one.value, &other.value])
        }
        ([Stmt::Return(one)], _) => {
            let other = otherwise.unwrap_or(position.neighbours().1).first()?;
            let other = other.as_return_stmt()?;
            Some([one.value.as_deref()?, other.value.as_deref()?])
        }
        _ => None,
    }
}

fn is_plain(operand: &Expr) -> bool {
    match operand {
        Expr::Name(_) | Expr::NumberLiteral(_) => true,
        Expr::Attribute(it) => is_plain(&it.value),
        Expr::Call(it) => {
            dotted_name(&it.func) == ["len"] && it.arguments.args.iter().all(is_plain)
        }
        _ => false,
    }
}
