//! What every run of a workspace's tests keeps to, on either engine.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError, RwLock};

use crate::lang::Context;
use crate::lang::steady::Conditions;

#[derive(Default)]
pub struct RunConstraints {
    /// Held for writing by a run that must have the machine to itself.
    machine: RwLock<()>,
    /// Set once tests have been seen to disturb each other or the copy.
    takes_turns: AtomicBool,
    flaky: Mutex<BTreeSet<String>>,
}

impl RunConstraints {
    /// Takes on the conditions of a baseline that was tried with `workers`.
    pub fn adopt(&self, conditions: Conditions, workers: usize) {
        self.takes_turns
            .fetch_or(conditions.workers < workers, Ordering::Relaxed);
        let flaky = self.flaky.lock();
        flaky
            .unwrap_or_else(PoisonError::into_inner)
            .extend(conditions.flaky);
    }

    /// The tests whose failures count for nothing.
    pub fn flaky(&self) -> BTreeSet<String> {
        let flaky = self.flaky.lock();
        flaky.unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn is_taking_turns(&self) -> bool {
        self.takes_turns.load(Ordering::Relaxed)
    }

    /// From now on, every run is alone.
    pub fn take_turns(&self, context: &Context) {
        if !self.takes_turns.swap(true, Ordering::Relaxed) && context.settings.testing.jobs > 1 {
            context.notice(
                "The Rust tests share files or other state, so fang uses one worker for them.",
            );
        }
    }

    /// Tells `tests` whether they have the machine to themselves. Calls must not nest.
    pub fn run<T>(&self, alone: bool, tests: impl FnOnce(bool) -> T) -> T {
        if alone || self.is_taking_turns() {
            let _exclusive = self.machine.write();
            tests(true)
        } else {
            let _shared = self.machine.read();
            tests(false)
        }
    }
}
