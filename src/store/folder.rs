//! The `.fang/` folder, which ignores itself in git, and atomic writes into it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub fn locate(project: &Path, name: &str) -> PathBuf {
    project.join(".fang").join(name)
}

/// The folder, held against other runs for as long as this value lives.
pub struct Locked {
    path: PathBuf,
    _lock: File,
}

impl Locked {
    pub fn open(project: &Path) -> io::Result<Self> {
        let path = project.join(".fang");
        fs::create_dir_all(&path)?;
        let lock = File::open(&path)?;
        // Where the file system has no locks, writes are still atomic.
        let _ = lock.lock();
        let folder = Self { path, _lock: lock };
        if !folder.path.join(".gitignore").exists() {
            folder.write(".gitignore", b"*\n")?;
        }
        Ok(folder)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let usual = fs::Permissions::from_mode(0o666);
        let mut file = tempfile::Builder::new()
            .permissions(usual)
            .tempfile_in(&self.path)?;
        file.write_all(bytes)?;
        file.persist(self.path.join(name))?;
        Ok(())
    }
}
