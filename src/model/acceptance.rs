//! A survivor that somebody has judged not worth a test.

use serde::{Deserialize, Serialize};

/// One line of the file of accepted mutants.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
pub struct Acceptance {
    #[serde(flatten)]
    pub anchor: Anchor,
    pub reason: String,
}

/// Names a mutant by its code and not by its position, so that it fits no other code. Each text is
/// put on one line, and a long one ends in a digest of the whole.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema,
)]
pub struct Anchor {
    pub path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    pub statement: String,
    pub original: String,
    pub replacement: String,
    /// Such as `2 of 3`, where the other fields fit several mutants.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub occurrence: Option<String>,
}
