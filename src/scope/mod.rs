//! A git diff and path settings become lines per file.

mod base;
mod before;
mod changes;
mod diff_file;
mod doctor;
mod git;
mod hunks;
mod listing;
mod patch;
mod private;
mod revision;
mod selection;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::model::{LineSet, Result, Skipped};
use crate::sandbox::Stop;
use crate::settings::{Changes, ScopeSettings, Settings};
use base::PullRequest;
use git::Repository;
use selection::Selection;

pub use before::Before;
pub use changes::{Tracking, Unstaged};
pub use doctor::diagnose;
pub use hunks::{Hunk, carry};
pub use listing::{is_foreign, is_source, marker_in, tracked_files};
pub use revision::{Revision, base_config};
pub use selection::globs;

#[derive(Debug)]
pub struct Scope {
    /// Sorted by path. Regular files of the working tree, of any language.
    pub files: Vec<ScopedFile>,
    /// Files that were in scope until `--exclude` or a default exclusion took them out.
    pub skipped: Vec<Skipped>,
    /// Files that the diff renames or only removes lines from.
    pub without_new_lines: Vec<String>,
    /// Those of them that are not excluded, each without lines.
    pub shortened: Vec<ScopedFile>,
    /// Files in scope that lie in an environment or a cache. Those of a diff are tracked.
    pub foreign: Vec<ForeignFile>,
    /// In words, such as `changes since origin/main`.
    pub description: String,
    /// Whether a diff chose the files.
    pub is_diff: bool,
    pub diff: Option<Diff>,
    pub commit: Option<String>,
    pub base: Option<String>,
    /// The folder to copy: the repository's, if it tracks the project, or else the project's.
    pub root: PathBuf,
}

#[derive(Clone, Debug)]
pub struct ScopedFile {
    /// Relative to the project folder, with `/`.
    pub path: String,
    pub lines: LineSet,
    /// The user named this very file, which overrides the default exclusions.
    pub named: bool,
}

/// The whole change, before anything narrows it.
#[derive(Debug)]
pub struct Diff {
    pub before: Before,
    /// A deleted file is there too, without lines.
    pub lines: Lines,
}

/// Both paths are relative to the project folder.
#[derive(Debug)]
pub struct ForeignFile {
    pub path: String,
    /// A marker such as `env/pyvenv.cfg`, or a folder such as `node_modules`.
    pub cause: String,
}

/// Lines of the working tree, by path. Paths may name anything, or nothing that exists.
type Lines = BTreeMap<PathBuf, LineSet>;

/// Works out which lines of which files the settings choose. Nothing is written.
pub fn resolve(settings: &Settings, stop: &Stop) -> Result<Scope> {
    let repository = Repository::around(&settings.project, stop);
    resolve_in(
        settings,
        repository.as_ref(),
        &PullRequest::from_env(),
        stop,
    )
}

/// The folder to copy. A repository that tracks nothing of the project, such as a home folder
/// under git, is no part of it.
pub fn copy_root(project: &Path) -> PathBuf {
    let repository = Repository::around(project, &Stop::default());
    let owner = repository.as_ref().filter(|found| found.owns_project());
    owner.map_or(project, Repository::work_tree).to_owned()
}

/// Fails as a run without a scope would, if there is no default branch to compare with.
pub fn check_default_base(project: &Path, stop: &Stop) -> Result<()> {
    let repository = Repository::around(project, stop);
    let repository = base::require(repository.as_ref(), project)?;
    base::default(repository, &PullRequest::from_env()).map(drop)
}

/// Of the whole repository around the project, with its submodules.
pub fn unstaged(project: &Path, stop: &Stop) -> Result<Vec<Unstaged>> {
    let around = Repository::around(project, stop);
    let top = around.and_then(|it| Repository::around(it.work_tree(), stop));
    changes::unstaged(base::require(top.as_ref(), project)?)
}

/// The lines of `new` that `old` lacks; all of them if the two cannot be compared.
pub fn changed_lines(old: &str, new: &str) -> LineSet {
    hunks::between(old.as_bytes(), new.as_bytes())
        .map_or_else(|_| LineSet::all(), |it| hunks::added(&it))
}

/// None if the two cannot be compared.
pub fn hunks_between(old: &str, new: &str) -> Vec<Hunk> {
    hunks::between(old.as_bytes(), new.as_bytes()).unwrap_or_default()
}

#[cfg(any(test, fuzzing))]
pub fn fuzz(diff: &[u8]) {
    let _ = patch::parse(diff);
}

fn resolve_in(
    settings: &Settings,
    repository: Option<&Repository>,
    pull_request: &PullRequest,
    stop: &Stop,
) -> Result<Scope> {
    let Settings { project, scope, .. } = settings;
    let selection = Selection::new(project, scope)?;
    let owner = repository.filter(|found| found.owns_project());
    let mut changed: Option<Lines> = None;
    let mut base = None;
    let (mut words, mut patched) = (Vec::new(), BTreeMap::new());
    for changes in &scope.changes {
        stop.check()?;
        let lines = match changes {
            Changes::File(file) => {
                words.push(format!("changes in {}", diff_file::name(file)));
                let top = repository.map_or(project.as_path(), Repository::work_tree);
                diff_file::changed_lines(file, project, top, &mut patched, stop)?
            }
            Changes::Staged => {
                words.push("staged changes".to_owned());
                changes::staged(base::require(repository, project)?, &selection)?
            }
            Changes::Since(_) | Changes::SinceDefaultBranch => {
                let repository = base::require(repository, project)?;
                let found = match changes {
                    Changes::Since(revision) => base::named(repository, revision)?,
                    _ => base::default(repository, pull_request)?,
                };
                words.push(format!("changes since {}", found.name));
                changes::since(repository, base.insert(found.commit), &selection)?
            }
        };
        changed = Some(match changed {
            Some(earlier) => intersect(earlier, &lines),
            None => lines,
        });
    }
    let is_diff = changed.is_some();
    let commit = owner.and_then(|owner| owner.commit("HEAD").ok().flatten());
    let staged_on = commit
        .clone()
        .filter(|_| scope.changes.contains(&Changes::Staged));
    let start = base.clone().or(staged_on);
    let start = start.map(|commit| Revision::open(project, &commit, stop));
    let before = (start.transpose()?.flatten())
        .map_or(Before::Patch(patched), |it| Before::Commit(it.into()));
    let diff = changed.map(|lines| Diff { before, lines });
    let candidates = match &diff {
        Some(diff) => diff.lines.clone(),
        None if scope.regions.is_empty() => {
            listing::project_files(project, &scope.paths, owner, stop)?
        }
        None => listing::project_files(project, &scope.region_paths(), None, stop)?,
    };
    let without_new_lines = selection.without_lines(&candidates);
    let whole = |path: &String| (PathBuf::from(path), LineSet::all());
    let (mut shortened, _) = selection.apply(without_new_lines.iter().map(whole).collect(), true);
    (shortened.iter_mut()).for_each(|it| it.lines = LineSet::default());
    let foreign = selection.foreign(&candidates);
    let (mut files, mut skipped) = selection.apply(candidates, is_diff);
    // What a patch adds is part of the change, though `git apply` leaves it untracked.
    if !(scope.changes.iter()).any(|it| matches!(it, Changes::File(_))) {
        skipped.extend(private::take_out(&mut files, project, stop));
        skipped.sort_by(|a, b| a.path.cmp(&b.path));
    }
    // Some of the answers above were optional, and a stop must not pass for their absence.
    stop.check()?;
    Ok(Scope {
        files,
        skipped,
        without_new_lines,
        shortened,
        foreign,
        description: describe(&words, scope),
        is_diff,
        diff,
        commit,
        base,
        root: owner
            .map_or(project.as_path(), Repository::work_tree)
            .into(),
    })
}

fn intersect(first: Lines, second: &Lines) -> Lines {
    let shared = |(path, lines): (PathBuf, LineSet)| {
        let lines = lines.intersection(second.get(&path)?);
        Some((path, lines))
    };
    first.into_iter().filter_map(shared).collect()
}

fn describe(changes: &[String], scope: &ScopeSettings) -> String {
    let narrows = |paths: &&Vec<String>| !paths.is_empty() && !paths.contains(&String::new());
    let regions = Vec::from_iter(scope.regions.iter().map(ToString::to_string));
    let paths = [&regions, &scope.paths, &scope.config_paths]
        .into_iter()
        .find(narrows);
    let files = match (changes, paths) {
        ([], None) => "the whole project".to_owned(),
        ([], Some(paths)) => paths.join(", "),
        (_, None) => changes.join(" and "),
        (_, Some(paths)) => format!("{} in {}", changes.join(" and "), paths.join(", ")),
    };
    match &scope.lines {
        Some(lines) => format!("{files}, lines {lines}"),
        None => files,
    }
}
