//! Everything outside a package's own folder that its verdicts depend on.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::workspace::{Workspace, paths_in_manifest};

/// The folders of these members, of what they depend on by path, and of the files they include.
pub fn inputs_of(workspace: &Workspace, members: &BTreeSet<usize>) -> Vec<PathBuf> {
    let mut pending: Vec<_> = members
        .iter()
        .map(|&it| workspace.folder(it).to_owned())
        .collect();
    pending.extend(paths_in_manifest(&workspace.root, &["patch", "replace"]));
    let mut folders = BTreeSet::new();
    while let Some(folder) = pending.pop() {
        if !folders.insert(folder.clone()) {
            continue;
        }
        match (0..workspace.members.len()).find(|&it| workspace.folder(it) == folder) {
            Some(member) => {
                let dependencies = workspace.members[member].dependencies.iter();
                pending.extend(dependencies.filter_map(|it| Some(it.path.clone()?.into())));
            }
            None => {
                let tables = ["dependencies", "build-dependencies", "target"];
                pending.extend(paths_in_manifest(&folder, &tables));
            }
        }
    }
    let included: Vec<_> = folders
        .iter()
        .flat_map(|it| workspace.mentions(it).outside.clone())
        .collect();
    folders.extend(included);
    folders.into_iter().collect()
}

/// A hash of those `inputs` that lie outside `root`, where the cache does not look.
pub fn digest_outside(inputs: &[PathBuf], root: &Path) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    for input in inputs.iter().filter(|input| !input.starts_with(root)) {
        let mut walk = ignore::WalkBuilder::new(input);
        walk.sort_by_file_path(Ord::cmp)
            .filter_entry(|it| it.file_name() != "target");
        for bytes in walk
            .build()
            .flatten()
            .flat_map(|found| fs::read(found.path()))
        {
            hasher.update(blake3::hash(&bytes).as_bytes());
        }
    }
    hasher.finalize()
}

pub fn cargo_home() -> Option<PathBuf> {
    let home = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    home.or_else(|| Some(dirs::home_dir()?.join(".cargo")))
}

/// The text of each configuration file that cargo reads when it runs in `folder`.
pub fn cargo_configs(folder: &Path) -> Vec<String> {
    let files = cargo_config2::Walk::new(folder);
    files.flat_map(fs::read_to_string).collect()
}
