//! Tells from a file's metadata whether it has changed.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

/// File times can be as coarse as 2 s, so a file younger than that can change again unseen.
const SETTLING_SECONDS: u64 = 2;
const NANOS_A_SECOND: u64 = 1_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp {
    pub size: u64,
    mode: u32,
    pub modified: (i64, i64),
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        Self {
            size: metadata.size(),
            mode: metadata.mode(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
        }
    }
}

/// Stands for one content of one file, across runs.
pub type Fingerprint = [u8; 24];

/// A file of the user's, as it was when listed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Original {
    pub stamp: Stamp,
    pub inode: u64,
    /// Its `ctime`, which no tool can set back, mixed with its inode number. `None` if the file
    /// changed in the last 2 s.
    version: Option<Duration>,
}

impl Original {
    pub fn of(metadata: &Metadata, now: SystemTime) -> Self {
        // The inode tells apart two files with one `ctime` whose folders have swapped names.
        let nanos = metadata
            .ctime_nsec()
            .unsigned_abs()
            .wrapping_add(metadata.ino());
        let now = now.duration_since(SystemTime::UNIX_EPOCH);
        let has_settled = |&seconds: &u64| {
            seconds > 0
                && (now.as_ref()).is_ok_and(|now| seconds + SETTLING_SECONDS < now.as_secs())
        };
        let seconds = u64::try_from(metadata.ctime()).ok().filter(has_settled);
        Self {
            stamp: Stamp::of(metadata),
            inode: metadata.ino(),
            version: seconds.map(|it| Duration::new(it, (nanos % NANOS_A_SECOND) as u32)),
        }
    }

    pub fn time_of_a_copy(self) -> Option<SystemTime> {
        self.version.map(|version| SystemTime::UNIX_EPOCH + version)
    }

    /// The stamp of an unchanged copy that was dated with `time_of_a_copy`.
    pub fn of_a_copy(self) -> Option<Stamp> {
        let version = self.version?;
        Some(Stamp {
            modified: (
                version.as_secs().cast_signed(),
                version.subsec_nanos().into(),
            ),
            ..self.stamp
        })
    }
}

/// `None` for a file that has only just changed.
pub fn fingerprint(path: &Path, metadata: &Metadata) -> Option<Fingerprint> {
    let original = Original::of(metadata, SystemTime::now());
    let mut hasher = blake3::Hasher::new();
    hasher.update(&original.version?.as_nanos().to_le_bytes());
    hasher.update(&original.stamp.size.to_le_bytes());
    hasher.update(path.as_os_str().as_encoded_bytes());
    hasher.finalize().as_bytes().first_chunk().copied()
}
