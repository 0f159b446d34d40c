//! Works out everything in a report that follows from its mutants.

use std::collections::HashMap;

use super::{change, gate, grade, rounded, score, wilson_interval};
use crate::model::{Counts, MutantReport, Report};

/// After files have lost or gained mutants: drops what is left empty, and sums up the rest.
pub fn retally(report: &mut Report) {
    report.files.retain(|file| file.counts.in_scope > 0);
    let files = &report.files;
    (report.packages).retain(|package| files.iter().any(|file| package.holds(file)));
    let unlisted = report.imports.iter().map(|import| import.unlisted.in_scope);
    report.counts.in_scope = files
        .iter()
        .map(|file| file.counts.in_scope)
        .chain(unlisted)
        .sum();
    tally(report);
}

/// Sorts the mutants and sets every count, score and gate. Each `in_scope` stays as it is.
pub fn tally(report: &mut Report) {
    fn position(mutant: &MutantReport) -> impl Ord {
        (
            &mutant.path,
            mutant.first_line(),
            mutant.span,
            &mutant.replacement,
        )
    }
    report.mutants.sort_by(|a, b| position(a).cmp(&position(b)));
    report
        .lost_kills
        .sort_by(|a, b| position(a).cmp(&position(b)));
    change::count_lines(report);
    let mut statuses = HashMap::<_, Vec<_>>::new();
    for mutant in &report.mutants {
        statuses
            .entry(&mutant.path)
            .or_default()
            .push(mutant.status);
    }
    let imports = report.imports.iter();
    let partly_listed = imports
        .clone()
        .filter(|it| it.no_score.is_some() || it.unlisted.scored() > 0);
    let partly_listed = Vec::from_iter(partly_listed.map(|import| &import.tool));
    for file in &mut report.files {
        let statuses = statuses.remove(&file.path).unwrap_or_default();
        file.counts = Counts::of(file.counts.in_scope, statuses);
        file.counts.is_incomplete = partly_listed.contains(&&file.package);
        file.score = score(&file.counts).map(rounded);
    }
    for package in &mut report.packages {
        let own = report.files.iter().filter(|file| package.holds(file));
        package.counts = own.map(|file| file.counts).sum();
        package.score = score(&package.counts).map(rounded);
    }
    let statuses = report.mutants.iter().map(|mutant| mutant.status);
    let unlisted = imports.clone().map(|import| import.unlisted);
    report.counts = Counts {
        in_scope: report.counts.in_scope,
        is_incomplete: imports.clone().any(|import| import.no_score.is_some()),
        ..unlisted.chain([Counts::of(0, statuses)]).sum()
    };
    let exact = score(&report.counts);
    let is_sample = report.partial || report.counts.listed() < report.counts.in_scope;
    report.score = exact.map(rounded);
    report.grade = exact.map(grade);
    report.interval =
        wilson_interval(&report.counts).filter(|_| is_sample && report.unfinished_imports() == 0);
    report.gates = gate::gates(report);
}
