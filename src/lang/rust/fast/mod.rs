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
mod switched;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::OnceLock;

pub use schemata::SchemataBuild;
#[cfg(test)]
pub use {
    observation::Value,
    shared_memory::{RunConfig, SharedMemory, Size},
};

use super::build::{Checker, PlacedMutant, relevant_reads};
use super::plain::Cargo;
use crate::model::{Event, Explanation, Mutant, MutantId, Result};
use crate::runner::{
    Activation, Baseline, Capabilities, CommandHost, CommandRun, Coverage, EngineKind,
    GroupCoverage, Outcome, RunRequest, RunResult, TestRunner, Undetected,
};
pub use shared_memory::Switch;
use switched::{Executed, SwitchedTests};

/// A value, or why the fast engine cannot be used.
pub type IfFit<T> = Result<std::result::Result<T, String>>;

pub struct Fast<'a> {
    schemata: &'a SchemataBuild,
    switched: SwitchedTests<'a>,
    baseline: Baseline,
    checker: Checker<'a>,
    /// For the mutants that have no switch. The first of them runs its baseline.
    plain: Cargo<'a>,
    plain_baseline: OnceLock<Result<Baseline>>,
    /// Each mutant's position among `plain.subjects`.
    positions: HashMap<MutantId, usize>,
}

impl<'a> Fast<'a> {
    pub fn new(schemata: &'a SchemataBuild, mut plain: Cargo<'a>) -> Result<Self> {
        let (build_root, context) = (plain.build_root, plain.context);
        if schemata.has_no_tests() && build_root.workspace.members.len() == 1 {
            return Err(plain.no_tests());
        }
        let switched = SwitchedTests::new(schemata, build_root, plain.member, context);
        let baseline = switched.baseline();
        plain.left_out = baseline.constraints.left_out();
        let ids = plain.subjects.iter().map(|it| it.mutant.id.clone());
        let fast = Self {
            schemata,
            switched,
            baseline,
            checker: Checker::new(build_root, plain.member, context),
            positions: ids.zip(0..).collect(),
            plain,
            plain_baseline: OnceLock::new(),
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
                Some(switch) if subject.may_not_compile() || !self.switched.is_reached(switch) => {
                    unchecked.push(subject);
                }
                None if self.schemata.rejected.contains(id) => rejected.push(subject),
                Some(_) | None => {}
            }
        }
        let activity = "checking that edits compile".to_owned();
        (self.plain.context.emit)(Event::Activity(activity));
        self.checker.weed(0, &rejected)?;
        self.checker.settle_on_two_workers(&unchecked)
    }

    fn subject(&self, mutant: &Mutant) -> Option<&PlacedMutant> {
        self.plain.subjects.get(*self.positions.get(&mutant.id)?)
    }

    /// The mutants with a switch in the files of `mutants`.
    fn neighbours<'m>(
        &'m self,
        mutants: &[&'m Mutant],
    ) -> impl Iterator<Item = (&'m Mutant, Switch)> {
        let paths = HashSet::<_>::from_iter(mutants.iter().map(|it| it.path()));
        let all = self.plain.subjects.iter().map(|it| &it.mutant);
        let near = all.filter(move |it| paths.contains(it.path()));
        near.filter_map(|it| Some((it, self.schemata.switch(&it.id)?)))
    }

    /// The likeliest target goes first, since its failure saves building the others.
    fn run_edited(&self, worker: usize, request: &RunRequest) -> Result<RunResult> {
        let baseline = self
            .plain_baseline
            .get_or_init(|| self.plain.run_baseline_on(worker));
        let run = CommandRun::of(request, baseline.as_ref().map_err(Clone::clone)?.wall);
        let flag = match request.tests {
            Some(&[test]) => self
                .switched
                .target(self.schemata.reach.tests[test].program),
            _ => self
                .switched
                .likeliest_target(self.neighbours(request.mutants).map(|it| it.1)),
        };
        let has_rest = flag.is_some() && request.tests.is_none_or(|it| it.len() != 1);
        let mut execution = self.plain.execute_target(worker, &run, flag)?;
        if has_rest && execution.outcome == Outcome::Passed {
            execution = self.plain.execute(worker, &run)?;
        }
        if let Outcome::Failed(failure) = &mut execution.outcome {
            let position = failure
                .tests
                .first()
                .and_then(|it| self.switched.position(it));
            failure.selection = position.map(|it| vec![it]);
        }
        Ok(execution.into())
    }

    /// `active` are the switches that were on.
    fn group_coverage(
        &self,
        group: &[&Mutant],
        active: &[Switch],
        executed: &Executed,
    ) -> GroupCoverage {
        // Another edit may have led the one test that matters around the site.
        let has_run = |it: Switch| {
            active.contains(&it)
                && executed.sites.contains(&it.site)
                && !executed.less_than_usual.contains(&it.site)
        };
        let is_lost = |&(other, switch): &(&Mutant, Switch)| {
            !executed.sites.contains(&switch.site)
                && self.switched.is_reached(switch)
                && !group.iter().any(|it| it.shares_code_with(other))
        };
        let lost = self.neighbours(group).filter(is_lost);
        GroupCoverage {
            executed: group
                .iter()
                .map(|it| self.schemata.switch(&it.id).is_some_and(has_run))
                .collect(),
            lost: lost.map(|(other, _)| other.change.region.clone()).collect(),
        }
    }
}

impl TestRunner for Fast<'_> {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            engine: EngineKind::Fast,
            workers: self.baseline.constraints.workers,
            isolates_tests: self.schemata.launcher.has_process_per_test(),
            ..Capabilities::default()
        }
    }

    fn baseline(&self) -> &Baseline {
        &self.baseline
    }

    fn coverage(&self, mutant: &Mutant) -> Coverage {
        if let Some(reason) = self.schemata.left_out.get(&mutant.id) {
            return Coverage::NotCompiled(reason.clone());
        }
        match (
            self.checker.complaint(&mutant.id),
            self.schemata.switch(&mutant.id),
        ) {
            (Some(complaint), _) => Coverage::Unviable(complaint),
            (None, Some(switch)) => {
                Coverage::Tests(self.switched.reaching(switch).map(|it| it.number).collect())
            }
            (None, None) => Coverage::Unknown,
        }
    }

    fn activations(&self, mutant: &Mutant) -> &'static [Activation] {
        match self.schemata.switch(&mutant.id) {
            Some(_) => &[Activation::Live],
            None => &[Activation::Edit],
        }
    }

    fn run(&self, worker: usize, request: &RunRequest) -> Result<RunResult> {
        // With all switches off, the one build is the control for real edits too.
        if request.activation == Activation::Edit
            && (!request.is_control || self.plain.may_be_damaged(worker)?)
        {
            return self.run_edited(worker, request);
        }
        // A site takes one arm at a time, so any further member there has to wait for its turn.
        let mut sites = HashSet::new();
        let switches = request
            .edits()
            .iter()
            .filter_map(|it| self.schemata.switch(&it.id));
        let active = Vec::from_iter(switches.filter(|switch| sites.insert(switch.site)));
        let (result, executed) = self.switched.run(worker, request, &active)?;
        let is_group = request.mutants.len() > 1;
        let coverage = is_group.then(|| self.group_coverage(request.mutants, &active, &executed));
        Ok(RunResult { coverage, ..result })
    }

    fn compile_errors(&self, worker: usize, mutants: &[&Mutant]) -> Result<Vec<Option<String>>> {
        let switched = mutants
            .iter()
            .filter(|it| self.schemata.switch(&it.id).is_some());
        self.checker.settle(
            worker,
            &Vec::from_iter(switched.filter_map(|it| self.subject(it))),
        )?;
        Ok(mutants
            .iter()
            .map(|it| self.checker.complaint(&it.id))
            .collect())
    }

    fn files_read(&self) -> Vec<PathBuf> {
        let Cargo {
            build_root, member, ..
        } = self.plain;
        let reads = self.schemata.launcher.files_read(build_root);
        [
            relevant_reads(reads, &build_root.workspace, member),
            self.plain.files_read(),
        ]
        .concat()
    }

    fn explain(&self, undetected: &[Undetected]) -> Result<Vec<Explanation>> {
        self.explain_all(undetected)
    }
}
