//! Gives a new target folder the dependencies that another one has already built.

use std::fs::{self, File};
use std::io;
use std::path::Path;

/// Copies what `to` lacks of the file or folder `from`, with the times that cargo goes by.
pub fn fill(from: &Path, to: &Path) -> io::Result<()> {
    let Ok(found) = from.symlink_metadata() else {
        return Ok(());
    };
    if found.is_dir() {
        fs::create_dir_all(to)?;
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            if !is_rebuilt_anyway(&from.join(&name)) {
                fill(&from.join(&name), &to.join(&name))?;
            }
        }
        return Ok(());
    }
    if to.symlink_metadata().is_ok() {
        return Ok(());
    }
    if found.is_symlink() {
        return std::os::unix::fs::symlink(fs::read_link(from)?, to);
    }
    // The compiler replaces a library and never writes into one, so build directories can share its file.
    let is_library = from
        .extension()
        .is_some_and(|it| it == "rlib" || it == "rmeta");
    if is_library && fs::hard_link(from, to).is_ok() {
        return Ok(());
    }
    let partial = to.with_added_extension("partial");
    fs::copy(from, &partial)?;
    File::open(&partial)?.set_modified(found.modified()?)?;
    fs::rename(partial, to)
}

/// Incremental state and test programs belong to members, which each build directory builds for itself.
fn is_rebuilt_anyway(path: &Path) -> bool {
    let is_in = |folder: &str| path.parent().is_some_and(|parent| parent.ends_with(folder));
    (is_in("debug") && path.ends_with("incremental"))
        || (is_in("debug/deps") && path.extension().is_none())
}
