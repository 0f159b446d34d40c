//! The fast engine: one build with every mutant behind a switch, and tests started directly.

mod assertions;
mod baseline;
mod blame;
mod build_groups;
mod edited;
mod explain;
mod instrument;
mod launcher;
mod narrowing;
mod observation;
mod observer;
mod observers;
mod programs;
mod routes;
mod schemata;
mod servers;
mod shared_memory;
mod switched;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

pub use routes::own_builds;
pub use schemata::{GroupBuild, SchemataBuild};
#[cfg(test)]
pub use {
    observation::Value,
    shared_memory::{RunConfig, SharedMemory, Size, Watch},
};

use super::build::{Checker, PlacedMutant, relevant_reads};
use super::plain::Cargo;
use crate::model::{Event, Explanation, Mutant, MutantId, Result};
use crate::runner::{
    Activation, Baseline, Capabilities, Collected, CommandHost, Coverage, EngineKind,
    GroupCoverage, RunRequest, RunResult, SlowRoute, TestRunner, Undetected,
};
use edited::PlainBaselines;
use routes::NoSwitch;
pub use shared_memory::Switch;
use switched::{Executed, SwitchedTests};

/// A value, or why the fast engine cannot be used.
pub type IfFit<T> = Result<std::result::Result<T, SlowRoute>>;

pub struct Fast<'a> {
    schemata: &'a SchemataBuild,
    switched: SwitchedTests<'a>,
    baseline: Baseline,
    checker: Checker<'a>,
    /// For the mutants that have no switch.
    plain: Cargo<'a>,
    plain_baselines: PlainBaselines,
    routes: BTreeMap<NoSwitch, SlowRoute>,
    /// Each mutant's position among `plain.subjects`.
    positions: HashMap<MutantId, usize>,
    /// The positions of those with a switch, by file.
    switches: HashMap<String, Vec<(usize, Switch)>>,
}

impl<'a> Fast<'a> {
    pub fn new(schemata: &'a SchemataBuild, mut plain: Cargo<'a>) -> Result<Self> {
        let (build_root, context) = (plain.build_root, plain.context);
        let switched = SwitchedTests::new(schemata, build_root, plain.member, context);
        let has_tests = schemata.reach.has_tests || switched.collected().are_all_skipped;
        if !has_tests && build_root.workspace.members.len() == 1 {
            return Err(plain.no_tests());
        }
        let baseline = switched.baseline();
        plain.left_out = baseline.constraints.left_out();
        let ids = plain.subjects.iter().map(|it| it.mutant.id.clone());
        let mut switches = HashMap::<_, Vec<_>>::new();
        for (position, PlacedMutant { mutant, .. }) in plain.subjects.iter().enumerate() {
            let of_file = switches.entry(mutant.path().to_owned()).or_default();
            of_file.extend(schemata.switch(&mutant.id).map(|it| (position, it)));
        }
        let mut fast = Self {
            schemata,
            switched,
            baseline,
            checker: Checker::new(build_root, plain.member, context),
            positions: ids.zip(0..).collect(),
            plain,
            switches,
            plain_baselines: PlainBaselines::default(),
            routes: BTreeMap::new(),
        };
        fast.check_real_edits()?;
        let mutants = fast.plain.subjects.iter().map(|it| &it.mutant);
        fast.routes = routes::by_reason(mutants.filter_map(|it| Some((it, fast.why_built(it)?))));
        Ok(fast)
    }

    /// No later step looks at the real edit of a mutant with a switch. And where a switch did
    /// not compile, the real edit most likely does not either, which a shared check shows cheaply.
    fn check_real_edits(&self) -> Result<()> {
        let (mut unchecked, mut rejected) = (Vec::new(), Vec::new());
        for subject in &self.plain.subjects {
            let id = &subject.mutant.id;
            match self.schemata.switch(id) {
                _ if self.schemata.left_out.contains_key(id) => {}
                // A part of the suite gives no mutant its first verdict.
                Some(_) if subject.may_not_compile() && self.plain.context.part.is_none() => {
                    unchecked.push(subject)
                }
                None if self.schemata.no_switch.get(id) == Some(&NoSwitch::Rejected) => {
                    rejected.push(subject);
                }
                Some(_) | None => {}
            }
        }
        let activity = "checking that edits compile".to_owned();
        (self.plain.context.emit)(Event::Activity(activity));
        self.checker.weed(&rejected)?;
        self.checker.settle(&unchecked)
    }

    /// `None` unless the mutant needs a build of its own.
    fn why_built(&self, mutant: &Mutant) -> Option<NoSwitch> {
        let reason = self.schemata.no_switch.get(&mutant.id).copied();
        reason.filter(|_| self.coverage(mutant) == Coverage::Unknown)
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
        let near = paths.into_iter().filter_map(|it| self.switches.get(it));
        near.flatten()
            .map(|&(position, switch)| (&self.plain.subjects[position].mutant, switch))
    }

    /// `active` are the switches that were on.
    fn group_coverage(
        &self,
        group: &[&Mutant],
        active: &[Switch],
        executed: &Executed,
    ) -> GroupCoverage {
        let active = HashSet::<_>::from_iter(active);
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
            isolates_tests: self.schemata.launcher.has_process_per_test,
            ..Capabilities::default()
        }
    }

    fn baseline(&self) -> &Baseline {
        &self.baseline
    }

    fn collected(&self) -> Collected {
        self.switched.collected()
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

    fn slow_route(&self, mutant: &Mutant) -> Option<SlowRoute> {
        self.routes.get(&self.why_built(mutant)?).cloned()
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
