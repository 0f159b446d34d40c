//! Real edits for the fast engine, which spare the plain baseline unless a verdict needs it.

use std::sync::PoisonError;
use std::time::Duration;

use super::{Baseline, Plain};
use crate::lang::rust::build::Lane;
use crate::model::{Mutant, Result, Verdict};

/// Only sets a limit, and running into that decides nothing.
const ASSUMED_BUILD: Duration = Duration::from_secs(60);

impl Plain<'_> {
    /// As `judge`, for a suite that has passed in `usual` time with switches in it. A survivor needs
    /// no control, and a kill only that of its own targets.
    pub fn judge_unmeasured(
        &self,
        worker: usize,
        edits: &[&Mutant],
        first: Option<&str>,
        usual: Duration,
    ) -> Result<Verdict> {
        let assumed = Baseline {
            build: ASSUMED_BUILD,
            tests: usual,
            ..Baseline::default()
        };
        let attempt = |lane: &mut Lane| {
            lane.edit(edits)?;
            let first = first.map(|flag| vec![flag.to_owned()]);
            for targets in first.into_iter().chain([self.selection.targets().to_vec()]) {
                match self.build_and_test(lane, &targets, &assumed, 1)? {
                    Verdict::Survived { .. } => {}
                    kill @ Verdict::Killed { .. } => {
                        return Ok(self.are_green(lane, targets, &assumed)?.then_some(kill));
                    }
                    _ => return Ok(None),
                }
            }
            Ok(Some(Verdict::Survived { confirmed: true }))
        };
        let verdict = match self.baseline.get() {
            Some(_) => None,
            None => self.workshop.in_lane(worker, self.context, attempt)?,
        };
        verdict.map_or_else(|| self.judge(worker, edits, first), Ok)
    }

    fn are_green(&self, lane: &mut Lane, targets: Vec<String>, assumed: &Baseline) -> Result<bool> {
        let known = || {
            self.green_targets
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        if known().contains(&targets) {
            return Ok(true);
        }
        lane.edit(&[])?;
        let verdict = self.build_and_test(lane, &targets, assumed, 1)?;
        let are_green = matches!(verdict, Verdict::Survived { .. });
        known().extend(are_green.then_some(targets));
        Ok(are_green)
    }
}
