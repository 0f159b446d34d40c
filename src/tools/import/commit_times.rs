//! What the commits say of a file's age. A repository that libgit2 cannot read says nothing.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use git2::{Commit, Oid, Repository};

pub struct CommitTimes(Option<Repository>);

/// A file that is as HEAD has it.
struct Committed<'a> {
    head: Commit<'a>,
    path: PathBuf,
    blob: Oid,
}

impl CommitTimes {
    pub fn of(project: &Path) -> Self {
        Self(Repository::discover(project).ok())
    }

    /// Whether the file is as the last commit before `time` left it.
    pub fn is_unchanged_since(&self, file: &Path, time: SystemTime) -> bool {
        let is_early = |commit: Commit| {
            let seconds = commit.time().seconds().try_into().unwrap_or(0);
            SystemTime::UNIX_EPOCH + Duration::from_secs(seconds) <= time
        };
        (self.committed(file)).is_some_and(|file| file.commits().any(is_early))
    }

    /// Whether `file` has changed since the commit that last changed `other`. `None` unless both
    /// are as HEAD has them.
    pub fn is_committed_after(&self, file: &Path, other: &Path) -> Option<bool> {
        let (other, file) = (self.committed(other)?, self.committed(file)?);
        Some(blob_in(&other.commits().last()?, &file.path) != Some(file.blob))
    }

    fn committed(&self, file: &Path) -> Option<Committed<'_>> {
        let repository = self.0.as_ref()?;
        let top = repository.workdir()?.canonicalize().ok()?;
        let path = file.strip_prefix(top).ok()?.to_owned();
        let head = repository.head().ok()?.peel_to_commit().ok()?;
        let blob = blob_in(&head, &path)?;
        let is_clean = repository.status_file(&path).ok()?.is_empty();
        is_clean.then_some(Committed { head, path, blob })
    }
}

impl<'a> Committed<'a> {
    /// From HEAD back to the commit that gave the file its content.
    fn commits(&self) -> impl Iterator<Item = Commit<'a>> {
        std::iter::successors(Some(self.head.clone()), |commit| {
            let has_it = |parent: &Commit| blob_in(parent, &self.path) == Some(self.blob);
            commit.parents().find(has_it)
        })
    }
}

fn blob_in(commit: &Commit, path: &Path) -> Option<Oid> {
    Some(commit.tree().ok()?.get_path(path).ok()?.id())
}
