//! The list of everything that a copy of the project holds.

use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::model::{Error, IoContext, Result};

/// Caches and state that no test needs and that tools rebuild.
const LEFT_OUT: &[&str] = &[
    ".coverage",
    ".fang",
    ".git",
    ".hg",
    ".hypothesis",
    ".jj",
    ".mypy_cache",
    ".nox",
    ".pytest_cache",
    ".ruff_cache",
    ".svn",
    ".tox",
    "__pycache__",
];

#[derive(Debug)]
pub struct Snapshot {
    root: PathBuf,
    project: PathBuf,
    /// Sorted, so a folder comes before what it holds.
    pub(super) entries: Vec<Entry>,
    /// The folders that have a `.git`: the root, and submodules.
    pub(super) repositories: Vec<PathBuf>,
}

#[derive(Debug)]
pub(super) struct Entry {
    pub path: PathBuf,
    pub kind: Kind,
}

#[derive(Debug)]
pub(super) enum Kind {
    Folder,
    File(Stamp),
    Link(PathBuf),
    /// Installed packages, which copies link to.
    Installed,
}

/// Enough of a file's metadata to see that it changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp {
    size: u64,
    mode: u32,
    modified: (i64, i64),
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        Self {
            size: metadata.size(),
            mode: metadata.mode(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
        }
    }
}

impl Snapshot {
    /// Lists `root`, which is `project` or a folder above it. Git-ignored files are included,
    /// because tests need generated modules and built extensions.
    pub fn take(root: &Path, project: &Path, exclude: &[String]) -> Result<Self> {
        let excluded = matcher(project, exclude)?;
        let mut snapshot = Self {
            root: root.to_owned(),
            project: project
                .strip_prefix(root)
                .unwrap_or(Path::new(""))
                .to_owned(),
            entries: Vec::new(),
            repositories: Vec::new(),
        };
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            let absolute = root.join(&folder);
            let listing = match fs::read_dir(&absolute) {
                // The tests cannot read it either.
                Err(error) if error.kind() == ErrorKind::PermissionDenied => continue,
                listing => listing.or_cannot("list", &absolute)?,
            };
            for found in listing {
                let found = found.or_cannot("list", &absolute)?;
                let path = folder.join(found.file_name());
                if found.file_name() == ".git" {
                    snapshot.repositories.push(folder.clone());
                }
                let is_excluded = |metadata: &Metadata| {
                    let path = found.path();
                    path.starts_with(project)
                        && path != project
                        && excluded.matched(path, metadata.is_dir()).is_ignore()
                };
                let kind = match found.metadata() {
                    Ok(metadata) if is_excluded(&metadata) => None,
                    Ok(metadata) if !metadata.is_dir() || !snapshot.project.starts_with(&path) => {
                        classify(&found.path(), &metadata)
                    }
                    Ok(_) => Some(Kind::Folder),
                    Err(_) => None,
                };
                if let Some(kind) = kind {
                    if matches!(kind, Kind::Folder) {
                        folders.push(path.clone());
                    }
                    snapshot.entries.push(Entry { path, kind });
                }
            }
        }
        snapshot.entries.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(snapshot)
    }

    /// Whether a folder holds other people's packages.
    pub fn is_installed(folder: &Path) -> bool {
        folder.ends_with("node_modules")
            || folder.join("pyvenv.cfg").exists()
            || folder.join("conda-meta").exists()
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The project folder, relative to the root.
    pub fn project(&self) -> &Path {
        &self.project
    }

    /// What one copy takes on disk, roughly.
    pub fn bytes(&self) -> u64 {
        let size = |entry: &Entry| match entry.kind {
            Kind::File(stamp) => stamp.size,
            Kind::Folder | Kind::Link(_) | Kind::Installed => 0,
        };
        self.entries.iter().map(size).sum()
    }

    /// Files and links, relative to the root.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let is_file = |entry: &&Entry| matches!(entry.kind, Kind::File(_) | Kind::Link(_));
        self.entries
            .iter()
            .filter(is_file)
            .map(|entry| entry.path.as_path())
    }

    /// Whether copies have their own `path`, an absolute one, as opposed to a link or nothing.
    pub fn copies(&self, path: &Path) -> bool {
        path.strip_prefix(&self.root).is_ok_and(|relative| {
            let kind = self.find(relative).map(|entry| &entry.kind);
            path == self.root || matches!(kind, Some(Kind::Folder | Kind::File(_)))
        })
    }

    /// Whether a listed file has been written to or removed since it was listed.
    pub fn has_changed(&self, relative: &Path) -> bool {
        let Some(Kind::File(stamp)) = self.find(relative).map(|entry| &entry.kind) else {
            return false;
        };
        let now = self.root.join(relative).symlink_metadata();
        !now.is_ok_and(|now| Stamp::of(&now) == *stamp)
    }

    pub(super) fn find(&self, relative: &Path) -> Option<&Entry> {
        let index = self
            .entries
            .binary_search_by(|entry| entry.path.as_path().cmp(relative));
        index.ok().map(|index| &self.entries[index])
    }
}

fn matcher(project: &Path, globs: &[String]) -> Result<Gitignore> {
    let mut builder = GitignoreBuilder::new(project);
    let added = globs
        .iter()
        .try_for_each(|glob| builder.add_line(None, glob).map(drop));
    added.and_then(|()| builder.build()).map_err(|error| {
        Error::new(
            format!("--copy-exclude: {error}"),
            "Write the pattern as a line of .gitignore, such as data/ or *.iso.",
        )
    })
}

fn classify(path: &Path, metadata: &Metadata) -> Option<Kind> {
    let name = path.file_name()?;
    if LEFT_OUT.iter().any(|left_out| name == *left_out) {
        None
    } else if metadata.is_symlink() {
        fs::read_link(path).ok().map(Kind::Link)
    } else if metadata.is_file() {
        Some(Kind::File(Stamp::of(metadata)))
    } else if !metadata.is_dir() {
        None
    } else if Snapshot::is_installed(path) {
        Some(Kind::Installed)
    } else if path.join("CACHEDIR.TAG").exists() || path.join(".rustc_info.json").exists() {
        None
    } else {
        Some(Kind::Folder)
    }
}
