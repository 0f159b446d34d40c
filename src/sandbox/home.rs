//! A worker's own `HOME`: links to all that is in the user's, so only what tests add is private.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use super::copy::{ensure_folder, ensure_link};
use super::duplicate::duplicate;
use super::paths;
use super::scratch::remove_tree;
use super::{Launch, confine};

/// Where there may be no links, the settings files up to this size are copied.
const LARGEST_SETTINGS_FILE: u64 = 64 << 10;
/// The modification time of a folder that was reset. It is in 2001, since zip files start at 1980.
const RESET_TIME: Duration = Duration::from_secs(1_000_000_000);
/// Tools that keep their installations in the user's home, by the variable that says where.
const INSTALLATIONS: &[(&str, &str)] = &[
    ("CARGO_HOME", ".cargo"),
    ("PYENV_ROOT", ".pyenv"),
    ("RUSTUP_HOME", ".rustup"),
    #[cfg(target_os = "linux")]
    ("PYTHONUSERBASE", ".local"),
];

#[derive(Debug)]
pub struct PrivateHome {
    folder: PathBuf,
    /// Each entry of the private home, with the user's entry that it stands for.
    entries: BTreeMap<PathBuf, PathBuf>,
    /// Entries that tests have added, and that `reset` leaves in place.
    kept: Mutex<HashSet<PathBuf>>,
    variables: Vec<(&'static str, PathBuf)>,
}

impl PrivateHome {
    pub fn new(folder: PathBuf) -> Self {
        // A killed run may have left one, with other links.
        let _ = remove_tree(&folder);
        let home = dirs::home_dir().unwrap_or_default();
        let is_settings_file = |entry: &fs::DirEntry| {
            let is_small = |it: fs::Metadata| it.is_file() && it.len() <= LARGEST_SETTINGS_FILE;
            entry.file_name().as_encoded_bytes().starts_with(b".")
                && entry.path().metadata().is_ok_and(is_small)
        };
        let entries = paths::entries(&home);
        let entries = entries.filter(|it| confine::is_available() || is_settings_file(it));
        let unset = INSTALLATIONS
            .iter()
            .filter(|it| std::env::var_os(it.0).is_none());
        let variables = unset.map(|&(name, folder)| (name, home.join(folder)));
        Self {
            entries: entries
                .map(|it| (folder.join(it.file_name()), it.path()))
                .collect(),
            variables: variables.filter(|(_, folder)| folder.exists()).collect(),
            kept: Mutex::default(),
            folder,
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn enter(&self, launch: Launch) -> Launch {
        launch
            .envs(self.variables.clone())
            .env("HOME", &self.folder)
    }

    /// Lets what tests have added so far stay, such as a download.
    pub fn keep_additions(&self) {
        let added = self.strays();
        self.kept.lock().extend(added);
    }

    /// Entries that tests have added since `keep_additions`.
    pub(super) fn strays(&self) -> Vec<PathBuf> {
        if self.is_untouched() {
            return Vec::new();
        }
        let kept = self.kept.lock();
        let listing = paths::entries(&self.folder);
        (listing.map(|it| it.path()))
            .filter(|it| !self.entries.contains_key(it) && !kept.contains(it))
            .collect()
    }

    /// Undoes whatever tests did to it.
    pub fn reset(&self) -> io::Result<()> {
        if self.is_untouched() {
            return Ok(());
        }
        ensure_folder(&self.folder)?;
        self.strays()
            .iter()
            .try_for_each(|stray| remove_tree(stray))?;
        let mut entries = self.entries.iter();
        entries.try_for_each(|(ours, theirs)| match confine::is_available() {
            true => ensure_link(ours, theirs),
            false => duplicate(theirs, ours),
        })?;
        fs::File::open(&self.folder)?.set_modified(SystemTime::UNIX_EPOCH + RESET_TIME)
    }

    /// Changing a link changes its folder's time, so that time tells. It does not for duplicates.
    fn is_untouched(&self) -> bool {
        let is_as_reset = |it: fs::Metadata| {
            it.mode() & 0o700 == 0o700
                && it.modified().ok() == Some(SystemTime::UNIX_EPOCH + RESET_TIME)
        };
        confine::is_available() && self.folder.symlink_metadata().is_ok_and(is_as_reset)
    }
}

impl Drop for PrivateHome {
    /// It may lie in a kept folder, and hold copies of the user's settings.
    fn drop(&mut self) {
        let _ = remove_tree(&self.folder);
    }
}
