//! Finds Rust mutants. Pure.

mod binary;
mod buffers;
mod calls;
mod constants;
mod control;
mod declarations;
mod defaults;
mod filters;
mod finder;
mod functions;
mod guards;
mod invariants;
mod items;
mod links;
mod literals;
mod locals;
mod macros;
mod observed;
mod patterns;
mod probe_spec;
mod same_value;
#[cfg(test)]
mod tests;
mod values;
mod walk;

pub use constants::Constant;
pub use declarations::Declarations;
pub use filters::macro_filter;
pub use functions::FAILURE;
pub use items::{count_tests, items};
pub use observed::{Guard, Mark, Method, ProbeSpec, Role, Tap};

use super::cfg::Cfg;
use super::syntax::{self, Unparsable};
use crate::model::{Candidate, Declined, Source, Span};
use crate::settings::MutationSettings;

#[derive(Debug, Default)]
pub struct Found {
    pub proposals: Vec<(Candidate, Placement)>,
    /// As `Findings::functions`.
    pub functions: Vec<(Candidate, Placement)>,
    pub stubs: Vec<Span>,
    pub declined: Vec<Declined>,
    pub flow: Flow,
}

impl Found {
    /// For a file that is included in another, which sees its private constants too.
    pub fn switch_no_constants(&mut self) {
        let placements = self.proposals.iter_mut().map(|(_, placement)| placement);
        (placements.filter(|it| it.has_twin())).for_each(|it| it.slots.clear());
    }
}

/// Of the code in one file that runs at run time.
#[derive(Clone, Debug, Default)]
pub struct Flow {
    /// Where the body of each loop begins.
    pub loops: Vec<usize>,
    pub guards: Vec<Guard>,
    /// The condition of each `assert!` that has no message, and so fails with that text.
    pub quoted_conditions: Vec<Span>,
    pub constants: Vec<Constant>,
}

/// What building a mutant needs to know of its surroundings.
#[derive(Clone, Debug)]
pub struct Placement {
    /// Where a switch could go, best first. Empty for most code that the compiler evaluates.
    pub slots: Vec<Slot>,
    /// The function or constant that holds the edit.
    pub item: Span,
    /// The statements of the nearest function, if it still compiles with a copy of them in front.
    pub body: Option<Span>,
    /// The condition under which the file's own attributes let the code be compiled.
    pub cfg: Cfg,
    /// The nearest guard, as an index among those of the file.
    pub guard: Option<usize>,
    pub probe_spec: Option<ProbeSpec>,
}

impl Placement {
    pub fn has_twin(&self) -> bool {
        self.slots.iter().any(|slot| slot.shape == Shape::Constant)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    pub span: Span,
    pub shape: Shape,
}

/// Slots of one span nest in this order, the outermost first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    /// The statements of a function, which the mutant replaces by a value.
    Body,
    /// Likewise, where the function returns `impl Iterator` and the value has another type.
    Items,
    /// A statement that the mutant drops.
    Statement,
    /// An expression that ends a statement or match arm without a separator.
    Block,
    /// Any other expression.
    Value,
    /// The pattern of a match arm that the mutant drops.
    Arm,
    /// The value of a constant. The mutant is a twin of it, and the switch is wherever it is read.
    Constant,
}

/// `with_tests` lifts the rule that test code is left alone.
pub fn find(
    source: &Source,
    package: &Declarations,
    settings: &MutationSettings,
    with_tests: bool,
) -> Result<Found, Unparsable> {
    syntax::with_file(&source.text, |file| {
        let types = values::Types::declared_in(file, package);
        let mut finder = finder::Finder::new(source, settings, with_tests, types);
        finder.file(file);
        finder.finish(file)
    })
}
