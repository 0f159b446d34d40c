//! The config files. Their keys are turned into flags and go through the flags' own parser.

mod base;
mod build;
mod decode;
mod keys;
pub mod policy;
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
pub use base::{BaseConfig, ReadFile};
use keys::File;
pub use keys::{key, without_private_value};

pub const CONFIG_FILE: &str = ".fang.json";
pub const ACCEPTED_FILE: &str = ".fang-accepted.jsonl";

/// Of two that set a key, the earlier wins. The same holds for `TABLES`.
pub const CONFIG_FILES: [&str; 3] = [CONFIG_FILE, "pyproject.toml", "Cargo.toml"];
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
    /// The keys that are set.
    entries: BTreeMap<String, Setting>,
    pub(super) unset: Vec<String>,
    /// The file of `--config`. Absolute.
    pub(super) named: Option<PathBuf>,
    pub(super) base: Option<BaseConfig>,
    /// The keys in which the base differs from the files.
    pub(super) overruled: Vec<String>,
}

/// One key's value, and where it is written.
#[derive(Clone, Debug)]
struct Setting {
    /// The flags that say the same.
    flags: Vec<String>,
    /// As in `Config::paths`.
    file: PathBuf,
    line: u32,
}

impl Config {
    /// Reads the file that `--config` names, or else the project's own.
    pub fn load(folders: &Folders, named: Option<&Path>) -> Result<Self> {
        let is_absent = |error: io::Error| error.kind() == io::ErrorKind::NotFound;
        let read = |path: &Path| {
            if named.is_none() && path.symlink_metadata().is_err_and(is_absent) {
                return Ok(None);
            }
            let bytes = fs::read(path).or_cannot("read", folders.shortened(path));
            bytes.map(Some)
        };
        let config = Self::parse(&Self::files(folders, named, &read)?)?;
        match named {
            Some(path) if config.paths.is_empty() => Err(Error::new(
                format!("{} holds no settings for fang", path.display()),
                format!("Put them under one of [{}].", TABLES.join("], [")),
            )),
            _ => Ok(Self {
                named: named.map(|path| folders.current.join(path)),
                ..config
            }),
        }
    }

    /// Those that may hold settings, as a message names them, with their bytes.
    pub(super) fn files(
        folders: &Folders,
        named: Option<&Path>,
        read: &ReadFile,
    ) -> Result<Vec<(PathBuf, Vec<u8>)>> {
        let paths = match named {
            Some(path) => vec![folders.current.join(path)],
            None => CONFIG_FILES.map(|name| folders.project.join(name)).into(),
        };
        let mut files = Vec::new();
        for path in &paths {
            let Some(bytes) = read(path)? else { continue };
            // A manifest that says nothing to fang is its own tool's to judge.
            if named.is_some() || !is_toml(path) || bytes.windows(4).any(|word| word == b"fang") {
                files.push((folders.shortened(path).to_owned(), bytes));
            }
        }
        Ok(files)
    }

    #[cfg(any(test, fuzzing))]
    pub fn fuzz(bytes: &[u8]) {
        for name in CONFIG_FILES {
            let _ = Self::parse(&[(Path::new(name), bytes)]);
        }
    }

    pub(super) fn parse(files: &[(impl AsRef<Path>, impl AsRef<[u8]>)]) -> Result<Self> {
        let (mut paths, mut entries) = (Vec::new(), BTreeMap::new());
        for (path, bytes) in files {
            let path = path.as_ref();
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
            for (key, setting) in layers.into_iter().flatten() {
                entries.entry(key).or_insert(setting);
            }
        }
        let config = Self {
            paths,
            entries,
            ..Self::default()
        };
        config.without(&[])
    }

    /// Whether the file is a valid config that sets something.
    pub fn is_in(path: &Path, bytes: &[u8]) -> bool {
        Self::parse(&[(path, bytes)]).is_ok_and(|config| !config.entries.is_empty())
    }

    /// As if the files did not set these keys.
    pub fn without(mut self, unset: &[String]) -> Result<Self> {
        self.unset.extend_from_slice(unset);
        self.entries.retain(|key, _| !unset.contains(key));
        self.overruled.retain(|key| !unset.contains(key));
        let flags = Vec::from_iter(self.entries.values().flat_map(|it| it.flags.clone()));
        self.options = keys::options(&flags, &self.names())?;
        Ok(self)
    }

    /// The revision that `diff` names.
    pub fn diff(&self) -> Option<&String> {
        self.options.scope.diff.as_ref()
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    /// There are none for a key that is unset, false or an empty list.
    pub(super) fn flags_of(&self, key: &str) -> &[String] {
        self.entries.get(key).map_or(&[], |it| &it.flags)
    }

    /// The file and line that set a key.
    pub(super) fn place_of(&self, key: &str) -> Option<(&Path, u32)> {
        self.entries.get(key).map(|it| (it.file.as_path(), it.line))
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
