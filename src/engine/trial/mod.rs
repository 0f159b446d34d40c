//! Decides every verdict that needs a test, from what the runners say has happened.

mod confirm;
pub mod early;
pub mod explain;
mod flakes;
mod forecast;
mod history;
mod judge;
mod order;
mod proof;
mod provisional;
mod results;
mod reuse;
mod reuse_record;
mod schedule;
mod steps;
#[cfg(test)]
mod tests;
mod timeout;
mod workers;

pub use history::KillHistory;
pub use judge::Judge;
pub use schedule::{PendingMutant, Schedule, of_several_suites};
pub use steps::UNCONFIRMED;
pub use workers::Workers;

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::model::{Event, Mutant, Operator, Phase};
use crate::runner::{Context, IdleProcesses};
use crate::sandbox::{self, Stop, WritePolicy};
use provisional::Provisional;

/// How much of a verdict a plan needs.
#[derive(Clone, Default)]
pub struct Demands {
    /// Each undone change that survives needs a run of the whole suite to itself.
    pub confirms_undos: bool,
    /// Where tests can be chosen, only these meet the mutants. Survivors stay unconfirmed and unexplained.
    pub only_tests: Option<TestFilter>,
    /// For a suite that has passed already, or is not the change's.
    pub skips_suite_if_all_killed: bool,
}

/// Takes a test's name as its runner spells it.
pub type TestFilter = Arc<dyn Fn(&str) -> bool + Send + Sync>;

/// What judging needs of the run around it.
pub struct Surroundings<'a> {
    pub workers: Workers,
    /// Whether survivors of their covering tests go on to the whole suite.
    pub confirms: bool,
    pub demands: Demands,
    pub is_comparison_ahead: bool,
    pub stop: &'a Stop,
    pub writes: &'a WritePolicy,
    pub idle: &'a IdleProcesses,
    pub end_orphans: fn(),
    pub emit: &'a (dyn Fn(Event) + Sync),
    /// Packages that share a suite would each give the same ones.
    notices: Mutex<HashSet<String>>,
    provisional: Mutex<Provisional>,
}

impl<'a> Surroundings<'a> {
    pub fn of(context: &'a Context) -> Self {
        let testing = &context.settings.testing;
        Self {
            workers: Workers::new(testing.jobs),
            confirms: testing.confirm,
            demands: Demands::default(),
            is_comparison_ahead: false,
            stop: &context.stop,
            writes: &context.writes,
            idle: &context.idle,
            end_orphans: sandbox::sweep_orphans,
            emit: context.emit,
            notices: Mutex::default(),
            provisional: Mutex::default(),
        }
    }

    fn must_confirm(&self, survivor: &Mutant) -> bool {
        self.confirms
            && self.demands.only_tests.is_none()
            && (self.demands.confirms_undos || survivor.change.operator != Operator::Undo)
    }

    fn begin(&self, phase: Phase) {
        (self.emit)(Event::Phase { phase, steps: None });
    }

    fn say(&self, line: Option<String>) {
        line.map(Event::Aside).into_iter().for_each(self.emit);
    }

    fn show_survivor(&self, survivor: &Mutant, is_confirmed: bool) {
        if !survivor.checks_function() {
            self.say(self.provisional.lock().add(survivor, is_confirmed));
        }
    }

    /// Ends the processes that the tests left, then undoes their writes to the project. A baseline
    /// must not meet what mutants have left, nor lend its rights to their processes.
    pub fn clean_up(&self) {
        (self.end_orphans)();
        (self.writes.undo().into_iter()).for_each(|it| self.notice(it));
    }

    fn notice(&self, text: String) {
        if self.notices.lock().insert(text.clone()) {
            (self.emit)(Event::Notice(text));
        }
    }
}
