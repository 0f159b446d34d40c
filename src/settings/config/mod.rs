//! The config files. Their keys are turned into flags and go through the flags' own parser.

mod decode;
mod keys;
#[cfg(test)]
pub mod schema;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Folders, Options};
use crate::model::{Error, IoContext, Result};
use keys::File;
pub use keys::key;

pub const CONFIG_FILE: &str = ".fang.json";
pub const ACCEPTED_FILE: &str = ".fang-accepted.jsonl";

/// Of two that set a key, the earlier wins. The same holds for `TABLES`.
const FILES: [&str; 3] = [CONFIG_FILE, "pyproject.toml", "Cargo.toml"];
const TABLES: [&str; 3] = [
    "tool.fang",
    "package.metadata.fang",
    "workspace.metadata.fang",
];

#[derive(Clone, Debug, Default)]
pub struct Config {
    /// The files that hold settings for fang.
    pub paths: Vec<PathBuf>,
    pub(super) options: Options,
    /// For each key that is set, the flags that say the same.
    flags: BTreeMap<String, Vec<String>>,
    pub(super) unset: Vec<String>,
}

impl Config {
    /// Reads the file that `--config` names, or else the project's own.
    pub fn load(folders: &Folders, named: Option<&Path>) -> Result<Self> {
        let is_absent = |error: io::Error| error.kind() == io::ErrorKind::NotFound;
        let own = FILES.iter().map(|name| folders.project.join(name));
        let paths = match named {
            Some(path) => vec![folders.current.join(path)],
            None => own
                .filter(|path| !path.symlink_metadata().is_err_and(is_absent))
                .collect(),
        };
        let mut files = Vec::new();
        for path in &paths {
            let shown = folders.shortened(path);
            let bytes = fs::read(path).or_cannot("read", shown)?;
            // A manifest that says nothing to fang is its own tool's to judge.
            if named.is_some() || !is_toml(path) || bytes.windows(4).any(|word| word == b"fang") {
                files.push((shown, bytes));
            }
        }
        let config = Self::parse(&files)?;
        match named {
            Some(path) if config.paths.is_empty() => Err(Error::new(
                format!("{} holds no settings for fang", path.display()),
                format!("Put them under one of [{}].", TABLES.join("], [")),
            )),
            _ => Ok(config),
        }
    }

    #[cfg(any(test, fuzzing))]
    pub fn fuzz(bytes: &[u8]) {
        for name in FILES {
            let _ = Self::parse(&[(Path::new(name), bytes)]);
        }
    }

    pub(super) fn parse(files: &[(&Path, impl AsRef<[u8]>)]) -> Result<Self> {
        let (mut paths, mut flags) = (Vec::new(), BTreeMap::new());
        for (path, bytes) in files {
            let text = decode::decode(path, bytes.as_ref())?;
            let file = File::new(path, &text);
            let layers = if is_toml(path) {
                let root = tree::toml(&text).map_err(|error| file.syntax_error(error))?;
                let tables = TABLES.iter().filter_map(|name| root.find(name));
                tables
                    .map(|table| file.flags(table))
                    .collect::<Result<_>>()?
            } else {
                let root = tree::json(&text).map_err(|error| file.syntax_error(error))?;
                vec![root.map_or(Ok(Vec::new()), |root| file.flags(&root))?]
            };
            paths.extend((!layers.is_empty()).then(|| path.to_path_buf()));
            for (key, spelled) in layers.into_iter().flatten() {
                flags.entry(key).or_insert(spelled);
            }
        }
        let config = Self {
            paths,
            flags,
            ..Self::default()
        };
        config.without(&[])
    }

    /// As if the files did not set these keys.
    pub fn without(mut self, unset: &[String]) -> Result<Self> {
        self.unset.extend_from_slice(unset);
        self.flags.retain(|key, _| !unset.contains(key));
        let flags = Vec::from_iter(self.flags.values().flatten().cloned());
        self.options = keys::options(&flags, &self.names())?;
        Ok(self)
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &str> {
        self.flags.keys().map(String::as_str)
    }

    /// The files, as a message names them.
    pub fn names(&self) -> String {
        Vec::from_iter(self.paths.iter().map(|path| path.to_string_lossy())).join(" and ")
    }
}

fn is_toml(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "toml")
}
