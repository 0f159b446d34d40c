//! What `fang doctor` found.

use serde::Serialize;

use super::Detection;

#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct Diagnosis {
    pub checks: Vec<Check>,
    /// Null if the project's files cannot be listed.
    pub detection: Option<Detection>,
}

#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct Check {
    /// What was looked at: `git`, `python`, `tests`, ...
    pub subject: String,
    pub health: Health,
    pub detail: String,
    pub next_step: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Ok,
    /// Some ways of running fang will not work.
    Warning,
    /// No run can measure until this is mended.
    Broken,
}

impl Check {
    pub fn ok(subject: &str, detail: impl Into<String>) -> Self {
        Self {
            subject: subject.to_owned(),
            health: Health::Ok,
            detail: detail.into(),
            next_step: None,
        }
    }

    pub fn failed(subject: &str, health: Health, error: &super::Error) -> Self {
        Self {
            subject: subject.to_owned(),
            health,
            detail: error.to_string(),
            next_step: match error {
                super::Error::Problem(problem) => Some(problem.next_step.clone()),
                super::Error::Stopped => None,
            },
        }
    }
}
