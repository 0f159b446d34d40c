//! Works out, from the syntax alone, what to watch in order to say why a mutant survived. Pure.

mod ancestors;
mod guards;
mod subject;

use ruff_text_size::Ranged;

use crate::model::Span;
use ancestors::{ancestors, position_of};
pub use guards::{Guard, guards};
pub use subject::{Capture, Observable, subject};

fn span_of(node: impl Ranged) -> Span {
    Span::new(node.start().into(), node.end().into())
}

fn holds(outer: Span, inner: Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
