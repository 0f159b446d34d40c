//! Digests of the content of a project's files.

use std::fs::{self, File};
use std::path::Path;

use blake3::{Hash, Hasher};
use rayon::prelude::*;

use crate::sandbox::Snapshot;
use crate::store::{self, Digests};

/// For each of the snapshot's files that `is_wanted`, by its position among them.
pub fn of_files(snapshot: &Snapshot, is_wanted: &[bool], project: &Path) -> Vec<Option<Hash>> {
    let remembers = snapshot.is_large();
    let known = match remembers {
        true => store::digests(project),
        false => Digests::new(),
    };
    let files = Vec::from_iter(snapshot.files().zip(snapshot.fingerprints()));
    let digests: Vec<_> = (files.par_iter().zip(is_wanted))
        .map(|((file, fingerprint), is_wanted)| {
            let read = || digest_through_links(&snapshot.root().join(file));
            let known = fingerprint.and_then(|it| known.get(&it).copied());
            known.or_else(|| is_wanted.then(read))
        })
        .collect();
    let current = (files.iter().zip(&digests)).filter_map(|((_, it), digest)| it.zip(*digest));
    if remembers && current.clone().any(|(it, _)| !known.contains_key(&it)) {
        // They only save time.
        let _ = store::keep_digests(project, &current.collect());
    }
    digests
}

pub fn add(hasher: &mut Hasher, bytes: &[u8]) {
    hasher
        .update(&(bytes.len() as u64).to_le_bytes())
        .update(bytes);
}

/// A link to a folder stands for all that a copy of that folder would hold.
fn digest_through_links(path: &Path) -> Hash {
    let folder = path.is_dir().then(|| path.canonicalize().ok()).flatten();
    let folder = folder.filter(|it| !path.starts_with(it) && !Snapshot::is_installed(it));
    let Some(listing) = folder.and_then(|it| Snapshot::take(&it, &it, &[]).ok()) else {
        return digest(path);
    };
    let mut hasher = Hasher::new();
    for file in listing.files() {
        add(&mut hasher, file.as_os_str().as_encoded_bytes());
        hasher.update(digest(&listing.root().join(file)).as_bytes());
    }
    hasher.finalize()
}

/// Of a file's content, through any link. What cannot be read counts by where it points.
fn digest(path: &Path) -> Hash {
    let mut hasher = Hasher::new();
    let is_read = path.is_file()
        && File::open(path)
            .and_then(|file| hasher.update_reader(file).map(drop))
            .is_ok();
    if !is_read {
        hasher.update(
            fs::read_link(path)
                .unwrap_or_default()
                .as_os_str()
                .as_encoded_bytes(),
        );
    }
    hasher.finalize()
}
