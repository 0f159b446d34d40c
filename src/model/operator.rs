//! The families of edits.

use serde::{Deserialize, Serialize};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    clap::ValueEnum,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Operator {
    Comparison,
    Boolean,
    Arithmetic,
    Constant,
    Return,
    Conditional,
    Statement,
    Call,
    Body,
    /// Makes a function fail at once. It counts only if undetected, in a changed function without other mutants.
    #[value(skip)]
    Function,
    /// Gives a changed function its earlier code. No report lists it as a mutant.
    #[value(skip)]
    #[schemars(skip)]
    Undo,
}

impl Operator {
    pub fn name(self) -> &'static str {
        match self {
            Self::Comparison => "comparison",
            Self::Boolean => "boolean",
            Self::Arithmetic => "arithmetic",
            Self::Constant => "constant",
            Self::Return => "return",
            Self::Conditional => "conditional",
            Self::Statement => "statement",
            Self::Call => "call",
            Self::Body => "body",
            Self::Function => "function",
            Self::Undo => "undo",
        }
    }

    /// Whether it asks about a changed function as a whole. Such an edit covers the probe of its own
    /// site, so it never shares a run or a process with others.
    pub fn checks_function(self) -> bool {
        matches!(self, Self::Function | Self::Undo)
    }
}
