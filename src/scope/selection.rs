//! Narrows candidate files by paths, lines, `--exclude` and the default exclusions.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{ForeignFile, Lines, ScopedFile, listing};
use crate::model::{Error, Result, SkipKind, Skipped};
use crate::settings::ScopeSettings;

/// Every path here is relative to the project folder.
pub struct Selection<'a> {
    project: &'a Path,
    scope: &'a ScopeSettings,
    region_paths: Vec<String>,
    exclude: Gitignore,
    folders: RefCell<HashMap<PathBuf, FolderTraits>>,
}

/// What a folder is, or lies in.
#[derive(Clone, Default)]
struct FolderTraits {
    /// Absolute. Of several, the outermost.
    foreign_cause: Option<PathBuf>,
    is_linked: bool,
}

impl<'a> Selection<'a> {
    pub fn new(project: &'a Path, scope: &'a ScopeSettings) -> Result<Self> {
        for (paths, origin) in [
            (&scope.paths, "--paths"),
            (&scope.config_paths, "`paths` in the config"),
        ] {
            let is_missing = |path: &&String| project.join(path).symlink_metadata().is_err();
            if let Some(path) = paths.iter().find(is_missing) {
                return Err(Error::new(
                    format!("{origin} names {path}, which does not exist"),
                    format!("Name a file or folder in {}.", project.display()),
                ));
            }
        }
        Ok(Self {
            project,
            scope,
            region_paths: scope.region_paths(),
            exclude: globs(&scope.exclude)?,
            folders: RefCell::default(),
        })
    }

    /// Whether anything under the folder could be chosen.
    pub fn may_enter(&self, folder: &Path) -> bool {
        let overlaps = |chosen: &Path| chosen.starts_with(folder) || folder.starts_with(chosen);
        let is_excluded = self.exclude.matched_path_or_any_parents(folder, true);
        self.paths_allow(overlaps)
            && (!is_excluded.is_ignore() || self.exclude.num_whitelists() > 0)
    }

    /// Whether the file is left out, as no part of the project's own code.
    pub fn is_foreign(&self, file: &Path) -> bool {
        !self.is_named(file) && self.place_of(file).foreign_cause.is_some()
    }

    /// The candidates that are left out for that reason alone.
    pub fn foreign(&self, candidates: &Lines) -> Vec<ForeignFile> {
        let foreign = |path: &PathBuf| {
            let cause = self.place_of(path).foreign_cause?;
            let is_excluded = self.exclude.matched_path_or_any_parents(path, false);
            let is_chosen = self.paths_allow(|chosen| path.starts_with(chosen))
                && !is_excluded.is_ignore()
                && !self.is_named(path)
                && self.project.join(path).is_file();
            is_chosen.then_some(ForeignFile {
                path: path.to_str()?.to_owned(),
                cause: cause.strip_prefix(self.project).ok()?.to_str()?.to_owned(),
            })
        };
        candidates.keys().filter_map(foreign).collect()
    }

    pub fn without_lines(&self, candidates: &Lines) -> Vec<String> {
        let paths = candidates
            .iter()
            .filter(|(path, lines)| lines.is_empty() && self.project.join(path).exists())
            .map(|(path, _)| path);
        paths
            .filter(|path| {
                self.paths_allow(|chosen| path.starts_with(chosen)) && !self.is_foreign(path)
            })
            .map(|path| path.to_string_lossy().into_owned())
            .collect()
    }

    pub fn apply(&self, candidates: Lines, is_diff: bool) -> (Vec<ScopedFile>, Vec<Skipped>) {
        let (mut files, mut skipped) = (Vec::new(), Vec::new());
        for (path, mut lines) in candidates {
            if let Some(wanted) = &self.scope.lines {
                lines = lines.intersection(wanted);
            }
            if lines.is_empty()
                || !self.paths_allow(|chosen| path.starts_with(chosen))
                || self.is_foreign(&path)
            {
                continue;
            }
            // Deleted files, and those that a sparse checkout leaves out, are not there.
            let Ok(found) = self.project.join(&path).symlink_metadata() else {
                continue;
            };
            let has_lines = found.is_file() && (found.len() > 0 || !is_diff);
            if !has_lines && !found.is_symlink() {
                continue;
            }
            let name = path.to_string_lossy().into_owned();
            match self.objection(&path, found.is_symlink()) {
                Some(reason) => skipped.push(Skipped {
                    path: name,
                    line: None,
                    kind: SkipKind::Excluded,
                    reason,
                }),
                None => files.push(ScopedFile {
                    path: name,
                    lines,
                    named: self.is_named(&path),
                }),
            }
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        skipped.sort_by(|a, b| a.path.cmp(&b.path));
        (files, skipped)
    }

    fn objection(&self, file: &Path, is_link: bool) -> Option<String> {
        if let Match::Ignore(glob) = self.exclude.matched_path_or_any_parents(file, false) {
            Some(format!("excluded by `{}`", glob.original()))
        } else if is_link {
            Some("is a symbolic link".to_owned())
        } else if self.place_of(file).is_linked {
            Some("is behind a symbolic link".to_owned())
        } else if file.to_str().is_none() {
            Some("has a name that is not UTF-8".to_owned())
        } else {
            None
        }
    }

    fn paths_allow(&self, fits: impl Fn(&Path) -> bool) -> bool {
        [
            &self.scope.paths,
            &self.scope.config_paths,
            &self.region_paths,
        ]
        .iter()
        .all(|paths| paths.is_empty() || paths.iter().any(|path| fits(Path::new(path))))
    }

    fn is_named(&self, file: &Path) -> bool {
        let mut named = self.scope.paths.iter().chain(&self.region_paths);
        named.any(|path| Path::new(path) == file)
    }

    /// Judges the folders between the project and `path`.
    fn place_of(&self, path: &Path) -> FolderTraits {
        let Some(folder) = path.parent().filter(|folder| *folder != "") else {
            return FolderTraits::default();
        };
        if let Some(known) = self.folders.borrow().get(folder) {
            return known.clone();
        }
        let (above, absolute) = (self.place_of(folder), self.project.join(folder));
        let place = FolderTraits {
            foreign_cause: (above.foreign_cause).or_else(|| listing::foreign_cause(&absolute)),
            is_linked: above.is_linked || absolute.is_symlink(),
        };
        self.folders
            .borrow_mut()
            .insert(folder.to_owned(), place.clone());
        place
    }
}

pub fn globs(patterns: &[String]) -> Result<Gitignore> {
    let bad_glob = |error: ignore::Error| {
        Error::new(
            format!("bad pattern to exclude: {error}"),
            "Write it as a line of .gitignore, such as `legacy/` or `*_pb2.py`.",
        )
    };
    let mut builder = GitignoreBuilder::new(".");
    builder.allow_unclosed_class(false);
    for pattern in patterns {
        // To git `./src` matches nothing, but its meaning is plain.
        let anchored = pattern.strip_prefix("./").map(|rest| format!("/{rest}"));
        builder
            .add_line(None, anchored.as_ref().unwrap_or(pattern))
            .map_err(bad_glob)?;
    }
    builder.build().map_err(bad_glob)
}
