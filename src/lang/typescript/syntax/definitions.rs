//! Functions and classes, and the names that they go by.

use oxc_ast::AstKind;
use oxc_ast::ast::{FunctionBody, PropertyKey, Statement};

use super::node::{Node, last_name};
use super::span;
use crate::lang::words::lists;
use crate::model::{Region, Span};

/// Calls that give back the function that they get, in effect.
const WRAPPERS: &str = "cache debounce forwardRef memo memoize observer throttle useCallback";

/// A function with a body.
#[derive(Clone, Copy)]
pub struct Function<'a> {
    pub node: Node<'a>,
    /// `None` for an arrow to an expression.
    pub block: Option<&'a FunctionBody<'a>>,
    /// Its statements, its expression, or the inside of its empty braces.
    pub body: Span,
    pub is_async: bool,
    pub is_generator: bool,
}

/// What a function or class is called.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
    /// The declaration, method or property that gives the name.
    pub holder: Node<'a>,
}

impl Function<'_> {
    /// Compilers put a class's field initialisers behind that call, so it must stay where it is.
    pub fn calls_super(self) -> bool {
        let is_super =
            |it: Node| matches!(it.kind(), AstKind::CallExpression(it) if it.callee.is_super());
        matches!(self.node.parent().kind(), AstKind::MethodDefinition(it) if it.kind.is_constructor())
            && self.node.descendants().any(is_super)
    }
}

impl<'a> Node<'a> {
    pub fn as_function(self) -> Option<Function<'a>> {
        let (block, expression, is_async, is_generator) = match self.kind() {
            AstKind::Function(it) => (it.body.as_deref(), None, it.r#async, it.generator),
            AstKind::ArrowFunctionExpression(it) => (
                it.get_function_body(),
                it.get_expression(),
                it.r#async,
                false,
            ),
            _ => return None,
        };
        let body = match block {
            Some(block) => span_of_all(&block.statements)
                .unwrap_or(Span::new(span(block).end - 1, span(block).end - 1)),
            None => span(expression?.without_parentheses()),
        };
        Some(Function {
            node: self,
            block,
            body,
            is_async,
            is_generator,
        })
    }

    /// The innermost one around it, named or not.
    pub fn function(self) -> Option<Function<'a>> {
        self.ancestors().skip(1).find_map(Self::as_function)
    }

    /// Of a function or a class. A callback has none, and counts as part of the code around it.
    pub fn name(self) -> Option<Name<'a>> {
        let own = match self.kind() {
            AstKind::Function(it) if it.body.is_some() => it.id.as_ref(),
            AstKind::Class(it) => it.id.as_ref(),
            AstKind::ArrowFunctionExpression(_) => None,
            _ => return None,
        };
        let own = own.map(|it| (it.name.as_str(), span(it), self));
        let (text, span, holder) = self.given_name().or(own).or_else(|| {
            let parent = self.parent();
            let start = Span::new(parent.span().start, parent.span().start);
            matches!(parent.kind(), AstKind::ExportDefaultDeclaration(_))
                .then_some(("default", start, parent))
        })?;
        let is_inside = |it: &Self| match it.parent().kind() {
            AstKind::VariableDeclaration(list) => list.declarations.len() == 1,
            AstKind::ExportDeclaration(_) | AstKind::ExportDefaultDeclaration(_) => true,
            AstKind::ExpressionStatement(_) => it.index != self.index,
            _ => false,
        };
        let holder = holder.ancestors().find(|it| !is_inside(it))?;
        // A region's name is read back from its text.
        (!text.is_empty() && !text.contains(['.', ':', '@'])).then_some(Name { text, span, holder })
    }

    fn given_name(self) -> Option<(&'a str, Span, Self)> {
        let mut value = self.wrapped();
        while let AstKind::CallExpression(call) = value.parent().kind()
            && lists(WRAPPERS, last_name(&call.callee))
            && call.arguments.first().is_some_and(|it| value.is(it))
        {
            value = value.parent().wrapped();
        }
        let holder = value.parent();
        let of_key = |key: &'a PropertyKey<'a>| match key {
            PropertyKey::StringLiteral(it) => Some((it.value.as_str(), span(key))),
            _ => Some((self.text_of(key), span(key)))
                .filter(|_| !value.is(key) && key.as_expression().is_none()),
        };
        let (text, span) = match holder.kind() {
            AstKind::VariableDeclarator(it) => it
                .id
                .get_binding_identifier()
                .map(|it| (it.name.as_str(), span(it)))?,
            AstKind::ObjectProperty(it) => of_key(&it.key)?,
            AstKind::MethodDefinition(it) => of_key(&it.key)?,
            AstKind::PropertyDefinition(it) => of_key(&it.key)?,
            AstKind::AssignmentExpression(it) => (it.left.get_identifier_name()?, span(&it.left)),
            _ => return None,
        };
        Some((text, span, holder))
    }

    /// Its own, if it is a definition.
    pub fn region(self) -> Region {
        let named = self
            .ancestors()
            .filter_map(|it| Some((it.name()?.text, it.as_function().is_some())));
        let mut named = Vec::from_iter(named);
        named.reverse();
        let (classes, functions) =
            named.split_at(named.iter().position(|it| it.1).unwrap_or(named.len()));
        let join = |names: &[(&str, bool)]| {
            (!names.is_empty()).then(|| Vec::from_iter(names.iter().map(|it| it.0)).join("."))
        };
        Region {
            class: join(classes),
            function: join(functions),
            ..Region::file(&self.tree.source.path)
        }
    }
}

fn span_of_all(statements: &[Statement]) -> Option<Span> {
    Some(span(statements.first()?).cover(span(statements.last()?)))
}
