//! The tests and their files as the last run found them, so that a retest can tell what changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::folder::{self, Locked};
use super::{Inputs, Key};

const FILE: &str = "suite.json";

/// Paths are relative to the repository's root.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct SuiteState {
    /// Where a new file could affect the tests.
    pub folders: BTreeSet<PathBuf>,
    pub files: BTreeMap<PathBuf, FileState>,
    /// What the tests read elsewhere, by absolute paths, and its digest.
    pub surroundings: (Inputs, Option<Key>),
    /// The changed test files that some survivors have not met, since a retest left those out. The
    /// value is true for a new file. `None` is the whole suite.
    pub unmet_files: Option<BTreeMap<PathBuf, bool>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileState {
    pub whole: Key,
    /// By the name of each test function, or the longest word of its title.
    pub tests: BTreeMap<String, Key>,
    pub imports: BTreeSet<Key>,
    /// Of all else.
    pub rest: Key,
}

impl SuiteState {
    /// With its digest. A missing or damaged file gives none.
    pub fn load(project: &Path) -> Option<(Self, String)> {
        let bytes = std::fs::read(folder::locate(project, FILE)).ok()?;
        Some((serde_json::from_slice(&bytes).ok()?, digest(&bytes)))
    }

    /// Gives its digest, by which a report refers to it.
    pub fn save(&self, project: &Path) -> Option<String> {
        let bytes = serde_json::to_vec(self).ok()?;
        Locked::open(project).ok()?.write(FILE, &bytes).ok()?;
        Some(digest(&bytes))
    }
}

fn digest(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..16].to_owned()
}
