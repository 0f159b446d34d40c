//! A git diff and path settings become lines per file.

use std::path::PathBuf;

use crate::model::{LineSet, Skipped};

#[derive(Debug)]
pub struct Scope {
    /// Sorted by path. Regular files of the working tree, of any language.
    pub files: Vec<ScopedFile>,
    /// Files that were in scope until `--exclude` or a default exclusion took them out.
    pub skipped: Vec<Skipped>,
    /// In words, such as `changes since origin/main`.
    pub description: String,
    /// Whether a diff chose the files.
    pub is_diff: bool,
    pub commit: Option<String>,
    pub base: Option<String>,
    /// The folder to copy: the repository's, if it tracks the project, or else the project's.
    pub root: PathBuf,
}

#[derive(Clone, Debug)]
pub struct ScopedFile {
    /// Relative to the project folder, with `/`.
    pub path: String,
    pub lines: LineSet,
    /// The user named this very file, which overrides the default exclusions.
    pub named: bool,
}
