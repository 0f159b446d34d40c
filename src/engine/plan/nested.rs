//! What the config files above the mutated files add to a run.

use std::collections::BTreeSet;

use crate::model::Result;
use crate::settings::{Nested, Settings};

/// One for each folder that holds any of the files, below the project's own.
pub fn above<'a>(files: impl Iterator<Item = &'a str>, settings: &Settings) -> Result<Vec<Nested>> {
    let parents = files.filter_map(|file| Some(file.rsplit_once('/')?.0));
    let folders = BTreeSet::from_iter(parents.flat_map(Nested::folders_down_to));
    let load = |folder| Nested::load(folder, settings);
    folders.into_iter().map(load).collect()
}
