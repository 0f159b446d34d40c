//! Finds the keys that a change has loosened in the config of one folder.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::config::{ReadFile, policy};
use super::{Config, Folders, GateOptions, Nested, Settings};
use crate::credentials;
use crate::model::Result;

pub struct Loosening {
    pub key: String,
    /// Absolute.
    pub file: PathBuf,
    /// `None` for a key that is gone.
    pub line: Option<u32>,
    /// The values that the key has gained.
    pub gained: Vec<String>,
    /// In words, such as "turns on `advisory`".
    pub detail: String,
    /// The run has taken the key from `--base-config` instead.
    pub is_deferred: bool,
}

/// The files before the change.
pub struct Before<'a> {
    pub read: &'a ReadFile<'a>,
    /// They lack the lines that the change removed, so a key that seems new may have been stricter.
    pub is_partial: bool,
}

/// `folder` is relative to the project's, and empty for that.
pub fn loosenings(folder: &str, before: &Before, settings: &Settings) -> Result<Vec<Loosening>> {
    let overrides = &settings.overrides;
    if folder.is_empty() && overrides.config.is_piped() {
        return Ok(Vec::new());
    }
    let folders = Folders {
        project: settings.project.join(folder),
        current: settings.project.clone(),
    };
    let named = overrides.config.named.as_deref();
    let named = named.filter(|_| folder.is_empty());
    // A config that is not valid sets nothing. It is an error where a run needs it.
    let new = Config::load(&folders, named).unwrap_or_default();
    let old = Config::parse(&Config::files(&folders, named, before.read)?).unwrap_or_default();
    let unset = &overrides.config.unset;
    let (mut old, mut new) = (old.without(unset)?, new.without(unset)?);
    let keys = BTreeSet::from_iter(old.keys().chain(new.keys()).map(str::to_owned));
    let mut keys = Vec::from_iter(keys);
    keys.retain(|key| old.flags_of(key) != new.flags_of(key));
    if keys.is_empty() {
        return Ok(Vec::new());
    }
    let mut overruled = overrides.config.overruled.clone();
    if !folder.is_empty() {
        keys.retain(|key| Nested::has_effect(key));
        inherit_gates(
            folder,
            [&mut old.options.gate, &mut new.options.gate],
            settings,
        );
        // The gate of a folder that is gone holds no file, wherever it is taken from.
        let nested = Nested::load(folder, settings).ok();
        let nested = nested.filter(|_| folders.project.is_dir());
        overruled = nested.map_or(Vec::new(), |it| it.config.overruled);
    }
    keys.retain(|key| {
        let is_in_doubt = before.is_partial && policy::is_gate_or_scope(key);
        is_in_doubt || policy::loosens(key, &old.options, &new.options)
    });
    let loosening = |key: String| {
        let (file, line) = match new.place_of(&key) {
            Some((file, line)) => (file, Some(line)),
            None => (old.place_of(&key)?.0, None),
        };
        let gained = only_in(&new, &old, &key);
        Some(Loosening {
            file: folders.current.join(file),
            line,
            detail: credentials::mask(&describe(&key, &old, &new)),
            gained,
            is_deferred: overruled.contains(&key),
            key,
        })
    };
    Ok(keys.into_iter().filter_map(loosening).collect())
}

/// A folder without a gate of its own is under the nearest one above it.
pub(super) fn inherit_gates(folder: &str, [old, new]: [&mut GateOptions; 2], settings: &Settings) {
    let (mut min_score, mut max_survivors) =
        (settings.gates.min_score, settings.gates.max_survivors);
    let above = Nested::folders_down_to(folder).filter(|it| *it != folder);
    for gate in above.filter_map(|it| Nested::load(it, settings).ok()?.gate(settings)) {
        min_score = gate.min_score.or(min_score);
        max_survivors = gate.max_survivors.or(max_survivors);
    }
    // A new gate splits the outer one, and `min_mutants` may then waive each part.
    let is_waivable = settings.gates.min_mutants.is_some_and(|least| least > 1);
    let splits_score = is_waivable && old.min_score.is_none() && new.min_score.is_some();
    let splits_limit = is_waivable && old.max_survivors.is_none() && new.max_survivors.is_some();
    old.min_score = old.min_score.or(min_score);
    new.min_score = new.min_score.or(min_score).filter(|_| !splits_score);
    // A limit of the folder's own comes on top of the outer one.
    old.max_survivors = old.max_survivors.or(max_survivors.map(|_| 0));
    new.max_survivors = new
        .max_survivors
        .or(max_survivors)
        .filter(|_| !splits_limit);
}

fn values<'a>(config: &'a Config, key: &str) -> impl Iterator<Item = &'a str> {
    let flags = config.flags_of(key).iter();
    let values = flags.filter_map(|flag| Some(flag.split_once('=')?.1));
    // The other variables exempt nothing, and may be secrets.
    let is_env = key == "env";
    values.filter(move |it| !is_env || it.split('=').next().is_some_and(policy::is_for_rustc))
}

fn only_in(one: &Config, other: &Config, key: &str) -> Vec<String> {
    let is_own = |value: &&str| values(other, key).all(|it| it != *value);
    values(one, key).filter(is_own).map(str::to_owned).collect()
}

fn describe(key: &str, old: &Config, new: &Config) -> String {
    let [lost, gained] = [only_in(old, new, key), only_in(new, old, key)].map(|it| it.join("`, `"));
    let [was_set, is_set] = [old, new].map(|config| !config.flags_of(key).is_empty());
    match (lost.is_empty(), gained.is_empty()) {
        (true, true) if !was_set => format!("turns on `{key}`"),
        (true, true) if !is_set => format!("turns off `{key}`"),
        (true, true) => format!("reorders `{key}`"),
        (true, false) if !was_set => format!("sets `{key}` to `{gained}`"),
        (true, false) => format!("adds `{gained}` to `{key}`"),
        (false, true) if !is_set => format!("removes `{key}`, which was `{lost}`"),
        (false, true) => format!("drops `{lost}` from `{key}`"),
        (false, false) => format!("changes `{key}` from `{lost}` to `{gained}`"),
    }
}
