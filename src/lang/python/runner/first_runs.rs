//! Which runs in a reused process must start from the state of a new one.
//!
//! What earlier tests have left can make a test notice an edit, or hide that it needs them. So a
//! kill rests on a failure and a control that each came first in such a state.

use std::collections::HashSet;

use crate::model::MutantId;

#[derive(Default)]
pub struct FirstRuns {
    /// The tests whose control has passed.
    passed: HashSet<String>,
    /// The last mutant, and the test that has failed with it.
    failed: Option<(MutantId, String)>,
}

impl FirstRuns {
    /// Without a mutant, it is a control.
    pub fn lack(&self, mutant: Option<&MutantId>, tests: &[&str]) -> bool {
        match (mutant, &self.failed) {
            (None, _) => !tests.iter().all(|it| self.passed.contains(*it)),
            (Some(mutant), Some((last, test))) => last != mutant || tests != [test],
            (Some(_), None) => true,
        }
    }

    pub fn note_control(&mut self, test: &str) {
        self.passed.insert(test.to_owned());
    }

    pub fn note_failure(&mut self, mutant: &MutantId, test: &str) {
        self.failed = Some((mutant.clone(), test.to_owned()));
    }
}
