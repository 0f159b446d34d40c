//! The `conditional` and `boolean` operators.

use oxc_ast::AstKind;
use oxc_ast::ast::{Expression, LogicalExpression, LogicalOperator, UnaryOperator};

use super::operators::token_after;
use super::proposer::{Proposal, Proposer, in_which};
use crate::lang::typescript::syntax::{Node, span};
use crate::model::{Operator, Span};

pub fn propose(node: Node, out: &mut Proposer) {
    if !node.is_wrapper() && !node.kind().is_literal() {
        force(node, out);
    }
    match node.kind() {
        AstKind::LogicalExpression(it) if it.operator == LogicalOperator::Coalesce => {
            fall_back(node, it, out)
        }
        AstKind::LogicalExpression(it) => drop_operands(node, it, out),
        AstKind::UnaryExpression(it)
            if is_negation(node)
                && !is_negation(node.parent())
                && !node.children().any(is_negation) =>
        {
            let hint = format!(
                "Add a test whose outcome depends on whether {} holds.",
                node.quote(&it.argument)
            );
            let proposal = Proposal::new(
                Operator::Boolean,
                node.span(),
                node.text_of(&it.argument),
                hint,
            );
            out.edit(node, proposal.subsumed_as_condition(node));
        }
        AstKind::CallExpression(it) if it.optional => require(node, &it.callee, "", out),
        AstKind::ComputedMemberExpression(it) if it.optional => require(node, &it.object, "", out),
        AstKind::StaticMemberExpression(it) if it.optional => require(node, &it.object, ".", out),
        AstKind::PrivateFieldExpression(it) if it.optional => require(node, &it.object, ".", out),
        _ => {}
    }
}

fn is_negation(node: Node) -> bool {
    matches!(node.kind(), AstKind::UnaryExpression(it) if it.operator == UnaryOperator::LogicalNot)
}

fn force(node: Node, out: &mut Proposer) {
    // A loop that always goes on never ends, which says nothing about the tests.
    let outcomes: &[bool] = match node {
        _ if node.is_test() => &[true, false],
        _ if node.is_loop_test() => &[false],
        _ => return,
    };
    for &always in outcomes {
        // A test that notices `a && b` without `b` also notices `true`.
        let by_operands = if always {
            LogicalOperator::And
        } else {
            LogicalOperator::Or
        };
        let is_subsumed =
            matches!(node.kind(), AstKind::LogicalExpression(it) if it.operator == by_operands);
        let hint = in_which(format!("{} is {}", node.quote(&node.kind()), !always));
        let proposal = Proposal::new(Operator::Conditional, node.span(), always.to_string(), hint);
        out.edit(node, proposal.subsumed_if(is_subsumed, Operator::Boolean));
    }
}

fn drop_operands(node: Node, it: &LogicalExpression, out: &mut Proposer) {
    if node.children().any(Node::is_test) {
        return;
    }
    let (decides, other) = if it.operator == LogicalOperator::And {
        ("falsy", "truthy")
    } else {
        ("truthy", "falsy")
    };
    let is_logic =
        node.is_condition() || it.operator == LogicalOperator::And || it.right.is_binaryish();
    let [without_right, without_left] = match is_logic {
        true => [&it.right, &it.left]
            .map(|operand| format!("only {} is {decides}", node.quote(operand))),
        false => [other, decides].map(|state| format!("{} is {state}", node.quote(&it.left))),
    };
    let (left, right) = (span(&it.left), span(&it.right));
    out.edit(
        node,
        Proposal::new(
            Operator::Boolean,
            Span::new(left.end, right.end),
            "",
            in_which(without_right),
        ),
    );
    // In `a && b && c`, the inner pair drops its own operands.
    if !matches!(&it.left, Expression::LogicalExpression(left) if left.operator == it.operator) {
        out.edit(
            node,
            Proposal::new(
                Operator::Boolean,
                Span::new(left.start, right.start),
                "",
                in_which(without_left),
            ),
        );
    }
}

fn fall_back(node: Node, it: &LogicalExpression, out: &mut Proposer) {
    let left = node.quote(&it.left);
    if !it.right.evaluate_to_undefined() {
        let hint = in_which(format!("{left} is undefined"));
        out.edit(
            node,
            Proposal::new(Operator::Boolean, node.span(), node.text_of(&it.left), hint),
        );
    }
    let falsy = match &it.right {
        Expression::NumericLiteral(default) if default.value != 0.0 => "0",
        Expression::BooleanLiteral(default) if default.value => "false",
        Expression::StringLiteral(default) if !default.value.is_empty() => "empty",
        _ => "",
    };
    // `||` cannot stand beside `??` without parentheses.
    let is_logical = |it: Node| matches!(it.kind(), AstKind::LogicalExpression(_));
    match falsy {
        _ if falsy.is_empty() || is_logical(node.parent()) || node.children().any(is_logical) => {
            let hint = in_which(format!("{left} has a value of its own"));
            out.edit(
                node,
                Proposal::new(
                    Operator::Boolean,
                    node.span(),
                    node.text_of(&it.right),
                    hint,
                ),
            );
        }
        _ => {
            let hint = in_which(format!("{left} is {falsy}"));
            out.edit(
                node,
                Proposal::new(Operator::Boolean, token_after(node, &it.left), "||", hint),
            );
        }
    }
}

/// Drops the `?.` after `object`.
fn require(node: Node, object: &Expression, new: &str, out: &mut Proposer) {
    let token = token_after(node, object);
    if node.tree.source.slice(token) == "?." && !object.is_literal() {
        let hint = in_which(format!("{} is undefined", node.quote(object)));
        out.edit(node, Proposal::new(Operator::Conditional, token, new, hint));
    }
}
