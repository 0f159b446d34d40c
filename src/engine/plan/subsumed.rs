//! Leaves out the edits that a subtler one stands for.

use std::collections::BTreeMap;

use crate::model::{Mutant, Operator, Redundancy, Span};

/// `mutants` are those of one file that are in scope, in order. An edit stays if none of the
/// subtler ones is among them, since its part of a change would then go unmeasured.
pub fn drop_from(mutants: &mut Vec<Mutant>) {
    // By operator: where each edit starts, and the furthest end so far.
    let mut subtler = BTreeMap::<Operator, Vec<Span>>::new();
    for Mutant { change, .. } in mutants.iter().filter(|it| it.change.redundancy.is_none()) {
        let spans = subtler.entry(change.operator).or_default();
        let end = spans.last().map_or(0, |it| it.end).max(change.span.end);
        spans.push(Span::new(change.span.start, end));
    }
    mutants.retain(|Mutant { change, .. }| {
        let Some(Redundancy::SubsumedBy(operator)) = change.redundancy else {
            return true;
        };
        let spans = subtler.get(&operator).map_or(&[][..], Vec::as_slice);
        let earlier = &spans[..spans.partition_point(|it| it.start < change.span.end)];
        earlier.last().is_none_or(|it| it.end <= change.span.start)
    });
}
