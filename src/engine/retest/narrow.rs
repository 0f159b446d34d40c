//! Tries a retest's mutants on the changed test files alone. The last run speaks for the others.

use std::collections::HashSet;

use super::Update;
use crate::engine::measure;
use crate::engine::plan::{Plan, PlannedMutant};
use crate::lang::Context;
use crate::model::{Error, MutantReport, Result, Status, Verdict, WhyKind};
use crate::runner::SuitePart;

impl Update {
    /// As `measure::measure`.
    pub fn measure(&mut self, plan: &mut Plan, context: &Context) -> Result<bool> {
        let can_narrow = matches!(&plan.packages[..], [it] if it.package.can_narrow_suite());
        if !can_narrow || self.test_files.is_empty() || !self.edited.is_empty() {
            return measure::measure(plan, context);
        }
        let part = SuitePart {
            files: self.test_files.clone(),
            ..SuitePart::default()
        };
        let mut is_cut = false;
        match measure::measure(plan, &context.with_part(&part)) {
            Ok(cut) => is_cut = cut,
            Err(Error::Stopped) => return Err(Error::Stopped),
            // They may need other tests. If not, the whole suite shows what is wrong.
            Err(Error::Problem(_)) => plan.sample.iter_mut().for_each(forget),
        }
        let last = self.last.mutants.iter();
        let survivors = last.filter(|it| {
            it.status == Status::Unreached || (it.status == Status::Survived && it.confirmed)
        });
        let survivors = HashSet::<_>::from_iter(survivors.map(|it| &it.id));
        let is_settled = |it: &mut PlannedMutant| match &it.verdict {
            Some(Verdict::Survived { confirmed: true } | Verdict::Unreached) => {
                survivors.contains(&it.mutant.id)
                    && self.narrowly_tested.insert(it.mutant.id.clone())
            }
            verdict => verdict.as_ref().is_some_and(|it| it.status().is_detected()),
        };
        let settled = Vec::from_iter(plan.sample.extract_if(.., is_settled));
        plan.sample.iter_mut().for_each(forget);
        if !is_cut && !plan.sample.is_empty() {
            let files_read = std::mem::take(&mut plan.files_read);
            is_cut = measure::measure(plan, context)?;
            plan.files_read.extend(files_read);
        }
        plan.sample.extend(settled);
        Ok(is_cut)
    }
}

fn forget(planned: &mut PlannedMutant) {
    (planned.verdict, planned.explanation) = (None, None);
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
