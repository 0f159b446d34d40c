//! The `call` operator: a method for its sibling, and a dropped link, wrapper or `await`.

use heck::ToSnakeCase;
use oxc_ast::AstKind;
use oxc_ast::ast::{AwaitExpression, CallExpression, Expression, StaticMemberExpression};

use super::proposer::{Proposal, Proposer, in_which};
use crate::lang::typescript::syntax::{Node, last_name, span};
use crate::lang::words::lists;
use crate::model::{Operator, Span};

/// Each pair with the case that tells them apart.
const SIBLINGS: [(&str, &str, &str); 11] = [
    (
        "startsWith",
        "endsWith",
        "the text has this part at one end only",
    ),
    ("some", "every", "only some of the items fit"),
    ("find", "findLast", "several items fit"),
    ("findIndex", "findLastIndex", "several items fit"),
    ("indexOf", "lastIndexOf", "the value occurs twice"),
    ("padStart", "padEnd", "the text is shorter than its width"),
    ("trimStart", "trimEnd", "the text has blanks at one end"),
    ("push", "unshift", "the order of the items shows"),
    ("pop", "shift", "there are several items"),
    ("min", "max", "the values differ"),
    ("floor", "ceil", "the number has a fraction"),
];

/// Methods that give a value like their object's, each with the case in which they matter.
const LINKS: [(&str, &str); 9] = [
    ("filter", "an item does not fit"),
    ("slice substr substring", "something is cut off"),
    ("sort toSorted orderBy", "the items come in another order"),
    ("reverse toReversed", "the order of the items shows"),
    ("trim", "the text has blanks at its ends"),
    (
        "toLowerCase toUpperCase toLocaleLowerCase toLocaleUpperCase",
        "the text has letters of both cases",
    ),
    ("replace replaceAll", "there is something to replace"),
    ("concat flat normalize", "this step changes the value"),
    (QUERY_LINKS, "a row is left out by this step alone"),
];
const QUERY_LINKS: &str = "andWhere distinct limit offset where whereIn";

/// Functions that give a value like their argument's.
const WRAPPERS: [(&str, &str); 4] = [
    ("abs", "the number is negative"),
    ("round trunc", "the number has a fraction"),
    (
        "decodeURI decodeURIComponent encodeURI encodeURIComponent escape",
        "the text has special characters",
    ),
    ("freeze structuredClone", "the result is changed afterwards"),
];

const WRITES: &str = "del delete destroy remove truncate update upsert";

pub fn propose(node: Node, out: &mut Proposer) {
    match node.kind() {
        AstKind::CallExpression(call) => {
            drop_wrapper(node, call, out);
            if let Expression::StaticMemberExpression(method) = &call.callee {
                swap(node, call, method, out);
                drop_link(node, call, method, out);
            }
        }
        AstKind::AwaitExpression(it) => drop_await(node, it, out),
        _ => {}
    }
}

fn swap(node: Node, call: &CallExpression, method: &StaticMemberExpression, out: &mut Proposer) {
    let name = method.property.name.as_str();
    let Some((one, other, case)) = SIBLINGS.iter().find(|it| it.0 == name || it.1 == name) else {
        return;
    };
    // Other libraries have these names without the sibling.
    let fits = match *one {
        "min" | "floor" => method.object.is_specific_id("Math"),
        "find" | "findIndex" => call
            .arguments
            .first()
            .and_then(|it| it.as_expression())
            .is_some_and(Expression::is_function),
        // Where only presence matters, both give the same.
        "indexOf" => {
            !matches!(node.parent().kind(), AstKind::BinaryExpression(it) if it.operator.is_compare() || it.operator.is_equality())
        }
        _ => true,
    };
    if fits {
        let new = if *one == name { other } else { one };
        out.edit(
            node,
            Proposal::new(Operator::Call, span(&method.property), *new, in_which(case)),
        );
    }
}

fn drop_link(
    node: Node,
    call: &CallExpression,
    method: &StaticMemberExpression,
    out: &mut Proposer,
) {
    let name = method.property.name.as_str();
    let is_statement = matches!(
        node.wrapped().parent().kind(),
        AstKind::ExpressionStatement(_)
    );
    let object = &method.object;
    if let Some((_, case)) = LINKS.iter().find(|it| lists(it.0, name))
        && !(is_statement || object.is_super() || object.is_number_literal() || call.optional)
        && (!method.optional || matches!(node.parent().kind(), AstKind::ChainExpression(_)))
        && !(lists(QUERY_LINKS, name) && is_in_function_that_writes(node))
        && !may_feed_a_write(node)
    {
        let case = if call.arguments.is_empty() && name == "slice" {
            "the result is changed afterwards"
        } else {
            case
        };
        let link = Span::new(span(object).end, node.span().end);
        out.edit(
            node,
            Proposal::new(Operator::Call, link, "", in_which(case)),
        );
    }
}

fn drop_wrapper(node: Node, call: &CallExpression, out: &mut Proposer) {
    let [argument] = &call.arguments[..] else {
        return;
    };
    if let Some((_, case)) = WRAPPERS
        .iter()
        .find(|it| lists(it.0, last_name(&call.callee)))
        && let Some(argument) = argument.as_expression()
        && !matches!(node.parent().kind(), AstKind::ExpressionStatement(_))
    {
        let text = node.text_of(argument);
        let is_tight = argument.is_identifier_reference()
            || argument.is_member_expression()
            || argument.is_call_expression();
        let text = if is_tight {
            text.to_owned()
        } else {
            format!("({text})")
        };
        out.edit(
            node,
            Proposal::new(Operator::Call, node.span(), text, in_which(case)),
        );
    }
}

fn drop_await(node: Node, it: &AwaitExpression, out: &mut Proposer) {
    let parent = node.wrapped().parent();
    let mut in_function = node.ancestors().take_while(|it| it.as_function().is_none());
    let is_passed_on = matches!(
        parent.kind(),
        AstKind::ReturnStatement(_) | AstKind::ArrowFunctionExpression(_)
    );
    // The caller waits for a returned promise anyway, unless a `catch` or `finally` is to see it.
    if !is_passed_on || in_function.any(|it| matches!(it.kind(), AstKind::TryStatement(_))) {
        let hint = in_which(format!(
            "{} takes a while, or rejects",
            node.quote(&it.argument)
        ));
        out.edit(
            node,
            Proposal::new(
                Operator::Call,
                node.span(),
                node.text_of(&it.argument),
                hint,
            ),
        );
    }
}

fn is_write(node: Node) -> bool {
    let is_write = |name: &str| name.to_snake_case().split('_').any(|it| lists(WRITES, it));
    matches!(node.kind(), AstKind::CallExpression(it) if is_write(last_name(&it.callee)))
}

fn is_in_function_that_writes(node: Node) -> bool {
    let scope = node
        .function()
        .map(|it| it.node)
        .or_else(|| node.ancestors().find(|it| it.is_statement()));
    scope.is_some_and(|it| it.descendants().any(is_write))
}

/// Whether it may choose the rows to change. An edit must not widen those, since a test's database may
/// hold rows that are not the test's own.
pub fn may_feed_a_write(node: Node) -> bool {
    let names_a_filter = |it: Node| match it.kind() {
        AstKind::ObjectProperty(it) => lists("filter query where", node.text_of(&it.key)),
        AstKind::VariableDeclarator(it) => lists("filter query where", node.text_of(&it.id)),
        AstKind::CallExpression(it) => lists(QUERY_LINKS, last_name(&it.callee)),
        _ => false,
    };
    let around = || node.ancestors().skip(1).take_while(|it| !it.is_statement());
    around().any(is_write)
        || (around().chain(node.children()).any(names_a_filter) && is_in_function_that_writes(node))
}
