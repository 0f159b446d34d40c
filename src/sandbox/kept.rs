//! A folder in the user's cache directory that outlives the run, so that builds and copies can
//! be reused.

pub mod clean;
mod private_files;

use std::cmp::Reverse;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::paths::{self, real_path};
use super::scratch::remove_tree;
use super::{Snapshot, copy};

const LOCK: &str = "lock";
/// Holds the path of the folder that the kept one serves.
const ORIGIN: &str = "origin";
/// Holds the folder's size as its last run left it.
const SIZE: &str = "size";
/// For the builds of all projects but the one that is being run.
const MOST_BYTES: u64 = 20 << 30;
const LONGEST_IDLE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

#[derive(Debug)]
pub struct Kept {
    path: PathBuf,
    /// Of each copy that it holds.
    copy_bytes: u64,
    _lock: File,
}

impl Kept {
    /// The folder of one language for `origin`, or a further one while another run holds that.
    /// `None` if the cache directory cannot be used, or is inside what will be copied.
    pub fn open(
        origin: &Path,
        language: &str,
        copied: &Snapshot,
        work_dir: Option<&Path>,
    ) -> Option<Self> {
        let home = home(work_dir).filter(|home| !home.starts_with(copied.root()))?;
        let mut kept = Self::open_in(&home, origin, language).ok()?;
        private_files::restore(&kept.path, copied.root()).ok()?;
        kept.copy_bytes = copied.bytes();
        Some(kept)
    }

    fn open_in(home: &Path, origin: &Path, language: &str) -> io::Result<Self> {
        sweep(home, origin, MOST_BYTES);
        clear_after_killed_runs(home);
        let origin = origin.as_os_str().as_bytes();
        let name = blake3::hash(origin).to_hex();
        let mut number = 0;
        loop {
            let path = home.join(format!("{}-{language}-{number}", &name[..12]));
            fs::create_dir_all(&path)?;
            // During a run, copies hold git-ignored files too, such as `.env`.
            fs::set_permissions(&path, fs::Permissions::from_mode(0o700))?;
            let lock = File::create(path.join(LOCK))?;
            match lock.try_lock() {
                Ok(()) => {
                    fs::write(path.join(ORIGIN), origin)?;
                    return Ok(Self {
                        path,
                        copy_bytes: 0,
                        _lock: lock,
                    });
                }
                Err(fs::TryLockError::WouldBlock) => number += 1,
                Err(fs::TryLockError::Error(error)) => return Err(error),
            }
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Counting those that it holds already.
    pub fn has_room_for(&self, copies: usize) -> bool {
        let missing = (copies as u64).saturating_sub(self.copies());
        copy::ensure_room(&self.path, missing.saturating_mul(self.copy_bytes)).is_ok()
    }

    fn copies(&self) -> u64 {
        let worker_dirs = paths::entries(&self.path);
        (worker_dirs.filter(|it| it.path().join(copy::FOLDER).exists())).count() as u64
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        private_files::remove(&self.path);
        let mut walk = ignore::WalkBuilder::new(&self.path);
        walk.filter_entry(|it| it.depth() != 2 || it.file_name() != copy::FOLDER);
        let entries = walk.standard_filters(false).build().flatten();
        let files = entries
            .flat_map(|it| it.metadata())
            .filter(|it| it.is_file());
        let bytes = files.map(|file| file.len()).sum::<u64>() + self.copies() * self.copy_bytes;
        let _ = fs::write(self.path.join(SIZE), bytes.to_string());
    }
}

fn home(work_dir: Option<&Path>) -> Option<PathBuf> {
    Some(real_path(&match work_dir {
        Some(folder) => folder.join("fang-builds"),
        None => dirs::cache_dir()?.join("fang"),
    }))
}

/// Removes private files from every project's kept copies, where a killed run has left them.
fn clear_after_killed_runs(home: &Path) {
    let folders = paths::entries(home);
    for folder in folders.map(|it| it.path()) {
        if !private_files::are_removed(&folder)
            && folder.join(ORIGIN).exists()
            && let Ok(lock) = File::open(folder.join(LOCK))
            && lock.try_lock().is_ok()
        {
            private_files::remove(&folder);
        }
    }
}

/// Removes the folders of other projects than `own`: those that are gone or long unused, and
/// the least recently used beyond `most_bytes`.
fn sweep(home: &Path, own: &Path, most_bytes: u64) {
    let folders = paths::entries(home);
    let with_origin = |folder: PathBuf| {
        let used = folder.join(ORIGIN).metadata().ok()?.modified().ok()?;
        Some((Reverse(used), fs::read(folder.join(ORIGIN)).ok()?, folder))
    };
    let mut folders = Vec::from_iter(folders.filter_map(|it| with_origin(it.path())));
    folders.sort();
    let mut bytes = 0;
    for (Reverse(used), origin, folder) in folders {
        let origin = Path::new(OsStr::from_bytes(&origin));
        if origin == own {
            continue;
        }
        let size = fs::read_to_string(folder.join(SIZE)).unwrap_or_default();
        let total = size.parse().unwrap_or(0_u64).saturating_add(bytes);
        let is_idle = used.elapsed().is_ok_and(|idle| idle > LONGEST_IDLE);
        if origin.exists() && !is_idle && total <= most_bytes {
            bytes = total;
        } else if let Ok(lock) = File::open(folder.join(LOCK))
            && lock.try_lock().is_ok()
        {
            let _ = remove_tree(&folder);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_builds_of_other_projects_are_bounded() {
        let [home, one, other] = [(); 3].map(|()| tempfile::tempdir().unwrap());
        let built = |project: &tempfile::TempDir| {
            let kept = Kept::open_in(home.path(), project.path(), "rust").unwrap();
            fs::write(kept.path().join("build"), [0; 5000]).unwrap();
            kept.path().to_owned()
        };
        let folders = [built(&one), built(&other)];
        sweep(home.path(), one.path(), 6000);
        assert_eq!(folders.each_ref().map(|it| it.exists()), [true, true]);
        sweep(home.path(), one.path(), 4000);
        assert_eq!(folders.each_ref().map(|it| it.exists()), [true, false]);
    }

    #[test]
    fn only_the_missing_copies_need_room() {
        let (home, project) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let mut kept = Kept::open_in(home.path(), project.path(), "python").unwrap();
        kept.copy_bytes = u64::MAX / 4;
        fs::create_dir_all(kept.path().join("0").join(copy::FOLDER)).unwrap();
        assert_eq!([1, 2].map(|it| kept.has_room_for(it)), [true, false]);
    }

    #[test]
    fn other_users_cannot_look_inside() {
        let (home, project) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let kept = Kept::open_in(home.path(), project.path(), "python").unwrap();
        let mode = kept.path().metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o077, 0);
    }

    #[test]
    fn a_busy_folder_is_not_shared_and_one_without_a_project_is_swept() {
        let (home, project) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let first = Kept::open_in(home.path(), project.path(), "rust").unwrap();
        let second = Kept::open_in(home.path(), project.path(), "rust").unwrap();
        assert_ne!(first.path(), second.path());

        let abandoned = home.path().join("abandoned-0");
        fs::create_dir(&abandoned).unwrap();
        fs::write(abandoned.join(LOCK), "").unwrap();
        fs::write(abandoned.join(ORIGIN), "/no/such/project").unwrap();
        project.close().unwrap();
        sweep(home.path(), home.path(), MOST_BYTES);
        assert!(!abandoned.exists());
        assert!(first.path().exists());
    }
}
