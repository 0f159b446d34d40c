//! Says of each node whether it is mutated.

use oxc_ast::AstKind;
use oxc_ast::ast::{ChainElement, Expression, Statement};

use crate::lang::typescript::syntax::{Node, Tree, dotted_name, last_name};
use crate::lang::words::{LOG_METHODS, fits, is_logger, lists};
use crate::model::{Filter, Span};
use crate::settings::MutationSettings;

/// Keys and attributes whose values only people and style sheets read.
const DISPLAY_KEYS: &str = "alt class className css displayName placeholder style sx";
const CLASS_BUILDERS: &str = "classNames classnames clsx cn cva cx twMerge";
const ASSERTIONS: &str = "assert invariant ok warning";
const PLATFORM_NAMES: [&str; 7] = [
    "process.platform",
    "process.arch",
    "process.version",
    "process.env.NODE_ENV",
    "import.meta.env.DEV",
    "typeof window",
    "typeof document",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    Mutate,
    /// With the code that the filter covers.
    Decline(Filter, Span),
    /// An edit would be no program, or another one than its text says.
    Keep,
}

pub fn treatments<'a>(tree: &'a Tree<'a>, settings: &MutationSettings) -> Vec<Treatment> {
    let mut treatments = Vec::<Treatment>::new();
    for node in tree.nodes() {
        let outer = treatments
            .get(node.parent().index)
            .copied()
            .unwrap_or(Treatment::Mutate);
        let own = || filter_of(node, settings).filter(|it| !settings.disabled_filters.contains(it));
        treatments.push(match outer {
            _ if is_fixed(node) => Treatment::Keep,
            Treatment::Mutate => own().map_or(outer, |it| Treatment::Decline(it, node.span())),
            _ => outer,
        });
    }
    treatments
}

/// Types, declarations, imports, and the names that compilers and bundlers read.
fn is_fixed(node: Node) -> bool {
    use AstKind::*;
    let is_key = match node.parent().kind() {
        ObjectProperty(it) => node.is(&it.key) && !it.computed,
        BindingProperty(it) => node.is(&it.key) && !it.shorthand,
        AssignmentTargetPropertyProperty(it) => node.is(&it.name),
        MethodDefinition(it) => node.is(&it.key),
        PropertyDefinition(it) => node.is(&it.key),
        AccessorProperty(it) => node.is(&it.key),
        JSXAttribute(_) => matches!(node.kind(), StringLiteral(_)),
        _ => false,
    };
    is_key
        || node.is_type()
        || match node.kind() {
            ImportDeclaration(_)
            | ExportAllDeclaration(_)
            | ExportNamedDeclaration(_)
            | ExportFromDeclaration(_)
            | TSImportEqualsDeclaration(_)
            | ImportExpression(_)
            | TSEnumDeclaration(_)
            | Directive(_)
            | Decorator(_) => true,
            CallExpression(it) => {
                let is_named = |name| it.callee.is_specific_id(name);
                is_named("require")
                    || is_named("Symbol")
                    || it.callee.is_specific_member_access("require", "resolve")
                    || node.text_of(&it.callee).starts_with("import.meta.")
            }
            IfStatement(it) => node.text_of(&it.test) == "import.meta.vitest",
            _ => false,
        }
}

fn filter_of(node: Node, settings: &MutationSettings) -> Option<Filter> {
    let is_skipped = |callee: &Expression| {
        let is_it = |pattern: &String| fits(pattern, &dotted_name(callee).join("."));
        settings.skip_calls.iter().any(is_it)
    };
    let key = key_of(node).unwrap_or_default();
    Some(match node.kind() {
        _ if covers(node, &is_logging) => Filter::Logging,
        _ if covers(node, &is_skipped) => Filter::SkipCalls,
        _ if covers(node, &|it| {
            lists("assertNever assertUnreachable", last_name(it))
        }) =>
        {
            Filter::AssertNever
        }
        _ if covers(node, &|it| lists(CLASS_BUILDERS, last_name(it)))
            || lists(DISPLAY_KEYS, key) =>
        {
            Filter::DisplayText
        }
        _ if settings.skip_keywords.iter().any(|it| it == key) => Filter::SkipKeywords,
        _ if is_message(node) => Filter::ErrorMessages,
        AstKind::IfStatement(it)
            if ["require.main === module", "import.meta.main"]
                .contains(&node.text_of(&it.test)) =>
        {
            Filter::MainGuard
        }
        AstKind::BinaryExpression(it) if PLATFORM_NAMES.contains(&node.text_of(&it.left)) => {
            Filter::PlatformChecks
        }
        _ => return None,
    })
}

/// Of a property, an attribute, or an assignment to a member.
fn key_of<'a>(node: Node<'a>) -> Option<&'a str> {
    match node.kind() {
        AstKind::ObjectProperty(it) if !it.value.is_function() => Some(node.text_of(&it.key)),
        AstKind::JSXAttribute(it) => Some(node.text_of(&it.name)),
        AstKind::ExpressionStatement(it)
            if let Expression::AssignmentExpression(it) = &it.expression =>
        {
            let name = it.left.as_member_expression()?.static_property_name();
            name.filter(|it| *it == "displayName")
        }
        _ => None,
    }
}

fn is_logging(callee: &Expression) -> bool {
    match &dotted_name(callee)[..] {
        ["console", _] | ["debug"] => true,
        [owners @ .., method] => {
            lists(LOG_METHODS, method) && owners.iter().any(|it| is_logger(it))
        }
        [] => false,
    }
}

/// Such a call, a statement that makes one, or an `if` that decides nothing else.
fn covers(node: Node, is_callee: &dyn Fn(&Expression) -> bool) -> bool {
    fn only_calls(statement: &Statement, is_callee: &dyn Fn(&Expression) -> bool) -> bool {
        match statement {
            Statement::BlockStatement(it) => {
                !it.body.is_empty() && it.body.iter().all(|it| only_calls(it, is_callee))
            }
            Statement::ExpressionStatement(it) => callee_of(&it.expression).is_some_and(is_callee),
            _ => false,
        }
    }
    match node.kind() {
        AstKind::CallExpression(it) => is_callee(&it.callee),
        AstKind::ExpressionStatement(it) => callee_of(&it.expression).is_some_and(is_callee),
        AstKind::IfStatement(it) => {
            [&it.consequent]
                .into_iter()
                .chain(&it.alternate)
                .all(|it| only_calls(it, is_callee))
                && node.children().next().is_some_and(Node::is_pure)
        }
        _ => false,
    }
}

pub fn callee_of<'a, 'b>(expression: &'b Expression<'a>) -> Option<&'b Expression<'a>> {
    match expression.get_inner_expression() {
        Expression::CallExpression(it) => Some(&it.callee),
        Expression::ChainExpression(it)
            if let ChainElement::CallExpression(it) = &it.expression =>
        {
            Some(&it.callee)
        }
        Expression::AwaitExpression(it) => callee_of(&it.argument),
        _ => None,
    }
}

/// Text that an error is made with.
fn is_message(node: Node) -> bool {
    let is_error = |name: &str| name.ends_with("Error") || name.ends_with("Exception");
    let is_in_error_class = || {
        let class = node.ancestors().find_map(|it| it.kind().as_class());
        class
            .and_then(|it| it.heritage_expression())
            .is_some_and(|it| is_error(last_name(it)))
    };
    let is_text = |it: Node| {
        matches!(
            it.kind(),
            AstKind::StringLiteral(_) | AstKind::TemplateLiteral(_)
        )
    };
    let holds_text = || match node.kind() {
        AstKind::BinaryExpression(_)
        | AstKind::ConditionalExpression(_)
        | AstKind::LogicalExpression(_) => node.descendants().any(is_text),
        _ => is_text(node),
    };
    let is_place = match node.parent().kind() {
        AstKind::NewExpression(it) => is_error(last_name(&it.callee)),
        AstKind::CallExpression(it) if it.callee.is_super() => is_in_error_class(),
        AstKind::CallExpression(it) if lists(ASSERTIONS, last_name(&it.callee)) => {
            it.arguments.iter().skip(1).any(|it| node.is(it))
        }
        AstKind::CallExpression(it) => is_error(last_name(&it.callee)) && !node.is(&it.callee),
        AstKind::ThrowStatement(_) => true,
        _ => false,
    };
    is_place && holds_text()
}
