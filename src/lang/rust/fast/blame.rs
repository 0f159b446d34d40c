//! Decides by the spans of compile errors which switches have to go.

use std::collections::{BTreeMap, BTreeSet};

use super::instrument::{InstrumentedFile, Placed};
use crate::lang::rust::build::{BuildDir, CompileError};
use crate::model::Span;

/// A missing operator, trait, method or match arm, which no other slot would mend.
const HOPELESS: &[&str] = &["E0004", "E0277", "E0368", "E0369", "E0599", "E0600"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// Take away its probe and marks, which no verdict needs.
    Unobserve,
    NextSlot,
    Drop,
}

/// By index of the subject. Empty if no error points near a switch.
pub fn blame(
    errors: &[CompileError],
    files: &[InstrumentedFile],
    build_dir: &BuildDir,
) -> BTreeMap<usize, Remedy> {
    let mut blamed = BTreeMap::new();
    for file in files {
        let located = errors
            .iter()
            .map(|it| (it, it.spans_in(&file.source, build_dir)));
        let arms = BTreeMap::from_iter(file.placed.iter().map(|it| (it.arm, it)));
        let twins = Vec::from_iter(file.placed.iter().filter(|it| !it.readings.is_empty()));
        let mut vague = Vec::new();
        for (error, spans) in located.filter(|(_, spans)| !spans.is_empty()) {
            // No arm holds another, so only the last that starts by then can hold the span.
            let in_arm = |span: &Span| {
                let (_, &placed) = arms
                    .range(..=Span::new(span.start, usize::MAX))
                    .next_back()?;
                Some(placed).filter(|it| it.arm.contains(*span))
            };
            match spans.iter().find_map(in_arm) {
                Some(placed) if HOPELESS.contains(&error.code.as_str()) => {
                    blamed.insert(placed.subject, Remedy::Drop);
                }
                Some(placed) => {
                    let remedy = if placed.has_tap_in_arm {
                        Remedy::Unobserve
                    } else {
                        Remedy::NextSlot
                    };
                    blamed.entry(placed.subject).or_insert(remedy);
                }
                None => {
                    let reads = |it: &&Placed| it.readings.iter().any(|at| at.contains(spans[0]));
                    match &Vec::from_iter(twins.iter().copied().filter(reads))[..] {
                        [] => vague.push(spans),
                        twins => blamed.extend(twins.iter().map(|it| (it.subject, Remedy::Drop))),
                    }
                }
            }
        }
        // Beside an arm that is at fault, other errors may be mere consequences.
        let at_fault = file
            .placed
            .iter()
            .filter(|it| blamed.contains_key(&it.subject));
        let explained: BTreeSet<_> = at_fault.map(|it| it.item).collect();
        for spans in vague {
            if !explained.iter().any(|item| item.contains(spans[0])) {
                let (suspects, remedy) = suspects(&spans, &file.placed);
                blamed.extend(suspects.into_iter().map(|it| (it.subject, remedy)));
            }
        }
    }
    blamed
}

/// The probes that touch any span; or else the sites within and directly around the first span that
/// has any; or else whatever observes the function, and last of all its switches.
fn suspects<'a>(spans: &[Span], placed: &'a [Placed]) -> (Vec<&'a Placed>, Remedy) {
    let touches = |it: &&Placed| {
        spans
            .iter()
            .any(|&span| it.tapped.is_some_and(|code| code.overlaps(span)))
    };
    if let probed @ [_, ..] = Vec::from_iter(placed.iter().filter(touches)).as_slice() {
        return (probed.to_vec(), Remedy::Unobserve);
    }
    for &span in spans {
        let around = placed
            .iter()
            .map(|it| it.site)
            .filter(|site| site.contains(span));
        let innermost = around.min_by_key(|site| site.end - site.start);
        let is_near = |it: &&Placed| span.contains(it.site) || Some(it.site) == innermost;
        let near: Vec<_> = placed.iter().filter(is_near).collect();
        if !near.is_empty() {
            return (near, Remedy::NextSlot);
        }
    }
    let shares_item = |it: &&Placed| spans.iter().any(|&span| it.item.contains(span));
    let (observed, others): (Vec<_>, _) = placed
        .iter()
        .filter(shares_item)
        .partition(|it| it.is_observed);
    match observed.is_empty() {
        true => (others, Remedy::NextSlot),
        false => (observed, Remedy::Unobserve),
    }
}
