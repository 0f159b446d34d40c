//! Tries a plan's mutants on their packages' own suites, and then those that are left on the dependants'.

use std::collections::{BTreeMap, BTreeSet};

use super::dependants::Dependants;
use crate::engine::trial::{
    Judge, KillHistory, PendingMutant, Schedule, Surroundings, UNCONFIRMED, of_several_suites,
};
use crate::model::{Effort, Result, Verdict};

/// All maps are by package.
pub struct Rounds<'a> {
    pub pending: &'a [PendingMutant<'a>],
    pub history: &'a KillHistory<'a>,
    pub around: &'a Surroundings<'a>,
    /// Those that have had a baseline, the package's own first.
    pub suites: BTreeMap<usize, Vec<Judge<'a>>>,
    pub dependants: BTreeMap<usize, Dependants<'a>>,
    /// For each pending mutant.
    pub verdicts: Vec<Option<Verdict>>,
    pub effort: Effort,
}

impl<'a> Rounds<'a> {
    /// `unexplained` are the packages with a cached survivor that all suites must observe.
    pub fn run(mut self, unexplained: &BTreeSet<usize>) -> (Self, Result<()>) {
        let result = self.until_done(unexplained);
        for (it, verdict) in self.pending.iter().zip(&mut self.verdicts) {
            if is_undetected(verdict) && self.dependants[&it.package].are_waiting() {
                *verdict = Some(UNCONFIRMED);
            }
        }
        (self, result)
    }

    fn until_done(&mut self, unexplained: &BTreeSet<usize>) -> Result<()> {
        let suites = std::mem::take(&mut self.suites);
        self.round(suites, &Vec::from_iter(0..self.pending.len()))?;
        for package in Vec::from_iter(self.dependants.keys().copied()) {
            let of_package = |it: &usize| self.pending[*it].package == package;
            let mut open = Vec::from_iter((0..self.pending.len()).filter(of_package));
            while let Some(dependants) = self.dependants.get_mut(&package) {
                open.retain(|&it| is_undetected(&self.verdicts[it]));
                if !dependants.are_waiting() || (open.is_empty() && !unexplained.contains(&package))
                {
                    break;
                }
                self.around.clean_up();
                if let Some(suite) = dependants.prepare_next(self.around)? {
                    self.round(BTreeMap::from([(package, vec![suite])]), &open)?;
                }
            }
        }
        Ok(())
    }

    /// `open` are positions among the pending mutants.
    fn round(&mut self, suites: BTreeMap<usize, Vec<Judge<'a>>>, open: &[usize]) -> Result<()> {
        let pending = Vec::from_iter(open.iter().map(|&it| self.pending[it]));
        let is_last = suites.keys().all(|it| !self.dependants[it].are_waiting());
        let schedule = Schedule::new(&pending, &suites, self.history.clone(), self.around);
        let schedule = if is_last {
            schedule
        } else {
            schedule.before_further_suites()
        };
        let result = schedule.until_done();
        let (verdicts, effort) = schedule.finish();
        for (&position, new) in open.iter().zip(verdicts) {
            let verdict = &mut self.verdicts[position];
            let new = new.or_else(|| verdict.is_some().then_some(UNCONFIRMED));
            *verdict = of_several_suites(verdict.take().into_iter().chain(new));
        }
        self.effort.floor_seconds += effort.floor_seconds;
        self.effort.import_seconds += effort.import_seconds;
        self.effort.import_mutants = self.effort.import_mutants.max(effort.import_mutants);
        for (package, suites) in suites {
            self.suites.entry(package).or_default().extend(suites);
        }
        result
    }
}

fn is_undetected(verdict: &Option<Verdict>) -> bool {
    (verdict.as_ref()).is_some_and(|it| it.status().is_undetected())
}
