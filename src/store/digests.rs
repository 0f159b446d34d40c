//! The digests of the files that tests read, so that a run reads only those that have changed.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use blake3::Hash;

use super::folder::{self, Locked};
use crate::sandbox::Fingerprint;

pub(super) const FILE: &str = "digests";
const HEADER: &[u8] = b"fang digests 1\n";
const RECORD_BYTES: usize = size_of::<Fingerprint>() + blake3::OUT_LEN;

pub type Digests = HashMap<Fingerprint, Hash>;

/// A missing or foreign file holds none.
pub fn digests(project: &Path) -> Digests {
    let bytes = std::fs::read(folder::locate(project, FILE)).unwrap_or_default();
    let records = bytes.strip_prefix(HEADER).unwrap_or_default();
    let read = |record: &[u8; RECORD_BYTES]| {
        Some((*record.first_chunk()?, Hash::from(*record.last_chunk()?)))
    };
    records.as_chunks().0.iter().filter_map(read).collect()
}

pub fn keep_digests(project: &Path, digests: &Digests) -> io::Result<()> {
    let mut bytes = HEADER.to_vec();
    for (fingerprint, digest) in digests {
        bytes.extend(fingerprint);
        bytes.extend(digest.as_bytes());
    }
    Locked::open(project)?.write(FILE, &bytes)
}
