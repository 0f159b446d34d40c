//! Takes the gate and scope keys from another revision, so that a change cannot set its own bar.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::{Config, policy};
use crate::model::{Error, Result};
use crate::settings::{Folders, GateOptions};

/// For these it is plain which of two values is the stricter, and that one counts.
const STRICTER_WINS: &[&str] = &[
    "advisory",
    "critical_path",
    "max_survivors",
    "max_untested_changes",
    "min_mutants",
    "min_score",
];

/// Gives the bytes that the file at an absolute path had, or `None` if there was none.
pub type ReadFile<'a> = dyn Fn(&Path) -> Result<Option<Vec<u8>>> + Send + Sync + 'a;

/// The revision that `--base-config` names.
#[derive(Clone)]
pub struct BaseConfig {
    /// As the user wrote it.
    pub name: String,
    pub read: Arc<ReadFile<'static>>,
}

impl fmt::Debug for BaseConfig {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)
    }
}

impl Config {
    /// With the gate and scope keys of `base`, unless its own gate is stricter, and its own others.
    pub fn gated_by(self, base: Option<&BaseConfig>, folders: &Folders) -> Result<Self> {
        self.gated_below(base, folders, |_| {})
    }

    /// `inherit` fills in what the base's gate and this one take from the folders above.
    pub(in crate::settings) fn gated_below(
        mut self,
        base: Option<&BaseConfig>,
        folders: &Folders,
        inherit: impl FnOnce([&mut GateOptions; 2]),
    ) -> Result<Self> {
        self.base = base.cloned();
        let Some(base) = base.filter(|_| !self.is_piped()) else {
            return Ok(self);
        };
        let files = Self::files(folders, self.named.as_deref(), &*base.read)?;
        let mut theirs = Self::parse(&files).map_err(|error| {
            Error::new(
                format!("the config on {} is not valid: {error}", base.name),
                "Mend it on that branch. To gate the change that mends it, use --base-config HEAD.",
            )
        })?;
        // The change has moved those files. Without the keys, nothing escapes the gate.
        let paths = &theirs.options.scope.paths;
        if paths.iter().any(|it| !folders.project.join(it).exists()) {
            (theirs.entries).retain(|key, _| !["paths", "lines"].contains(&key.as_str()));
        }
        let keys = self.keys().chain(theirs.keys()).map(str::to_owned);
        let keys = BTreeSet::from_iter(keys.filter(|key| policy::is_gate_or_scope(key)));
        let (mut before, mut after) = (theirs.options.clone(), self.options.clone());
        if (STRICTER_WINS.iter()).any(|key| self.flags_of(key) != theirs.flags_of(key)) {
            inherit([&mut before.gate, &mut after.gate]);
        }
        for key in keys {
            if self.flags_of(&key) != theirs.flags_of(&key) {
                if STRICTER_WINS.contains(&&*key) && !policy::loosens(&key, &before, &after) {
                    continue;
                }
                self.overruled.push(key.clone());
            }
            // The base's globs may name files that have moved, so those of both sides count.
            if let Some(entry) = theirs
                .entries
                .get_mut(&key)
                .filter(|_| key == "critical_path")
            {
                let mut own = self.flags_of(&key).to_vec();
                own.retain(|flag| !entry.flags.contains(flag));
                entry.flags.extend(own);
            }
            match theirs.entries.remove(&key) {
                Some(entry) => self.entries.insert(key, entry),
                None => self.entries.remove(&key),
            };
        }
        theirs.paths.retain(|path| !self.paths.contains(path));
        self.paths.extend(theirs.paths);
        self.without(&[])
    }

    /// A pipe is in no commit, and cannot be read twice.
    pub(in crate::settings) fn is_piped(&self) -> bool {
        self.named.as_ref().is_some_and(|path| !path.is_file())
    }

    /// Names the keys that the base has overruled.
    pub fn base_notice(&self) -> Option<String> {
        let base = self.base.as_ref().filter(|_| !self.overruled.is_empty())?;
        Some(format!(
            "Gate and scope settings come from {}, where {} differs in `{}`.",
            base.name,
            self.names(),
            self.overruled.join("`, `")
        ))
    }
}
