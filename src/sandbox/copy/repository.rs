//! A private `.git` for a copy, so that tests can read the history and cannot change the user's.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::sandbox::paths;
use crate::sandbox::scratch::remove_tree;
use crate::sandbox::stamp::Stamp;

/// What a worktree has for itself; `sharedindex.*` files come with them.
const OWN: &[&str] = &["HEAD", "index", "info/sparse-checkout"];
const COMMON: &[&str] = &[
    "config",
    "packed-refs",
    "refs",
    "reftable",
    "shallow",
    "info/exclude",
];

/// Every file of the private folder, as it was when created.
#[derive(Debug, Default)]
pub struct PrivateRepository(Option<Vec<(PathBuf, Stamp)>>);

impl PrivateRepository {
    /// Recreates the private `.git` if it was changed. Nothing happens where `original` has no
    /// repository.
    pub fn ensure(&mut self, original: &Path, copy: &Path) -> io::Result<()> {
        let private = copy.join(".git");
        if self.0.as_ref() == Some(&stamps(&private)) {
            return Ok(());
        }
        remove_tree(&private)?;
        if let Some(own) = git_folder(original) {
            create(&own, &private)?;
        }
        self.0 = Some(stamps(&private));
        Ok(())
    }
}

fn git_folder(root: &Path) -> Option<PathBuf> {
    let link = fs::read_to_string(root.join(".git")).ok();
    let folder = link
        .as_deref()
        .map_or(Some(".git"), |link| link.strip_prefix("gitdir:"))?;
    Some(root.join(folder.trim())).filter(|folder| folder.join("HEAD").exists())
}

fn create(own: &Path, private: &Path) -> io::Result<()> {
    let common = own.join(
        fs::read_to_string(own.join("commondir"))
            .unwrap_or_default()
            .trim(),
    );
    for folder in ["objects/info", "refs", "info"] {
        fs::create_dir_all(private.join(folder))?;
    }
    let names = fs::read_dir(own)?
        .flatten()
        .map(|found| found.file_name().display().to_string());
    let split_indexes: Vec<_> = names
        .filter(|name| name.starts_with("sharedindex."))
        .collect();
    for name in OWN
        .iter()
        .copied()
        .chain(split_indexes.iter().map(String::as_str))
    {
        copy_tree(&own.join(name), &private.join(name))?;
    }
    for name in COMMON {
        copy_tree(&common.join(name), &private.join(name))?;
    }
    let objects = common.join("objects");
    fs::write(
        private.join("objects/info/alternates"),
        objects.as_os_str().as_encoded_bytes(),
    )?;
    // A submodule's settings name the user's own working tree.
    let mut config = fs::read(private.join("config")).unwrap_or_default();
    config.extend(b"\n[core]\n\tbare = false\n\tworktree = ..\n\tfsmonitor = false\n");
    fs::write(private.join("config"), config)
}

fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_dir() {
        fs::create_dir_all(to)?;
        for found in fs::read_dir(from)?.flatten() {
            copy_tree(&found.path(), &to.join(found.file_name()))?;
        }
    } else if let Ok(bytes) = fs::read(from) {
        fs::write(to, bytes)?;
    }
    Ok(())
}

fn stamps(folder: &Path) -> Vec<(PathBuf, Stamp)> {
    let mut stamps = Vec::new();
    let mut folders = vec![folder.to_owned()];
    while let Some(folder) = folders.pop() {
        for found in paths::entries(&folder) {
            match found.metadata() {
                Ok(metadata) if metadata.is_dir() => folders.push(found.path()),
                Ok(metadata) => stamps.push((found.path(), Stamp::of(&metadata))),
                Err(_) => {}
            }
        }
    }
    stamps
}
