//! Reads a repository with libgit2, or with the `git` program where libgit2 cannot. Neither writes.

mod library;
mod program;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::Lines;
use crate::model::Result;
use crate::sandbox::Stop;
use library::Library;
use program::Program;

/// The part of a repository that holds the project. Paths are relative to that folder.
pub struct Repository {
    location: Location,
    library: Option<Library>,
    program: Program,
    stop: Stop,
}

#[derive(Clone)]
struct Location {
    work_tree: PathBuf,
    /// Leads from the work tree to the project, and is empty if they are the same.
    prefix: PathBuf,
}

/// The new side of a diff. Line numbers are the working tree's in both cases.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    WorkingTree,
    Index,
}

/// An entry of the index.
pub struct Tracked {
    pub path: PathBuf,
    pub submodule_commit: Option<String>,
}

/// An entry of a commit, with the id of its content.
pub enum Stored {
    File(String),
    Link(String),
    Submodule(String),
}

impl Stored {
    fn new(mode: i32, id: String) -> Self {
        match mode {
            0o120_000 => Self::Link(id),
            0o160_000 => Self::Submodule(id),
            _ => Self::File(id),
        }
    }
}

impl Repository {
    /// The nearest repository at or above the project folder.
    pub fn around(project: &Path, stop: &Stop) -> Option<Self> {
        let work_tree = project.ancestors().find(|folder| is_work_tree(folder))?;
        let location = Location {
            work_tree: work_tree.to_owned(),
            prefix: project.strip_prefix(work_tree).ok()?.to_owned(),
        };
        Some(Self {
            library: Library::open(&location),
            program: Program::new(&location, stop),
            location,
            stop: stop.clone(),
        })
    }

    /// The submodule at `path`, if it is checked out.
    pub fn submodule(&self, path: &Path) -> Option<Self> {
        let folder = self.location.project().join(path);
        let is_checked_out = is_work_tree(&folder) && !folder.is_symlink();
        is_checked_out.then(|| Self::around(&folder, &self.stop))?
    }

    pub fn work_tree(&self) -> &Path {
        &self.location.work_tree
    }

    /// Whether the repository is the project's, and not just somewhere above it.
    pub fn owns_project(&self) -> bool {
        self.location.prefix == Path::new("") || self.tracked().is_ok_and(|all| !all.is_empty())
    }

    pub fn ignores_project(&self) -> Result<bool> {
        self.ask(Library::ignores_project, Program::ignores_project)
    }

    pub fn is_shallow(&self) -> Result<bool> {
        self.ask(Library::is_shallow, Program::is_shallow)
    }

    /// Full names, sorted.
    pub fn references(&self) -> Result<Vec<String>> {
        self.ask(Library::references, Program::references)
    }

    pub fn remotes(&self) -> Result<Vec<String>> {
        self.ask(Library::remotes, Program::remotes)
    }

    pub fn symbolic_target(&self, name: &str) -> Result<Option<String>> {
        self.ask(
            |git| git.symbolic_target(name),
            |git| git.symbolic_target(name),
        )
    }

    /// The id of the commit that a revision names, if it names one.
    pub fn commit(&self, revision: &str) -> Result<Option<String>> {
        match self.library.as_ref().map(|git| git.commit(revision)) {
            Some(Ok(commit)) => Ok(Some(commit)),
            // Git knows more spellings, such as `@{push}`, but need not be installed.
            Some(Err(_)) => self
                .program
                .commit(revision)
                .or_else(|_| self.stop.check().map(|()| None)),
            None => self.program.commit(revision),
        }
    }

    pub fn merge_base(&self, one: &str, other: &str) -> Result<Option<String>> {
        self.ask(
            |git| git.merge_base(one, other),
            |git| git.merge_base(one, other),
        )
    }

    pub fn tracked(&self) -> Result<Vec<Tracked>> {
        self.ask(Library::tracked, Program::tracked)
    }

    /// The files that differ from the index: edited, deleted, or untracked and not ignored.
    pub fn unstaged(&self) -> Result<Vec<PathBuf>> {
        self.ask(Library::unstaged, Program::unstaged)
    }

    /// All that a commit holds, with paths from the top of the repository.
    pub fn stored(&self, commit: &str) -> Result<Vec<(PathBuf, Stored)>> {
        self.ask(|git| git.stored(commit), |git| git.stored(commit))
    }

    pub fn blob(&self, id: &str) -> Result<Vec<u8>> {
        self.ask(|git| git.blob(id), |git| git.blob(id))
    }

    /// The commit at which `commit` has the submodule at `path`, if it has one there.
    pub fn submodule_commit(&self, commit: &str, path: &Path) -> Result<Option<String>> {
        self.ask(
            |git| git.submodule_commit(commit, path),
            |git| git.submodule_commit(commit, path),
        )
    }

    /// Lines added or changed since `base`, or since nothing, outside submodules. `is_wanted`
    /// only saves work: other files may be in the answer too.
    pub fn changes(
        &self,
        base: Option<&str>,
        target: Target,
        is_wanted: &dyn Fn(&Path) -> bool,
    ) -> Result<Lines> {
        self.ask(
            |git| git.changes(base, target, is_wanted),
            |git| git.changes(base, target, is_wanted),
        )
    }

    fn ask<T>(
        &self,
        library: impl FnOnce(&Library) -> library::Answer<T>,
        program: impl FnOnce(&Program) -> Result<T>,
    ) -> Result<T> {
        self.stop.check()?;
        match self.library.as_ref().map(library) {
            Some(Ok(answer)) => Ok(answer),
            Some(Err(_)) | None => program(&self.program),
        }
    }
}

#[cfg(test)]
impl Repository {
    pub fn without_library(mut self) -> Self {
        self.library = None;
        self
    }

    pub fn without_program(mut self) -> Self {
        self.program = self.program.uninstalled();
        self
    }
}

impl Location {
    fn project(&self) -> PathBuf {
        self.work_tree.join(&self.prefix)
    }

    /// The index that a commit hook was given, which `git commit -a` keeps beside the usual one.
    fn hook_index(&self, git_folder: &Path) -> Option<PathBuf> {
        let index = self.work_tree.join(std::env::var_os("GIT_INDEX_FILE")?);
        let is_ours = index.parent()?.canonicalize().ok()? == git_folder.canonicalize().ok()?;
        is_ours.then_some(index)
    }
}

fn is_work_tree(folder: &Path) -> bool {
    let git = folder.join(".git");
    git.is_file() || git.join("HEAD").exists()
}

pub fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}
