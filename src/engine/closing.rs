//! The closing control: after the last detection, the tests must still pass without any mutant.
//!
//! A failing test often skips its clean-up. What it leaves outside the copy can fail it for good,
//! and every later mutant would then pass for killed.

use std::time::{Duration, Instant};

use super::confirm::Member;
use crate::lang::{Batch, GroupRun};
use crate::model::{Result, Verdict};

/// What the runs of one package's tests have shown so far.
#[derive(Clone, Default)]
pub struct Standing {
    /// The detections that no run without a mutant has followed, oldest first: when each ended,
    /// and its position in the sample.
    unverified: Vec<(Instant, usize)>,
    /// The unmutated suite may by now make the same write.
    has_refusal: bool,
}

impl Standing {
    /// `began` is when the work that gave the verdict did.
    pub fn note(&mut self, batch: &dyn Batch, member: Member, verdict: &Verdict, began: Instant) {
        let (position, mutant) = member;
        self.has_refusal |= matches!(verdict, Verdict::Refused { .. });
        if verdict.status().is_detected() && !batch.has_controlled(mutant) {
            self.unverified.push((Instant::now(), position));
        } else if *verdict == (Verdict::Survived { confirmed: true }) && batch.confirms_by_running()
        {
            self.unverified.retain(|&(ended, _)| ended > began);
        }
    }

    pub fn needs_control(&self) -> bool {
        self.has_refusal || !self.unverified.is_empty()
    }

    pub fn unverified(&self) -> impl Iterator<Item = usize> {
        self.unverified.iter().map(|&(_, position)| position)
    }

    pub fn longest_wait(&self) -> Duration {
        self.unverified
            .first()
            .map_or(Duration::ZERO, |(ended, _)| ended.elapsed())
    }
}

/// If the suite has gone red, the verdict that replaces each of this run's detections.
pub fn control(batch: &dyn Batch) -> Result<Option<Verdict>> {
    // One failure may be a flake.
    let run = match batch.confirm(0, &[])? {
        GroupRun::Red(_) => batch.confirm(0, &[])?,
        green @ GroupRun::Green { .. } => green,
    };
    let GroupRun::Red(verdict) = run else {
        return Ok(None);
    };
    Ok(Some(Verdict::Error {
        detail: format!(
            "{} has begun to fail without any mutant, so no detection counts. Make it clean up \
             after a failure, and remove what it left outside the project.",
            verdict.killer().unwrap_or("The suite")
        ),
    }))
}
