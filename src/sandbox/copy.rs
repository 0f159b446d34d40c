//! One worker's private copy of the project.

mod fs_changes;
mod journal;
mod reads;
mod repository;
mod resume;
mod sync;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::scratch::remove_tree;
use super::snapshot::Kind;
use super::stamp::Stamp;
use super::{Launch, PrivateHome, Snapshot};
use crate::model::{Error, IoContext, Result};
pub use fs_changes::FsChanges;
use journal::Journal;
use reads::Reads;
use repository::PrivateRepository;
pub use resume::LastChange;

/// The folder in a worker's directory that holds the copy.
pub(super) const FOLDER: &str = "copy";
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
    dating: Dating,
    /// Each file as it was when last written, unless it is dated by its original.
    stamps: HashMap<PathBuf, Stamp>,
    /// Without a journal, any file may have changed.
    journal: Option<Journal>,
    /// Files whose edit has ended.
    released: BTreeSet<PathBuf>,
    /// What edited files hold in place of the original.
    edits: HashMap<PathBuf, Vec<u8>>,
    /// Files that are no part of the project, and that `repair` leaves in place.
    adopted: HashSet<PathBuf>,
    reads: Reads,
    /// By the folder that holds each.
    repositories: HashMap<PathBuf, PrivateRepository>,
    home: PrivateHome,
}

/// Which modification time a file gets as it is copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Dating {
    /// A time derived from the original's, by which a later run recognises the copy unread.
    ByOriginal,
    /// The current time, since cargo would otherwise miss the change.
    Anew,
    /// The current time, but a file that is there with the right content keeps its time.
    AnewIfChanged,
}

impl ProjectCopy {
    /// Writes nothing yet: the first `clean` creates the copy in `worker_dir`, reusing what an
    /// earlier run left there. `home` holds the worker's `HOME` and `TMPDIR`. Both folders are for
    /// this worker alone, and may be the same.
    pub fn new(snapshot: Arc<Snapshot>, worker_dir: &Path, home: &Path, worker: usize) -> Self {
        // Tests may look at the name of the project's folder.
        let name = snapshot.root().file_name().unwrap_or("project".as_ref());
        Self {
            root: worker_dir.join(FOLDER).join(name),
            temp: home.join("tmp"),
            snapshot,
            worker,
            dating: Dating::ByOriginal,
            stamps: HashMap::new(),
            journal: None,
            released: BTreeSet::new(),
            edits: HashMap::new(),
            adopted: HashSet::new(),
            reads: Reads::default(),
            repositories: HashMap::new(),
            home: PrivateHome::new(home.join("home")),
        }
    }

    /// Copies the project into `home`, a folder for this worker alone.
    pub fn create(snapshot: Arc<Snapshot>, home: &Path, worker: usize) -> Result<Self> {
        let mut copy = Self::new(snapshot, home, home, worker);
        copy.clean()?;
        Ok(copy)
    }

    /// The copy of the snapshot's root.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The worker's `TMPDIR`.
    pub fn temp(&self) -> &Path {
        &self.temp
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

    pub fn home(&self) -> &PrivateHome {
        &self.home
    }

    /// Gives a child this worker's folders and number.
    pub fn isolate(&self, launch: Launch) -> Launch {
        self.home.enter(self.isolate_build(launch))
    }

    /// Like `isolate`, but `HOME` stays the user's: a build may keep paths in it for later runs.
    pub fn isolate_build(&self, launch: Launch) -> Launch {
        GIT_VARIABLES
            .iter()
            .fold(launch, Launch::env_remove)
            .env("TMPDIR", &self.temp)
            .env("FANG_WORKER", self.worker.to_string())
    }

    /// Ends the processes that were started in this copy and have left their group.
    pub fn end_orphans(&self) {
        super::orphans::sweep_worker(&self.root, &self.temp);
    }

    /// Replaces a file, named relative to the project folder, until the next `repair`.
    pub fn write(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        let relative = self.snapshot.project().join(path);
        // Only listed files qualify, and the list never passes through a link.
        let Some(&Kind::File(original)) = self.snapshot.find(&relative).map(|it| &it.kind) else {
            return Err(Error::new(
                format!("{path} is behind a link, or in a folder that fang does not copy"),
                "Leave it out with --exclude, or name the file that the link points to.",
            ));
        };
        self.stamps.remove(&relative);
        self.edits.insert(relative.clone(), bytes.to_vec());
        let written = self.ensure_file(&relative, original).map(drop);
        written.or_cannot("write", &self.root.join(relative))
    }

    /// Undoes all edits and whatever tests did, and returns the files that were put back.
    pub fn repair(&mut self) -> Result<Vec<PathBuf>> {
        for (edited, _) in self.edits.drain() {
            self.stamps.remove(&edited);
            self.released.insert(edited);
        }
        self.clean()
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

pub(super) fn ensure_folder(path: &Path) -> std::io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() && found.permissions().mode() & 0o700 == 0o700 => Ok(()),
        Ok(found) if found.is_dir() => fs::set_permissions(path, fs::Permissions::from_mode(0o755)),
        _ => remove_tree(path).and_then(|()| fs::create_dir_all(path)),
    }
}

pub(super) fn ensure_link(path: &Path, target: &Path) -> std::io::Result<()> {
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
        let copy = ProjectCopy::create(snapshot, home.path(), 0).unwrap();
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
    fn a_copy_with_a_journal_is_repaired_after_any_damage() {
        let (project, home) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let root = project.path();
        fs::create_dir(root.join("data")).unwrap();
        (0..200).for_each(|it| fs::write(root.join(format!("data/{it}")), "data").unwrap());
        let snapshot = Arc::new(Snapshot::take(root, root, &[]).unwrap());
        let mut copy = ProjectCopy::create(snapshot, home.path(), 0).unwrap();
        let (data, moved) = (copy.locate("data"), copy.locate("moved"));
        let damages: [&dyn Fn() -> std::io::Result<()>; 6] = [
            &|| fs::write(data.join("7"), "DATA"),
            &|| fs::rename(data.join("7"), &moved),
            &|| fs::create_dir_all(moved.join("deep")),
            &|| fs::rename(&data, &moved),
            &|| fs::remove_file(data.join("7")),
            &|| fs::hard_link(data.join("7"), &moved).and_then(|()| fs::write(&moved, "DATA")),
        ];
        for damage in damages {
            let before = copy.last_change();
            damage().unwrap();
            assert!(copy.journal.is_none() || copy.last_change() != before);
            copy.clean().unwrap();
            assert_eq!(read(data.join("7")), "data");
            assert!(!moved.exists());
        }
        copy.write("data/7", b"edit").unwrap();
        copy.clean().unwrap();
        assert_eq!(copy.repair().unwrap(), [data.join("7")]);
        assert_eq!(read(data.join("7")), "data");
    }

    #[test]
    fn cleaning_keeps_an_edit_even_if_a_test_overwrote_it() {
        let Fixture { copy, .. } = &mut fixture();
        copy.write("src/m.py", b"a - b").unwrap();
        fs::write(copy.locate("src/m.py"), "overwritten").unwrap();
        copy.clean().unwrap();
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
    fn changes_are_put_back_as_they_were() {
        let Fixture { copy, .. } = &mut fixture();
        fs::create_dir(copy.locate("state")).unwrap();
        fs::write(copy.locate("state/app.db"), "empty").unwrap();
        fs::write(copy.locate("data.txt"), "rewritten").unwrap();
        let fs_changes = copy.fs_changes().unwrap();
        fs::write(copy.locate("state/app.db"), "rows").unwrap();
        copy.clean().unwrap();
        assert!(!copy.locate("state").exists());
        copy.put_back(&fs_changes).unwrap();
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
