//! What a reader must be told of imported results: their gaps, and why there is no score.

use std::collections::HashSet;

use crate::model::{Error, Import, Report, Result, SkipKind, Skipped, some_of};
use crate::scope::Scope;
use crate::score;
use crate::tools::stacks::is_source;

/// Results of another folder would match no wanted file, and so pass any gate.
pub fn check_project(part: &Report) -> Result<()> {
    let is_foreign = |import: &&Import| 2 * import.missing_files.len() >= part.files.len().max(1);
    part.imports
        .iter()
        .find(is_foreign)
        .map_or(Ok(()), |import| {
            Err(Error::new(
                format!(
                    "the project lacks files of {}: {}",
                    import.source,
                    some_of(&import.missing_files)
                ),
                "Give --project the folder in which the tool ran, or run the tool again.",
            ))
        })
}

pub fn conclude(report: &mut Report) {
    for notice in Vec::from_iter(report.imports.iter().flat_map(Import::troubles)) {
        if !report.notices.contains(&notice) {
            report.notices.push(notice);
        }
    }
    report.partial |= report.unfinished_imports() > 0;
    score::retally(report);
    let reason = match report.imports.iter().find_map(|it| it.no_score.as_deref()) {
        Some(reason) => reason,
        None if report.counts.not_run > 0 => "none of the mutants has been run",
        None if report.counts.in_scope > 0 => "none of the mutants counts for the score",
        None => "the results have no mutant in scope",
    };
    report.reason = report.score.is_none().then(|| reason.to_owned());
}

/// Lists the changed files that the narrowed results leave out. They `had` mutants before that.
pub fn account_for(scope: &Scope, report: &mut Report, had: &HashSet<String>) {
    let covered: HashSet<_> = (report.files.iter().map(|it| it.path.clone()))
        .chain(report.skipped.iter().map(|it| it.path.clone()))
        .collect();
    let left = scope.files.iter().filter(|it| !covered.contains(&it.path));
    report.skipped.extend(left.map(|file| {
        let (kind, reason) = match (had.contains(&file.path), is_source(&file.path)) {
            (true, _) => (
                SkipKind::NothingToMutate,
                "the results have no mutant on its changed lines",
            ),
            (_, true) => (SkipKind::Unsupported, "the results do not cover this file"),
            _ => (SkipKind::Unsupported, "not in a language that fang mutates"),
        };
        Skipped {
            path: file.path.clone(),
            line: None,
            kind,
            reason: reason.to_owned(),
        }
    }));
}
