//! The settings that only a front end reads.

use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct Presentation {
    /// Standard output holds this document and nothing else.
    pub stdout: Option<Format>,
    pub files: Vec<OutputPath>,
    /// The HTML report goes to its place in `.fang/`.
    pub default_html: bool,
    pub open: bool,
    pub github_annotations: bool,
    /// How many findings to show; 0 is all of them, and `None` the command's default.
    pub limit: Option<usize>,
    pub verbosity: Verbosity,
    pub no_color: bool,
    pub ascii: bool,
}

#[derive(Clone, Debug)]
pub struct OutputPath {
    pub format: Format,
    /// Absolute.
    pub path: PathBuf,
    pub from_config: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Json,
    Html,
    Badge,
    Markdown,
    Survivors,
    Stryker,
    Sarif,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verbosity {
    Quiet,
    #[default]
    Normal,
    Verbose,
}
