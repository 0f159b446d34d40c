//! Tells which files of a copy any process has read, from their access times.

use std::collections::BTreeSet;
use std::fs::{self, File, FileTimes, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rayon::prelude::*;

use super::ProjectCopy;
use crate::model::{IoContext, Result};
use crate::sandbox::snapshot::Kind;
use crate::sandbox::stamp::{Original, Stamp};

/// A copy's access time is set 4 s before its modification time. Under `relatime`, only such a
/// file is sure to have its next read recorded.
const HEAD_START: Duration = Duration::from_secs(4);

#[derive(Debug, Default)]
pub struct Reads {
    has_begun: bool,
    /// Files that were read and then replaced.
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
    /// The user's files whose copies have been read. The root stands for all of them,
    /// where the file system records no reading.
    pub fn files_read(&self) -> Vec<PathBuf> {
        let (root, replaced) = (self.snapshot.root(), &self.reads.replaced);
        let entries = self.snapshot.entries.par_iter();
        let read = entries.filter(|entry| {
            matches!(entry.kind, Kind::File(original) if self.may_have_been_read(&entry.path, original))
        });
        let read: Vec<_> = read.map(|entry| entry.path.as_path()).collect();
        if !self.records_reading().unwrap_or(false) {
            return vec![root.to_owned()];
        }
        let files = read
            .into_iter()
            .chain(replaced.iter().map(PathBuf::as_path));
        files.map(|file| root.join(file)).collect()
    }

    /// Whether a file, named relative to the project folder, has been read since it was last written.
    pub fn has_been_read(&self, path: &str) -> bool {
        let relative = self.snapshot.project().join(path);
        let kind = self.snapshot.find(&relative).map(|it| &it.kind);
        matches!(kind, Some(&Kind::File(original)) if self.may_have_been_read(&relative, original))
    }

    /// Writes such a file anew, so that `has_been_read` tells of later reads alone.
    pub fn renew(&mut self, path: &str) -> Result<()> {
        let relative = self.snapshot.project().join(path);
        let Some(&Kind::File(original)) = self.snapshot.find(&relative).map(|it| &it.kind) else {
            return Ok(());
        };
        self.remember_reading(&relative, original);
        let file = self.root.join(&relative);
        let renewed = fs::remove_file(&file).and_then(|()| self.ensure_file(&relative, original));
        renewed.map(drop).or_cannot("write", &file)
    }

    /// To be called before a file is replaced, since its access time is lost then.
    pub(super) fn remember_reading(&mut self, relative: &Path, original: Original) {
        if self.reads.has_begun && self.may_have_been_read(relative, original) {
            self.reads.replaced.insert(relative.to_owned());
        }
    }

    fn may_have_been_read(&self, relative: &Path, original: Original) -> bool {
        let as_written = self
            .stamps
            .get(relative)
            .copied()
            .or_else(|| original.of_a_copy());
        let found = self.root.join(relative).symlink_metadata().ok();
        as_written
            .zip(found)
            .is_none_or(|(stamp, found)| is_read(stamp, &found))
    }

    fn records_reading(&self) -> io::Result<bool> {
        let mut trial = tempfile::NamedTempFile::new_in(self.root.parent().unwrap_or(&self.root))?;
        trial.write_all(b"text")?;
        let as_written = Stamp::of(&date_as_unread(trial.path(), SystemTime::now())?);
        fs::read(&trial)?;
        Ok(is_read(as_written, &trial.path().metadata()?))
    }
}

impl Reads {
    /// The copy is complete, so from now on only an edit or a test causes a file to be replaced.
    pub fn begin(&mut self) {
        self.has_begun = true;
    }
}

/// Writing to a file leaves its access time as it is.
fn is_read(as_written: Stamp, found: &Metadata) -> bool {
    let seconds = found.atime() + HEAD_START.as_secs().cast_signed();
    (seconds, found.atime_nsec()) != as_written.modified
}
