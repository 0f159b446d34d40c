//! The config file. Its keys are turned into flags and go through the flags' own parser.

mod decode;
mod keys;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Folders, Options};
use crate::model::{IoContext, Result};

pub const CONFIG_FILE: &str = ".fang.json";

#[derive(Clone, Debug, Default)]
pub struct Config {
    /// `None` when the project has no config file.
    pub path: Option<PathBuf>,
    pub(super) options: Options,
}

impl Config {
    /// Reads the file that `--config` names, or else the project's own if it has one.
    pub fn load(folders: &Folders, named: Option<&Path>) -> Result<Self> {
        let path = match named {
            Some(path) => folders.current.join(path),
            None => folders.project.join(CONFIG_FILE),
        };
        let is_absent = |error: io::Error| error.kind() == io::ErrorKind::NotFound;
        if named.is_none() && path.symlink_metadata().is_err_and(is_absent) {
            return Ok(Self::default());
        }
        let path = folders.shortened(&path);
        let bytes = fs::read(folders.current.join(path)).or_cannot("read", path)?;
        Self::parse(path, &bytes)
    }

    pub(super) fn parse(path: &Path, bytes: &[u8]) -> Result<Self> {
        let text = decode::decode(path, bytes)?;
        Ok(Self {
            options: keys::read_options(path, &text)?,
            path: Some(path.to_owned()),
        })
    }
}
