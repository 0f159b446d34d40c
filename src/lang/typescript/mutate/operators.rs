//! The `comparison` and `arithmetic` operators.

use oxc_ast::AstKind;
use oxc_ast::ast::{
    AssignmentExpression, BinaryExpression, BinaryOperator, Expression, UnaryOperator,
    UpdateExpression,
};
use oxc_span::GetSpan;

use super::proposer::{Proposal, Proposer, in_which};
use crate::lang::typescript::syntax::{Node, span};
use crate::model::{Operator, Span};

pub fn propose(node: Node, out: &mut Proposer) {
    match node.kind() {
        AstKind::BinaryExpression(it) if it.operator.is_compare() || it.operator.is_equality() => {
            compare(node, it, out)
        }
        AstKind::BinaryExpression(it) => calculate(node, it, out),
        AstKind::AssignmentExpression(it) => assign(node, it, out),
        AstKind::UpdateExpression(it) => step(node, it, out),
        AstKind::UnaryExpression(it)
            if it.operator == UnaryOperator::UnaryNegation && !it.argument.is_literal() =>
        {
            let hint = in_which(format!("{} is not zero", node.quote(&it.argument)));
            out.edit(
                node,
                Proposal::new(
                    Operator::Arithmetic,
                    node.span(),
                    node.text_of(&it.argument),
                    hint,
                ),
            );
        }
        _ => {}
    }
}

/// The operator that follows `left`.
pub fn token_after(node: Node, left: &impl GetSpan) -> Span {
    let tokens = &node.tree.tokens;
    let next = tokens.get(tokens.partition_point(|it| it.start < span(left).end));
    next.copied().unwrap_or(node.span())
}

fn compare(node: Node, it: &BinaryExpression, out: &mut Proposer) {
    use BinaryOperator::*;
    let (token, left, right) = (
        token_after(node, &it.left),
        node.quote(&it.left),
        node.quote(&it.right),
    );
    let (boundary, negation) = match it.operator {
        LessThan => (Some("<="), ">="),
        LessEqualThan => (Some("<"), ">"),
        GreaterThan => (Some(">="), "<="),
        GreaterEqualThan => (Some(">"), "<"),
        Equality => (None, "!="),
        Inequality => (None, "=="),
        StrictEquality => (None, "!=="),
        _ => (None, "==="),
    };
    if let Some(boundary) = boundary {
        let hint = in_which(format!("{left} equals {right}"));
        out.edit(
            node,
            Proposal::new(Operator::Comparison, token, boundary, hint),
        );
    }
    let hint = format!(
        "Add a test whose outcome depends on whether {} holds.",
        node.quote(it)
    );
    let negation = Proposal::new(Operator::Comparison, token, negation, hint);
    out.edit(
        node,
        match boundary {
            Some(_) => negation.subsumed_if(true, Operator::Comparison),
            None => negation.subsumed_as_condition(node),
        },
    );
}

/// One that binds as tightly, with the operand for which both give the same.
fn counterpart(operator: &str) -> Option<(&'static str, f64)> {
    Some(match operator {
        "+" => ("-", 0.0),
        "-" => ("+", 0.0),
        "*" => ("/", 1.0),
        "/" | "%" => ("*", 1.0),
        "<<" => (">>", 0.0),
        ">>" | ">>>" => ("<<", 0.0),
        _ => return None,
    })
}

fn is_text(expression: &Expression) -> bool {
    match expression.get_inner_expression() {
        Expression::BinaryExpression(it) => {
            it.operator == BinaryOperator::Addition && (is_text(&it.right) || is_text(&it.left))
        }
        other => other.is_string_literal(),
    }
}

fn calculate(node: Node, it: &BinaryExpression, out: &mut Proposer) {
    if let Some((new, neutral)) = counterpart(it.operator.as_str())
        && !it.right.is_number_value(neutral)
        && !is_text(&it.right)
        && !is_text(&it.left)
    {
        let hint = in_which(format!("{} is not {neutral}", node.quote(&it.right)));
        let hint = if it.right.is_literal() {
            depends_on(node)
        } else {
            hint
        };
        out.edit(
            node,
            Proposal::new(Operator::Arithmetic, token_after(node, &it.left), new, hint),
        );
    }
}

fn assign(node: Node, it: &AssignmentExpression, out: &mut Proposer) {
    let (token, left) = (token_after(node, &it.left), node.quote(&it.left));
    let operator = it.operator.as_str().trim_end_matches('=');
    if it.operator.is_logical() {
        let state = if operator == "&&" {
            "is falsy"
        } else {
            "already has a value"
        };
        out.edit(
            node,
            Proposal::new(
                Operator::Boolean,
                token,
                "=",
                in_which(format!("{left} {state}")),
            ),
        );
    } else if operator == "+" && is_text(&it.right) {
        let hint = in_which(format!("{left} already holds text"));
        out.edit(node, Proposal::new(Operator::Arithmetic, token, "=", hint));
    } else if let Some((new, _)) =
        counterpart(operator).filter(|(_, neutral)| !it.right.is_number_value(*neutral))
    {
        out.edit(
            node,
            Proposal::new(
                Operator::Arithmetic,
                token,
                format!("{new}="),
                depends_on(node),
            ),
        );
    }
}

fn step(node: Node, it: &UpdateExpression, out: &mut Proposer) {
    // A loop that counts the wrong way never ends, which says nothing about the tests.
    if matches!(
        node.parent().kind(),
        AstKind::ForStatement(_) | AstKind::ExpressionStatement(_)
    ) {
        return;
    }
    let start = if it.prefix {
        node.span().start
    } else {
        node.span().end - 2
    };
    let new = if it.operator.as_str() == "++" {
        "--"
    } else {
        "++"
    };
    out.edit(
        node,
        Proposal::new(
            Operator::Arithmetic,
            Span::new(start, start + 2),
            new,
            depends_on(node),
        ),
    );
}

pub fn depends_on(node: Node) -> String {
    format!(
        "Assert on a result that depends on {}.",
        node.quote(&node.kind())
    )
}
