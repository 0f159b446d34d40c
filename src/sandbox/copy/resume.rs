//! A copy that is kept between runs, for build tools that go by paths and modification times.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::{Dating, FOLDER, Journal, ProjectCopy, ensure_folder, ensure_link};
use crate::model::{IoContext, Result};
use crate::sandbox::duplicate::duplicate;
use crate::sandbox::paths::{self, mirrored};
use crate::sandbox::{Snapshot, confine};

/// Differs once anything in a copy has been written, created or removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LastChange {
    Time(Option<SystemTime>),
    Count(u64),
}

impl ProjectCopy {
    /// Like `create`, but a file that is replaced gets a new time, and what lies around the project
    /// lies around the copy too, as links. `products` are absolute paths in the project whose
    /// counterparts a build may create, and which then stay. Where there may be no links, only the
    /// `neighbours` are there, as duplicates.
    pub fn resume(
        snapshot: Arc<Snapshot>,
        home: &Path,
        worker: usize,
        products: &[PathBuf],
        neighbours: impl FnOnce() -> Vec<PathBuf>,
    ) -> Result<Self> {
        let dating = match home.exists() {
            true => Dating::AnewIfChanged,
            false => Dating::ByOriginal,
        };
        let mirror = home.join(FOLDER);
        let neighbours = (!confine::is_available()).then(neighbours);
        let surrounded = surround(snapshot.root(), &mirror, neighbours.as_deref());
        surrounded.or_cannot("copy the project to", &mirror)?;
        let mut copy = Self {
            root: mirrored(&mirror, snapshot.root()),
            dating,
            adopted: products.iter().map(|it| mirrored(&mirror, it)).collect(),
            ..Self::new(snapshot, home, home, worker)
        };
        copy.clean()?;
        copy.dating = Dating::Anew;
        Ok(copy)
    }

    /// Lets the files that have appeared in the copy so far stay, and says whether there are any.
    pub fn adopt_new_files(&mut self) -> bool {
        let mut new = self.strays(&self.suspects());
        new.retain(|path| path.starts_with(&self.root));
        let is_any = !new.is_empty();
        self.adopted.extend(new);
        is_any
    }

    pub fn last_change(&self) -> LastChange {
        if let Some(mut touched) = self.journal.as_ref().and_then(Journal::touched) {
            touched.retain(|path, _| !self.adopted.contains(&self.root.join(path)));
            return LastChange::Count(touched.values().sum());
        }
        let entries = self.snapshot.entries.iter();
        let paths = entries.map(|entry| self.root.join(&entry.path));
        let modified = |path: PathBuf| path.symlink_metadata().ok()?.modified().ok();
        LastChange::Time(paths.chain([self.root.clone()]).filter_map(modified).max())
    }
}

/// Makes a folder for each one above `root`, with a link to each of its other entries, or
/// with duplicates of `only` these.
fn surround(root: &Path, mirror: &Path, only: Option<&[PathBuf]>) -> io::Result<()> {
    let mut above: Vec<_> = root.ancestors().skip(1).collect();
    above.reverse();
    for folder in above {
        let ours = mirrored(mirror, folder);
        ensure_folder(&ours)?;
        let mut wanted = HashSet::new();
        for entry in paths::entries(folder) {
            let (original, link) = (entry.path(), ours.join(entry.file_name()));
            // The copy is below this folder anyway, so a link would apply its settings twice.
            let is_inherited = entry.file_name() == ".cargo"
                && (mirror.starts_with(folder) || dirs::home_dir().as_deref() == Some(folder));
            if is_inherited || entry.file_name() == ".git" {
                continue;
            }
            match only {
                _ if root.starts_with(&original) => {}
                None => ensure_link(&link, &original)?,
                Some(_) if entry.file_name() == ".cargo" => duplicate(&original, &link)?,
                Some(_) => continue,
            }
            wanted.insert(link);
        }
        for entry in fs::read_dir(&ours)?.flatten() {
            if !wanted.contains(&entry.path()) && entry.file_type()?.is_symlink() {
                fs::remove_file(entry.path())?;
            }
        }
    }
    let is_beside = |it: &&PathBuf| !it.starts_with(root) && !root.starts_with(it);
    for neighbour in only.into_iter().flatten().filter(is_beside) {
        let ours = mirrored(mirror, neighbour);
        fs::create_dir_all(ours.parent().unwrap_or(mirror))?;
        duplicate(neighbour, &ours)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resumed_copy_keeps_times_and_products_and_sees_its_neighbours() {
        let (outer, home) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let root = outer.path().canonicalize().unwrap().join("project");
        fs::create_dir(&root).unwrap();
        for path in ["same.rs", "edited.rs", "../beside.txt"] {
            fs::write(root.join(path), "text").unwrap();
        }
        let resume = || {
            let snapshot = Arc::new(Snapshot::take(&root, &root, &[]).unwrap());
            ProjectCopy::resume(
                snapshot,
                home.path(),
                0,
                &[root.join("Cargo.lock")],
                Vec::new,
            )
            .unwrap()
        };
        let mut first = resume();
        first.write("edited.rs", b"edit").unwrap();
        fs::write(first.locate("Cargo.lock"), "lock").unwrap();
        let same = fs::File::open(first.locate("same.rs")).unwrap();
        same.set_modified(SystemTime::UNIX_EPOCH).unwrap();

        let second = resume();
        let read = |path| fs::read_to_string(second.locate(path)).unwrap();
        assert_eq!(
            ["edited.rs", "../beside.txt", "Cargo.lock"].map(read),
            ["text", "text", "lock"]
        );
        let modified = second.locate("same.rs").metadata().unwrap().modified();
        assert_eq!(modified.unwrap(), SystemTime::UNIX_EPOCH);
    }
}
