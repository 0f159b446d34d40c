//! A worker's own `HOME`: links to all that is in the user's, so only what tests add is private.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::{ensure_folder, ensure_link};

#[derive(Debug)]
pub struct PrivateHome {
    folder: PathBuf,
    /// Each link with its target.
    links: BTreeMap<PathBuf, PathBuf>,
}

impl PrivateHome {
    pub fn new(folder: PathBuf) -> Self {
        let entries = dirs::home_dir().and_then(|home| fs::read_dir(home).ok());
        let link = |entry: fs::DirEntry| (folder.join(entry.file_name()), entry.path());
        Self {
            links: entries.into_iter().flatten().flatten().map(link).collect(),
            folder,
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn holds(&self, path: &Path) -> bool {
        self.links.contains_key(path)
    }

    pub fn ensure(&self) -> io::Result<()> {
        ensure_folder(&self.folder)?;
        let mut links = self.links.iter();
        links.try_for_each(|(link, target)| ensure_link(link, target))
    }
}
