//! Finds TypeScript and JavaScript mutants. Pure.
//!
//! The operators see each node and propose edits, `filters` decline them, and `proposer` fits them into their place.

mod calls;
mod conditions;
mod filters;
mod literals;
mod operators;
mod proposer;
mod statements;
#[cfg(test)]
mod tests;

use super::syntax::Tree;
use crate::model::Findings;
use crate::settings::MutationSettings;
use proposer::Proposer;

/// Every mutant of the whole file, whatever `settings.operators` says.
pub fn find_mutants<'a>(tree: &'a Tree<'a>, settings: &MutationSettings) -> Findings {
    let mut out = Proposer::new(filters::treatments(tree, settings));
    for node in tree.nodes() {
        if out.enter(node) {
            operators::propose(node, &mut out);
            conditions::propose(node, &mut out);
            literals::propose(node, &mut out);
            calls::propose(node, &mut out);
            statements::propose(node, &mut out);
        }
    }
    out.finish()
}
