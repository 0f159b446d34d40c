//! The list of everything that a copy of the project holds.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::stamp::{Original, Stamp};
use crate::model::{Error, IoContext, Result};

/// From 2,000 entries or 64 MiB on, keeping copies between runs pays.
const MANY_ENTRIES: usize = 2000;
const MANY_BYTES: u64 = 64 << 20;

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

#[derive(Clone, Debug)]
pub struct Snapshot {
    root: PathBuf,
    project: PathBuf,
    /// Sorted, so a folder comes before what it holds.
    pub(super) entries: Vec<SnapshotEntry>,
    /// The folders that have a `.git`: the root, and submodules.
    pub(super) repositories: Vec<PathBuf>,
    /// For files that copies do not take from the root, the absolute path of their content.
    pub(super) replaced: HashMap<PathBuf, PathBuf>,
}

#[derive(Clone, Debug)]
pub(super) struct SnapshotEntry {
    pub path: PathBuf,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Folder,
    File(Original),
    Link(PathBuf),
    /// Installed packages, which copies link to.
    Installed,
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
            replaced: HashMap::new(),
        };
        // The next entry is the last.
        let mut pending = snapshot.list(Path::new(""), &excluded)?;
        while let Some(entry) = pending.pop() {
            if matches!(entry.kind, Kind::Folder) {
                pending.extend(snapshot.list(&entry.path, &excluded)?);
            }
            snapshot.entries.push(entry);
        }
        Ok(snapshot)
    }

    /// One folder's entries, in reverse order.
    fn list(&mut self, folder: &Path, excluded: &Gitignore) -> Result<Vec<SnapshotEntry>> {
        let (absolute, now) = (self.root.join(folder), SystemTime::now());
        let listing = match fs::read_dir(&absolute) {
            // The tests cannot read it either.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => return Ok(Vec::new()),
            listing => listing.or_cannot("list", &absolute)?,
        };
        let may_exclude = !excluded.is_empty() && folder.starts_with(&self.project);
        let mut entries = Vec::new();
        for found in listing {
            let found = found.or_cannot("list", &absolute)?;
            let name = found.file_name();
            if name == ".git" {
                self.repositories.push(folder.to_owned());
            }
            let path = folder.join(&name);
            let kind = match found.metadata() {
                Ok(it)
                    if may_exclude && excluded.matched(found.path(), it.is_dir()).is_ignore() =>
                {
                    None
                }
                Ok(it) if it.is_dir() && self.project.starts_with(&path) => Some(Kind::Folder),
                Ok(_) if LEFT_OUT.iter().any(|left_out| name == *left_out) => None,
                Ok(it) if it.is_file() => Some(Kind::File(Original::of(&it, now))),
                Ok(it) => classify(&found.path(), &it),
                Err(_) => None,
            };
            entries.extend(kind.map(|kind| SnapshotEntry { path, kind }));
        }
        entries.sort_unstable_by(|a, b| b.path.as_os_str().cmp(a.path.as_os_str()));
        Ok(entries)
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

    /// The absolute path of the content that copies have at `relative`.
    pub fn source_of(&self, relative: &Path) -> PathBuf {
        let replaced = self.replaced.get(relative).cloned();
        replaced.unwrap_or_else(|| self.root.join(relative))
    }

    /// The project folder, relative to the root.
    pub fn project(&self) -> &Path {
        &self.project
    }

    /// What one copy takes on disk, roughly.
    pub fn bytes(&self) -> u64 {
        let size = |entry: &SnapshotEntry| match entry.kind {
            Kind::File(original) => original.stamp.size,
            Kind::Folder | Kind::Link(_) | Kind::Installed => 0,
        };
        self.entries.iter().map(size).sum()
    }

    pub fn is_large(&self) -> bool {
        self.entries.len() >= MANY_ENTRIES || self.bytes() >= MANY_BYTES
    }

    /// Files and links, relative to the root.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let is_file = |entry: &&SnapshotEntry| matches!(entry.kind, Kind::File(_) | Kind::Link(_));
        self.entries
            .iter()
            .filter(is_file)
            .map(|entry| entry.path.as_path())
    }

    /// Those of `files` in the project folder, relative to that.
    pub fn project_files(&self) -> impl Iterator<Item = &str> {
        (self.files()).filter_map(|it| it.strip_prefix(self.project()).ok()?.to_str())
    }

    /// Those of `files` that are links.
    pub fn links(&self) -> impl Iterator<Item = &Path> {
        let links = (self.entries.iter()).filter(|entry| matches!(entry.kind, Kind::Link(_)));
        links.map(|entry| entry.path.as_path())
    }

    /// Relative to the root, which is the first.
    pub(super) fn folders(&self) -> impl Iterator<Item = &Path> {
        let folders = (self.entries.iter()).filter(|entry| matches!(entry.kind, Kind::Folder));
        [Path::new("")]
            .into_iter()
            .chain(folders.map(|it| &*it.path))
    }

    pub fn is_folder(&self, relative: &Path) -> bool {
        relative == Path::new("")
            || (self.find(relative)).is_some_and(|it| matches!(it.kind, Kind::Folder))
    }

    /// Each folder's names are sorted.
    pub(super) fn names_by_folder(&self) -> HashMap<&OsStr, Vec<&OsStr>> {
        let folders = self.folders().map(|it| (it.as_os_str(), Vec::new()));
        let mut names: HashMap<_, _> = folders.collect();
        for SnapshotEntry { path, .. } in &self.entries {
            let folder = path.parent().unwrap_or(path).as_os_str();
            names.entry(folder).or_default().extend(path.file_name());
        }
        names
    }

    /// Whether copies have their own `path`, an absolute one, as opposed to a link or nothing.
    pub fn copies(&self, path: &Path) -> bool {
        path.strip_prefix(&self.root).is_ok_and(|relative| {
            let kind = self.find(relative).map(|entry| &entry.kind);
            path == self.root || matches!(kind, Some(Kind::Folder | Kind::File(_)))
        })
    }

    /// The absolute paths under which an open file is listed.
    pub fn paths_of(&self, file: &Metadata) -> Vec<PathBuf> {
        let may_be = |entry: &&SnapshotEntry| match entry.kind {
            Kind::File(original) => original.inode == file.ino(),
            Kind::Link(_) => true,
            Kind::Folder | Kind::Installed => false,
        };
        let is_it = |found: Metadata| (found.dev(), found.ino()) == (file.dev(), file.ino());
        let paths = (self.entries.iter().filter(may_be)).map(|it| self.root.join(&it.path));
        paths.filter(|it| it.metadata().is_ok_and(is_it)).collect()
    }

    /// Whether a listed file has been written to or removed since it was listed.
    pub fn has_changed(&self, relative: &Path) -> bool {
        let Some(Kind::File(original)) = self.find(relative).map(|entry| &entry.kind) else {
            return false;
        };
        let now = self.source_of(relative).symlink_metadata();
        !now.is_ok_and(|now| Stamp::of(&now) == original.stamp)
    }

    pub(super) fn find(&self, relative: &Path) -> Option<&SnapshotEntry> {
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

/// The kind of an entry that is not a regular file, or `None` if copies leave it out.
fn classify(path: &Path, metadata: &Metadata) -> Option<Kind> {
    if metadata.is_symlink() {
        fs::read_link(path).ok().map(Kind::Link)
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
