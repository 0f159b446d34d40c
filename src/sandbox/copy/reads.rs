//! Tells which files of a copy any process has read, from their access times.

use std::collections::HashSet;
use std::fs::{File, FileTimes, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// Even a file system that seldom records access does so for a file not read since it was written.
const HEAD_START: Duration = Duration::from_secs(4);

#[derive(Debug, Default)]
pub struct Reads {
    seen: HashSet<PathBuf>,
    untold: Vec<PathBuf>,
}

/// Marks a file as written just now, and as unread.
pub fn mark_as_new(file: &Path) -> io::Result<()> {
    let now = SystemTime::now();
    let times = FileTimes::new().set_modified(now);
    File::open(file)?.set_times(times.set_accessed(now - HEAD_START))
}

impl Reads {
    pub fn check(&mut self, relative: &Path, file: &Metadata) {
        let times = file.accessed().ok().zip(file.modified().ok());
        let is_read =
            times.is_some_and(|(accessed, modified)| accessed + HEAD_START / 2 > modified);
        if is_read && !self.seen.contains(relative) {
            self.seen.insert(relative.to_owned());
            self.untold.push(relative.to_owned());
        }
    }

    pub fn take(&mut self) -> Vec<PathBuf> {
        std::mem::take(&mut self.untold)
    }
}
