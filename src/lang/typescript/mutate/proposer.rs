//! Turns an operator's edit into a candidate: with parentheses where it needs them, and with its site.

use std::collections::HashSet;

use oxc_ast::AstKind;
use oxc_ast::ast::UnaryOperator;

use super::filters::Treatment;
use crate::lang::typescript::syntax::{Node, span};
use crate::model::{Candidate, Declined, Findings, Operator, Redundancy, Site, Span};

/// After a line without a semicolon, a statement that starts with one of these would continue that line.
const CONTINUATIONS: [char; 7] = ['(', '[', '`', '+', '-', '/', '<'];

pub struct Proposer {
    /// For each node.
    treatments: Vec<Treatment>,
    treatment: Treatment,
    findings: Findings,
    seen: HashSet<(Span, String)>,
}

/// What an operator asks for.
pub struct Proposal {
    pub operator: Operator,
    pub span: Span,
    pub text: String,
    pub hint: String,
    pub redundancy: Option<Redundancy>,
}

impl Proposal {
    pub fn new(operator: Operator, span: Span, text: impl Into<String>, hint: String) -> Self {
        Self {
            operator,
            span,
            text: text.into(),
            hint,
            redundancy: None,
        }
    }

    pub fn subsumed_if(self, is_subsumed: bool, by: Operator) -> Self {
        Self {
            redundancy: is_subsumed.then_some(Redundancy::SubsumedBy(by)),
            ..self
        }
    }

    /// For an edit that only flips `condition` or fixes its outcome, which edits of the code around it do too.
    pub fn subsumed_as_condition(self, condition: Node) -> Self {
        match condition.wrapped().parent().kind() {
            _ if condition.is_test() => self.subsumed_if(true, Operator::Conditional),
            AstKind::LogicalExpression(_) => {
                self.subsumed_if(condition.is_condition(), Operator::Boolean)
            }
            _ => self,
        }
    }
}

pub fn in_which(case: impl std::fmt::Display) -> String {
    format!("Add a test in which {case}, and assert on the outcome.")
}

impl Proposer {
    pub fn new(treatments: Vec<Treatment>) -> Self {
        Self {
            treatments,
            treatment: Treatment::Mutate,
            findings: Findings::default(),
            seen: HashSet::new(),
        }
    }

    /// Says whether the operators are to see the node.
    pub fn enter(&mut self, node: Node) -> bool {
        self.treatment = self.treatments[node.index];
        self.treatment != Treatment::Keep
    }

    pub fn is_mutated(&self, node: Node) -> bool {
        self.treatments[node.index] == Treatment::Mutate
    }

    /// For an edit within the expression `node`.
    pub fn edit(&mut self, node: Node, mut proposal: Proposal) {
        let (source, edited) = (node.tree.source, proposal.span);
        let before = source.text[..edited.start].chars().next_back();
        let after = source.text[edited.end..].chars().next();
        let mut starting = node
            .ancestors()
            .take_while(|it| it.span().start == edited.start);
        if let Some(leader) = starting.find(|it| is_statement_or_arrow_body(*it)) {
            let is_statement = matches!(leader.kind(), AstKind::ExpressionStatement(_));
            let is_deletion = proposal.text.is_empty();
            let start = if is_deletion {
                &source.text[edited.end..]
            } else {
                &proposal.text
            };
            let is_other_syntax = ["{", "function", "class", "async"]
                .iter()
                .any(|it| start.starts_with(it));
            let continues = is_other_syntax || start.starts_with(CONTINUATIONS);
            if (is_other_syntax && is_deletion)
                || (is_statement && continues && !leader.text().starts_with(CONTINUATIONS))
            {
                return;
            }
            if is_other_syntax {
                proposal.text = format!("({})", proposal.text);
            }
        }
        if fuses(before, proposal.text.chars().next().or(after)) {
            proposal.text.insert(0, ' ');
        }
        if fuses(proposal.text.chars().next_back(), after) {
            proposal.text.push(' ');
        }
        self.add(
            node,
            Site::Expression(site_of(node).span()),
            statement_of(node),
            proposal,
        );
    }

    /// For an edit of whole statements.
    pub fn edit_statements(&mut self, node: Node, proposal: Proposal) {
        self.add(
            node,
            Site::Statement(proposal.span),
            proposal.span,
            proposal,
        );
    }

    pub fn add(&mut self, node: Node, site: Site, statement: Span, proposal: Proposal) {
        let Proposal {
            operator,
            span,
            text,
            hint,
            redundancy,
        } = proposal;
        if let Treatment::Decline(filter, span) = self.treatment {
            let declined = Declined { span, filter };
            let is_new = self.findings.declined.last() != Some(&declined);
            return self.findings.declined.extend(is_new.then_some(declined));
        }
        if node.tree.source.slice(span) == text || !self.seen.insert((span, text.clone())) {
            return;
        }
        let candidate = Candidate {
            span,
            replacement: text,
            operator,
            region: node.region(),
            statement: statement.cover(span),
            site,
            hint,
            redundancy,
        };
        match operator {
            Operator::Function => self.findings.functions.push(candidate),
            _ => self.findings.candidates.push(candidate),
        }
    }

    pub fn add_stub(&mut self, body: Span) {
        self.findings.stubs.push(body);
    }

    pub fn finish(self) -> Findings {
        self.findings
    }
}

fn is_statement_or_arrow_body(node: Node) -> bool {
    matches!(node.kind(), AstKind::ExpressionStatement(_))
        || matches!(node.parent().kind(), AstKind::ArrowFunctionExpression(it) if it.get_expression().is_some_and(|it| node.is(it)))
}

/// Whether two neighbours would become one token.
fn fuses(left: Option<char>, right: Option<char>) -> bool {
    let is_word = |it: char| it.is_alphanumeric() || "_$".contains(it);
    left.zip(right).is_some_and(|(left, right)| {
        (is_word(left) && is_word(right))
            || ["++", "--", "//", "/*", "**"].contains(&&*format!("{left}{right}"))
    })
}

/// The expression around `node` that is evaluated whenever that is, and that can stand in parentheses.
/// A comparison or a chain of conditions shows more than its part does of why a mutant survives.
fn site_of(node: Node) -> Node {
    let continues_chain = |it: &Node| match it.parent().kind() {
        AstKind::ChainExpression(_) | AstKind::TSNonNullExpression(_) => true,
        AstKind::CallExpression(call) => it.is(&call.callee),
        kind => kind
            .as_member_expression_kind()
            .is_some_and(|member| it.is(member.object())),
    };
    let chain = node.ancestors().find(|it| !continues_chain(it));
    let mut site = chain
        .filter(|it| matches!(it.kind(), AstKind::ChainExpression(_)))
        .unwrap_or(node);
    loop {
        let (inner, parent) = (site.wrapped(), site.wrapped().parent());
        site = match parent.kind() {
            AstKind::UnaryExpression(it) if it.operator == UnaryOperator::Delete => parent,
            AstKind::UnaryExpression(_) if site.kind().is_literal() => parent,
            // In parentheses, a method would lose its object.
            AstKind::CallExpression(it)
                if inner.is(&it.callee) && matches!(site.kind(), AstKind::ChainExpression(_)) =>
            {
                return site_of(parent);
            }
            AstKind::BinaryExpression(it)
                if (it.operator.is_compare() || it.operator.is_equality()) && parent.is_pure() =>
            {
                parent
            }
            AstKind::LogicalExpression(it)
                if inner.is(&it.left) && !site.is_test() && parent.is_pure() =>
            {
                parent
            }
            _ => return site,
        };
    }
}

/// An entry of a table or a part of an element counts as one, since its edits cannot undo its neighbours'.
fn statement_of(node: Node) -> Span {
    use AstKind::*;
    let site = site_of(node);
    for it in site.ancestors() {
        let (whole, parent) = (it.span(), it.parent());
        let header =
            |body: &dyn Fn() -> Span| Span::new(parent.span().start, body().start).cover(whole);
        return match parent.kind() {
            ObjectProperty(_)
            | PropertyDefinition(_)
            | JSXExpressionContainer(_)
            | FormalParameter(_) => parent.span(),
            ArrayExpression(_) | SwitchCase(_) | SwitchStatement(_) | DoWhileStatement(_) => whole,
            IfStatement(it) => header(&|| span(&it.consequent)),
            WhileStatement(it) => header(&|| span(&it.body)),
            ForStatement(it) => header(&|| span(&it.body)),
            ForInStatement(it) => header(&|| span(&it.body)),
            ForOfStatement(it) => header(&|| span(&it.body)),
            _ if parent.is_statement() && !matches!(parent.kind(), Function(_) | Class(_)) => {
                parent.span()
            }
            _ if it.is_statement() => whole,
            _ => continue,
        };
    }
    site.span()
}
