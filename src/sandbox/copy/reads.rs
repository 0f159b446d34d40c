//! Tells which files of a copy any process has read, from their access times.

use std::collections::BTreeSet;
use std::fs::{File, FileTimes, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::ProjectCopy;

/// Even a file system that seldom records access does so for a file not read since it was written.
const HEAD_START: Duration = Duration::from_secs(4);

#[derive(Debug, Default)]
pub struct Reads(BTreeSet<PathBuf>);

/// Marks a file as written at that time, and as unread.
pub fn date_as_unread(file: &Path, time: SystemTime) -> io::Result<Metadata> {
    let (file, times) = (File::open(file)?, FileTimes::new().set_modified(time));
    file.set_times(times.set_accessed(time - HEAD_START))?;
    file.metadata()
}

impl ProjectCopy {
    /// The user's files whose copies have been read, leaving out most of those in the folders that
    /// are `known`. A file system may record none at all.
    pub fn files_read(&mut self, known: &[PathBuf]) -> Vec<PathBuf> {
        let root = self.snapshot.root();
        let known = Vec::from_iter(known.iter().filter_map(|it| it.strip_prefix(root).ok()));
        for file in self.snapshot.files() {
            if (self.reads.0.is_empty() || !known.iter().any(|folder| file.starts_with(folder)))
                && let Ok(found) = self.root.join(file).symlink_metadata()
                && found.is_file()
            {
                self.reads.check(file, &found);
            }
        }
        self.reads.0.iter().map(|file| root.join(file)).collect()
    }
}

impl Reads {
    pub fn check(&mut self, relative: &Path, file: &Metadata) {
        let times = file.accessed().ok().zip(file.modified().ok());
        let is_read =
            times.is_some_and(|(accessed, modified)| accessed + HEAD_START / 2 > modified);
        if is_read {
            self.0.insert(relative.to_owned());
        }
    }
}
