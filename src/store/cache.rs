//! Verdicts of earlier runs, and the test that last killed each mutant.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::folder::{self, Locked};
use crate::model::{Explanation, IoContext, MutantId, Result, SkippedTest, Verdict};

const FILE: &str = "cache.json";
const VERSION: u32 = 2;
/// Beyond this, the entries that have gone unused for longest are dropped.
const MOST_ENTRIES: usize = 100_000;
/// Likewise for the lists of inputs, each of which may name a thousand files.
const MOST_INPUTS: usize = 64;

/// A digest of things that a verdict depends on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Key(String);

impl Key {
    /// A value that has no JSON form, such as a path that is not UTF-8, gets a unique key.
    pub fn of(value: &impl Serialize) -> Self {
        let mut hasher = blake3::Hasher::new();
        match serde_json::to_writer(&mut hasher, value) {
            Ok(()) => hasher.finalize().into(),
            Err(_) => Self::unique(),
        }
    }

    /// The first hex digits, of 32.
    pub fn shortened(&self, digits: usize) -> String {
        self.0.chars().take(digits).collect()
    }

    /// Equals no other key, so whatever is stored under it is never used.
    pub fn unique() -> Self {
        Self::of(&RandomState::new().hash_one(()))
    }
}

impl From<blake3::Hash> for Key {
    fn from(hash: blake3::Hash) -> Self {
        Self(hash.to_hex()[..32].to_owned())
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Cache {
    version: u32,
    /// Counts saves, to tell how long an entry has gone unused.
    saves: u64,
    /// Files in the project that runs have written, relative to the project folder.
    outputs: BTreeSet<PathBuf>,
    /// The lists of inputs, by the digest that each had when its tests ran.
    inputs: BTreeMap<Key, Inputs>,
    entries: BTreeMap<MutantId, Saved>,
}

/// What one run of a package's tests was seen to depend on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inputs {
    /// Relative to the repository's root, or from `~`, or absolute. The empty path stands for
    /// every file of the repository.
    pub files: BTreeSet<PathBuf>,
    /// Variables that usually count for nothing, but that these files name.
    pub variables: BTreeSet<String>,
    /// No input, but a run that takes every verdict from the cache must still name them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skipped_tests: Vec<SkippedTest>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct CacheEntry {
    /// The digest of the edit, the settings, the toolchain and the environment.
    pub key: Key,
    pub inputs: Key,
    #[serde(flatten)]
    pub known: Known,
}

#[derive(Debug, Serialize, Deserialize)]
struct Saved {
    #[serde(flatten)]
    entry: CacheEntry,
    saved: u64,
}

/// What one run adds to the cache.
#[derive(Default)]
pub struct CacheUpdate {
    pub entries: Vec<(MutantId, CacheEntry)>,
    pub inputs: BTreeMap<Key, Inputs>,
    pub outputs: BTreeSet<PathBuf>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Known {
    #[serde(flatten)]
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explanation: Option<Explanation>,
}

impl Cache {
    /// A missing, damaged or foreign file is an empty cache.
    pub fn load(project: &Path) -> Self {
        let bytes = std::fs::read(folder::locate(project, FILE)).unwrap_or_default();
        let cache = serde_json::from_slice::<Self>(&bytes).ok();
        cache
            .filter(|cache| cache.version == VERSION)
            .unwrap_or_default()
    }

    /// Whether the cache is read from this path, or through it if it is a link. It is relative to
    /// the project folder.
    pub fn rests_on(path: &Path) -> bool {
        // Some file systems ignore case.
        let path = path.as_os_str().to_ascii_lowercase();
        let files = [FILE, super::digests::FILE, super::tool_state::FILE];
        (files.iter()).any(|name| folder::locate(Path::new(""), name).starts_with(&path))
    }

    pub fn clear(project: &Path) -> Result<()> {
        let paths = [FILE, super::digests::FILE, super::tool_state::FILE]
            .map(|name| folder::locate(project, name));
        paths
            .iter()
            .try_for_each(|path| match std::fs::remove_file(path) {
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
                removed => removed.or_cannot("remove", path),
            })
    }

    /// The caller must still check that the inputs have the digest in the entry.
    pub fn entry(&self, id: &MutantId, key: &Key) -> Option<(&CacheEntry, &Inputs)> {
        let entry = &self.entries.get(id)?.entry;
        let inputs = self.inputs.get(&entry.inputs)?;
        (entry.key == *key && entry.known.verdict.is_final()).then_some((entry, inputs))
    }

    /// Still a good guess after the verdict itself is out of date.
    pub fn last_killer(&self, id: &MutantId) -> Option<&str> {
        self.entries.get(id)?.entry.known.verdict.killer()
    }

    pub fn outputs(&self) -> &BTreeSet<PathBuf> {
        &self.outputs
    }

    /// Keeps files that fang wrote outside a cached run from counting as inputs of later ones.
    pub fn remember_outputs(project: &Path, outputs: &[PathBuf]) -> Result<()> {
        let relative = |output: &PathBuf| output.strip_prefix(project).unwrap_or(output).to_owned();
        let outputs: BTreeSet<_> = outputs.iter().map(relative).collect();
        if outputs.is_empty() {
            return Ok(());
        }
        let cache = Self::load(project);
        if cache.entries.is_empty() || outputs.is_subset(&cache.outputs) {
            return Ok(());
        }
        Self::save(
            project,
            CacheUpdate {
                outputs,
                ..CacheUpdate::default()
            },
        )
    }

    /// Adds to what is on disk now, which another run may have changed since this one began.
    pub fn save(project: &Path, update: CacheUpdate) -> Result<()> {
        let path = folder::locate(project, FILE);
        let folder = Locked::open(project).or_cannot("write", &path)?;
        let mut cache = Self::load(project);
        cache.version = VERSION;
        cache.saves = cache.saves.saturating_add(1);
        cache.outputs.retain(|output| project.join(output).exists());
        let outputs = update.outputs.into_iter();
        cache
            .outputs
            .extend(outputs.filter(|it| it.to_str().is_some()));
        cache.inputs.extend(update.inputs);
        let entries = update.entries.into_iter();
        for (id, entry) in entries.filter(|(_, it)| it.known.verdict.is_final()) {
            let saved = cache.saves;
            cache.entries.insert(id, Saved { entry, saved });
        }
        cache.keep_newest(MOST_ENTRIES, MOST_INPUTS);
        let bytes = serde_json::to_vec(&cache).map_err(Into::into);
        bytes
            .and_then(|bytes| folder.write(FILE, &bytes))
            .or_cannot("write", &path)
    }

    fn keep_newest(&mut self, count: usize, inputs: usize) {
        if self.entries.len() > count {
            let mut entries = Vec::from_iter(std::mem::take(&mut self.entries));
            entries.sort_by_key(|(_, entry)| Reverse(entry.saved));
            self.entries.extend(entries.into_iter().take(count));
        }
        let mut last_uses = BTreeMap::new();
        for Saved { entry, saved } in self.entries.values() {
            let last_use = last_uses.entry(&entry.inputs).or_insert(*saved);
            *last_use = (*saved).max(*last_use);
        }
        let mut last_uses = Vec::from_iter(last_uses);
        last_uses.sort_by_key(|&(_, saved)| Reverse(saved));
        // One run may test more packages than that.
        let is_kept = |&(rank, &(_, saved)): &_| rank < inputs || saved == self.saves;
        let kept = last_uses.iter().enumerate().filter(is_kept);
        let kept = BTreeSet::from_iter(kept.map(|(_, &(key, _))| key));
        self.inputs.retain(|key, _| kept.contains(key));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(text: &str) -> Key {
        blake3::hash(text.as_bytes()).into()
    }

    fn id(text: &str) -> MutantId {
        MutantId(text.into())
    }

    fn killed() -> Verdict {
        Verdict::Killed {
            by: Some("test_a".into()),
        }
    }

    fn save(project: &Path, name: &str, verdict: Verdict) {
        let known = Known {
            verdict,
            explanation: None,
        };
        let entry = CacheEntry {
            key: key("old"),
            inputs: key(name),
            known,
        };
        let update = CacheUpdate {
            entries: vec![(id(name), entry)],
            inputs: BTreeMap::from([(key(name), Inputs::default())]),
            ..CacheUpdate::default()
        };
        Cache::save(project, update).unwrap();
    }

    #[test]
    fn another_key_finds_the_killer_but_not_the_verdict() {
        let project = tempfile::tempdir().unwrap();
        save(project.path(), "a", killed());
        let cache = Cache::load(project.path());
        assert_eq!(
            cache.entry(&id("a"), &key("old")).unwrap().0.known.verdict,
            killed()
        );
        assert!(cache.entry(&id("a"), &key("new")).is_none());
        assert_eq!(cache.last_killer(&id("a")), Some("test_a"));
    }

    #[test]
    fn errors_and_unconfirmed_survivors_are_not_kept() {
        let project = tempfile::tempdir().unwrap();
        save(project.path(), "a", Verdict::Survived { confirmed: false });
        save(
            project.path(),
            "b",
            Verdict::Error {
                detail: "full disk".into(),
            },
        );
        assert!(Cache::load(project.path()).entries.is_empty());
    }

    #[test]
    fn a_truncated_file_or_another_version_is_an_empty_cache() {
        let project = tempfile::tempdir().unwrap();
        save(project.path(), "a", killed());
        let path = folder::locate(project.path(), FILE);
        let good = std::fs::read_to_string(&path).unwrap();
        for bad in [
            &good[..good.len() / 2],
            &good.replace("\"version\":2", "\"version\":1"),
        ] {
            std::fs::write(&path, bad).unwrap();
            assert!(Cache::load(project.path()).entries.is_empty());
        }
    }

    #[test]
    fn saves_add_up_and_the_oldest_entries_go_first() {
        let project = tempfile::tempdir().unwrap();
        for name in ["b", "a", "c"] {
            save(project.path(), name, killed());
        }
        let mut cache = Cache::load(project.path());
        cache.keep_newest(2, 1);
        assert_eq!(Vec::from_iter(cache.inputs.into_keys()), [key("c")]);
        assert_eq!(
            Vec::from_iter(cache.entries.into_keys()),
            [id("a"), id("c")]
        );
    }
}
