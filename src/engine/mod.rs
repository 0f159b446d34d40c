//! The pipeline, from scope to report. Knows no language.

use crate::model::{Check, Error, Event, Report, Result};
use crate::sandbox::Stop;
use crate::settings::Settings;

pub type Emit<'a> = &'a (dyn Fn(Event) + Sync);

/// An interrupt or a spent budget gives a partial report, or `Error::Stopped` before there is a plan.
pub fn run(_settings: &Settings, _stop: &Stop, _emit: Emit) -> Result<Report> {
    Err(Error::new(
        "no language is available",
        "Use a build of fang that has one.",
    ))
}

/// The plan as a report, with every runnable mutant `not_run`.
pub fn list(settings: &Settings, stop: &Stop, emit: Emit) -> Result<Report> {
    run(settings, stop, emit)
}

pub fn doctor(_settings: &Settings, _stop: &Stop) -> Vec<Check> {
    Vec::new()
}
