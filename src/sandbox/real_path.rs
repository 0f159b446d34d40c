//! Where a folder would be, found out before anything is created.

use std::path::{self, Component, Path, PathBuf};

/// `path` without links and `..`. Unlike with `canonicalize`, it need not exist.
pub(super) fn real_path(path: &Path) -> PathBuf {
    let path = path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let mut real = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(real.pop()),
            _ => real.push(part),
        }
        real = real.canonicalize().unwrap_or(real);
    }
    real
}
