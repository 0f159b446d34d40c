//! What the unmutated suite wrote outside its copy, and so what mutants may write there.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// An entry created more than 2 s before or after a mutant's call is not that mutant's.
const BIRTH_TOLERANCE: Duration = Duration::from_secs(2);

/// A grant of one effect covers those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Makes a new entry.
    Create,
    Append,
    /// Writes into a file, or changes its mode, owner or times.
    Modify,
    /// Removes, empties, moves or replaces an entry.
    Replace,
}

#[derive(Debug, Default)]
pub struct Grants {
    /// The user's entries that the baseline changed, each with the most that it did.
    entries: HashMap<PathBuf, Effect>,
    /// The user's folders in which the baseline made entries.
    folders: HashSet<PathBuf>,
    /// What did not exist before the run, and who was the last to create it.
    new: BTreeMap<PathBuf, Creator>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Creator {
    Baseline,
    /// Its unmutated run or one of its mutants.
    OtherTool,
    /// With the time of its system call.
    Mutant(SystemTime),
}

impl Grants {
    /// Notes a write of the unmutated suite's.
    pub fn grant(&mut self, path: &Path, effect: Effect) {
        if effect == Effect::Create {
            self.folders.extend(path.parent().map(Path::to_owned));
            self.entries.remove(path);
            self.new.insert(path.to_owned(), Creator::Baseline);
        } else if !self.is_new(path) {
            let most = self.entries.entry(path.to_owned()).or_insert(effect);
            *most = effect.max(*most);
        }
    }

    /// Whether a mutant may do this. With `creates_anywhere`, a new entry needs no grant, and
    /// stays, since it may be the suite's own.
    pub fn permit(&mut self, path: &Path, effect: Effect, creates_anywhere: bool) -> bool {
        let most = self.entries.get(path);
        if effect != Effect::Create {
            return most.map_or_else(|| self.is_new(path), |&most| effect <= most);
        }
        let folder = path.parent().unwrap_or(path);
        let is_permitted = creates_anywhere
            || most.is_some()
            || self.folders.contains(folder)
            || self.is_new(folder);
        if is_permitted {
            let creator = match creates_anywhere {
                true => Creator::OtherTool,
                false => Creator::Mutant(SystemTime::now()),
            };
            self.new.insert(path.to_owned(), creator);
        }
        is_permitted
    }

    /// Whether the entry is a mutant's own, and so needs no backup.
    pub fn is_of_a_mutant(&self, path: &Path) -> bool {
        matches!(self.new.get(path), Some(Creator::Mutant(_)))
    }

    /// Whether another tool made the entry or a folder that holds it, so that it needs no backup.
    pub fn is_of_other_tool(&self, path: &Path) -> bool {
        self.creator(path) == Some(Creator::OtherTool)
    }

    /// Whether it is a file of the user's that the suite writes to without replacing it.
    pub fn has_history(&self, path: &Path) -> bool {
        self.entries
            .get(path)
            .is_some_and(|&most| most < Effect::Replace)
    }

    pub fn covers(&self, path: &Path) -> bool {
        self.entries.contains_key(path) || self.is_new(path)
    }

    /// Whether the entry, or a folder that holds it, was made during the run.
    fn is_new(&self, path: &Path) -> bool {
        self.creator(path).is_some()
    }

    fn creator(&self, path: &Path) -> Option<Creator> {
        let mut above = path
            .ancestors()
            .take_while(|it| !self.entries.contains_key(*it));
        above.find_map(|it| self.new.get(it).copied())
    }

    /// Removes what mutants created. A folder stays if anyone else has put something into it.
    pub fn remove_leftovers(&mut self) {
        for (path, creator) in self.new.iter_mut().rev() {
            // From here on, whatever stays is backed up like the baseline's own output.
            let creator = std::mem::replace(creator, Creator::Baseline);
            let (Creator::Mutant(asked), Ok(found)) = (creator, path.symlink_metadata()) else {
                continue;
            };
            let around = asked - BIRTH_TOLERANCE..asked + BIRTH_TOLERANCE;
            let changed =
                SystemTime::UNIX_EPOCH + Duration::from_secs(found.ctime().unsigned_abs());
            // An older entry was moved here, and has a backup under its former name.
            let is_its =
                |born| around.contains(&born) || (born < asked && around.contains(&changed));
            if found.created().is_ok_and(is_its) {
                let _ = match found.is_dir() {
                    true => fs::remove_dir(path),
                    false => fs::remove_file(path),
                };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Effect::{Append, Create, Modify, Replace};
    use super::*;

    fn permits(baseline: &[(&str, Effect)], path: &str, effect: Effect) -> bool {
        let mut grants = Grants::default();
        for (path, effect) in baseline {
            grants.grant(Path::new(path), *effect);
        }
        grants.permit(Path::new(path), effect, false)
    }

    #[test]
    fn a_file_made_in_a_folder_opens_none_of_its_other_files() {
        let baseline = [("/d/a.part", Create), ("/d/a.part", Replace)];
        assert!(permits(&baseline, "/d/a.part", Replace));
        assert!(permits(&baseline, "/d/b.part", Create));
        assert!(!permits(&baseline, "/d/thesis.pdf", Modify));
        assert!(!permits(&baseline, "/d", Replace));
        assert!(!permits(&baseline, "/d/older/b.part", Create));
    }

    #[test]
    fn a_file_that_the_suite_appends_to_cannot_be_removed() {
        assert!(permits(&[("/d/log", Append)], "/d/log", Append));
        assert!(!permits(&[("/d/log", Append)], "/d/log", Modify));
        assert!(!permits(&[("/d/log", Modify)], "/d/log", Replace));
        assert!(permits(&[("/d/log", Replace)], "/d/log", Create));
    }

    #[test]
    fn all_in_a_folder_that_the_suite_makes_anew_is_open() {
        let baseline = [
            ("/d/out", Replace),
            ("/d/out", Create),
            ("/d/other", Replace),
        ];
        assert!(permits(&baseline, "/d/out/deep/file", Replace));
        assert!(!permits(&baseline, "/d/other/file", Replace));
    }

    #[test]
    fn only_what_mutants_created_is_removed() {
        let temp = tempfile::tempdir().unwrap();
        let path = |name: &str| temp.path().join(name);
        let mut grants = Grants::default();
        grants.grant(&path("model"), Create);
        for name in ["empty", "used", "empty/file", "used/file"] {
            assert!(grants.permit(&path(name), Create, false));
        }
        for folder in ["empty", "used"] {
            fs::create_dir(path(folder)).unwrap();
        }
        for file in ["model", "empty/file", "used/file", "used/theirs"] {
            fs::write(path(file), "").unwrap();
        }
        grants.remove_leftovers();
        let exists = ["model", "empty", "used/file", "used/theirs"].map(|it| path(it).exists());
        assert_eq!(exists, [true, false, false, true]);
    }
}
