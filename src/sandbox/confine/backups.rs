//! Copies of the files outside the project that mutants are allowed to change, put back at the end.
#![cfg_attr(not(target_os = "linux"), allow(dead_code, unused_variables))]

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::grants::Effect;
use crate::sandbox::paths;
use crate::sandbox::scratch::remove_tree;
use crate::sandbox::stamp::Stamp;

const PREFIX: &str = "fang-backup-";
/// Locked during the run, and gone once the user has been told of its folder.
const LOCK: &str = "lock";
const BEFORE: &str = "before";
const AFTER: &str = "after";
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

#[derive(Debug, Default)]
pub struct Backups {
    /// Made on first use, where it outlives a killed run.
    folder: Option<(PathBuf, File)>,
    saved: BTreeMap<PathBuf, Saved>,
}

#[derive(Debug)]
struct Saved {
    found: Metadata,
    /// The most that any mutant was allowed to do.
    effect: Effect,
}

impl Backups {
    /// To be called before each change. A folder that may go is saved with all that it holds.
    pub fn save(&mut self, path: &Path, effect: Effect) -> io::Result<()> {
        let Ok(found) = path.symlink_metadata() else {
            return Ok(());
        };
        if found.is_dir() && effect == Effect::Replace {
            fs::read_dir(path)?.try_for_each(|entry| self.save(&entry?.path(), effect))?;
        }
        if let Some(saved) = self.saved.get_mut(path) {
            saved.effect = effect.max(saved.effect);
            return Ok(());
        }
        if found.is_file() || found.is_symlink() {
            let backup = make_room(&self.folder()?.join(BEFORE), path)?;
            match found.is_file() {
                true => fs::copy(path, backup).map(drop)?,
                false => symlink(fs::read_link(path)?, backup)?,
            }
        }
        self.saved.insert(path.to_owned(), Saved { found, effect });
        Ok(())
    }

    /// Drops the backup of a file that the baseline writes again.
    pub fn forget(&mut self, path: &Path) {
        self.saved.remove(path);
    }

    /// Gives a notice for what the user may have to look at. `has_history` says whether a file
    /// holds more than the suite's last output, so that another program may have changed it too.
    pub fn restore(&mut self, has_history: impl Fn(&Path) -> bool) -> Vec<String> {
        let mut notices = left_by_killed_runs();
        let folder = self.folder.take();
        let top = folder.as_ref().map_or(Path::new(""), |(top, _)| top);
        let earlier = notices.len();
        for (path, saved) in std::mem::take(&mut self.saved) {
            let (shown, kept) = (path.display(), top.display());
            match saved.restore(&path, top, has_history(&path)) {
                Ok(false) => {}
                Ok(true) => notices.push(format!(
                    "Mutants changed {shown}, which the tests may write to, so fang has put it \
                     back. Both versions are in {kept}."
                )),
                Err(error) => notices.push(format!(
                    "Mutants may have changed {shown}, and fang could not put it back: {error}. \
                     The earlier version is in {kept}."
                )),
            }
        }
        if let Some((top, _lock)) = folder {
            let unwanted = if notices.len() > earlier {
                top.join(LOCK)
            } else {
                top
            };
            let _ = remove_tree(&unwanted);
        }
        notices
    }

    fn folder(&mut self) -> io::Result<&Path> {
        if self.folder.is_none() {
            let create = |home: PathBuf| {
                fs::create_dir_all(&home)?;
                let private = fs::Permissions::from_mode(0o700);
                tempfile::Builder::new()
                    .prefix(PREFIX)
                    .permissions(private)
                    .tempdir_in(home)
            };
            let [lasting, temp] = homes();
            let folder = create(lasting).or_else(|_| create(temp))?;
            let lock = File::create(folder.path().join(LOCK))?;
            lock.lock()?;
            self.folder = Some((folder.keep(), lock));
        }
        Ok(self.folder.as_ref().map_or(Path::new(""), |(top, _)| top))
    }
}

impl Saved {
    /// Puts the backup back. Returns true if it saved the version that it replaced.
    fn restore(&self, path: &Path, top: &Path, keeps_displaced: bool) -> io::Result<bool> {
        let now = path.symlink_metadata().ok();
        if self.found.is_dir() {
            fs::create_dir_all(path)?;
            let is_same = now.is_some_and(|it| it.permissions() == self.found.permissions());
            return match is_same {
                true => Ok(false),
                false => fs::set_permissions(path, self.found.permissions()).map(|()| false),
            };
        }
        let is_untouched = now
            .as_ref()
            .is_some_and(|it| Stamp::of(it) == Stamp::of(&self.found));
        if is_untouched || !(self.found.is_file() || self.found.is_symlink()) {
            return Ok(false);
        }
        let backup = make_room(&top.join(BEFORE), path)?;
        if now
            .as_ref()
            .is_some_and(|it| it.is_symlink() || self.found.is_symlink())
        {
            fs::remove_file(path)?;
        }
        if self.found.is_symlink() {
            return symlink(fs::read_link(backup)?, path).map(|()| false);
        }
        let mut has_displaced = false;
        if let Some(now) = now.filter(Metadata::is_file) {
            if now.permissions() != self.found.permissions() {
                fs::set_permissions(path, self.found.permissions())?;
            }
            // Others may append to a log too.
            let may_have_grown = self.effect == Effect::Append || now.len() == self.found.len();
            let length = self.found.len();
            if may_have_grown && digest(path, length)? == digest(&backup, length)? {
                return Ok(false);
            }
            ensure_unused(path)?;
            if keeps_displaced {
                has_displaced = fs::copy(path, make_room(&top.join(AFTER), path)?).map(|_| true)?;
            }
        }
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        fs::copy(backup, path)?;
        File::open(path)?.set_modified(self.found.modified()?)?;
        Ok(has_displaced)
    }
}

fn homes() -> [PathBuf; 2] {
    let state = dirs::state_dir().map_or_else(std::env::temp_dir, |it| it.join("fang"));
    [state, std::env::temp_dir()]
}

/// Gives one notice for each killed run's backups, and removes those named over 30 days ago.
fn left_by_killed_runs() -> Vec<String> {
    let folders = homes().into_iter().flat_map(|it| paths::entries(&it));
    let folders = folders.filter(|it| {
        it.file_name()
            .as_encoded_bytes()
            .starts_with(PREFIX.as_bytes())
    });
    let notice = |folder: PathBuf| {
        let age = folder.metadata().ok()?.modified().ok()?.elapsed().ok()?;
        let Ok(lock) = File::open(folder.join(LOCK)) else {
            let _ = (age > KEPT_FOR).then(|| remove_tree(&folder));
            return None;
        };
        // A run locks its folder before it saves anything.
        (folder.join(BEFORE).exists() && lock.try_lock().is_ok()).then_some(())?;
        fs::remove_file(folder.join(LOCK)).ok()?;
        Some(format!(
            "A run was killed while its mutants could change files that the tests write to. \
             The earlier versions are in {}.",
            folder.join(BEFORE).display()
        ))
    };
    folders.filter_map(|it| notice(it.path())).collect()
}

/// Creates the folders for the backup of `path` below `top`, and returns the backup's path.
fn make_room(top: &Path, path: &Path) -> io::Result<PathBuf> {
    let mirrored = paths::mirrored(top, path);
    fs::create_dir_all(mirrored.parent().unwrap_or(top)).map(|()| mirrored)
}

fn digest(file: &Path, length: u64) -> io::Result<blake3::Hash> {
    let mut hasher = blake3::Hasher::new();
    Ok(hasher
        .update_reader(File::open(file)?.take(length))?
        .finalize())
}

/// Rewriting a database under a program that has it open would damage it.
fn ensure_unused(file: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use std::os::fd::AsRawFd;
        /// `F_SETSIG`. The usual signal for a contested lease would end fang.
        const SET_SIGNAL: libc::c_int = 10;
        let file = File::open(file)?;
        // SAFETY: neither call takes a pointer. The lease ends as the file is closed.
        let lease = unsafe {
            libc::fcntl(file.as_raw_fd(), SET_SIGNAL, libc::SIGURG);
            libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, libc::F_WRLCK)
        };
        if lease < 0 && io::Error::last_os_error().kind() == io::ErrorKind::WouldBlock {
            return Err(io::Error::other("another program has it open"));
        }
    }
    Ok(())
}
