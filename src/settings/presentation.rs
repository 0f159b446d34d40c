//! The settings that only a front end reads.

use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct Presentation {
    /// Standard output holds JSON and nothing else.
    pub json: bool,
    /// Absolute.
    pub json_out: Option<PathBuf>,
    /// How many mutants to show; 0 is all of them, and `None` the command's default.
    pub limit: Option<usize>,
    pub verbosity: Verbosity,
    pub no_color: bool,
    pub ascii: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verbosity {
    Quiet,
    #[default]
    Normal,
    Verbose,
}
