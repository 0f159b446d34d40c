//! `--staged` speaks of the next commit, but tests the working tree. Finds where the two differ.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use crate::lang::{self, Context};
use crate::model::{Error, Report, Result, Status};
use crate::scope::{self, Scope, Tracking, Unstaged};
use crate::settings::{ACCEPTED_FILE, CONFIG_FILES, Changes};
use crate::tools;

const WITH_UNSTAGED: &str = ", with unstaged work";
const LOCK_ENDINGS: [&str; 3] = [".lock", "-lock.json", "-lock.yaml"];

/// Marks a report that rests on unstaged work. `files_read` are as `Plan::files_read`.
pub fn note_unstaged(
    report: &mut Report,
    scope: &Scope,
    files_read: &[PathBuf],
    has_imports: bool,
    context: &Context,
) -> Result<()> {
    let project = &context.settings.project;
    report.staged |= context.settings.scope.changes.contains(&Changes::Staged);
    if !report.staged {
        return Ok(());
    }
    let unstaged = match scope::unstaged(project, &context.stop) {
        Err(Error::Stopped) => {
            report.interrupted = true;
            return Ok(());
        }
        unstaged => unstaged?,
    };
    let read = HashSet::<_>::from_iter(files_read.iter().map(|it| scope.root.join(it)));
    let staged = scope.diff.iter().flat_map(|it| it.lines.keys());
    let mutated = report.files.iter().map(|it| project.join(&it.path));
    let staged = HashSet::<_>::from_iter(staged.map(|it| project.join(it)).chain(mutated));
    // A retest keeps verdicts that rested on these.
    let earlier = report.unstaged.iter().map(|it| project.join(it));
    let earlier = HashSet::<_>::from_iter(earlier.flat_map(|it| it.canonicalize()));
    // Other tools, a comparison of tests and a retest do not say all that their verdicts rest on.
    let may_read_any =
        has_imports || report.retest.is_some() || report.change.iter().any(|it| it.tests.is_some());
    let has_ignored = report.mutants.iter().any(|it| it.status == Status::Ignored);
    let sources = (staged.iter()).filter(|it| it.to_str().and_then(lang::of).is_some());
    let folders = HashSet::<_>::from_iter(sources.flat_map(|it| it.ancestors()));
    let is_their_config = |path: &PathBuf| {
        CONFIG_FILES.iter().any(|name| path.ends_with(name))
            && path.parent().is_some_and(|it| folders.contains(it))
    };
    let matters = |unstaged: &&Unstaged| {
        let path = &unstaged.path;
        let is_source = (path.to_str())
            .is_some_and(|it| lang::of(it).is_some() || (has_imports && tools::is_source(it)));
        // A source that only one side has leaves no trace in the diff or in what the tests read.
        let is_deleted = !path.exists() || unstaged.kind == Tracking::Removed;
        // A library's lock file is often not meant to be committed.
        let is_own_lock = unstaged.kind == Tracking::Untracked
            && LOCK_ENDINGS
                .iter()
                .any(|it| path.to_string_lossy().ends_with(it));
        (is_source && (staged.contains(path) || may_read_any || is_deleted))
            || (read.contains(path) && !is_own_lock)
            || earlier.contains(path)
            || is_their_config(path)
            || (has_ignored && *path == project.join(ACCEPTED_FILE))
    };
    let files = unstaged.iter().filter(matters);
    let files = files.filter_map(|it| pathdiff::diff_paths(&it.path, project));
    let files = BTreeSet::from_iter(files.map(|it| it.to_string_lossy().into_owned()));
    report.unstaged = files.into_iter().collect();
    report.scope = report.scope.replace(WITH_UNSTAGED, "");
    if let Some(caveat) = report.caveat().filter(|_| !report.unstaged.is_empty()) {
        report.scope += WITH_UNSTAGED;
        context.notice(caveat.as_notice());
    }
    Ok(())
}
