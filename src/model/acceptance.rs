//! A survivor that somebody has judged not worth a test.

use serde::{Deserialize, Serialize};

use super::{Error, Report, Result, Status};

/// One line of the file of accepted mutants.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
pub struct Acceptance {
    #[serde(flatten)]
    pub anchor: Anchor,
    pub reason: String,
}

impl Acceptance {
    /// For a survivor of the run.
    pub fn of(report: &Report, id: &str, reason: &str) -> Result<Self> {
        let mutant = report.require(id)?;
        if let Some(origin) = &mutant.origin {
            return Err(Error::new(
                format!("mutant {id} comes from {}", origin.tool),
                "Turn it off in that tool, or leave its file out with --exclude.",
            ));
        }
        if !report.only_tests.is_empty() {
            return Err(Error::new(
                format!("the last run's tests were narrowed, so another test may detect {id}"),
                "Measure again without `tests`, and then accept it.",
            ));
        }
        let anchor = mutant.anchor.clone().ok_or_else(|| {
            let fate = match mutant.status {
                status if status.is_detected() => "the tests detect it",
                Status::NotRun => "the last run ended before it",
                _ => "it is outside the score",
            };
            Error::new(
                format!("mutant {id} is no survivor: {fate}"),
                "Accept only mutants that `fang report` shows as survived or unreached.",
            )
        })?;
        let reason = reason.to_owned();
        Ok(Self { anchor, reason })
    }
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
