//! The `constant` operator: numbers, texts, arrays, objects and regular expressions.

use oxc_ast::AstKind;
use oxc_ast::ast::{BinaryOperator, NumericLiteral, RegExpLiteral, UnaryOperator};

use super::calls::may_feed_a_write;
use super::proposer::{Proposal, Proposer, in_which};
use crate::lang::numbers::doubled_fraction;
use crate::lang::regex::{self, Anchors};
use crate::lang::typescript::syntax::{Node, is_valid_regex};
use crate::model::Operator;

/// Above this, a number and the next are the same double.
const LARGEST_STEPPED: f64 = 9e15;
const FLAGS: [(char, &str); 3] = [
    ('g', "the pattern matches more than once"),
    ('i', "the text differs from the pattern in case"),
    ('m', "the match lies on a later line"),
];

pub fn propose(node: Node, out: &mut Proposer) {
    let new = match node.kind() {
        AstKind::BooleanLiteral(_) if node.is_loop_test() => return,
        AstKind::BooleanLiteral(it) => (!it.value).to_string(),
        AstKind::NumericLiteral(_) if matches!(node.parent().kind(), AstKind::UnaryExpression(it) if it.operator == UnaryOperator::Void) =>
        {
            return;
        }
        AstKind::NumericLiteral(it) => other_number(node, it),
        AstKind::StringLiteral(_) if names_a_type(node) => return,
        // An empty path or pattern could stand for far more than the original does.
        AstKind::StringLiteral(_) => format!("{0}XX{0}", &node.text()[..1]),
        AstKind::TemplateLiteral(_)
            if matches!(node.parent().kind(), AstKind::TaggedTemplateExpression(_)) =>
        {
            return;
        }
        AstKind::TemplateLiteral(_) => "`XX`".to_owned(),
        AstKind::ArrayExpression(it) if !it.elements.is_empty() && !may_feed_a_write(node) => {
            "[]".to_owned()
        }
        AstKind::ObjectExpression(it)
            if !it.properties.is_empty() && !is_exported(node) && !may_feed_a_write(node) =>
        {
            "{}".to_owned()
        }
        AstKind::RegExpLiteral(it) => return edit_pattern(node, it, out),
        _ => return,
    };
    let proposal = Proposal::new(Operator::Constant, node.span(), &*new, hint(node, &new));
    let is_compared =
        matches!(node.parent().kind(), AstKind::BinaryExpression(it) if it.operator.is_equality());
    let never_equals = is_compared && new.contains("XX");
    out.edit(
        node,
        if never_equals {
            proposal.subsumed_as_condition(node.parent())
        } else {
            proposal
        },
    );
}

fn other_number(node: Node, number: &NumericLiteral) -> String {
    let (value, is_limit) = (number.value, is_upper_limit(node));
    let new = match doubled_fraction(value) {
        Some(doubled) => doubled,
        None if value > LARGEST_STEPPED => 0.0,
        // `a < 9` as `a < 10` would repeat `a <= 9`.
        None if is_limit && value >= 1.0 => value - 1.0,
        None => value + 1.0,
    };
    match node.parent().kind().is_member_expression_kind()
        && node.span().start == node.parent().span().start
    {
        true => format!("({new})"),
        false => new.to_string(),
    }
}

fn is_upper_limit(node: Node) -> bool {
    use BinaryOperator::{GreaterEqualThan, LessThan};
    matches!(node.parent().kind(), AstKind::BinaryExpression(it) if node.is(&it.right) && matches!(it.operator, LessThan | GreaterEqualThan))
}

/// As in `typeof a === "string"`, where another text only repeats an edit of the condition.
fn names_a_type(node: Node) -> bool {
    let is_typeof = |it: Node| matches!(it.kind(), AstKind::UnaryExpression(it) if it.operator == UnaryOperator::Typeof);
    matches!(node.parent().kind(), AstKind::BinaryExpression(_))
        && node.parent().children().any(is_typeof)
}

/// Node reads a CommonJS module's exports from this text.
fn is_exported(node: Node) -> bool {
    matches!(node.parent().kind(), AstKind::AssignmentExpression(it) if node.text_of(&it.left) == "module.exports")
}

fn hint(node: Node, new: &str) -> String {
    let (old, inner) = (node.quote(&node.kind()), node.wrapped());
    let parent = inner.parent();
    match parent.kind() {
        AstKind::BinaryExpression(it) if it.operator.is_equality() => {
            let other = if inner.is(&it.left) {
                &it.right
            } else {
                &it.left
            };
            in_which(format!("{} is {old}", node.quote(other)))
        }
        AstKind::BinaryExpression(it)
            if it.operator.is_compare() && inner.is(&it.right) && it.right.is_number_literal() =>
        {
            // Only one of the two limits lets this value pass.
            let is_old = matches!(
                it.operator,
                BinaryOperator::LessThan | BinaryOperator::GreaterEqualThan
            ) && it.right.is_number_0();
            in_which(format!(
                "{} is {}",
                node.quote(&it.left),
                if is_old { old } else { format!("`{new}`") }
            ))
        }
        AstKind::SwitchCase(_) if let AstKind::SwitchStatement(it) = parent.parent().kind() => {
            in_which(format!("{} is {old}", node.quote(&it.discriminant)))
        }
        AstKind::FormalParameter(it) => {
            in_which(format!("{} is left out", node.quote(&it.pattern)))
        }
        AstKind::AssignmentPattern(it) => in_which(format!("{} is left out", node.quote(&it.left))),
        AstKind::ObjectProperty(it) => format!(
            "Assert on a result that depends on {} being {old}.",
            node.quote(&it.key)
        ),
        AstKind::VariableDeclarator(it) => format!(
            "Assert on a result that depends on {} being {old}.",
            node.quote(&it.id)
        ),
        _ => format!(
            "Assert on a result that depends on the {old} in {}.",
            node.quote(&parent.kind())
        ),
    }
}

fn edit_pattern(node: Node, literal: &RegExpLiteral, out: &mut Proposer) {
    let (whole, pattern) = (node.text(), literal.regex.pattern.text.as_str());
    let edits = regex::edits(
        pattern,
        Anchors {
            start: true,
            end: true,
        },
    )
    .into_iter();
    let edits = edits.map(|(part, new, hint)| (part.start + 1..part.end + 1, new, hint));
    let flags = FLAGS.iter().filter_map(|(flag, case)| {
        let at = pattern.len() + 2 + whole.get(pattern.len() + 2..)?.find(*flag)?;
        Some((at..at + 1, "", in_which(case)))
    });
    for (part, new, hint) in edits.chain(flags) {
        let edited = [&whole[..part.start], new, &whole[part.end..]].concat();
        if is_valid_regex(&edited) {
            out.edit(
                node,
                Proposal::new(Operator::Constant, node.span(), edited, hint),
            );
        }
    }
}
