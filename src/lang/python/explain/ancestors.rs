//! Finds the nodes around a span. Ruff's `covering_node` looks at every sibling on the way, which for
//! all the mutants of a long file or table takes quadratic time.

use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, TraversalSignal, walk_node};
use ruff_python_ast::{self as ast, AnyNodeRef, ModModule, Stmt};
use ruff_text_size::Ranged;

use super::span_of;
use crate::model::Span;

/// The nodes that hold `span`, innermost first.
pub fn ancestors(module: &ModModule, span: Span) -> Vec<AnyNodeRef<'_>> {
    let mut search = Search {
        span,
        nodes: Vec::new(),
        is_done: false,
    };
    walk_node(&mut search, module.into());
    search.nodes.reverse();
    search.nodes
}

/// Of the first of `siblings` that holds `span`.
pub fn position_of(siblings: &[impl Ranged], span: Span) -> Option<usize> {
    let position = siblings.partition_point(|it| span_of(it).end < span.end);
    span_of(siblings.get(position)?)
        .contains(span)
        .then_some(position)
}

struct Search<'a> {
    span: Span,
    nodes: Vec<AnyNodeRef<'a>>,
    is_done: bool,
}

impl<'a> Search<'a> {
    fn among<T: Ranged>(&mut self, siblings: &'a [T], visit: impl Fn(&mut Self, &'a T)) {
        if let Some(position) = position_of(siblings, self.span) {
            visit(self, &siblings[position]);
        }
    }
}

impl<'a> SourceOrderVisitor<'a> for Search<'a> {
    fn enter_node(&mut self, node: AnyNodeRef<'a>) -> TraversalSignal {
        if self.is_done || !span_of(node).contains(self.span) {
            return TraversalSignal::Skip;
        }
        self.nodes.push(node);
        match node {
            AnyNodeRef::ExprList(ast::ExprList { elts: items, .. })
            | AnyNodeRef::ExprTuple(ast::ExprTuple { elts: items, .. })
            | AnyNodeRef::ExprSet(ast::ExprSet { elts: items, .. })
            | AnyNodeRef::ExprBoolOp(ast::ExprBoolOp { values: items, .. }) => {
                self.among(items, Self::visit_expr);
            }
            AnyNodeRef::ExprDict(dict) => self.among(&dict.items, |search, item| {
                (item.key.iter().chain([&item.value])).for_each(|it| search.visit_expr(it));
            }),
            AnyNodeRef::ExprStringLiteral(text) => {
                self.among(text.value.as_slice(), Self::visit_string_literal);
            }
            AnyNodeRef::ExprBytesLiteral(bytes) => {
                self.among(bytes.value.as_slice(), Self::visit_bytes_literal);
            }
            AnyNodeRef::Arguments(arguments) => {
                self.among(&arguments.args, Self::visit_expr);
                self.among(&arguments.keywords, Self::visit_keyword);
            }
            AnyNodeRef::StmtIf(branches) => {
                self.visit_expr(&branches.test);
                self.visit_body(&branches.body);
                self.among(&branches.elif_else_clauses, Self::visit_elif_else_clause);
            }
            AnyNodeRef::StmtMatch(choice) => {
                self.visit_expr(&choice.subject);
                self.among(&choice.cases, Self::visit_match_case);
            }
            _ => return TraversalSignal::Traverse,
        }
        TraversalSignal::Skip
    }

    fn leave_node(&mut self, node: AnyNodeRef<'a>) {
        self.is_done |= self.nodes.last().is_some_and(|last| last.ptr_eq(node));
    }

    fn visit_body(&mut self, body: &'a [Stmt]) {
        self.among(body, Self::visit_stmt);
    }
}

#[cfg(test)]
mod tests {
    use ruff_python_ast::find_node::covering_node;
    use ruff_text_size::TextRange;

    use super::*;

    #[test]
    fn every_span_has_the_ancestors_that_ruff_finds() {
        let text = "\
@d
def f(a: A = 1):
    if a or b or c: g(1, k=2, *b, **c); h()
    elif {1: (2), **a, 3: [4, {5, 6}]}: 'a' 'b', b'c'b'd'
    else:
        match a, b:
            case 1: pass
            case _ if f'{a}': pass
x = 1
";
        let parsed = ruff_python_parser::parse_module(text).unwrap();
        let (module, length) = (parsed.syntax(), u32::try_from(text.len()).unwrap());
        let shown = |node: AnyNodeRef| (node.kind(), node.range());
        for (start, end) in (0..length).flat_map(|it| (it..length).map(move |end| (it, end))) {
            let range = TextRange::new(start.into(), end.into());
            let found = ancestors(module, span_of(range)).into_iter().map(shown);
            let expected = covering_node(module.into(), range);
            let expected = Vec::from_iter(expected.ancestors().map(shown));
            assert_eq!(Vec::from_iter(found), expected);
        }
    }
}
