//! The closing control: after the last detection, the tests must still pass without any mutant.
//!
//! A failing test often skips its clean-up. What it leaves outside the copy can fail it for good,
//! and every later mutant would then pass for killed.

use std::time::Instant;

use crate::lang::{Batch, GroupRun};
use crate::model::{Mutant, Result, Verdict};

/// What the runs of one package's tests have shown so far.
#[derive(Clone, Copy, Default)]
pub struct Standing {
    /// Of those that had no control of their own.
    last_detection: Option<Instant>,
    /// When the latest run of the whole suite that passed began.
    last_pass: Option<Instant>,
}

impl Standing {
    /// `began` is when the work that gave the verdict did.
    pub fn note(&mut self, batch: &dyn Batch, mutant: &Mutant, verdict: &Verdict, began: Instant) {
        if verdict.status().is_detected() && !batch.has_controlled(mutant) {
            self.last_detection = Some(Instant::now());
        } else if *verdict == (Verdict::Survived { confirmed: true }) && batch.confirms_by_running()
        {
            self.last_pass = self.last_pass.max(Some(began));
        }
    }

    pub fn needs_control(&self) -> bool {
        self.last_detection > self.last_pass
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
