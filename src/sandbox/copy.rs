//! One worker's private copy of the project.

mod home;
mod leavings;
mod reads;
mod repository;
mod resume;

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::scratch::remove_tree;
use super::snapshot::{Entry, Kind, Stamp};
use super::{Launch, Snapshot, orphans};
use crate::model::{Error, IoContext, Result};
use home::PrivateHome;
pub use leavings::Leavings;
use reads::Reads;
use repository::PrivateRepository;

/// With less room than this, a failing test says more about the disk than about the mutant.
const LEAST_FREE_BYTES: u64 = 4 << 20;
/// Set in commit hooks, where they would lead a test's `git` to the user's repository.
const GIT_VARIABLES: &[&str] = &[
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_WORK_TREE",
];

#[derive(Debug)]
pub struct ProjectCopy {
    snapshot: Arc<Snapshot>,
    worker: usize,
    root: PathBuf,
    temp: PathBuf,
    /// Each file as it was when last copied.
    stamps: HashMap<PathBuf, Stamp>,
    /// What edited files hold in place of the original.
    edits: HashMap<PathBuf, Vec<u8>>,
    /// Files that are no part of the project, and that `repair` leaves in place.
    adopted: HashSet<PathBuf>,
    reads: Reads,
    /// By the folder that holds each.
    repositories: HashMap<PathBuf, PrivateRepository>,
    /// `None` for a copy that is built in, since build tools go by the paths in `HOME`.
    home: Option<PrivateHome>,
}

impl ProjectCopy {
    /// Copies the project into `home`, a folder for this worker alone.
    pub fn lay(snapshot: Arc<Snapshot>, home: &Path, worker: usize) -> Result<Self> {
        // Tests may look at the name of the project's folder.
        let name = snapshot.root().file_name().unwrap_or("project".as_ref());
        let mut copy = Self {
            root: home.join("copy").join(name),
            temp: home.join("tmp"),
            snapshot,
            worker,
            stamps: HashMap::new(),
            edits: HashMap::new(),
            adopted: HashSet::new(),
            reads: Reads::default(),
            repositories: HashMap::new(),
            home: Some(PrivateHome::new(home.join("home"))),
        };
        copy.repair()?;
        Ok(copy)
    }

    /// The copy of the snapshot's root.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn worker(&self) -> usize {
        self.worker
    }

    /// The copy of `path`, which is relative to the project folder.
    pub fn locate(&self, path: &str) -> PathBuf {
        // Collecting drops the `.` and the trailing slash of the project folder itself.
        self.root
            .join(self.snapshot.project())
            .join(path)
            .components()
            .collect()
    }

    /// The copy of an absolute path of the user's, or that path where copies have none.
    pub fn counterpart(&self, original: &Path) -> PathBuf {
        match original.strip_prefix(self.snapshot.root()) {
            Ok(relative) if self.snapshot.copies(original) => {
                self.root.join(relative).components().collect()
            }
            _ => original.to_owned(),
        }
    }

    /// Gives a child this worker's folders and number.
    pub fn isolate(&self, mut launch: Launch) -> Launch {
        if let Some(home) = &self.home {
            launch = launch.env("HOME", home.folder());
        }
        GIT_VARIABLES
            .iter()
            .fold(launch, Launch::env_remove)
            .env("TMPDIR", &self.temp)
            .env("FANG_WORKER", self.worker.to_string())
    }

    /// Replaces a file, named relative to the project folder, until the next `repair`.
    pub fn write(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        let relative = self.snapshot.project().join(path);
        // Only listed files qualify, and the list never passes through a link.
        if !matches!(
            self.snapshot.find(&relative),
            Some(Entry {
                kind: Kind::File(_),
                ..
            })
        ) {
            return Err(Error::new(
                format!("{path} is behind a link, or in a folder that fang does not copy"),
                "Leave it out with --exclude, or name the file that the link points to.",
            ));
        }
        self.stamps.remove(&relative);
        self.edits.insert(relative.clone(), bytes.to_vec());
        let written = self.ensure_file(&relative).map(drop);
        written.or_cannot("write", &self.root.join(relative))
    }

    /// Undoes all edits and whatever tests did, and returns the files that were put back.
    pub fn repair(&mut self) -> Result<Vec<PathBuf>> {
        for (edited, _) in self.edits.drain() {
            self.stamps.remove(&edited);
        }
        self.tidy()
    }

    /// Like `repair`, but edits stay.
    pub fn tidy(&mut self) -> Result<Vec<PathBuf>> {
        orphans::sweep_worker(&self.root, &self.temp);
        for folder in [&self.root, &self.temp] {
            ensure_folder(folder).or_cannot("create", folder)?;
        }
        if let Some(home) = &self.home {
            home.ensure().or_cannot("create", home.folder())?;
        }
        let snapshot = Arc::clone(&self.snapshot);
        let mut restored = Vec::new();
        for entry in &snapshot.entries {
            let path = self.root.join(&entry.path);
            let original = || snapshot.root().join(&entry.path);
            match &entry.kind {
                Kind::Folder => ensure_folder(&path),
                Kind::Installed => ensure_link(&path, &original()),
                Kind::Link(target) => ensure_link(&path, &self.link_target(&entry.path, target)),
                Kind::File(_) => self.ensure_file(&entry.path).map(|copied| {
                    restored.extend(copied.then(|| path.clone()));
                }),
            }
            .or_cannot("copy the project to", &path)?;
        }
        for stray in self.strays() {
            remove_tree(&stray).or_cannot("remove", &stray)?;
        }
        for folder in &snapshot.repositories {
            let (original, copy) = (snapshot.root().join(folder), self.root.join(folder));
            let repository = self.repositories.entry(copy.clone()).or_default();
            let laid = repository.ensure(&original, &copy);
            laid.or_cannot("copy the repository to", &copy)?;
        }
        ensure_room(&self.temp, LEAST_FREE_BYTES).or_cannot("run tests in", &self.root)?;
        Ok(restored)
    }

    /// The user's files whose copies have been read since the last call, as of the last `tidy`.
    /// A file system may record none at all.
    pub fn take_reads(&mut self) -> Vec<PathBuf> {
        let reads = self.reads.take().into_iter();
        reads.map(|file| self.snapshot.root().join(file)).collect()
    }

    fn strays(&self) -> Vec<PathBuf> {
        let entries = self.snapshot.entries.iter();
        let folders = entries.filter(|entry| matches!(entry.kind, Kind::Folder));
        let folders = folders.map(|entry| self.root.join(&entry.path));
        let is_listed = |path: &Path| {
            let relative = path.strip_prefix(&self.root);
            relative.is_ok_and(|relative| self.snapshot.find(relative).is_some())
                || self.home.as_ref().is_some_and(|home| home.holds(path))
        };
        let is_repository = |path: &Path| {
            let holder = path.parent().filter(|_| path.ends_with(".git"));
            holder.is_some_and(|holder| self.repositories.contains_key(holder))
        };
        folders
            .chain([self.root.clone(), self.temp.clone()])
            .chain(self.home.as_ref().map(|home| home.folder().to_owned()))
            .flat_map(|folder| fs::read_dir(folder).into_iter().flatten().flatten())
            .filter(|found| found.file_name() != "__pycache__")
            .map(|found| found.path())
            .filter(|path| !is_repository(path))
            .filter(|path| !is_listed(path) && !self.adopted.contains(path))
            .collect()
    }

    /// Says whether the file had to be copied.
    fn ensure_file(&mut self, relative: &Path) -> std::io::Result<bool> {
        let file = self.root.join(relative);
        let stamp = || file.symlink_metadata().map(|found| Stamp::of(&found));
        if let Ok(found) = file.symlink_metadata() {
            self.reads.check(relative, &found);
            if self.stamps.get(relative) == Some(&Stamp::of(&found)) {
                return Ok(false);
            }
        }
        remove_tree(&file)?;
        let original = self.snapshot.root().join(relative);
        let copied = match self.edits.get(relative) {
            Some(bytes) => {
                fs::write(&file, bytes)?;
                fs::set_permissions(&file, original.metadata()?.permissions())?;
                reads::mark_as_new(&file)
            }
            // Some systems copy the old time too, and a build would then miss the change.
            None => fs::copy(original, &file).and_then(|_| reads::mark_as_new(&file)),
        };
        match copied {
            // The tests could not have read it either.
            Err(error)
                if !self.edits.contains_key(relative)
                    && matches!(
                        error.kind(),
                        ErrorKind::NotFound | ErrorKind::PermissionDenied
                    ) =>
            {
                Ok(false)
            }
            copied => {
                copied?;
                self.stamps.insert(relative.to_owned(), stamp()?);
                Ok(true)
            }
        }
    }

    /// Links within the project stay within the copy; others keep pointing where they did.
    fn link_target(&self, link: &Path, target: &Path) -> PathBuf {
        let mut absolute = self.snapshot.root().join(link);
        absolute.pop();
        for component in target.components() {
            match component {
                Component::ParentDir => drop(absolute.pop()),
                Component::CurDir => {}
                other => absolute.push(other),
            }
        }
        match absolute.strip_prefix(self.snapshot.root()) {
            Ok(_) if target.is_relative() => target.to_owned(),
            Ok(inside) => self.root.join(inside),
            Err(_) => absolute,
        }
    }
}

pub(super) fn ensure_room(folder: &Path, bytes: u64) -> std::io::Result<()> {
    let disk = rustix::fs::statvfs(folder)?;
    // Some file systems report no size at all.
    if disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < bytes {
        return Err(std::io::Error::new(
            ErrorKind::StorageFull,
            "the disk is full",
        ));
    }
    Ok(())
}

fn ensure_folder(path: &Path) -> std::io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() && found.permissions().mode() & 0o700 == 0o700 => Ok(()),
        Ok(found) if found.is_dir() => fs::set_permissions(path, fs::Permissions::from_mode(0o755)),
        _ => remove_tree(path).and_then(|()| fs::create_dir_all(path)),
    }
}

fn ensure_link(path: &Path, target: &Path) -> std::io::Result<()> {
    if fs::read_link(path).is_ok_and(|found| found == target) {
        return Ok(());
    }
    remove_tree(path)?;
    symlink(target, path)
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Fixture {
        project: tempfile::TempDir,
        copy: ProjectCopy,
        _home: tempfile::TempDir,
    }

    fn fixture() -> Fixture {
        let (project, home) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let root = project.path();
        for (path, text) in [
            ("src/m.py", "a + b"),
            ("data.txt", "data"),
            (".venv/pyvenv.cfg", ""),
        ] {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), text).unwrap();
        }
        symlink(root.join("src"), root.join("alias")).unwrap();
        let snapshot = Arc::new(Snapshot::take(root, root, &[]).unwrap());
        let copy = ProjectCopy::lay(snapshot, home.path(), 0).unwrap();
        Fixture {
            project,
            copy,
            _home: home,
        }
    }

    fn read(path: PathBuf) -> String {
        fs::read_to_string(path).unwrap()
    }

    #[test]
    fn repair_undoes_edits_and_damage() {
        let Fixture { copy, .. } = &mut fixture();
        copy.write("src/m.py", b"a - b").unwrap();
        fs::remove_file(copy.locate("data.txt")).unwrap();
        fs::write(copy.locate("src/litter"), "").unwrap();
        copy.repair().unwrap();
        assert_eq!(read(copy.locate("src/m.py")), "a + b");
        assert_eq!(read(copy.locate("data.txt")), "data");
        assert!(!copy.locate("src/litter").exists());
    }

    #[test]
    fn tidying_keeps_an_edit_even_if_a_test_overwrote_it() {
        let Fixture { copy, .. } = &mut fixture();
        copy.write("src/m.py", b"a - b").unwrap();
        fs::write(copy.locate("src/m.py"), "overwritten").unwrap();
        copy.tidy().unwrap();
        assert_eq!(read(copy.locate("src/m.py")), "a - b");
    }

    #[test]
    fn a_disk_without_room_is_an_error() {
        let temp = std::env::temp_dir();
        assert_eq!(
            ensure_room(&temp, u64::MAX).unwrap_err().kind(),
            ErrorKind::StorageFull
        );
        ensure_room(&temp, 1).unwrap();
    }

    #[test]
    fn leavings_are_put_back_as_they_were() {
        let Fixture { copy, .. } = &mut fixture();
        fs::create_dir(copy.locate("state")).unwrap();
        fs::write(copy.locate("state/app.db"), "empty").unwrap();
        fs::write(copy.locate("data.txt"), "rewritten").unwrap();
        let leavings = copy.leavings().unwrap();
        fs::write(copy.locate("state/app.db"), "rows").unwrap();
        copy.tidy().unwrap();
        assert!(!copy.locate("state").exists());
        copy.put_back(&leavings).unwrap();
        assert_eq!(read(copy.locate("state/app.db")), "empty");
        assert_eq!(read(copy.locate("data.txt")), "rewritten");
    }

    #[test]
    fn links_lead_into_the_copy_and_are_never_written_through() {
        let Fixture { project, copy, .. } = &mut fixture();
        copy.write("src/m.py", b"a - b").unwrap();
        assert_eq!(read(copy.locate("alias/m.py")), "a - b");
        assert!(copy.write("alias/m.py", b"").is_err());
        assert!(copy.write(".venv/pyvenv.cfg", b"x").is_err());
        assert_eq!(read(project.path().join("src/m.py")), "a + b");
    }
}
