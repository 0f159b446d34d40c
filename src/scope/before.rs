//! The files as they were before a diff.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use super::Revision;
use super::patch::FileDiff;
use crate::model::Result;

pub enum Before {
    Commit(Box<Revision>),
    /// By absolute path, the files that a diff from a file changes or deletes. It adds the others.
    Patch(BTreeMap<PathBuf, Vec<u8>>),
}

impl Before {
    /// The earlier bytes of a file that the diff lists, or `None` if it is new.
    pub fn read(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        match self {
            Self::Commit(revision) => revision.read(path),
            Self::Patch(files) => Ok(files.get(path).cloned()),
        }
    }

    pub fn commit(&self) -> Option<&Revision> {
        match self {
            Self::Commit(revision) => Some(revision),
            Self::Patch(_) => None,
        }
    }
}

impl fmt::Debug for Before {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Before")
    }
}

/// `text`, which the entry is known to fit, with the entry's hunks taken back.
pub fn reverted(entry: &FileDiff, text: &[u8]) -> Vec<u8> {
    let lines = Vec::from_iter(text.split_inclusive(|&byte| byte == b'\n'));
    let before = |number: u32| (number as usize).saturating_sub(1).min(lines.len());
    let (mut old, mut shown, mut done) = (Vec::new(), entry.old_lines.iter(), 0);
    for hunk in &entry.hunks {
        old.extend(lines[done..before(hunk.new.start).max(done)].concat());
        for line in shown.by_ref().take(hunk.old.len()) {
            old.extend([line.text, b"\n"].concat());
        }
        done = before(hunk.new.end).max(done);
    }
    old.extend(lines[done..].concat());
    old
}
