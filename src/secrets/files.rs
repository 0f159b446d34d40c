//! Sorts a project's files into those whose text may be shown, and those that may hold secrets.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use crate::credentials::{has_private_name, is_env_file};
use crate::sandbox::Stop;
use crate::scope::{self, is_source};

const MANIFESTS: &[&str] = &["Cargo.toml", "pyproject.toml"];
/// Settings lie near the top, so the search for them goes by depth and ends after this many entries.
const MOST_ENTRIES: usize = 20_000;

pub struct Files {
    /// The repository's folder, or the project's without one.
    pub root: PathBuf,
    project: PathBuf,
    /// Every file that is tracked or not ignored, relative to the root. Their names may be shown.
    pub listed: BTreeSet<PathBuf>,
    /// Those whose text may be shown too.
    public: BTreeSet<PathBuf>,
}

impl Files {
    pub fn of(project: &Path) -> Self {
        let root = scope::copy_root(project);
        // An interrupted run still has a report to mask, so nothing stops this.
        let tracked = scope::tracked_files(&root, &Stop::default());
        let unignored = unignored(project, tracked.is_some());
        let unignored = unignored.filter_map(|it| Some(it.strip_prefix(&root).ok()?.to_owned()));
        let mut listed = BTreeSet::from_iter(unignored);
        let mut public = tracked.unwrap_or_default();
        public.extend(listed.iter().filter(|it| is_new_source(it)).cloned());
        public.retain(|path| !is_env_file(path));
        listed.extend(public.iter().cloned());
        Self {
            root,
            project: project.to_owned(),
            listed,
            public,
        }
    }

    /// Absolute paths. The project's tests come first, since most words are found there.
    pub fn public(&self) -> Vec<PathBuf> {
        let mut paths = Vec::from_iter(self.public.iter().map(|it| self.root.join(it)));
        paths.sort_by_cached_key(|path| {
            let own = path.strip_prefix(&self.project).ok();
            let is_test = own.is_some_and(|it| it.to_string_lossy().contains("test"));
            let rank = [is_source(path), own.is_some(), is_test];
            rank.map(|holds| !holds)
        });
        paths
    }

    /// Absolute paths of the other files, the nearest to the project's folder first.
    pub fn private(&self) -> Vec<PathBuf> {
        let above = self.project.ancestors();
        let above = above.take_while(|folder| folder.starts_with(&self.root));
        let mut folders = VecDeque::from_iter(above.map(Path::to_owned));
        let (mut found, mut entries) = (Vec::new(), 0);
        while let Some(folder) = folders.pop_front().filter(|_| entries < MOST_ENTRIES) {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                let path = entry.path();
                entries += 1;
                if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    let relative = path.strip_prefix(&self.root).unwrap_or(&path);
                    found.extend((!self.public.contains(relative)).then_some(path));
                } else if !self.project.starts_with(&path) && !scope::is_foreign(&path) {
                    folders.push_back(path);
                }
            }
        }
        found
    }
}

/// The text of a regular file, unless it is binary or larger than `most_bytes`.
pub fn text_of(path: &Path, most_bytes: u64) -> Option<String> {
    let found = path.metadata().ok()?;
    let bytes = (found.is_file() && found.len() <= most_bytes).then(|| fs::read(path).ok())??;
    (!bytes.contains(&0)).then(|| String::from_utf8_lossy(&bytes).into_owned())
}

/// Hidden files are left out. Ignore rules from above the project apply only `in_repository`.
fn unignored(project: &Path, in_repository: bool) -> impl Iterator<Item = PathBuf> {
    let is_folder = |entry: &ignore::DirEntry| entry.file_type().is_some_and(|it| it.is_dir());
    let walk = ignore::WalkBuilder::new(project)
        .ignore(false)
        .parents(in_repository)
        .require_git(in_repository)
        .current_dir(project)
        .filter_entry(move |entry| !(is_folder(entry) && scope::is_foreign(entry.path())))
        .build();
    let files = walk.flatten().filter(move |entry| !is_folder(entry));
    files.map(ignore::DirEntry::into_path)
}

/// Such a file is trusted before git tracks it, since it is about to be committed.
fn is_new_source(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    MANIFESTS.contains(&&*name) || (is_source(path) && !has_private_name(path))
}
