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
        }
    }
}
