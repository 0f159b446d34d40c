//! A snapshot in which some files are as they were before a change.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Snapshot;
use super::snapshot::{Kind, SnapshotEntry};
use super::stamp::Original;
use crate::model::{IoContext, Result};

impl Snapshot {
    /// `files` are relative to the project folder, and those without bytes are left out. The others
    /// are written to `store`, which must outlive the copies. Links and what lies behind them stay.
    pub fn with_files(&self, files: &[(PathBuf, Option<Vec<u8>>)], store: &Path) -> Result<Self> {
        let mut other = self.clone();
        let entries = std::mem::take(&mut other.entries).into_iter();
        let mut entries = BTreeMap::from_iter(entries.map(|it| (it.path, it.kind)));
        let mut thinned = HashSet::new();
        for (number, (path, bytes)) in files.iter().enumerate() {
            let path = self.project().join(path);
            let folders = || path.ancestors().skip(1).filter(|it| *it != "");
            let is_other = |it: &Path| !matches!(entries.get(it), None | Some(Kind::Folder));
            let is_replaceable = match entries.get(&path) {
                Some(kind) => matches!(kind, Kind::File(_)),
                None => !self.root().join(&path).exists(),
            };
            if folders().any(is_other) || !is_replaceable {
                continue;
            }
            let source = store.join(number.to_string());
            match bytes {
                Some(bytes) => {
                    let write = || {
                        fs::write(&source, bytes)?;
                        if let Ok(now) = self.root().join(&path).metadata() {
                            fs::set_permissions(&source, now.permissions())?;
                        }
                        source.metadata()
                    };
                    let written = write().or_cannot("write", &source)?;
                    let original = Original::of(&written, SystemTime::now());
                    entries.extend(folders().map(|it| (it.to_owned(), Kind::Folder)));
                    entries.insert(path.clone(), Kind::File(original));
                }
                None => {
                    entries.remove(&path);
                    thinned.extend(folders().map(Path::to_owned));
                }
            }
            other.replaced.insert(path, source);
        }
        // A folder goes with its last file: cargo takes an empty one for a broken package.
        for (path, kind) in entries.into_iter().rev() {
            let holds_any = (other.entries.last()).is_some_and(|it| it.path.starts_with(&path));
            if holds_any || !thinned.contains(&path) {
                other.entries.push(SnapshotEntry { path, kind });
            }
        }
        other.entries.reverse();
        Ok(other)
    }
}
