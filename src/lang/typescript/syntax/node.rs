//! A node, and what its surroundings make of it.

use oxc_ast::AstKind;
use oxc_ast::ast::{ChainElement, Expression, LogicalOperator, UnaryOperator};
use oxc_span::GetSpan;

use super::{Tree, span};
use crate::lang::words::shorten;
use crate::model::Span;

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub tree: &'a Tree<'a>,
    pub index: usize,
}

impl<'a> Node<'a> {
    fn at(self, index: usize) -> Self {
        Self { index, ..self }
    }

    pub fn kind(self) -> AstKind<'a> {
        self.tree.entries[self.index].kind
    }

    pub fn span(self) -> Span {
        span(&self.kind())
    }

    pub fn text(self) -> &'a str {
        self.text_of(&self.kind())
    }

    pub fn text_of(self, other: &impl GetSpan) -> &'a str {
        self.tree.source.slice(span(other))
    }

    /// Short, and in backticks.
    pub fn quote(self, other: &impl GetSpan) -> String {
        format!("`{}`", shorten(self.text_of(other)))
    }

    /// For one of its parent's parts.
    pub fn is(self, other: &impl GetSpan) -> bool {
        self.span() == span(other)
    }

    /// The file is its own parent.
    pub fn parent(self) -> Self {
        self.at(self.tree.entries[self.index].parent)
    }

    /// Itself first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |it| (it.index > 0).then(|| it.parent()))
    }

    /// Itself first.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index..self.tree.entries[self.index].end).map(move |it| self.at(it))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let entries = &self.tree.entries;
        let inside = move |index: usize| (index < entries[self.index].end).then(|| self.at(index));
        std::iter::successors(inside(self.index + 1), move |it| {
            inside(entries[it.index].end)
        })
    }

    pub fn holds(self, other: Self) -> bool {
        (self.index..self.tree.entries[self.index].end).contains(&other.index)
    }

    /// Parentheses, or what only speaks of the type of an expression.
    pub fn is_wrapper(self) -> bool {
        use AstKind::*;
        matches!(
            self.kind(),
            ParenthesizedExpression(_)
                | TSAsExpression(_)
                | TSSatisfiesExpression(_)
                | TSNonNullExpression(_)
                | TSTypeAssertion(_)
        )
    }

    /// With the wrappers around it.
    pub fn wrapped(self) -> Self {
        let mut around = self.ancestors();
        around.find(|it| !it.parent().is_wrapper()).unwrap_or(self)
    }

    pub fn is_statement(self) -> bool {
        let kind = self.kind();
        kind.is_statement()
            || (kind.is_declaration() && !matches!(kind, AstKind::PropertyDefinition(_)))
    }

    /// Code that is gone at run time.
    pub fn is_type(self) -> bool {
        use AstKind::*;
        match self.kind() {
            TSTypeAnnotation(_)
            | TSTypeParameterDeclaration(_)
            | TSTypeParameterInstantiation(_)
            | TSTypeAliasDeclaration(_)
            | TSInterfaceDeclaration(_)
            | TSIndexSignature(_)
            | TSThisParameter(_)
            | TSClassImplements(_)
            | TSExternalModuleDeclaration(_)
            | TSGlobalDeclaration(_) => true,
            Function(it) => it.body.is_none(),
            MethodDefinition(it) => it.value.body.is_none(),
            PropertyDefinition(it) => it.declare,
            VariableDeclaration(it) => it.declare,
            Class(it) => it.declare,
            TSEnumDeclaration(it) => it.declare,
            TSNamespaceDeclaration(it) => it.declare,
            ImportDeclaration(it) => it.import_kind.is_type(),
            ExportNamedDeclaration(it) => it.export_kind.is_type(),
            ExportFromDeclaration(it) => it.export_kind.is_type(),
            ExportDeclaration(_) | ExportDefaultDeclaration(_) => {
                self.children().any(Self::is_type)
            }
            _ => false,
        }
    }

    /// Whether it chooses between branches, by itself.
    pub fn is_test(self) -> bool {
        let it = self.wrapped();
        match it.parent().kind() {
            AstKind::IfStatement(parent) => it.is(&parent.test),
            AstKind::ConditionalExpression(parent) => it.is(&parent.test),
            // In `{a && <B />}` only the left side decides.
            AstKind::LogicalExpression(parent) => {
                parent.operator == LogicalOperator::And
                    && it.is(&parent.left)
                    && parent.right.without_parentheses().is_jsx()
            }
            _ => false,
        }
    }

    pub fn is_loop_test(self) -> bool {
        let it = self.wrapped();
        match it.parent().kind() {
            AstKind::WhileStatement(parent) => it.is(&parent.test),
            AstKind::DoWhileStatement(parent) => it.is(&parent.test),
            AstKind::ForStatement(parent) => parent.test.as_ref().is_some_and(|test| it.is(test)),
            _ => false,
        }
    }

    /// Whether only its truth matters.
    pub fn is_condition(self) -> bool {
        let parent = self.wrapped().parent();
        self.is_test()
            || self.is_loop_test()
            || match parent.kind() {
                AstKind::UnaryExpression(it) => it.operator == UnaryOperator::LogicalNot,
                AstKind::LogicalExpression(it) => {
                    it.operator != LogicalOperator::Coalesce && parent.is_condition()
                }
                _ => false,
            }
    }

    /// Whether it can be evaluated once more, and gives a value that can be compared. Getters aside.
    pub fn is_pure(self) -> bool {
        use AstKind::*;
        self.descendants().all(|it| match it.kind() {
            UnaryExpression(it) => it.operator != UnaryOperator::Delete,
            RegExpLiteral(_) => false,
            IdentifierReference(_)
            | IdentifierName(_)
            | PrivateIdentifier(_)
            | ThisExpression(_)
            | TemplateElement(_)
            | ChainExpression(_)
            | BinaryExpression(_)
            | LogicalExpression(_)
            | ConditionalExpression(_) => true,
            kind => kind.is_literal() || kind.is_member_expression_kind() || it.is_wrapper(),
        })
    }
}

/// `a.b().c` gives `a`, `b` and `c`.
pub fn dotted_name<'a>(mut expression: &'a Expression<'a>) -> Vec<&'a str> {
    let mut names = Vec::new();
    loop {
        let inner = expression.get_inner_expression();
        let member = match inner {
            Expression::ChainExpression(it) => it.expression.as_member_expression(),
            _ => inner.as_member_expression(),
        };
        expression = match (inner, member) {
            (_, Some(member)) => {
                names.push(member.static_property_name().unwrap_or_default());
                member.object()
            }
            (Expression::CallExpression(it), _) => &it.callee,
            (Expression::TaggedTemplateExpression(it), _) => &it.tag,
            (Expression::ChainExpression(it), _)
                if let ChainElement::CallExpression(call) = &it.expression =>
            {
                &call.callee
            }
            (root, _) => {
                names.push(match root {
                    Expression::Identifier(it) => it.name.as_str(),
                    Expression::ThisExpression(_) => "this",
                    Expression::Super(_) => "super",
                    _ => "",
                });
                names.reverse();
                return names;
            }
        };
    }
}

/// Empty unless it is a name, or ends in one.
pub fn last_name<'a>(expression: &'a Expression<'a>) -> &'a str {
    match expression.get_inner_expression() {
        Expression::Identifier(it) => it.name.as_str(),
        other => (other
            .as_member_expression()
            .and_then(|it| it.static_property_name()))
        .unwrap_or_default(),
    }
}
