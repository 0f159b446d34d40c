//! Takes the files that may hold secrets out of kept copies, and puts them back for the next run.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File, FileTimes};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ignore::{DirEntry, WalkBuilder};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::credentials::is_env_file;
use crate::sandbox::copy;
use crate::sandbox::paths;
use crate::sandbox::scratch::remove_tree;

/// Lists what was removed. It is there only while the copies hold no private file.
const RECORD: &str = "removed.json";
/// A larger ignored file is data or a built extension, and is what makes a copy worth keeping.
const LARGEST_PRIVATE: u64 = 256 << 10;
/// Where the tests of a copy that is built in leave their files.
const TEMP_FOLDERS: &[&str] = &["tmp", "target/tmp"];

/// Cargo goes by the times of files and of their folders, so both must come back.
#[derive(Serialize, Deserialize)]
struct Folder {
    /// Relative to the kept folder.
    path: PathBuf,
    modified: SystemTime,
    files: Vec<Removed>,
}

#[derive(Serialize, Deserialize)]
struct Removed {
    original: PathBuf,
    digest: String,
    modified: SystemTime,
    /// Tells whether a build or a test has read it.
    accessed: SystemTime,
}

pub fn are_removed(kept: &Path) -> bool {
    kept.join(RECORD).exists()
}

/// Removes small ignored files, `.env` files and `.git` from each copy in a locked kept folder.
pub fn remove(kept: &Path) {
    let worker_dirs = paths::entries(kept);
    let mut worker_dirs = Vec::from_iter(worker_dirs.map(|it| it.path()));
    worker_dirs.retain(|worker_dir| worker_dir.join(copy::FOLDER).is_dir());
    let clear = |worker_dir: &PathBuf| {
        let copy = worker_dir.join(copy::FOLDER);
        for temp in TEMP_FOLDERS {
            let _ = remove_tree(&worker_dir.join(temp));
        }
        // Making the copy anew is only slow.
        remove_from(&copy, kept).or_else(|_| remove_tree(&copy).map(|()| Vec::new()))
    };
    let removed: Vec<_> = worker_dirs.par_iter().map(clear).collect();
    if removed.iter().all(Result::is_ok) {
        let folders = Vec::from_iter(removed.into_iter().flatten().flatten());
        let record = serde_json::to_vec(&folders).unwrap_or_default();
        let _ = fs::write(kept.join(RECORD), record);
    }
}

/// Puts back, with their old times, the files that are unchanged in the project at `root`. The
/// others are copied as new files are, and so cause a build.
pub fn restore(kept: &Path, root: &Path) -> io::Result<()> {
    let record = fs::read(kept.join(RECORD)).unwrap_or_default();
    remove_tree(&kept.join(RECORD))?;
    for folder in serde_json::from_slice::<Vec<Folder>>(&record).unwrap_or_default() {
        let path = kept.join(&folder.path);
        // A link, which leads to the user's files, may have taken the folder's place.
        if !path.starts_with(kept) || !path.canonicalize().is_ok_and(|real| real == path) {
            continue;
        }
        let restored = folder.files.iter().filter(|it| it.restore(&path, root));
        if restored.count() == folder.files.len() {
            let _ = File::open(&path).and_then(|it| it.set_modified(folder.modified));
        }
    }
    Ok(())
}

impl Removed {
    fn restore(&self, folder: &Path, root: &Path) -> bool {
        let file = folder.join(self.original.file_name().unwrap_or_default());
        let times = FileTimes::new()
            .set_modified(self.modified)
            .set_accessed(self.accessed);
        self.original.starts_with(root)
            && self.original.is_file()
            && file.symlink_metadata().is_err()
            && digest(&self.original).is_ok_and(|digest| digest == self.digest)
            && fs::copy(&self.original, &file).is_ok()
            && File::open(&file).and_then(|it| it.set_times(times)).is_ok()
    }
}

fn remove_from(copy: &Path, kept: &Path) -> io::Result<Vec<Folder>> {
    let (private, repositories) = find(&project_in(copy))?;
    let mut folders = BTreeMap::<&Path, Folder>::new();
    for file in &private {
        // Only a copy that is built in mirrors the project's whole path, and only a build needs times.
        let original = Path::new("/").join(file.strip_prefix(copy).unwrap_or(file));
        if let Some(folder) = file.parent().filter(|_| original.is_file()) {
            let untouched = Folder {
                path: folder.strip_prefix(kept).unwrap_or(folder).to_owned(),
                modified: folder.metadata()?.modified()?,
                files: Vec::new(),
            };
            let files = &mut folders.entry(folder).or_insert(untouched).files;
            let found = file.metadata()?;
            files.push(Removed {
                original,
                digest: digest(file)?,
                modified: found.modified()?,
                accessed: found.accessed()?,
            });
        }
    }
    (private.iter().chain(&repositories)).try_for_each(|path| remove_tree(path))?;
    Ok(folders.into_values().collect())
}

/// Passes the folders above the project, which hold only the next one and links.
fn project_in(copy: &Path) -> PathBuf {
    let entries = paths::entries(copy);
    let own = entries.filter(|it| !it.file_type().is_ok_and(|kind| kind.is_symlink()));
    match &Vec::from_iter(own.map(|it| it.path()))[..] {
        [only] if only.is_dir() && !only.ends_with(".git") => project_in(only),
        _ => copy.to_owned(),
    }
}

/// The private files, and each `.git`. The copy's own ignore rules decide, so this also finds what
/// the tests wrote, and works when the project is gone.
fn find(project: &Path) -> io::Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let unignored = WalkBuilder::new(project)
        .hidden(false)
        .ignore(false)
        .parents(false)
        .require_git(false)
        .current_dir(project)
        .filter_entry(|entry| entry.file_name() != ".git")
        .build();
    let unignored: HashSet<_> = unignored.flatten().map(DirEntry::into_path).collect();
    let is_private = |file: &Path| {
        // Without its lock file, cargo would choose the versions anew.
        let is_ignored = !unignored.contains(file) && !file.ends_with("Cargo.lock");
        is_env_file(file)
            || (is_ignored && !file.metadata().is_ok_and(|it| it.len() > LARGEST_PRIVATE))
    };
    let (mut private, mut repositories) = (Vec::new(), Vec::new());
    let mut folders = vec![project.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let (path, kind) = (entry.path(), entry.file_type()?);
            if path.ends_with(".git") {
                repositories.push(path);
            } else if kind.is_dir() {
                folders.push(path);
            } else if kind.is_file() && is_private(source_of(&path).as_ref().unwrap_or(&path)) {
                private.push(path);
            }
        }
    }
    Ok((private, repositories))
}

/// Bytecode is as private as its source, and spares the next run the compiling.
fn source_of(bytecode: &Path) -> Option<PathBuf> {
    let folder = bytecode.parent().filter(|it| it.ends_with("__pycache__"))?;
    let (module, _) = bytecode.file_name()?.to_str()?.split_once('.')?;
    Some(folder.with_file_name(format!("{module}.py")))
}

fn digest(file: &Path) -> io::Result<String> {
    Ok(blake3::hash(&fs::read(file)?).to_string())
}
