//! Works out, from the syntax alone, what to watch in order to say why a mutant survived. Pure.

mod guards;
mod subject;

use ruff_python_ast::find_node::covering_node;
use ruff_python_ast::{AnyNodeRef, ModModule};
use ruff_text_size::{Ranged, TextRange, TextSize};

use crate::model::Span;
pub use guards::{Guard, guards};
pub use subject::{Capture, Observable, subject};

/// The nodes that hold `span`, innermost first.
fn ancestors(module: &ModModule, span: Span) -> Vec<AnyNodeRef<'_>> {
    let offset = |at: usize| TextSize::try_from(at).unwrap_or_default();
    let range = TextRange::new(offset(span.start), offset(span.end));
    if !module.range().contains_range(range) {
        return Vec::new();
    }
    covering_node(module.into(), range).ancestors().collect()
}

fn span_of(node: impl Ranged) -> Span {
    Span::new(node.start().into(), node.end().into())
}

fn holds(outer: Span, inner: Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
