//! What the syntax of a file says of where probes go, and of what can be observed.

use std::collections::{HashMap, HashSet};

use oxc_ast::AstKind;

use crate::lang::typescript::syntax::{Node, span};
use crate::model::{Never, Site, Span, Untaken};

#[derive(Clone, Copy)]
pub struct Observable {
    pub is_condition: bool,
    /// Of a comparison.
    pub operands: Option<[Span; 2]>,
}

/// Code that runs only under a condition.
pub struct Branch {
    pub decision: Site,
    pub code: Site,
    pub untaken: Untaken,
}

#[derive(Default)]
pub struct Survey {
    pub statement_starts: HashSet<usize>,
    pub branches: Vec<Branch>,
    /// Where hits end an endless loop or recursion.
    pub bodies: Vec<Site>,
    pub observables: HashMap<Span, Observable>,
}

impl Survey {
    /// `wanted` are the sites of mutants.
    pub fn of<'a>(nodes: impl Iterator<Item = Node<'a>>, wanted: &HashSet<Site>) -> Self {
        let mut survey = Self::default();
        let mut type_until = 0;
        for node in nodes {
            if node.is_type()
                || matches!(
                    node.kind(),
                    AstKind::TSEnumDeclaration(_) | AstKind::Decorator(_)
                )
            {
                type_until = type_until.max(node.span().end);
            }
            if node.span().start >= type_until {
                survey.read(node, wanted);
            }
        }
        survey
    }

    fn read(&mut self, node: Node, wanted: &HashSet<Site>) {
        let whole = node.span();
        if wanted.contains(&Site::Expression(whole)) && node.is_pure() {
            let comparison = node
                .kind()
                .as_binary_expression()
                .filter(|it| it.operator.is_compare());
            self.observables.entry(whole).or_insert(Observable {
                is_condition: node.is_condition(),
                operands: comparison.map(|it| [span(&it.left), span(&it.right)]),
            });
        }
        if let Some(function) = node.as_function()
            && function.block.is_some_and(|it| !it.statements.is_empty())
            && !function.calls_super()
        {
            self.bodies.push(Site::Statement(function.body));
        }
        let source = node.tree.source;
        let mut branch =
            |decision: Site, code: Site, condition: Span, never, subject: Option<Span>| {
                let untaken = Untaken {
                    line: source.line_at(condition.start),
                    condition: source.slice(condition).trim_end().to_owned(),
                    never,
                    subject: subject.map(|it| source.slice(it).to_owned()),
                };
                self.branches.push(Branch {
                    decision,
                    code,
                    untaken,
                });
            };
        use Site::{Expression, Statement};
        let mut when =
            |test: Span, code: Site, never| branch(Expression(test), code, test, never, None);
        match node.kind() {
            AstKind::ExpressionStatement(_) => drop(self.statement_starts.insert(whole.start)),
            AstKind::IfStatement(it) => {
                when(span(&it.test), Statement(span(&it.consequent)), Never::True);
                it.alternate
                    .iter()
                    .for_each(|other| when(span(&it.test), Statement(span(other)), Never::False));
            }
            AstKind::ConditionalExpression(it) => {
                when(
                    span(&it.test),
                    Expression(span(&it.consequent)),
                    Never::True,
                );
                when(
                    span(&it.test),
                    Expression(span(&it.alternate)),
                    Never::False,
                );
            }
            AstKind::WhileStatement(it) => {
                when(span(&it.test), Statement(span(&it.body)), Never::True)
            }
            AstKind::DoWhileStatement(it) => self.bodies.push(Statement(span(&it.body))),
            AstKind::ForStatement(it) => self.bodies.push(Statement(span(&it.body))),
            AstKind::ForOfStatement(it) => {
                let header = Span::new(whole.start, span(&it.body).start);
                branch(
                    Expression(span(&it.right)),
                    Statement(span(&it.body)),
                    header,
                    Never::Entered,
                    None,
                );
            }
            AstKind::TryStatement(it) if let Some(handler) = &it.handler => {
                let header = Span::new(span(&**handler).start, span(&*handler.body).start);
                branch(
                    Statement(span(&*it.block)),
                    Statement(span(&*handler.body)),
                    header,
                    Never::Entered,
                    None,
                );
            }
            _ => {}
        }
    }
}
