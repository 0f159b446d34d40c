//! What a change does to get code, or itself, past the gate.

use serde::{Deserialize, Serialize};

use super::Span;

/// Something in a diff that takes code out of the score or makes a gate easier to pass.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
pub struct Exemption {
    pub kind: ExemptionKind,
    /// Where it is written, relative to the project folder.
    pub path: String,
    pub line: Option<u32>,
    /// What the change does there, such as "turns on `advisory`".
    pub detail: String,
    /// A setting that this run took from `--base-config` instead.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deferred: bool,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum ExemptionKind {
    /// A key of a config file.
    Setting,
    /// A folder now counts as an environment or a cache.
    Folder,
    /// A file now counts as generated or the like, or is a link.
    File,
    /// An ignore comment or a skip attribute.
    Code,
    /// An entry of the file of accepted mutants.
    Acceptance,
}

impl Exemption {
    pub fn new(kind: ExemptionKind, path: &str, line: Option<u32>, detail: String) -> Self {
        Self {
            kind,
            path: path.to_owned(),
            line,
            detail,
            deferred: false,
        }
    }
}

/// Text, other than an ignore comment, for which a language leaves code alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SkipMark {
    /// What the whole file counts as, such as `generated code`.
    File(&'static str),
    /// An attribute, and the code that it covers.
    Code(&'static str, Span),
}
