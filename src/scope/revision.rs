//! The files of a commit, read without a checkout.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::base::quote;
use super::git::{Repository, Stored, path_of};
use crate::model::{Error, IoContext, Result};
use crate::sandbox::Stop;
use crate::settings::BaseConfig;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// Every path here is absolute, and names a place in the working tree.
pub struct Revision {
    top: PathBuf,
    repository: Mutex<Repository>,
    stored: BTreeMap<PathBuf, Stored>,
    tracked: Vec<PathBuf>,
    stop: Stop,
}

/// The files of the revision that `--base-config` names. Those that neither it nor the index has
/// are read from disk: no commit brought them, and a CI step may have written the gate there.
pub fn base_config(project: &Path, name: &str, stop: &Stop) -> Result<BaseConfig> {
    let revision = Revision::open(project, name, stop)?.ok_or_else(|| {
        Error::new(
            format!("--base-config names `{name}`, which is no commit of the project's repository"),
            format!(
                "Fetch it first; `git rev-parse {}` must find it in the project folder.",
                quote(name)
            ),
        )
    })?;
    Ok(BaseConfig {
        name: name.to_owned(),
        read: Arc::new(move |path| revision.read_or_untracked(path)),
    })
}

impl Revision {
    /// `None` unless `name` is a commit of the repository around `folder`.
    pub fn open(folder: &Path, name: &str, stop: &Stop) -> Result<Option<Self>> {
        let around = Repository::around(folder, stop);
        let Some(repository) = around.and_then(|it| Repository::around(it.work_tree(), stop))
        else {
            return Ok(None);
        };
        let Some(commit) = repository.commit(name)? else {
            return Ok(None);
        };
        let top = repository.work_tree().to_owned();
        let stored = repository.stored(&commit)?.into_iter();
        let tracked = repository.tracked()?.into_iter();
        Ok(Some(Self {
            stored: stored.map(|(path, it)| (top.join(path), it)).collect(),
            tracked: tracked.map(|it| top.join(it.path)).collect(),
            repository: Mutex::new(repository),
            stop: stop.clone(),
            top,
        }))
    }

    /// Files, links and submodules.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.stored.keys().map(PathBuf::as_path)
    }

    /// What the index has now.
    pub fn tracked(&self) -> &[PathBuf] {
        &self.tracked
    }

    /// Whether the commit has anything at or below `path`.
    pub fn holds(&self, path: &Path) -> bool {
        let next = self.stored.range(path.to_owned()..).next();
        next.is_some_and(|(next, _)| next.starts_with(path))
    }

    /// Like `read`, but a file that git knows nothing of is as it is on disk.
    pub fn read_or_untracked(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        match self.read(path)? {
            None if path.is_file() && !self.is_tracked(path) => read_from_disk(path),
            found => Ok(found),
        }
    }

    /// Follows links as the commit has them, and enters the submodules that are checked out.
    pub fn read(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS {
            let (at, rest) = self.first_entry(&path);
            let target = match self.stored.get(&at) {
                Some(Stored::File(id)) if rest == Path::new("") => return self.blob(id).map(Some),
                Some(Stored::File(_)) => return Ok(None),
                Some(Stored::Link(id)) => path_of(&self.blob(id)?).to_owned(),
                Some(Stored::Submodule(commit)) => return self.read_below(&at, commit, &rest),
                None if at.starts_with(&self.top) => return Ok(None),
                None => match at.read_link() {
                    Ok(target) => target,
                    Err(_) => return read_from_disk(&at),
                },
            };
            path = at.with_file_name(target).join(rest);
        }
        Ok(None)
    }

    /// Splits `path` after its first entry of the commit, or link outside the repository.
    fn first_entry(&self, path: &Path) -> (PathBuf, PathBuf) {
        let (mut at, mut rest) = (PathBuf::new(), path.components());
        for part in rest.by_ref() {
            match part {
                Component::ParentDir => drop(at.pop()),
                part => at.push(part),
            }
            if self.stored.contains_key(&at) || (!at.starts_with(&self.top) && at.is_symlink()) {
                break;
            }
        }
        (at, rest.collect())
    }

    fn read_below(&self, submodule: &Path, commit: &str, rest: &Path) -> Result<Option<Vec<u8>>> {
        let inner = Self::open(submodule, commit, &self.stop)?;
        let inner = inner.filter(|inner| inner.top == submodule);
        inner.map_or(Ok(None), |inner| inner.read(&submodule.join(rest)))
    }

    /// Also through a tracked link or submodule, and on a file system that ignores case.
    fn is_tracked(&self, path: &Path) -> bool {
        let real = path.canonicalize().unwrap_or_default();
        let is_listed = |path: &Path| {
            let mut tracked = self.tracked.iter();
            tracked.any(|it| it.as_os_str().eq_ignore_ascii_case(path))
        };
        path.ancestors().chain(real.ancestors()).any(is_listed)
    }

    fn blob(&self, id: &str) -> Result<Vec<u8>> {
        let repository = self.repository.lock();
        repository.unwrap_or_else(PoisonError::into_inner).blob(id)
    }
}

fn read_from_disk(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.or_cannot("read", path).map(Some),
    }
}
