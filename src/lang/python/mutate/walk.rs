//! Visits every node, and turns what operators propose there into candidates.

use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, TraversalSignal, walk_expr};
use ruff_python_ast::{AnyNodeRef, Expr, ModModule};
use ruff_text_size::Ranged;

use super::code::Code;
use super::defaults::Defaults;
use super::filters::Filters;
use super::names::Names;
use super::position::{Position, Step, span};
use super::site::Probing;
use super::syntax::blocks;
use super::{filters, functions, operators};
use crate::model::{Candidate, Declined, Filter, Findings, Redundancy, Region, Source, Span};
use crate::settings::MutationSettings;

pub fn walk<'a>(
    module: &'a ModModule,
    code: Code<'a>,
    source: &Source,
    settings: &'a MutationSettings,
) -> Findings {
    let mut walker = Walker {
        code,
        filters: Filters::new(module, settings),
        defaults: Defaults::of(module, code),
        names: Names::of(module),
        entering: None,
        steps: vec![Step {
            node: module.into(),
            expr: None,
        }],
        context: Context {
            statement: span(module),
            probing: Probing::NONE,
            marks_as_filtered: false,
            declined: filters::decline_file(source, settings),
        },
        outer_contexts: Vec::new(),
        regions: vec![Region {
            path: source.path.clone(),
            ..Region::default()
        }],
        findings: Findings::default(),
    };
    walker.visit_body(&module.body);
    walker.findings.candidates.sort_by_key(|it| it.span);
    walker.findings
}

/// What a node hands down to those inside it.
#[derive(Clone, Copy)]
struct Context {
    statement: Span,
    probing: Probing,
    declined: Option<Declined>,
    /// Whether a filter that keeps ids covers the node.
    marks_as_filtered: bool,
}

struct Walker<'a> {
    code: Code<'a>,
    filters: Filters<'a>,
    defaults: Defaults<'a>,
    names: Names<'a>,
    /// The expression that `enter_node` is about to see as an untyped node.
    entering: Option<&'a Expr>,
    steps: Vec<Step<'a>>,
    context: Context,
    outer_contexts: Vec<Context>,
    regions: Vec<Region>,
    findings: Findings,
}

impl<'a> SourceOrderVisitor<'a> for Walker<'a> {
    fn enter_node(&mut self, node: AnyNodeRef<'a>) -> TraversalSignal {
        let step = Step {
            node,
            expr: self.entering.take(),
        };
        let position = Position::new(self.code, &self.steps, step);
        let outer = self.context;
        self.outer_contexts.push(outer);
        // Within a filter that keeps ids, the other filters still decide what has one.
        let declined = match outer.declined {
            Some(declined) if !declined.filter.keeps_ids() => Some(declined),
            around => self.filters.decline(position).or(around),
        };
        self.context = Context {
            marks_as_filtered: outer.marks_as_filtered
                || declined.is_some_and(|it| it.filter.keeps_ids()),
            statement: statement_at(position).unwrap_or(outer.statement),
            probing: outer.probing.descend(position),
            declined,
        };
        if let Some(region) = region_inside(self.region(), node) {
            self.regions.push(region);
        }
        if let (Some(function), None) = (node.stmt_function_def(), self.context.declined)
            && let Some((edit, is_stub)) = functions::failing_body(function, self.region())
        {
            self.findings.stubs.extend(is_stub.then_some(edit.span));
            self.findings.functions.push(edit);
        }
        let mut proposals = operators::propose(position, &self.defaults, &self.names);
        if let Some(declined) = self.context.declined {
            if !proposals.is_empty() && self.findings.declined.last() != Some(&declined) {
                self.findings.declined.push(declined);
            }
            // Libraries such as pydantic enforce the bounds that they find in an annotation.
            let may_bound =
                declined.filter == Filter::Annotations && self.filters.decline(position).is_none();
            if may_bound {
                proposals = operators::propose_in_annotation(position, &self.names);
            } else if !declined.filter.keeps_ids() {
                proposals.clear();
            }
        }
        if self.context.marks_as_filtered {
            for proposal in &mut proposals {
                proposal.redundancy = Some(Redundancy::Filtered);
            }
        }
        proposals.into_iter().for_each(|it| self.record(it));
        self.steps.push(step);
        TraversalSignal::Traverse
    }

    fn leave_node(&mut self, node: AnyNodeRef<'a>) {
        self.steps.pop();
        self.context = self.outer_contexts.pop().unwrap_or(self.context);
        if node.is_stmt_function_def() || node.is_stmt_class_def() {
            self.regions.pop();
        }
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        self.entering = Some(expr);
        walk_expr(self, expr);
    }

    // The default would enter the node twice.
    fn visit_annotation(&mut self, expr: &'a Expr) {
        self.visit_expr(expr);
    }
}

impl Walker<'_> {
    fn region(&self) -> &Region {
        &self.regions[self.regions.len() - 1]
    }

    fn record(&mut self, proposal: operators::Proposal) {
        let Context {
            statement, probing, ..
        } = self.context;
        let operand_site = proposal.operand.map(|it| probing.of_operand(it));
        self.findings.candidates.push(Candidate {
            span: span(proposal.range),
            replacement: proposal.replacement,
            operator: proposal.operator,
            region: self.region().clone(),
            statement,
            site: operand_site.unwrap_or(probing.site),
            hint: proposal.hint,
            redundancy: proposal.redundancy,
        });
    }
}

/// A class inside a function counts as part of the function's name, to keep the names in order.
pub fn region_inside(outer: &Region, node: AnyNodeRef) -> Option<Region> {
    let (name, is_class) = match node {
        AnyNodeRef::StmtFunctionDef(function) => (&function.name, false),
        AnyNodeRef::StmtClassDef(class) => (&class.name, outer.function.is_none()),
        _ => return None,
    };
    let mut region = outer.clone();
    let part = if is_class {
        &mut region.class
    } else {
        &mut region.function
    };
    *part = Some(match part.take() {
        Some(outer) => format!("{outer}.{name}"),
        None => name.to_string(),
    });
    Some(region)
}

/// The simple statement, decorator or header that starts at this node.
fn statement_at(position: Position) -> Option<Span> {
    let body_start = match position.node {
        AnyNodeRef::StmtMatch(statement) => statement.cases.first().map(Ranged::start),
        node => blocks(node)[0].first().map(Ranged::start),
    };
    let Some(body_start) = body_start else {
        return (position.node.is_statement() || position.node.is_decorator())
            .then(|| span(position));
    };
    let last_decorator = match position.node {
        AnyNodeRef::StmtFunctionDef(function) => function.decorator_list.last(),
        AnyNodeRef::StmtClassDef(class) => class.decorator_list.last(),
        _ => None,
    };
    let after_decorators = last_decorator.map_or(position.start(), Ranged::end);
    let keyword = position.code.tokens_from(after_decorators).next()?;
    let colon = position.code.token_before(body_start)?;
    Some(span(keyword.range().cover(colon.range())))
}

#[cfg(test)]
mod tests {
    use super::super::examples::{check, find};
    use crate::model::Operator::Arithmetic;

    const EVERYWHERE: &str = "\
a + b
@deco(a + b)
class A(base(a + b)):
    class B:
        @deco(a + b)  # note
        async def f(self, x=a + b):  # note
            def g():
                class C:
                    y = lambda: a + b
    if a: pass
    elif a + b:
        match a + b:
            case _ if a + b: pass
";

    fn sums() -> Vec<(String, String)> {
        let (source, findings) = find(EVERYWHERE);
        let sums = findings
            .candidates
            .iter()
            .filter(|it| it.operator == Arithmetic);
        sums.map(|it| (it.region.to_string(), source.slice(it.statement).into()))
            .collect()
    }

    #[test]
    fn every_place_has_its_region_and_statement() {
        let expected = [
            ("", "a + b"),
            ("::class:A", "@deco(a + b)"),
            ("::class:A", "class A(base(a + b)):"),
            ("::class:A.B::func:f", "@deco(a + b)"),
            ("::class:A.B::func:f", "async def f(self, x=a + b):"),
            ("::class:A.B::func:f.g.C", "y = lambda: a + b"),
            ("::class:A", "elif a + b:"),
            ("::class:A", "match a + b:"),
            ("::class:A", "case _ if a + b:"),
        ];
        let expected = expected.map(|(region, text)| (format!("file:m.py{region}"), text.into()));
        assert_eq!(sums(), expected);
    }

    #[test]
    fn unusual_layout_and_characters_do_not_shift_an_edit() {
        check(
            Arithmetic,
            "\x0cif é:\r\n\tx = f('😀'), a \\\r\n + b",
            &["\x0cif é:\r\n\tx = f('😀'), a \\\r\n - b"],
        );
    }
}
