//! Digests of the content of files, remembered between runs.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use blake3::{Hash, Hasher};
use parking_lot::Mutex;

use crate::sandbox::{self, Snapshot};
use crate::store::{self, Digests};

/// Stored digests that a run did not use are dropped once there are over 20,000 of them.
const MOST_UNUSED: usize = 20_000;

#[derive(Default)]
pub struct Digester {
    known: Digests,
    used: Mutex<Digests>,
}

impl Digester {
    pub fn load(project: &Path) -> Self {
        Self {
            known: store::digests(project),
            used: Mutex::default(),
        }
    }

    pub fn save(mut self, project: &Path) {
        let used = self.used.into_inner();
        if used.keys().all(|it| self.known.contains_key(it)) {
            return;
        }
        if self.known.len() > used.len() + MOST_UNUSED {
            self.known.clear();
        }
        self.known.extend(used);
        // The digests only save time, so a failure to store them is ignored.
        let _ = store::keep_digests(project, &self.known);
    }

    /// The digest of a file's content, of a folder's names, or of the absence of both. For a path
    /// that ends in `..`, only the existence of the folder counts.
    pub fn of(&self, path: &Path) -> Hash {
        let mut hasher = Hasher::new();
        match path.metadata() {
            Ok(found) if found.is_file() => return self.of_file(path, &found),
            Ok(_) if path.ends_with("..") => hasher.update(b"some folder"),
            Ok(found) if found.is_dir() => {
                let mut names = Vec::from_iter(sandbox::entries(path).map(|it| it.file_name()));
                names.sort();
                for name in names.iter().filter(|it| *it != "__pycache__") {
                    add(&mut hasher, name.as_encoded_bytes());
                }
                hasher.update(b"folder")
            }
            _ => hasher.update(b"nothing"),
        };
        hasher.finalize()
    }

    /// A link to a folder outside `root` stands for all that a copy of that folder would hold.
    pub fn of_link(&self, link: &Path, root: &Path) -> Hash {
        let mut hasher = Hasher::new();
        let Ok(target) = link.canonicalize() else {
            return hasher.finalize();
        };
        if let Ok(inside) = target.strip_prefix(root) {
            return blake3::hash(inside.as_os_str().as_encoded_bytes());
        }
        let is_listed =
            target.is_dir() && !link.starts_with(&target) && !Snapshot::is_installed(&target);
        let Some(listing) = is_listed
            .then(|| Snapshot::take(&target, &target, &[]).ok())
            .flatten()
        else {
            return self.of(link);
        };
        for file in listing.files() {
            add(&mut hasher, file.as_os_str().as_encoded_bytes());
            hasher.update(self.of(&target.join(file)).as_bytes());
        }
        hasher.finalize()
    }

    fn of_file(&self, path: &Path, found: &fs::Metadata) -> Hash {
        let read = || {
            let mut hasher = Hasher::new();
            hasher.update(&[u8::from(found.permissions().mode() & 0o100 != 0)]);
            let _ = File::open(path).and_then(|file| hasher.update_reader(file).map(drop));
            hasher.finalize()
        };
        let Some(fingerprint) = sandbox::fingerprint(path, found) else {
            return read();
        };
        let used = || self.used.lock();
        let known = self.known.get(&fingerprint).copied();
        let known = known.or_else(|| used().get(&fingerprint).copied());
        let digest = known.unwrap_or_else(read);
        used().insert(fingerprint, digest);
        digest
    }
}

pub(super) fn add(hasher: &mut Hasher, bytes: &[u8]) {
    hasher
        .update(&(bytes.len() as u64).to_le_bytes())
        .update(bytes);
}
