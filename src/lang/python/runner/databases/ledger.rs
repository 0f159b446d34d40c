//! The names of a run's test databases, kept where a later run finds them if this one is killed.
//!
//! A run has a folder with an empty file for each database, and holds a lock in it while it lives.
//! Nothing is ever dropped for its name alone, so a run on another machine loses nothing.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

const LOCK: &str = "lock";

pub struct Ledger {
    /// The folder's name, and how the name of each database starts.
    prefix: String,
    /// Each is a digest of a server's address, and a database's name.
    entries: BTreeSet<(String, String)>,
    lock: Option<File>,
}

/// Not the cache directory, which people empty, and which CI carries to other machines.
fn home() -> Option<PathBuf> {
    let state = dirs::state_dir().or_else(dirs::data_local_dir)?;
    Some(state.join("fang/databases"))
}

impl Ledger {
    /// Nothing is written before the first database is added.
    pub fn new(prefix: &str) -> Self {
        Self {
            prefix: prefix.to_owned(),
            entries: BTreeSet::new(),
            lock: None,
        }
    }

    /// The ledgers whose lock nobody holds.
    pub fn of_ended_runs() -> impl Iterator<Item = Self> {
        let folders = home().into_iter().flat_map(fs::read_dir).flatten();
        folders.flatten().filter_map(|folder| {
            let lock = File::options().write(true).open(folder.path().join(LOCK));
            let lock = lock.ok().filter(|lock| lock.try_lock().is_ok())?;
            let mut ledger = Self::new(folder.file_name().to_str()?);
            for file in fs::read_dir(folder.path()).ok()?.flatten() {
                let file = file.file_name();
                let entry = file.to_str().and_then(|file| file.split_once('-'));
                if let Some((server, name)) = entry.filter(|it| ledger.may_hold(it.0, it.1)) {
                    ledger.entries.insert((server.to_owned(), name.to_owned()));
                }
            }
            ledger.lock = Some(lock);
            Some(ledger)
        })
    }

    /// Both words become part of a path, and the name part of a statement.
    fn may_hold(&self, server: &str, name: &str) -> bool {
        let is_plain = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        is_plain(server) && is_plain(name) && name.starts_with(&self.prefix)
    }

    /// False for a name that is not this run's.
    pub fn add(&mut self, server: &str, name: &str) -> bool {
        let is_own = self.may_hold(server, name);
        if is_own && self.entries.insert((server.to_owned(), name.to_owned())) {
            // Without a home folder to write to, the run still drops its own databases.
            let _ = self.write(server, name);
        }
        is_own
    }

    fn write(&mut self, server: &str, name: &str) -> io::Result<()> {
        let folder = self.folder().ok_or(io::ErrorKind::NotFound)?;
        if self.lock.is_none() {
            fs::create_dir_all(&folder)?;
            // The lock gets its name only once it is held, or the run could pass for ended.
            let unnamed = folder.join("locking");
            let lock = File::create(&unnamed)?;
            lock.lock()?;
            fs::rename(unnamed, folder.join(LOCK))?;
            self.lock = Some(lock);
        }
        File::create(folder.join(format!("{server}-{name}"))).map(drop)
    }

    pub fn names_on(&self, server: &str) -> Vec<String> {
        let entries = self.entries.iter().filter(|entry| entry.0 == server);
        entries.map(|entry| entry.1.clone()).collect()
    }

    /// Forgets a database that is gone.
    pub fn strike(&mut self, server: &str, name: &str) {
        self.entries.remove(&(server.to_owned(), name.to_owned()));
        let Some(folder) = self.folder() else { return };
        let _ = fs::remove_file(folder.join(format!("{server}-{name}")));
        if self.entries.is_empty() {
            let _ = fs::remove_file(folder.join(LOCK));
            // NFS keeps a deleted file in its folder for as long as it is open.
            self.lock = None;
            let _ = fs::remove_dir(folder);
        }
    }

    fn folder(&self) -> Option<PathBuf> {
        Some(home()?.join(&self.prefix))
    }
}
