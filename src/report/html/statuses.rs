//! How the page names each status.

use serde::Serialize;

use crate::model::{Counts, Report, Status};
use crate::report::words;

/// The mutants of one status.
#[derive(Serialize)]
pub struct Tally {
    /// As in the JSON report. The style sheet has a class of this name.
    pub name: &'static str,
    pub label: &'static str,
    pub meaning: &'static str,
    pub group: Group,
    pub count: usize,
    /// How many of those another tool has only counted.
    pub unlisted: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Group {
    Undetected,
    Detected,
    Unscored,
}

/// The statuses that occur, from the one that most needs a look.
pub fn tallies(report: &Report) -> Vec<Tally> {
    let unlisted: Counts = report.imports.iter().map(|it| it.unlisted).sum();
    let all = by_status(&report.counts)
        .into_iter()
        .zip(by_status(&unlisted));
    all.filter(|((_, count), _)| *count > 0)
        .map(|((status, count), (_, unlisted))| tally(status, count, unlisted))
        .collect()
}

fn by_status(counts: &Counts) -> [(Status, usize); 10] {
    [
        (Status::Survived, counts.survived),
        (Status::Unreached, counts.unreached),
        (Status::Error, counts.error),
        (Status::NotRun, counts.not_run),
        (Status::Killed, counts.killed),
        (Status::Timeout, counts.timeout),
        (Status::Crashed, counts.crashed),
        (Status::Unviable, counts.unviable),
        (Status::NotCompiled, counts.not_compiled),
        (Status::Ignored, counts.ignored),
    ]
}

fn tally(status: Status, count: usize, unlisted: usize) -> Tally {
    let (name, meaning) = match status {
        Status::Survived => ("survived", "The tests pass with this edit."),
        Status::Unreached => ("unreached", "No test runs this code."),
        Status::Error => ("error", "Fang could not test this edit."),
        Status::Killed => ("killed", "A test fails with this edit."),
        Status::Timeout => ("timeout", "The tests ran away, which counts as detected."),
        Status::Crashed => ("crashed", "The tests crashed, which counts as detected."),
        Status::Unviable => ("unviable", "The edit does not compile."),
        Status::NotCompiled => ("not_compiled", "The code is behind an inactive cfg."),
        Status::Ignored => ("ignored", "The mutant was set aside."),
        Status::NotRun => ("not_run", "The run did not get to this mutant."),
    };
    let group = match status {
        _ if status.is_undetected() => Group::Undetected,
        _ if status.is_detected() => Group::Detected,
        _ => Group::Unscored,
    };
    Tally {
        name,
        label: words::status(status),
        meaning,
        group,
        count,
        unlisted,
    }
}
