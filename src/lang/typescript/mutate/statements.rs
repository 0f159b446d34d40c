//! The `statement`, `return` and `body` operators, and the edit that shows whether any test runs a function.

use oxc_ast::AstKind;
use oxc_ast::ast::{Expression, ExpressionStatement, Statement, UnaryOperator};

use super::filters::callee_of;
use super::proposer::{Proposal, Proposer, in_which};
use crate::lang::typescript::syntax::{Function, Node, dotted_name, last_name};
use crate::lang::words::lists;
use crate::model::{Operator, Site};

const FAILURE: &str = "throw new Error(\"not tested\")";
/// Without these a test could reach the real thing, or an unfiltered table.
const GUARDS: &str = "andWhere chdir disableNetConnect where whereIn";

pub fn propose(node: Node, out: &mut Proposer) {
    if let Some(function) = node.as_function() {
        return replace_body(function, out);
    }
    let hint = match node.kind() {
        AstKind::ExpressionStatement(it) if is_droppable(node, it) => {
            format!(
                "Add a test that fails without the effect of {}.",
                node.quote(&it.expression)
            )
        }
        AstKind::ThrowStatement(_) => in_which("this error is thrown"),
        AstKind::ReturnStatement(it) => match &it.argument {
            Some(_) => {
                return node
                    .children()
                    .for_each(|it| forget_result(it, Operator::Return, out));
            }
            None if is_last(node) && node.parent().parent().as_function().is_some() => return,
            None => in_which("the function returns here"),
        },
        AstKind::BreakStatement(_) if is_in_switch(node) => match node
            .ancestors()
            .find(|it| it.kind().as_switch_case().is_some())
        {
            Some(case) if !is_last(case) => in_which("the next case would make a difference"),
            _ => return,
        },
        AstKind::ContinueStatement(_) => {
            in_which("the rest of the loop's body would make a difference")
        }
        AstKind::BreakStatement(it) if it.label.is_none() => {
            let hint = in_which("the loop has turns left when it ends here");
            let is_endless = node
                .ancestors()
                .find(|it| it.kind().is_iteration_statement())
                .is_none_or(is_open_loop);
            if !is_endless {
                out.edit_statements(
                    node,
                    Proposal::new(Operator::Statement, node.span(), "continue;", hint),
                );
            }
            return;
        }
        AstKind::BlockStatement(it) if it.body.len() > 1 && is_unconditional(node) => {
            let hint = "Add a test that fails without the effects of this block.".to_owned();
            return out
                .edit_statements(node, Proposal::new(Operator::Body, node.span(), "{}", hint));
        }
        _ => return,
    };
    use AstKind::{BlockStatement, FunctionBody, Program, SwitchCase};
    let is_in_list = matches!(
        node.parent().kind(),
        BlockStatement(_) | FunctionBody(_) | Program(_) | SwitchCase(_)
    );
    out.edit_statements(
        node,
        Proposal::new(
            Operator::Statement,
            node.span(),
            if is_in_list { ";" } else { "{}" },
            hint,
        ),
    );
}

fn next_token(node: Node) -> usize {
    let tokens = &node.tree.tokens;
    tokens
        .get(tokens.partition_point(|it| it.start < node.span().end))
        .map_or(usize::MAX, |it| it.start)
}

fn is_last(node: Node) -> bool {
    next_token(node) >= node.parent().span().end
}

fn is_in_switch(node: Node) -> bool {
    let mut around = node.ancestors().map(Node::kind);
    let target =
        around.find(|it| it.is_iteration_statement() || matches!(it, AstKind::SwitchStatement(_)));
    matches!(target, Some(AstKind::SwitchStatement(_)))
}

/// One that only its own body can end.
fn is_open_loop(node: Node) -> bool {
    match node.kind() {
        AstKind::WhileStatement(_) | AstKind::DoWhileStatement(_) => true,
        AstKind::ForStatement(it) => it.test.is_none() || it.update.is_none(),
        _ => false,
    }
}

/// A block that no edit of a condition skips.
fn is_unconditional(block: Node) -> bool {
    use AstKind::{CatchClause, ForInStatement, ForOfStatement, TryStatement};
    match block.parent().kind() {
        CatchClause(_) | ForInStatement(_) | ForOfStatement(_) => true,
        TryStatement(it) => !block.is(&*it.block),
        _ => false,
    }
}

fn is_droppable(node: Node, statement: &ExpressionStatement) -> bool {
    let mut in_function = node.ancestors().take_while(|it| it.as_function().is_none());
    match statement.expression.get_inner_expression() {
        // Without its step, a loop would never end, which says nothing about the tests.
        Expression::UpdateExpression(_) => !in_function.any(is_open_loop),
        Expression::AssignmentExpression(it) => {
            let target = node.text_of(&it.left);
            let is_export = ["exports.", "module.exports"]
                .iter()
                .any(|it| target.starts_with(it));
            let is_step = !it.operator.is_assign() && in_function.any(is_open_loop);
            let narrows_a_write = node.descendants().any(|it| {
                it.kind()
                    .as_call_expression()
                    .is_some_and(|it| lists(GUARDS, last_name(&it.callee)))
            });
            !(is_export
                || is_step
                || narrows_a_write
                || it.right.is_function()
                || target.starts_with("process.env")
                || target.contains("where"))
        }
        Expression::UnaryExpression(it) => {
            matches!(it.operator, UnaryOperator::Delete | UnaryOperator::Void)
        }
        Expression::AwaitExpression(_)
        | Expression::YieldExpression(_)
        | Expression::NewExpression(_) => true,
        other => callee_of(other).is_some_and(|it| {
            !it.is_super() && !dotted_name(it).iter().any(|it| lists(GUARDS, it))
        }),
    }
}

/// `value` is what a function returns.
fn forget_result(value: Node, operator: Operator, out: &mut Proposer) {
    let has_own_edits = value.kind().is_literal()
        || matches!(value.kind(), AstKind::ObjectExpression(it) if !it.properties.is_empty())
        || matches!(value.kind(), AstKind::ArrayExpression(it) if !it.elements.is_empty());
    if !has_own_edits && out.is_mutated(value) {
        let name = value.function().and_then(|it| it.node.name());
        let subject = name.map_or("this function".to_owned(), |it| format!("`{}`", it.text));
        let hint = format!(
            "Assert on what {subject} returns when it gets to {}.",
            value.quote(&value.kind())
        );
        out.edit(
            value,
            Proposal::new(operator, value.span(), "undefined", hint),
        );
    }
}

fn replace_body(function: Function, out: &mut Proposer) {
    let Function {
        node, block, body, ..
    } = function;
    let inner = node
        .descendants()
        .skip(1)
        .filter(|it| body.contains(it.span()));
    let first = inner
        .take(1)
        .find(|it| it.kind().as_function_body().is_none());
    let site = match block {
        None => Site::Expression(body),
        Some(block) if block.statements.is_empty() || function.calls_super() => Site::Unknown,
        Some(_) => Site::Statement(body),
    };
    let name = node.name().and(node.region().item_name());
    if let Some(name) = &name {
        let hint = format!("Add a test that calls `{name}` and checks what it does.");
        let failure = if block.is_some() {
            format!("{FAILURE};")
        } else {
            format!("(() => {{ {FAILURE}; }})()")
        };
        out.add(
            node,
            site,
            body,
            Proposal::new(Operator::Function, body, failure, hint),
        );
    }
    let Some(block) = block else {
        return first
            .into_iter()
            .for_each(|it| forget_result(it, Operator::Body, out));
    };
    match &block.statements[..] {
        [] | [Statement::ThrowStatement(_)] => out.add_stub(body),
        // The statement's own edit does the same.
        [Statement::ReturnStatement(_) | Statement::ExpressionStatement(_)] => {}
        _ if site == Site::Unknown => {}
        _ => {
            let mut statements = node.children().last().into_iter().flat_map(Node::children);
            if statements.any(|it| out.is_mutated(it)) {
                let subject = name.map_or("this function".to_owned(), |it| format!("`{it}`"));
                let hint = format!("Add a test that fails if {subject} does nothing.");
                out.add(
                    node,
                    site,
                    body,
                    Proposal::new(Operator::Body, body, ";", hint),
                );
            }
        }
    }
}
