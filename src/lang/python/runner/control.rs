//! Unmutated runs that a shortcut must pass before its failure counts against a mutant.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::limits::{Cost, Patience};
use super::protocol::RunConfig;
use super::session::{Outcome, Watch};
use super::whole::WholeSuite;
use super::worker::{ForkPoint, Worker};
use crate::model::Result;

/// One way of running at most one test.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Control {
    pub from: ForkPoint,
    pub collect_only: Option<String>,
    /// `None` only collects.
    pub test: Option<String>,
    /// As in `RunConfig`.
    pub clones: bool,
}

impl Control {
    pub fn alone(test: &str) -> Self {
        Self {
            from: ForkPoint::Collected,
            collect_only: None,
            test: Some(test.to_owned()),
            clones: false,
        }
    }
}

/// Whether a control that has passed before is good enough.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Proof {
    Remembered,
    Fresh,
}

#[derive(Default)]
pub struct Controls(Mutex<Known>);

#[derive(Default)]
struct Known {
    passes: HashMap<Control, bool>,
    set_up: Cost,
}

impl Controls {
    /// The most that any test has cost alone beyond what it cost in the suite.
    pub fn set_up(&self) -> Cost {
        self.known().set_up
    }

    /// Undoes the worker's edits, unless the answer is already known.
    pub fn passes(
        &self,
        suite: &WholeSuite,
        worker: &mut Worker,
        control: Control,
        proof: Proof,
    ) -> Result<bool> {
        let earlier = self.known().passes.get(&control).copied();
        match earlier {
            Some(true) if proof == Proof::Fresh => {}
            Some(passes) => return Ok(passes),
            None => {}
        }
        worker.reset()?;
        let from = suite.reach(worker, control.from.clone())?;
        let test = control.test.as_deref();
        let config = RunConfig {
            collect_only: control.collect_only.as_deref(),
            tests: Some(Vec::from_iter(test)),
            clones: control.clones,
            ..RunConfig::default()
        };
        // Alone, a test may have to set up what any number of earlier tests did.
        let anything = Cost {
            wall: suite.baseline.wall,
            cpu: suite.baseline.wall,
        };
        let run = |watch: &mut Watch| worker.run(&suite.pool, &from, &config, watch);
        let outcome = suite.watching(Patience::Patient, anything, run)?;
        let mut known = self.known();
        if let (Outcome::Passed(cost), Some(_)) = (&outcome, test) {
            let start_up = if from == ForkPoint::Collected {
                Cost::default()
            } else {
                suite.baseline.start_up
            };
            known.set_up = known.set_up.max(
                cost.beyond(start_up)
                    .beyond(suite.baseline.usual_cost(test)),
            );
        }
        let passes = matches!(outcome, Outcome::Passed(_));
        if earlier.is_none() {
            known.passes.insert(control, passes);
        } else if !passes {
            worker.retire(&from);
        }
        Ok(passes)
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
