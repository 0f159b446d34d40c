//! The fast engine: one build with every mutant behind a switch, and tests started directly.

mod baseline;
mod blame;
mod explain;
mod instrument;
mod launcher;
mod observation;
mod observer;
mod observers;
mod programs;
mod schemata;
mod shared_memory;
mod trial;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

pub use schemata::SchemataBuild;
#[cfg(test)]
pub use {
    observation::Value,
    shared_memory::{RunConfig, SharedMemory, Size},
};

use super::build::{Checker, Subject, relevant_reads};
use super::plain::Plain;
use crate::lang::controlled::Controlled;
use crate::lang::refusal::unless_refused;
use crate::lang::{Batch, EngineKind, GroupRun, Tests, Undetected};
use crate::model::{Event, Explanation, Mutant, MutantId, Result, Verdict};
pub use instrument::Switch;
use trial::Trials;

/// About what a check of a small package takes.
const CHECK_TIME: Duration = Duration::from_millis(500);

pub struct Fast<'a> {
    schemata: &'a SchemataBuild,
    trials: Trials<'a>,
    checker: Checker<'a>,
    controlled: Controlled,
    /// For the mutants that have no switch.
    plain: Plain<'a>,
    /// Each mutant's place among `plain.subjects`.
    positions: HashMap<MutantId, usize>,
}

impl<'a> Fast<'a> {
    pub fn new(schemata: &'a SchemataBuild, plain: Plain<'a>) -> Result<Self> {
        let (build_root, context) = (plain.build_root, plain.context);
        if schemata.has_no_tests() && build_root.workspace.members.len() == 1 {
            return Err(plain.no_tests());
        }
        let ids = plain.subjects.iter().map(|it| it.mutant.id.clone());
        let fast = Self {
            schemata,
            trials: Trials::new(schemata, build_root, plain.member, context),
            checker: Checker::new(build_root, plain.member, context),
            controlled: Controlled::default(),
            positions: ids.zip(0..).collect(),
            plain,
        };
        fast.check_real_edits()?;
        Ok(fast)
    }

    /// No later step looks at the real edit of a killed or unreached mutant. And where a switch did
    /// not compile, the real edit most likely does not either, which a shared check shows cheaply.
    fn check_real_edits(&self) -> Result<()> {
        let (mut unchecked, mut rejected) = (Vec::new(), Vec::new());
        for subject in &self.plain.subjects {
            let id = &subject.mutant.id;
            match self.schemata.switch(id) {
                _ if self.schemata.left_out.contains_key(id) => {}
                Some(switch) if subject.may_not_compile() || !self.trials.is_reached(switch) => {
                    unchecked.push(subject);
                }
                None if self.schemata.rejected.contains(id) => rejected.push(subject),
                Some(_) | None => {}
            }
        }
        let activity = "checking that edits compile".to_owned();
        (self.plain.context.emit)(Event::Activity(activity));
        self.checker.weed(0, &rejected)?;
        self.checker.settle(0, &unchecked)
    }

    fn unviable(&self, mutant: &Mutant) -> Option<Verdict> {
        let detail = self.checker.complaint(&mutant.id)?;
        Some(Verdict::Unviable { detail })
    }

    /// The switches in the mutant's file.
    fn neighbours(&self, mutant: &Mutant) -> impl Iterator<Item = Switch> {
        let subjects = self.plain.subjects.iter();
        let near = subjects.filter(move |it| it.mutant.path() == mutant.path());
        near.filter_map(|it| self.schemata.switch(&it.mutant.id))
    }

    fn subject(&self, mutant: &Mutant) -> Option<&Subject> {
        self.plain.subjects.get(*self.positions.get(&mutant.id)?)
    }
}

impl Batch for Fast<'_> {
    fn engine(&self) -> EngineKind {
        EngineKind::Fast
    }

    fn leaves_tests_out(&self) -> bool {
        self.plain.leaves_tests_out()
    }

    fn files_read(&self) -> Vec<PathBuf> {
        let Plain {
            build_root, member, ..
        } = self.plain;
        let reads = self.schemata.launcher.files_read(build_root);
        [
            relevant_reads(reads, &build_root.workspace, member),
            self.plain.files_read(),
        ]
        .concat()
    }

    fn covering_tests(&self, mutant: &Mutant) -> Vec<String> {
        let switch = self.schemata.switch(&mutant.id).into_iter();
        let tests = switch.flat_map(|switch| self.trials.covering_tests(switch));
        tests
            .map(|test| self.trials.name(test).to_owned())
            .collect()
    }

    fn has_controlled(&self, mutant: &Mutant) -> bool {
        self.controlled.holds(mutant)
    }

    fn confirms_by_running(&self) -> bool {
        !self.schemata.has_process_per_test()
    }

    fn least_time(&self, mutant: &Mutant, verdict: &Verdict) -> Duration {
        let switch = self.schemata.switch(&mutant.id);
        let tests = switch
            .into_iter()
            .flat_map(|switch| self.trials.covering_tests(switch));
        let is_needed = |name| verdict.status().is_undetected() || verdict.killer() == Some(name);
        tests
            .filter(|test| is_needed(self.trials.name(test)))
            .map(|test| test.wall)
            .sum()
    }

    fn confirmation_time(&self) -> Duration {
        match self.confirms_by_running() {
            true => self.trials.suite_time() + CHECK_TIME,
            false => CHECK_TIME,
        }
    }

    fn try_one(&self, worker: usize, mutant: &Mutant, tests: Tests) -> Result<Verdict> {
        let left_out = self.schemata.left_out.get(&mutant.id).cloned();
        if let Some(verdict) = left_out.or_else(|| self.unviable(mutant)) {
            return Ok(verdict);
        }
        match self.schemata.switch(&mutant.id) {
            Some(switch) => {
                let confinement = self.schemata.launcher.confinement(worker);
                confinement.take_refusal();
                let verdict = self.trials.try_one(worker, switch, tests)?;
                Ok(match unless_refused(verdict, confinement.take_refusal()) {
                    // A runaway is stopped without any control.
                    Verdict::Timeout => Verdict::Timeout,
                    verdict => self.controlled.note(mutant, verdict),
                })
            }
            None => {
                let first = self.trials.likeliest_target(self.neighbours(mutant));
                self.plain.judge(worker, &[mutant], first.as_deref())
            }
        }
    }

    fn explain(&self, undetected: &[Undetected]) -> Result<Vec<Explanation>> {
        self.explain_all(undetected)
    }

    fn confirm(&self, worker: usize, group: &[&Mutant]) -> Result<GroupRun> {
        if group.is_empty() && !self.confirms_by_running() {
            let detection = self.trials.run_shared_out()?;
            let executed = Vec::new();
            return Ok(detection.map_or(GroupRun::Green { executed }, GroupRun::Red));
        }
        let switches = group.iter().map(|it| self.schemata.switch(&it.id));
        let Some(switches) = switches.collect::<Option<Vec<Switch>>>() else {
            return self.plain.confirm(worker, group);
        };
        let subjects: Vec<_> = group.iter().filter_map(|it| self.subject(it)).collect();
        self.checker.settle(worker, &subjects)?;
        if let Some(verdict) = group.iter().find_map(|mutant| self.unviable(mutant)) {
            return Ok(GroupRun::Red(verdict));
        }
        // A site takes one arm at a time, so any further member there has to wait for its turn.
        let mut sites = HashSet::new();
        let mut active = switches.clone();
        active.retain(|switch| sites.insert(switch.site));
        let confinement = self.schemata.launcher.confinement(worker);
        confinement.take_refusal();
        Ok(match self.trials.run_suite(worker, &active)? {
            Ok(executed) => {
                let ran = |it: &Switch| active.contains(it) && executed.contains(&it.site);
                let executed = switches.iter().map(ran).collect();
                GroupRun::Green { executed }
            }
            Err(verdict) => GroupRun::Red(unless_refused(verdict, confinement.take_refusal())),
        })
    }
}
