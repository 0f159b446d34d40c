//! Makes a copy match the project again.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::{Dating, Journal, ProjectCopy, ensure_folder, ensure_link, ensure_room, reads};
use crate::model::{IoContext, Result};
use crate::sandbox::duplicate::duplicate;
use crate::sandbox::paths;
use crate::sandbox::scratch::remove_tree;
use crate::sandbox::snapshot::{Kind, SnapshotEntry};
use crate::sandbox::stamp::{Original, Stamp};
use crate::sandbox::{Snapshot, confine};

/// With less room than this, a failing test says more about the disk than about the mutant.
const LEAST_FREE_BYTES: u64 = 4 << 20;
/// Below this many entries, checking each one is as quick as keeping a journal.
const LEAST_FOR_A_JOURNAL: usize = 200;

/// The paths in the copy that may differ from the project's, relative to its root.
pub(super) enum Suspects {
    All,
    Only(BTreeSet<PathBuf>),
}

impl ProjectCopy {
    /// Like `repair`, but edits stay.
    pub fn clean(&mut self) -> Result<Vec<PathBuf>> {
        self.end_orphans();
        let suspects = self.suspects();
        // The journal is put back only if the whole copy is restored.
        let journal = self.journal.take();
        let journal = journal.filter(|_| matches!(suspects, Suspects::Only(_)));
        journal.iter().for_each(Journal::clear);
        self.released.clear();
        for folder in [&self.root, &self.temp] {
            ensure_folder(folder).or_cannot("create", folder)?;
        }
        self.home.reset().or_cannot("create", self.home.folder())?;
        let snapshot = Arc::clone(&self.snapshot);
        let mut restored = Vec::new();
        for entry in suspects.among(&snapshot) {
            let path = self.root.join(&entry.path);
            match &entry.kind {
                Kind::Folder => ensure_folder(&path),
                Kind::Installed => self.ensure_safe_link(&path, &snapshot.root().join(&entry.path)),
                Kind::Link(target) => {
                    self.ensure_safe_link(&path, &self.link_target(&entry.path, target))
                }
                Kind::File(original) => self.ensure_file(&entry.path, *original).map(|copied| {
                    restored.extend(copied.then(|| path.clone()));
                }),
            }
            .or_cannot("copy the project to", &path)?;
        }
        for stray in self.strays(&suspects) {
            remove_tree(&stray).or_cannot("remove", &stray)?;
        }
        for folder in &snapshot.repositories {
            let (original, copy) = (snapshot.root().join(folder), self.root.join(folder));
            let repository = self.repositories.entry(copy.clone()).or_default();
            let laid = repository.ensure(&original, &copy);
            laid.or_cannot("copy the repository to", &copy)?;
        }
        self.reads.begin();
        ensure_room(&self.temp, LEAST_FREE_BYTES).or_cannot("run tests in", &self.root)?;
        self.journal = journal.or_else(|| {
            let is_worth_it = snapshot.entries.len() >= LEAST_FOR_A_JOURNAL;
            // A journal does not see into duplicates.
            (is_worth_it && confine::is_available())
                .then(|| Journal::start(&self.root, snapshot.folders().collect()))?
        });
        Ok(restored)
    }

    pub(super) fn suspects(&self) -> Suspects {
        // A folder that was replaced or moved is no longer watched, and a write through a hard
        // link is told under that name alone.
        let hides_more = |path: &PathBuf| {
            let found = self.root.join(path).symlink_metadata();
            self.snapshot.is_folder(path) || found.is_ok_and(|it| it.is_file() && it.nlink() > 1)
        };
        let touched = self.journal.as_ref().and_then(Journal::touched);
        match touched.filter(|paths| !paths.keys().any(hides_more)) {
            Some(paths) => Suspects::Only(paths.into_keys().chain(self.released.clone()).collect()),
            None => Suspects::All,
        }
    }

    /// What has no place in the copy, or in the worker's temp and home folders.
    pub(super) fn strays(&self, suspects: &Suspects) -> Vec<PathBuf> {
        let names_in = |folder: &Path| paths::entries(folder).map(|found| found.file_name());
        let mut strays = Vec::new();
        match suspects {
            Suspects::Only(paths) => {
                let unlisted = paths.iter().filter(|it| self.snapshot.find(it).is_none());
                let paths = unlisted.map(|it| self.root.join(it));
                strays.extend(paths.filter(|it| it.symlink_metadata().is_ok()));
            }
            Suspects::All => {
                for (folder, listed) in self.snapshot.names_by_folder() {
                    let folder = self.root.join(folder);
                    let is_listed = |name: &_| listed.binary_search(&name).is_ok();
                    let unlisted = names_in(&folder).filter(|name| !is_listed(name.as_os_str()));
                    strays.extend(unlisted.map(|name| folder.join(name)));
                }
            }
        }
        strays.extend(names_in(&self.temp).map(|name| self.temp.join(name)));
        strays.extend(self.home.strays());
        let is_repository = |path: &Path| {
            let holder = path.parent().filter(|_| path.ends_with(".git"));
            holder.is_some_and(|holder| self.repositories.contains_key(holder))
        };
        strays.retain(|path| {
            !path.ends_with("__pycache__") && !is_repository(path) && !self.adopted.contains(path)
        });
        strays
    }

    /// Whether a listed file is as fang left it.
    pub(super) fn is_intact(&self, relative: &Path, original: Original, found: &Metadata) -> bool {
        let as_copied = || {
            original
                .of_a_copy()
                .filter(|_| !self.edits.contains_key(relative))
        };
        self.stamps.get(relative).copied().or_else(as_copied) == Some(Stamp::of(found))
    }

    /// Says whether the file had to be written.
    pub(super) fn ensure_file(&mut self, relative: &Path, original: Original) -> io::Result<bool> {
        let file = self.root.join(relative);
        let source = self.snapshot.source_of(relative);
        if let Ok(found) = file.symlink_metadata() {
            if self.is_intact(relative, original, &found) {
                return Ok(false);
            }
            if self.dating == Dating::AnewIfChanged && is_same(&file, &source).unwrap_or(false) {
                reads::forget_own_reading(&file, &found)?;
                self.stamps.insert(relative.to_owned(), Stamp::of(&found));
                return Ok(false);
            }
        }
        self.remember_reading(relative, original);
        remove_tree(&file)?;
        let mut time = SystemTime::now();
        if let Some(bytes) = self.edits.get(relative) {
            fs::write(&file, bytes)?;
            fs::set_permissions(&file, source.metadata()?.permissions())?;
        } else {
            match fs::copy(&source, &file).map_err(|error| (error.kind(), error)) {
                // The tests could not have read it either.
                Err((ErrorKind::NotFound | ErrorKind::PermissionDenied, _)) => return Ok(false),
                copied => copied.map_err(|(_, error)| error)?,
            };
            let by_original = original.time_of_a_copy();
            time = (by_original.filter(|_| self.dating == Dating::ByOriginal)).unwrap_or(time);
        }
        let stamp = Stamp::of(&reads::date_as_unread(&file, time)?);
        match original.of_a_copy() == Some(stamp) {
            true => self.stamps.remove(relative),
            false => self.stamps.insert(relative.to_owned(), stamp),
        };
        Ok(true)
    }

    /// A link that leads out of the copy needs confinement, or a test could write through it.
    fn ensure_safe_link(&self, link: &Path, target: &Path) -> io::Result<()> {
        match target.is_relative() || target.starts_with(&self.root) || confine::is_available() {
            true => ensure_link(link, target),
            false => duplicate(target, link),
        }
    }

    /// Links within the project stay within the copy; others keep pointing where they did.
    fn link_target(&self, link: &Path, target: &Path) -> PathBuf {
        let mut absolute = self.snapshot.root().join(link);
        absolute.pop();
        for component in target.components() {
            paths::push_folded(&mut absolute, component);
        }
        match absolute.strip_prefix(self.snapshot.root()) {
            Ok(_) if target.is_relative() => target.to_owned(),
            Ok(inside) => self.root.join(inside),
            Err(_) => absolute,
        }
    }
}

impl Suspects {
    /// Those that are listed, a folder before what it holds.
    pub(super) fn among<'a>(&self, snapshot: &'a Snapshot) -> Vec<&'a SnapshotEntry> {
        match self {
            Self::All => snapshot.entries.iter().collect(),
            Self::Only(paths) => paths.iter().filter_map(|it| snapshot.find(it)).collect(),
        }
    }
}

fn is_same(ours: &Path, theirs: &Path) -> io::Result<bool> {
    let digest = |file| {
        let mut hasher = blake3::Hasher::new();
        io::Result::Ok(hasher.update_reader(fs::File::open(file)?)?.finalize())
    };
    let outside = |found: Metadata| (found.len(), found.permissions());
    Ok(
        outside(ours.symlink_metadata()?) == outside(theirs.metadata()?)
            && digest(ours)? == digest(theirs)?,
    )
}
