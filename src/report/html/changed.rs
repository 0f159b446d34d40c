//! What a diff does to each file, for the page's view of the change.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use crate::model::{Excerpt, LineKind, Removal, Report, Status, UndoOutcome};
use crate::report::change;

#[derive(Default, Serialize)]
pub struct FileChange<'a> {
    #[serde(skip)]
    pub language: &'a str,
    added: Vec<[u32; 2]>,
    removed: &'a [Removal],
    excerpts: &'a [Excerpt],
    stretches: Vec<Lines<'a>>,
    functions: Vec<Function<'a>>,
}

#[derive(Serialize)]
struct Lines<'a> {
    lines: &'a [[u32; 2]],
    kind: LineKind,
    /// Some of their mutants have a verdict, and others have none.
    is_partial: bool,
}

#[derive(Serialize)]
struct Function<'a> {
    line: u32,
    name: &'a str,
    outcome: UndoOutcome,
    text: String,
}

pub fn by_path(report: &Report) -> BTreeMap<&str, FileChange<'_>> {
    let mut files = BTreeMap::<_, FileChange>::new();
    let Some(changed) = &report.change else {
        return files;
    };
    let statuses = HashMap::<_, _>::from_iter(report.mutants.iter().map(|it| (&it.id, it.status)));
    // A retest drops the mutants of rewritten code, and only a sample leaves others unlisted.
    let is_sample = report.counts.listed() < report.counts.in_scope;
    let is_open = |id| match statuses.get(id) {
        Some(status) => matches!(status, Status::NotRun | Status::Error),
        None => is_sample,
    };
    for stretch in &changed.stretches {
        let file = files.entry(&*stretch.path).or_default();
        // These stand for the added lines of a file that `changed.files` lacks.
        file.added.extend(&stretch.lines);
        file.stretches.push(Lines {
            lines: &stretch.lines,
            kind: stretch.kind,
            is_partial: stretch.kind == LineKind::Measured && stretch.mutants.iter().any(is_open),
        });
    }
    for own in &changed.files {
        let file = files.entry(&own.path).or_default();
        (file.language, file.added) = (&own.language, own.added.clone());
        (file.removed, file.excerpts) = (&own.removed, &own.excerpts);
    }
    for function in change::functions(report) {
        let file = files.entry(&function.path).or_default();
        file.functions.push(Function {
            line: function.line,
            name: &function.function,
            outcome: function.outcome,
            text: change::outcome(function, report),
        });
    }
    files
}
