//! Helpers for paths and folder listings.

use std::fs::{self, DirEntry};
use std::path::{self, Component, Path, PathBuf};

/// Appends a component, where `..` removes the last one. It follows no link.
pub fn push_folded(path: &mut PathBuf, part: Component) {
    match part {
        Component::ParentDir => drop(path.pop()),
        Component::CurDir => {}
        part => path.push(part),
    }
}

/// `path` without links and `..`. Unlike with `canonicalize`, it need not exist.
pub(super) fn real_path(path: &Path) -> PathBuf {
    let path = path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let mut real = PathBuf::new();
    for part in path.components() {
        push_folded(&mut real, part);
        real = real.canonicalize().unwrap_or(real);
    }
    real
}

/// The absolute path `original` below `top`: `/a/b` becomes `top/a/b`.
pub(super) fn mirrored(top: &Path, original: &Path) -> PathBuf {
    top.join(original.strip_prefix("/").unwrap_or(original))
}

/// The entries of a folder that can be read, and none if the folder cannot.
pub fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}
