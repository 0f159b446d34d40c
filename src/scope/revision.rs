//! The files of a commit, read without a checkout.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::base::quote;
use super::git::{Repository, Stored, path_of};
use crate::model::{Error, IoContext, Result};
use crate::sandbox::{Stop, push_folded};
use crate::settings::{BaseConfig, CONFIG_FILES, Config};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;
/// Git asks as much of a renamed file.
const LEAST_LIKENESS: f64 = 0.5;

/// Every path here is absolute, and names a place in the working tree.
pub struct Revision {
    top: PathBuf,
    repository: Mutex<Repository>,
    stored: BTreeMap<PathBuf, Stored>,
    tracked: Vec<PathBuf>,
    /// What the commit has and the index lacks.
    gone: OnceLock<BTreeSet<PathBuf>>,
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
        read: Arc::new(move |path| match revision.moved_config(path)? {
            None => revision.read_or_untracked(path),
            moved => Ok(moved),
        }),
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
            gone: OnceLock::new(),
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

    /// The commit's text of a config that has since moved to `path`, alone or with its folder.
    pub fn moved_config(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let folder = path.parent().and_then(|it| it.canonicalize().ok());
        let Some((folder, name)) = folder.zip(path.file_name()) else {
            return Ok(None);
        };
        let has_usual_name = CONFIG_FILES.iter().any(|it| name == *it);
        if !folder.starts_with(&self.top) || (has_usual_name && self.holds(&folder)) {
            return Ok(None);
        }
        if self.read(path)?.is_some() {
            return Ok(None);
        }
        if !has_usual_name {
            return self.renamed_config(path);
        }
        let earlier = self.earlier_folder(&folder);
        earlier.map_or(Ok(None), |it| self.read(&it.join(name)))
    }

    /// The folder with a config of which half the files or more have moved to `folder`.
    fn earlier_folder(&self, folder: &Path) -> Option<&Path> {
        let is_config = |path: &&PathBuf| CONFIG_FILES.iter().any(|name| path.ends_with(name));
        let candidates = self.gone().iter().filter(is_config);
        let scored = candidates.filter_map(|config| {
            let old = config.parent()?;
            let files = self.stored.range(old.to_owned()..).map(|(path, _)| path);
            let files = Vec::from_iter(files.take_while(|path| path.starts_with(old)));
            let has_moved = |path: &&PathBuf| {
                let is_there = |rest| folder.join(rest).exists();
                self.gone().contains(*path) && path.strip_prefix(old).is_ok_and(is_there)
            };
            let moved = Vec::from_iter(files.iter().copied().filter(has_moved));
            // A lenient config must not move to other code by itself.
            let is_enough = moved.len() * 2 >= files.len() && !moved.iter().all(is_config);
            is_enough.then_some((moved.len(), old))
        });
        scored.max().map(|(_, old)| old)
    }

    /// Of the configs that are gone, the one most like the tracked file at `path`.
    fn renamed_config(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let Some(new) = read_from_disk(path)?.filter(|_| self.is_tracked(path)) else {
            return Ok(None);
        };
        let (new, mut least, mut best) = (String::from_utf8_lossy(&new), LEAST_LIKENESS, None);
        let gone = self.gone().iter();
        for old in gone.filter(|old| old.extension() == path.extension()) {
            if let Some(bytes) = self.read(old)?.filter(|bytes| Config::is_in(old, bytes)) {
                let likeness = strsim::sorensen_dice(&String::from_utf8_lossy(&bytes), &new);
                if likeness >= least {
                    (least, best) = (likeness, Some(bytes));
                }
            }
        }
        Ok(best)
    }

    fn gone(&self) -> &BTreeSet<PathBuf> {
        self.gone.get_or_init(|| {
            let tracked = BTreeSet::from_iter(&self.tracked);
            let gone = self.stored.keys().filter(|path| !tracked.contains(path));
            gone.cloned().collect()
        })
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
            push_folded(&mut at, part);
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
        self.repository.lock().blob(id)
    }
}

fn read_from_disk(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.or_cannot("read", path).map(Some),
    }
}
