//! What became of a mutant.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Verdict {
    /// `by` is the failing test, unless the runner does not name its tests.
    Killed {
        by: Option<String>,
    },
    Timeout,
    Crashed {
        detail: String,
    },
    /// `confirmed` once the whole suite has passed with the edit in place.
    Survived {
        confirmed: bool,
    },
    Unreached,
    Unviable {
        detail: String,
    },
    NotCompiled {
        detail: String,
    },
    /// The edit compiles to the same code.
    Equivalent,
    /// The tests failed after fang had kept the mutant from writing outside its copy.
    Refused {
        detail: String,
    },
    /// The runner has collected tests from the mutant's file.
    TestCode,
    /// Fang's own failure.
    Error {
        detail: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Killed,
    Timeout,
    Crashed,
    Survived,
    Unreached,
    Unviable,
    NotCompiled,
    Ignored,
    NotRun,
    Error,
}

impl Verdict {
    pub fn status(&self) -> Status {
        match self {
            Self::Killed { .. } => Status::Killed,
            Self::Timeout => Status::Timeout,
            Self::Crashed { .. } => Status::Crashed,
            Self::Survived { .. } => Status::Survived,
            Self::Unreached => Status::Unreached,
            Self::Unviable { .. } => Status::Unviable,
            Self::NotCompiled { .. } => Status::NotCompiled,
            Self::Equivalent | Self::Refused { .. } | Self::TestCode => Status::Ignored,
            Self::Error { .. } => Status::Error,
        }
    }

    pub fn killer(&self) -> Option<&str> {
        match self {
            Self::Killed { by } => by.as_deref(),
            _ => None,
        }
    }

    pub fn detail(&self) -> Option<&str> {
        match self {
            Self::Crashed { detail }
            | Self::Unviable { detail }
            | Self::NotCompiled { detail }
            | Self::Refused { detail }
            | Self::Error { detail } => Some(detail),
            Self::Equivalent => Some("equivalent: it compiles to the same code"),
            Self::TestCode => Some("tests are collected from this file"),
            Self::Killed { .. } | Self::Timeout | Self::Survived { .. } | Self::Unreached => None,
        }
    }

    /// Whether no further run could change it.
    pub fn is_final(&self) -> bool {
        !matches!(
            self,
            Self::Survived { confirmed: false } | Self::Error { .. }
        )
    }
}

impl Status {
    pub fn is_detected(self) -> bool {
        matches!(self, Self::Killed | Self::Timeout | Self::Crashed)
    }

    pub fn is_undetected(self) -> bool {
        matches!(self, Self::Survived | Self::Unreached)
    }
}
