//! Changed lines of a repository together with those of its checked-out submodules.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Lines;
use super::base::quote;
use super::git::{Repository, Target};
use super::selection::Selection;
use crate::model::{Error, Result};

/// From `base`, a commit, to the working tree.
pub fn since(repository: &Repository, base: &str, selection: &Selection) -> Result<Lines> {
    let top = Path::new("");
    collect(repository, top, Some(base), Target::WorkingTree, selection)
}

pub fn staged(repository: &Repository, selection: &Selection) -> Result<Lines> {
    let (top, head) = (Path::new(""), repository.commit("HEAD")?);
    collect(repository, top, head.as_deref(), Target::Index, selection)
}

/// A file that differs from the index.
pub struct Unstaged {
    /// Absolute.
    pub path: PathBuf,
    pub kind: Tracking,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tracking {
    Tracked,
    /// HEAD has it and the index does not, as after `git rm --cached`.
    Removed,
    Untracked,
}

/// `repository` is opened at the top of its work tree.
pub fn unstaged(repository: &Repository) -> Result<Vec<Unstaged>> {
    let index = repository.tracked()?;
    let tracked = HashSet::<_>::from_iter(index.iter().map(|it| &it.path));
    let stored = repository.commit("HEAD")?.map(|it| repository.stored(&it));
    let committed =
        HashSet::<_>::from_iter(stored.transpose()?.into_iter().flatten().map(|it| it.0));
    let file = |path: PathBuf| Unstaged {
        kind: match (tracked.contains(&path), committed.contains(&path)) {
            (true, _) => Tracking::Tracked,
            (false, true) => Tracking::Removed,
            (false, false) => Tracking::Untracked,
        },
        path: repository.work_tree().join(path),
    };
    let mut files = Vec::from_iter(repository.unstaged()?.into_iter().map(file));
    let submodules = index.iter().filter(|it| it.submodule_commit.is_some());
    for submodule in submodules.filter_map(|it| repository.submodule(&it.path)) {
        files.extend(unstaged(&submodule)?);
    }
    Ok(files)
}

/// `folder` leads from the project to the repository, if that is a submodule.
fn collect(
    repository: &Repository,
    folder: &Path,
    base: Option<&str>,
    target: Target,
    selection: &Selection,
) -> Result<Lines> {
    let index = repository.tracked()?;
    let tracked: HashSet<_> = index.iter().map(|it| it.path.as_path()).collect();
    // A tracked file is part of the change even in a foreign folder, and reports must say so.
    let is_wanted = |it: &Path| tracked.contains(it) || !selection.is_foreign(&folder.join(it));
    let own = repository.changes(base, target, &is_wanted)?.into_iter();
    let mut changed: Lines = own
        .map(|(path, lines)| (folder.join(path), lines))
        .collect();
    for tracked in index {
        let Some(staged_commit) = tracked.submodule_commit else {
            continue;
        };
        let path = folder.join(&tracked.path);
        let submodule = repository.submodule(&tracked.path);
        let Some(submodule) = submodule.filter(|_| selection.may_enter(&path)) else {
            continue;
        };
        let mut start = match base {
            Some(base) => repository.submodule_commit(base, &tracked.path)?,
            None => None,
        };
        if target == Target::Index && start == Some(staged_commit) {
            // A move to another commit is not staged, so only the submodule's own index counts.
            start = submodule.commit("HEAD")?;
        }
        if let Some(commit) = &start
            && submodule.commit(commit)?.is_none()
        {
            return Err(missing_commit(&submodule, &path, commit));
        }
        changed.extend(collect(
            &submodule,
            &path,
            start.as_deref(),
            target,
            selection,
        )?);
    }
    Ok(changed)
}

fn missing_commit(submodule: &Repository, path: &Path, commit: &str) -> Error {
    let path = path.to_string_lossy();
    Error::new(
        format!("the submodule {path} lacks {commit}, the commit to compare it with"),
        format!(
            "Run `git -C {} fetch origin {commit}`, or leave it out with `--exclude {}`.",
            quote(&submodule.work_tree().to_string_lossy()),
            quote(&format!("/{path}")),
        ),
    )
}
