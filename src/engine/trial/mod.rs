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
pub use schedule::{PendingMutant, Schedule};
pub use workers::Workers;

use std::collections::HashSet;

use parking_lot::Mutex;

use crate::model::{Event, Mutant, Phase};
use crate::runner::{Context, IdleProcesses};
use crate::sandbox::{self, Stop, WritePolicy};
use provisional::Provisional;

/// What judging needs of the run around it.
pub struct Surroundings<'a> {
    pub workers: Workers,
    /// Whether survivors of their covering tests go on to the whole suite.
    pub confirms: bool,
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
            stop: &context.stop,
            writes: &context.writes,
            idle: &context.idle,
            end_orphans: sandbox::sweep_orphans,
            emit: context.emit,
            notices: Mutex::default(),
            provisional: Mutex::default(),
        }
    }

    fn begin(&self, phase: Phase) {
        (self.emit)(Event::Phase { phase, steps: None });
    }

    fn say(&self, line: Option<String>) {
        line.map(Event::Aside).into_iter().for_each(self.emit);
    }

    fn show_survivor(&self, survivor: &Mutant, is_confirmed: bool) {
        self.say(self.provisional.lock().add(survivor, is_confirmed));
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
