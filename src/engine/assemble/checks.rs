//! Takes the edits that check a whole function out of the score, unless they show a gap.

use std::collections::HashMap;

use crate::model::{ChangedFunction, MutantReport, Operator, Report, Status, UndoOutcome};
use crate::score;

pub fn settle(report: &mut Report) {
    let undos = score::take_out(report, |it| it.has_operator(Operator::Undo));
    let mut undos = HashMap::<_, _>::from_iter(undos.into_iter().map(|it| (it.id.clone(), it)));
    for function in report.change.iter_mut().flat_map(|it| &mut it.functions) {
        if let Some(undo) = function.undo.take().and_then(|id| undos.remove(&id)) {
            note_outcome(function, undo);
        }
    }
    score::keep_unreached_functions(report);
    score::retally(report);
}

/// A compiler's words are left out, since they quote the earlier code.
fn note_outcome(function: &mut ChangedFunction, undo: MutantReport) {
    (function.outcome, function.detail) = match undo.status {
        Status::Killed | Status::Timeout | Status::Crashed => (UndoOutcome::Tested, None),
        Status::Survived | Status::Unreached => (UndoOutcome::Untested, None),
        Status::Unviable => (
            UndoOutcome::NotUndone,
            Some("its earlier code does not compile any more".to_owned()),
        ),
        Status::NotCompiled => (
            UndoOutcome::NotUndone,
            undo.detail.map(|it| format!("it {it}")),
        ),
        Status::Ignored => (
            UndoOutcome::NotUndone,
            Some("fang refused a write of its earlier code".to_owned()),
        ),
        Status::NotRun | Status::Error => (UndoOutcome::NotRun, None),
    };
    (function.failing_test, function.confirmed) = (undo.killed_by, undo.confirmed);
}
