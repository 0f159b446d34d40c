//! Where a diff adds and removes lines, and the text around those places.

use std::collections::HashSet;

use crate::engine::change::Change;
use crate::model::{ChangedFile, Excerpt, LineSet, Removal, Report, SkipKind};
use crate::scope::{self, ScopedFile};

const CONTEXT_LINES: u32 = 3;

/// Fills in `ChangeReport::files`. `files` are those in scope, so none is a private source.
pub fn describe(change: &Change, files: &[ScopedFile], report: &mut Report) {
    let Some(described) = &mut report.change else {
        return;
    };
    let held = HashSet::<_>::from_iter(report.files.iter().map(|it| &it.path));
    let describe = |file: &ScopedFile| {
        let (language, old, new) = change.texts(&file.path)?;
        let lines = Vec::from_iter(new.lines());
        let whole = LineSet::from_iter([1..=lines.len() as u32]);
        let added = file.lines.intersection(&whole);
        let removed = old.map_or_else(Vec::new, |old| removals(old, new, &added));
        let excerpts = match held.contains(&file.path) {
            true => Vec::new(),
            false => excerpts(&lines, &around(&added, &removed).intersection(&whole)),
        };
        (!added.is_empty() || !removed.is_empty()).then(|| ChangedFile {
            path: file.path.clone(),
            language: language.to_owned(),
            added: added.pairs(),
            removed,
            excerpts,
        })
    };
    let skipped = report.skipped.iter();
    // Settings, such as `app.config.js`, are of these kinds.
    let is_left_out = |kind| matches!(kind, SkipKind::Excluded | SkipKind::Unsupported);
    let excluded = skipped.filter(|it| is_left_out(it.kind) && it.line.is_none());
    let excluded = HashSet::<_>::from_iter(excluded.map(|it| &it.path));
    let files = files.iter().filter(|it| !excluded.contains(&it.path));
    described.files = files.filter_map(describe).collect();
    described.files.sort_by(|a, b| a.path.cmp(&b.path));
}

/// Lines that gave way to lines outside `added` are no part of the scope.
fn removals(old: &str, new: &str, added: &LineSet) -> Vec<Removal> {
    let hunks = scope::hunks_between(old, new).into_iter();
    let hunks = hunks.filter(|it| !it.old.is_empty());
    hunks
        .filter(|it| it.new.is_empty() || added.touches(&(it.new.start..=it.new.end - 1)))
        .map(|it| Removal {
            before_line: it.new.start,
            count: it.old.end - it.old.start,
        })
        .collect()
}

fn around(added: &LineSet, removed: &[Removal]) -> LineSet {
    let added = added.ranges().iter().map(|it| (*it.start(), it.end() + 1));
    let removed = removed.iter().map(|it| (it.before_line, it.before_line));
    let widen =
        |(first, end): (u32, u32)| first.saturating_sub(CONTEXT_LINES)..=end + CONTEXT_LINES - 1;
    added.chain(removed).map(widen).collect()
}

fn excerpts(lines: &[&str], shown: &LineSet) -> Vec<Excerpt> {
    let excerpt = |[first, last]: [u32; 2]| Excerpt {
        line: first,
        text: lines[first as usize - 1..last as usize].join("\n"),
    };
    shown.pairs().into_iter().map(excerpt).collect()
}
