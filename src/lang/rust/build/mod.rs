//! Runs cargo on kept copies of a workspace. Both engines build through here.

mod build_dir;
mod build_root;
mod check;
mod compiled;
mod copies;
mod groups;
mod messages;
mod reads;
mod runner;
mod seed;

pub use build_dir::{BuildDir, LastChange};
pub use build_root::BuildRoot;
pub use check::Checker;
pub use compiled::CfgLog;
pub use messages::{Built, CompileError, breakdown, is_breakdown};
pub use reads::relevant_reads;

use super::mutate::Placement;
use crate::model::Mutant;

/// A mutant, with what only Rust knows of it.
#[derive(Clone)]
pub struct PlacedMutant {
    pub mutant: Mutant,
    pub placement: Placement,
    /// Its package, as an index of the workspace's members.
    pub member: usize,
}

#[cfg(test)]
impl PlacedMutant {
    /// All mutants of a file with this text.
    pub fn examples(text: &str) -> (super::mutate::Flow, Vec<Self>) {
        let source = std::sync::Arc::new(crate::model::Source::from_text("lib.rs", text));
        let found = super::mutate::find(&source, &Default::default(), &Default::default(), false);
        let found = found.unwrap();
        let subject = |(change, placement)| Self {
            mutant: Mutant::identify(&source, vec![change]).remove(0),
            placement,
            member: 0,
        };
        (
            found.flow,
            found.proposals.into_iter().map(subject).collect(),
        )
    }
}
