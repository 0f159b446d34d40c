//! The mutants whose detecting test has passed without them afterwards.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::model::{Mutant, MutantId, Verdict};

#[derive(Default)]
pub struct Controlled(Mutex<HashSet<MutantId>>);

impl Controlled {
    /// Hands the verdict back.
    pub fn note(&self, mutant: &Mutant, verdict: Verdict) -> Verdict {
        if verdict.status().is_detected() {
            self.ids().insert(mutant.id.clone());
        }
        verdict
    }

    pub fn holds(&self, mutant: &Mutant) -> bool {
        self.ids().contains(&mutant.id)
    }

    fn ids(&self) -> MutexGuard<'_, HashSet<MutantId>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
