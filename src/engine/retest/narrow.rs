//! Tries a retest's mutants on the changed test files alone. The last run speaks for the others.

use std::collections::{HashMap, HashSet};

use super::Update;
use crate::engine::plan::{Plan, PlannedMutant};
use crate::engine::{measure, side_run};
use crate::lang::Context;
use crate::model::{Error, MutantReport, Result, Status, Verdict, WhyKind};

impl Update {
    /// As `measure::measure`.
    pub fn measure(&mut self, plan: &mut Plan, context: &Context) -> Result<bool> {
        let Some(part) = self.changes.parts.iter().find(|it| plan.can_narrow_to(it)) else {
            return measure::measure(plan, context);
        };
        // Only these are known to compile, which a part of a Rust suite does not check.
        let known = self.last.mutants.iter();
        let known = known.filter(|it| it.status.is_detected() || it.status.is_undetected());
        let mut last = HashMap::<_, _>::from_iter(known.map(|it| (&it.id, it)));
        let wanted = plan
            .sample
            .iter()
            .filter_map(|it| last.remove(&it.mutant.id));
        let wanted = Vec::from_iter(wanted.cloned());
        // It needs a plan of its own, since a package keeps the baseline of its first suite.
        let mut narrow = side_run::plan_again(&wanted, context)?;
        let is_cut = match side_run::test(&mut narrow, &context.with_part(part)) {
            Ok(()) => false,
            Err(Error::Stopped) => true,
            // They may need other tests. If not, the whole suite shows what is wrong.
            Err(Error::Problem(_)) => {
                drop(narrow);
                return measure::measure(plan, context);
            }
        };
        let settled = self.take_settled(plan, &mut narrow, &wanted);
        let Plan {
            packages,
            files_read,
            surroundings,
            effort,
            ..
        } = narrow;
        for tested in packages {
            let key = (tested.language, tested.package.path());
            let mut own = plan.packages.iter_mut();
            if let Some(own) = own.find(|it| (it.language, it.package.path()) == key) {
                (own.suite, own.skipped_tests) = (tested.suite, tested.skipped_tests);
            }
        }
        plan.effort = effort;
        let is_cut = is_cut || measure::measure(plan, context)?;
        plan.files_read.extend(files_read);
        plan.surroundings.files.extend(surroundings.files);
        plan.surroundings.variables.extend(surroundings.variables);
        plan.sample.extend(settled);
        Ok(is_cut)
    }

    pub(super) fn leaves_out_survivors(&self, plan: &Plan) -> bool {
        let tested = plan.sample.iter().filter(|it| it.verdict.is_some());
        let tested = HashSet::<_>::from_iter(tested.map(|it| &it.mutant.id));
        let mut own = self.last.mutants.iter().filter(|it| it.origin.is_none());
        own.any(|it| it.status.is_undetected() && !tested.contains(&it.id))
    }

    /// Takes those mutants out of `plan` that the other tests cannot change. `last` are their
    /// earlier reports.
    fn take_settled(
        &mut self,
        plan: &mut Plan,
        narrow: &mut Plan,
        last: &[MutantReport],
    ) -> Vec<PlannedMutant> {
        let last = HashMap::<_, _>::from_iter(last.iter().map(|it| (&it.id, it)));
        let tested = narrow.sample.drain(..);
        let mut tested = HashMap::<_, _>::from_iter(tested.map(|it| (it.mutant.id.clone(), it)));
        let mut settle = |it: &mut PlannedMutant| {
            let id = &it.mutant.id;
            let (now, before) = (tested.remove(id)?, last[id]);
            let has_passed_suite = before.status == Status::Unreached
                || (before.status == Status::Survived && before.confirmed);
            match now.verdict.as_ref()? {
                Verdict::Survived { confirmed: true } | Verdict::Unreached if has_passed_suite => {
                    self.narrowly_tested.insert(id.clone());
                }
                verdict if verdict.status().is_detected() => {}
                _ => return None,
            }
            (it.verdict, it.explanation) = (now.verdict, now.explanation);
            Some(())
        };
        Vec::from_iter(plan.sample.extract_if(.., |it| settle(it).is_some()))
    }
}

/// Whether what the changed tests show of an undetected mutant is to replace what all had shown.
pub fn tells_more(now: &MutantReport, before: &MutantReport) -> bool {
    let rank = |it: &MutantReport| match it.why.as_ref().map(|it| it.kind) {
        None | Some(WhyKind::Unreached) => 0,
        Some(WhyKind::NeverDiffered) => 1,
        Some(WhyKind::Unknown) => 2,
        Some(WhyKind::NotAsserted) => 3,
    };
    now.status == Status::Survived && rank(now) >= rank(before)
}
