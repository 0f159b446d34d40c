//! Verdicts of earlier runs, and the test that last killed each mutant.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::folder::{self, Locked};
use crate::model::{Explanation, IoContext, MutantId, Result, Verdict};

const FILE: &str = "cache.json";
const VERSION: u32 = 1;
/// Beyond this, the entries that have gone unused for longest are dropped.
const MOST_ENTRIES: usize = 100_000;

/// A digest of everything that a verdict depends on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Key(String);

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
    #[serde(flatten)]
    notes: Notes,
    entries: BTreeMap<MutantId, Entry>,
}

/// What runs have learnt about which files count as inputs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Notes {
    /// Files in the project that runs have written, relative to the project folder.
    pub outputs: BTreeSet<PathBuf>,
    /// By package, the others that its tests read, relative to the repository's root.
    pub neighbours: BTreeMap<String, BTreeSet<PathBuf>>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Entry {
    key: Key,
    #[serde(flatten)]
    known: Known,
    saved: u64,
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

    /// Whether the cache is read from or through this path, relative to the project folder.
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

    pub fn known(&self, id: &MutantId, key: &Key) -> Option<&Known> {
        let entry = self.entries.get(id).filter(|entry| entry.key == *key)?;
        Some(&entry.known).filter(|known| known.verdict.is_final())
    }

    /// Still a good guess after the verdict itself is out of date.
    pub fn last_killer(&self, id: &MutantId) -> Option<&str> {
        self.entries.get(id)?.known.verdict.killer()
    }

    pub fn notes(&self) -> &Notes {
        &self.notes
    }

    /// Keeps files that fang wrote outside a cached run from counting as inputs of later ones.
    pub fn remember_outputs(project: &Path, outputs: &[PathBuf]) -> Result<()> {
        let relative = |output: &PathBuf| output.strip_prefix(project).unwrap_or(output).to_owned();
        let outputs: BTreeSet<_> = outputs.iter().map(relative).collect();
        if outputs.is_empty() {
            return Ok(());
        }
        let cache = Self::load(project);
        if cache.entries.is_empty() || outputs.is_subset(&cache.notes.outputs) {
            return Ok(());
        }
        Self::save(
            project,
            [],
            Notes {
                outputs,
                ..Notes::default()
            },
        )
    }

    /// Adds to what is on disk now, which another run may have changed since this one began.
    pub fn save(
        project: &Path,
        verdicts: impl IntoIterator<Item = (MutantId, Key, Known)>,
        notes: Notes,
    ) -> Result<()> {
        let path = folder::locate(project, FILE);
        let folder = Locked::open(project).or_cannot("write", &path)?;
        let mut cache = Self::load(project);
        cache.version = VERSION;
        cache.saves = cache.saves.saturating_add(1);
        let is_storable = |path: &PathBuf| path.to_str().is_some();
        let Notes {
            outputs,
            neighbours,
        } = &mut cache.notes;
        outputs.retain(|output| project.join(output).exists());
        outputs.extend(notes.outputs.into_iter().filter(is_storable));
        for (package, read) in notes.neighbours {
            let known = neighbours.entry(package).or_default();
            known.extend(read.into_iter().filter(is_storable));
        }
        for (id, key, known) in verdicts
            .into_iter()
            .filter(|(_, _, known)| known.verdict.is_final())
        {
            cache.entries.insert(
                id,
                Entry {
                    key,
                    known,
                    saved: cache.saves,
                },
            );
        }
        cache.keep_newest(MOST_ENTRIES);
        let bytes = serde_json::to_vec(&cache).map_err(Into::into);
        bytes
            .and_then(|bytes| folder.write(FILE, &bytes))
            .or_cannot("write", &path)
    }

    fn keep_newest(&mut self, count: usize) {
        if self.entries.len() > count {
            let mut entries = Vec::from_iter(std::mem::take(&mut self.entries));
            entries.sort_by_key(|(_, entry)| Reverse(entry.saved));
            self.entries.extend(entries.into_iter().take(count));
        }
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
        Cache::save(project, [(id(name), key("old"), known)], Notes::default()).unwrap();
    }

    #[test]
    fn another_key_finds_the_killer_but_not_the_verdict() {
        let project = tempfile::tempdir().unwrap();
        save(project.path(), "a", killed());
        let cache = Cache::load(project.path());
        assert_eq!(
            cache.known(&id("a"), &key("old")).unwrap().verdict,
            killed()
        );
        assert_eq!(cache.known(&id("a"), &key("new")), None);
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
            &good.replace("\"version\":1", "\"version\":2"),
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
        cache.keep_newest(2);
        assert_eq!(
            Vec::from_iter(cache.entries.into_keys()),
            [id("a"), id("c")]
        );
    }
}
