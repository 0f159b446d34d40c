//! What trials have shown of one mutant, as far as a later step needs it.

use std::collections::HashSet;
use std::time::Duration;

use crate::model::Verdict;
use crate::runner::TestId;

#[derive(Clone, Debug)]
pub struct Detection {
    pub verdict: Verdict,
    pub test: TestId,
    /// How many rounds of proof it rests on.
    pub rounds: usize,
}

/// What is known of a mutant when its suite's baseline is complete.
#[derive(Default)]
pub struct EarlyResult {
    pub detection: Option<Detection>,
    /// Whether its code ran, and none of the likeliest tests noticed.
    pub has_survived: bool,
    /// Tests that have passed with this edit and no other.
    pub passed: HashSet<TestId>,
    /// The names of those that failed with its group.
    pub suspects: Vec<String>,
    pub confirmation: Confirmation,
    pub spent: Duration,
}

impl EarlyResult {
    pub fn spares_most_work(&self) -> bool {
        self.detection.is_some() || self.confirmation != Confirmation::None
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Confirmation {
    #[default]
    None,
    /// It survives if it passes its covering tests.
    InGroup,
    /// The whole suite has passed with only this edit.
    Alone,
}
