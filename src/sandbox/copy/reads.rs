//! Tells which files of a copy any process has read, from their access times.

use std::collections::BTreeSet;
use std::fs::{self, File, FileTimes, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rayon::prelude::*;

use super::ProjectCopy;

/// Even a file system that seldom records access does so for a file not read since it was written.
const HEAD_START: Duration = Duration::from_secs(4);

#[derive(Debug, Default)]
pub struct Reads {
    has_begun: bool,
    replaced: BTreeSet<PathBuf>,
}

/// Marks a file as written at that time, and as unread.
pub fn date_as_unread(file: &Path, time: SystemTime) -> io::Result<Metadata> {
    let (file, times) = (File::open(file)?, FileTimes::new().set_modified(time));
    file.set_times(times.set_accessed(time - HEAD_START))?;
    file.metadata()
}

/// `before` is how the file was until fang itself read it.
pub fn forget_own_reading(file: &Path, before: &Metadata) -> io::Result<()> {
    File::open(file)?.set_times(FileTimes::new().set_accessed(before.accessed()?))
}

impl ProjectCopy {
    /// The user's files whose copies have been read or replaced. The root stands for all of them,
    /// where the file system records no reading.
    pub fn files_read(&self) -> Vec<PathBuf> {
        let (root, replaced) = (self.snapshot.root(), &self.reads.replaced);
        let is_read = |file: &&Path| {
            let found = self.root.join(file).symlink_metadata();
            found.is_ok_and(|it| it.is_file() && is_read(&it))
        };
        let files = Vec::from_iter(self.snapshot.files());
        let read: Vec<_> = files.into_par_iter().filter(is_read).collect();
        if !self.records_reading().unwrap_or(false) {
            return vec![root.to_owned()];
        }
        let files = read
            .into_iter()
            .chain(replaced.iter().map(PathBuf::as_path));
        files.map(|file| root.join(file)).collect()
    }

    fn records_reading(&self) -> io::Result<bool> {
        let mut trial = tempfile::NamedTempFile::new_in(self.root.parent().unwrap_or(&self.root))?;
        trial.write_all(b"text")?;
        date_as_unread(trial.path(), SystemTime::now())?;
        fs::read(&trial)?;
        Ok(is_read(&trial.path().metadata()?))
    }
}

impl Reads {
    /// The copy is complete, so from now on only an edit or a test causes a file to be replaced.
    pub fn begin(&mut self) {
        self.has_begun = true;
    }

    /// Its access time is about to be lost, so it counts as read.
    pub fn note_replacing(&mut self, relative: &Path) {
        if self.has_begun {
            self.replaced.insert(relative.to_owned());
        }
    }
}

/// A file that a test has written to counts too, since that leaves its times at any distance.
fn is_read(file: &Metadata) -> bool {
    let times = file.accessed().ok().zip(file.modified().ok());
    times.is_none_or(|(accessed, modified)| accessed + HEAD_START != modified)
}
