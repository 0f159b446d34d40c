//! A temp folder that is locked while in use, so that a later run can sweep it after a crash.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use bytesize::ByteSize;

use super::copy::ensure_room;
use super::paths::{self, real_path};
use crate::model::{Error, IoContext, Result};

const PREFIX: &str = "fang-run-";
const LOCK: &str = "lock";

#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
    _lock: File,
}

impl Scratch {
    /// `project` is the folder that will be copied, which must not hold its own copies.
    pub fn create(project: &Path, work_dir: Option<&Path>) -> Result<Self> {
        let temp = real_path(&work_dir.map_or_else(std::env::temp_dir, Path::to_owned));
        if temp.starts_with(project) {
            return Err(Error::new(
                format!("the temp folder {} is inside the project", temp.display()),
                "Give --work-dir, or TMPDIR, a folder outside it.",
            ));
        }
        if work_dir.is_some() {
            fs::create_dir_all(&temp).or_cannot("create", &temp)?;
        }
        Self::create_in(&temp).or_cannot("create a folder in", &temp)
    }

    fn create_in(temp: &Path) -> std::io::Result<Self> {
        sweep(temp);
        let private = fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new()
            .prefix(PREFIX)
            .permissions(private)
            .tempdir_in(temp)?;
        // The lock gets its name only once it is held, or another run's sweep could take it first.
        let unnamed = folder.path().join("locking");
        let lock = File::create(&unnamed)?;
        lock.lock()?;
        fs::rename(unnamed, folder.path().join(LOCK))?;
        Ok(Self {
            path: folder.keep(),
            _lock: lock,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Finds out before the slow part that the copies would not fit.
    pub fn has_room_for(&self, bytes: u64) -> Result<()> {
        ensure_room(&self.path, bytes).map_err(|_| {
            let disk = self.path.parent().unwrap_or(&self.path).display();
            Error::new(
                format!("the workers' copies need {}, which {disk} does not have", ByteSize(bytes)),
                "Leave big folders out with --copy-exclude, lower --jobs, or give --work-dir a larger disk.",
            )
        })
    }

    /// A folder in this one, without whatever it held before.
    pub fn empty_folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.path.join(name);
        let is_open = |it: fs::Metadata| it.is_dir() && it.mode() & 0o700 == 0o700;
        if folder.symlink_metadata().is_ok_and(is_open) && paths::entries(&folder).next().is_none()
        {
            return Ok(folder);
        }
        let made = remove_tree(&folder).and_then(|()| fs::create_dir(&folder));
        made.or_cannot("create", &folder).map(|()| folder)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = remove_tree(&self.path);
    }
}

fn sweep(temp: &Path) {
    let me = rustix::process::geteuid().as_raw();
    for entry in paths::entries(temp) {
        if entry
            .file_name()
            .as_encoded_bytes()
            .starts_with(PREFIX.as_bytes())
            && entry
                .metadata()
                .is_ok_and(|found| found.is_dir() && found.uid() == me)
            && let Ok(lock) = File::open(entry.path().join(LOCK))
            && lock.try_lock().is_ok()
        {
            let _ = remove_tree(&entry.path());
        }
    }
}

/// Removes a file, link or folder, even where a test took away the permission to.
pub(super) fn remove_tree(path: &Path) -> std::io::Result<()> {
    let Ok(found) = path.symlink_metadata() else {
        return Ok(());
    };
    if !found.is_dir() {
        return fs::remove_file(path);
    }
    fs::remove_dir_all(path).or_else(|_| {
        fs::set_permissions(path, fs::Permissions::from_mode(0o700))?;
        for entry in fs::read_dir(path)? {
            remove_tree(&entry?.path())?;
        }
        fs::remove_dir(path)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_that_would_not_fit_are_refused() {
        let temp = tempfile::tempdir().unwrap();
        let scratch = Scratch::create_in(temp.path()).unwrap();
        scratch.has_room_for(1).unwrap();
        let refusal = scratch.has_room_for(u64::MAX).unwrap_err();
        assert!(refusal.to_string().contains("copies need"));
    }

    #[test]
    fn abandoned_folders_are_swept_and_busy_ones_kept() {
        let temp = tempfile::tempdir().unwrap();
        let abandoned = temp.path().join(format!("{PREFIX}old"));
        fs::create_dir(&abandoned).unwrap();
        fs::write(abandoned.join(LOCK), "").unwrap();
        let busy = Scratch::create_in(temp.path()).unwrap();
        let _next = Scratch::create_in(temp.path()).unwrap();
        assert!(!abandoned.exists());
        assert!(busy.path().exists());
    }
}
