//! The files of a project when no diff chooses them, and the folders that are never its own.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use super::Lines;
use super::git::Repository;
use crate::model::{Error, LineSet, Result};
use crate::sandbox::Stop;

/// Installed packages, and the state of tools.
const FOREIGN_NAMES: &[&str] = &[
    ".eggs",
    ".fang",
    ".git",
    ".hg",
    ".jj",
    ".nox",
    ".svn",
    ".tox",
    "__pycache__",
    "node_modules",
    "site-packages",
];
/// What virtual environments, cargo's target folders and caches hold, whatever their names.
const FOREIGN_MARKERS: &[&str] = &[
    "pyvenv.cfg",
    "conda-meta",
    "CACHEDIR.TAG",
    ".rustc_info.json",
];

/// Whether it is in a language that fang mutates, for the modules that come before the languages.
pub fn is_source(file: &Path) -> bool {
    let ends = [
        "cjs", "cts", "js", "jsx", "mjs", "mts", "py", "rs", "ts", "tsx",
    ];
    file.extension()
        .is_some_and(|end| ends.iter().any(|it| end == *it))
}

pub fn is_foreign(folder: &Path) -> bool {
    foreign_cause(folder).is_some()
}

/// The folder itself if its name makes it foreign, or else the marker in it that does.
pub fn foreign_cause(folder: &Path) -> Option<PathBuf> {
    if FOREIGN_NAMES.iter().any(|name| folder.ends_with(name)) {
        return Some(folder.to_owned());
    }
    let mut markers = FOREIGN_MARKERS.iter().map(|name| folder.join(name));
    markers.find(|marker| marker.exists())
}

/// The marker that a path of the project is or lies in. The project's own folder is never foreign.
pub fn marker_in(path: &str) -> Option<&str> {
    let is_marker = |it: &&Path| {
        FOREIGN_MARKERS.iter().any(|name| it.ends_with(name)) && it.parent() != Some(Path::new(""))
    };
    Path::new(path)
        .ancestors()
        .filter(is_marker)
        .last()?
        .to_str()
}

/// Every file that is tracked or not ignored, under `paths` if there are any.
pub fn project_files(
    project: &Path,
    paths: &[String],
    owner: Option<&Repository>,
    stop: &Stop,
) -> Result<Lines> {
    let whole_project = [String::new()];
    let starts = if paths.is_empty() {
        &whole_project
    } else {
        paths
    };
    let mut files = Lines::new();
    for start in starts {
        files.extend(walk(project, Path::new(start), owner.is_some(), stop)?);
    }
    if let Some(owner) = owner {
        add_tracked(&mut files, owner, Path::new(""));
    }
    Ok(files)
}

/// What git tracks at or below `folder`, in submodules too, relative to that folder. `None`
/// outside a repository that holds it.
pub fn tracked_files(folder: &Path, stop: &Stop) -> Option<BTreeSet<PathBuf>> {
    let repository = Repository::around(folder, stop).filter(Repository::owns_project)?;
    let mut files = Lines::new();
    add_tracked(&mut files, &repository, Path::new(""));
    Some(files.into_keys().collect())
}

/// A repository that cannot be read adds nothing, since listing a project needs no git.
fn add_tracked(files: &mut Lines, repository: &Repository, folder: &Path) {
    for tracked in repository.tracked().unwrap_or_default() {
        let path = folder.join(&tracked.path);
        if tracked.submodule_commit.is_none() {
            files.insert(path, LineSet::all());
        } else if let Some(submodule) = repository.submodule(&tracked.path) {
            add_tracked(files, &submodule, &path);
        }
    }
}

/// The files at or under `start`, which itself counts even if it is ignored. Ignore rules from
/// above the project apply only `in_repository`.
pub fn walk(project: &Path, start: &Path, in_repository: bool, stop: &Stop) -> Result<Lines> {
    let absolute = project.join(start);
    if !absolute
        .symlink_metadata()
        .is_ok_and(|found| found.is_dir())
    {
        return Ok(Lines::from([(start.to_owned(), LineSet::all())]));
    }
    let mut walker = WalkBuilder::new(&absolute);
    walker
        .standard_filters(false)
        .git_ignore(true)
        .git_exclude(in_repository)
        .git_global(in_repository)
        .parents(in_repository)
        .require_git(in_repository)
        .current_dir(project);
    if !in_repository {
        let above: Vec<_> = start.ancestors().skip(1).collect();
        for folder in above.into_iter().rev() {
            let folder = project.join(folder);
            // Most folders have no such file.
            walker
                .current_dir(&folder)
                .add_ignore(folder.join(".gitignore"));
        }
    }
    walker.filter_entry(|entry| {
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        entry.file_name() != ".git" && !(is_folder && is_foreign(entry.path()))
    });
    let mut files = Lines::new();
    for entry in walker.build() {
        stop.check()?;
        match entry {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_dir()) => {}
            Ok(entry) => {
                let path = entry.path().strip_prefix(project).ok();
                files.extend(path.map(|path| (path.to_owned(), LineSet::all())));
            }
            Err(error) => match error.io_error().map(std::io::Error::kind) {
                // Git passes over a bad ignore rule, and no test can import from a closed folder.
                None | Some(ErrorKind::PermissionDenied | ErrorKind::NotFound) => {}
                Some(_) => {
                    return Err(Error::new(
                        format!("cannot list the project's files: {error}"),
                        "Name the folders to mutate with --paths.",
                    ));
                }
            },
        }
    }
    Ok(files)
}
