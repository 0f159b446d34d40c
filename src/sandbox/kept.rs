//! A folder in the user's cache directory that outlives the run, so that builds can be reused.

pub mod clean;

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::scratch::remove_tree;

const LOCK: &str = "lock";
/// Holds the path of the folder that the kept one serves.
const ORIGIN: &str = "origin";

#[derive(Debug)]
pub struct Kept {
    path: PathBuf,
    _lock: File,
}

impl Kept {
    /// The folder for `origin`, or a further one while another run holds that. `None` if the
    /// cache directory cannot be used, or is inside `root`, the folder that will be copied.
    pub fn open(origin: &Path, root: &Path) -> Option<Self> {
        let cache = dirs::cache_dir().filter(|cache| !cache.starts_with(root))?;
        let home = cache.join("fang");
        fs::create_dir_all(&home).ok()?;
        let home = home.canonicalize().ok()?;
        (!home.starts_with(root)).then(|| Self::open_in(&home, origin).ok())?
    }

    fn open_in(home: &Path, origin: &Path) -> io::Result<Self> {
        sweep(home);
        let origin = origin.as_os_str().as_bytes();
        let name = blake3::hash(origin).to_hex();
        let mut number = 0;
        loop {
            let path = home.join(format!("{}-{number}", &name[..12]));
            fs::create_dir_all(&path)?;
            let lock = File::create(path.join(LOCK))?;
            match lock.try_lock() {
                Ok(()) => {
                    fs::write(path.join(ORIGIN), origin)?;
                    return Ok(Self { path, _lock: lock });
                }
                Err(fs::TryLockError::WouldBlock) => number += 1,
                Err(fs::TryLockError::Error(error)) => return Err(error),
            }
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

/// Removes the folders of projects that are gone.
fn sweep(home: &Path) {
    for entry in fs::read_dir(home).into_iter().flatten().flatten() {
        let folder = entry.path();
        if let Ok(origin) = fs::read(folder.join(ORIGIN))
            && !Path::new(OsStr::from_bytes(&origin)).exists()
            && let Ok(lock) = File::open(folder.join(LOCK))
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
    fn a_busy_folder_is_not_shared_and_one_without_a_project_is_swept() {
        let (home, project) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let first = Kept::open_in(home.path(), project.path()).unwrap();
        let second = Kept::open_in(home.path(), project.path()).unwrap();
        assert_ne!(first.path(), second.path());

        let abandoned = home.path().join("abandoned-0");
        fs::create_dir(&abandoned).unwrap();
        fs::write(abandoned.join(LOCK), "").unwrap();
        fs::write(abandoned.join(ORIGIN), "/no/such/project").unwrap();
        project.close().unwrap();
        sweep(home.path());
        assert!(!abandoned.exists());
        assert!(first.path().exists());
    }
}
