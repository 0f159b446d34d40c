//! Removes a project's kept folders on request.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use super::{LOCK, ORIGIN, home, remove_tree};
use crate::model::{IoContext, Result};

#[derive(Debug, Default)]
pub struct Cleaned {
    pub removed: Vec<PathBuf>,
    /// Left, because a run is using them.
    pub busy: Vec<PathBuf>,
    /// A folder above the project that has kept builds of its own, as a workspace does.
    pub enclosing: Option<PathBuf>,
}

/// Removes the folders that serve `project` or anything in it.
pub fn clean(project: &Path, work_dir: Option<&Path>) -> Result<Cleaned> {
    let mut cleaned = Cleaned::default();
    let homes = [home(None), work_dir.and_then(|folder| home(Some(folder)))];
    let listings = homes.into_iter().flatten().flat_map(fs::read_dir);
    for folder in listings.flatten().flatten().map(|it| it.path()) {
        let origin = fs::read(folder.join(ORIGIN)).map(OsString::from_vec);
        let Some(origin) = origin.ok().map(PathBuf::from).filter(|it| it.is_absolute()) else {
            continue;
        };
        if origin.starts_with(project) {
            let lock = File::create(folder.join(LOCK)).or_cannot("lock", &folder)?;
            if lock.try_lock().is_ok() {
                remove_tree(&folder).or_cannot("remove", &folder)?;
                cleaned.removed.push(folder);
            } else {
                cleaned.busy.push(folder);
            }
        } else if project.starts_with(&origin) {
            cleaned.enclosing = Some(origin);
        }
    }
    Ok(cleaned)
}
