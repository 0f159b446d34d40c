//! The messages between fang and a test process. `runtime/_fang/wire.py` is the other half.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::lang::python::project::RunnerKind;

/// The owner of hits that any test may depend on, such as those during an import.
pub const EVERY_TEST: &str = "*";
pub const THIS_TEST: &str = ".";

#[derive(Serialize)]
#[serde(untagged)]
pub enum Request<'a> {
    Start {
        /// A `Setup`.
        setup: &'a serde_json::Value,
        config: &'a RunConfig<'a>,
    },
    /// Sent with the socket for the fork to use.
    Fork {
        config: &'a RunConfig<'a>,
    },
    Reap {
        reap: u32,
    },
}

#[derive(Serialize)]
pub struct Setup<'a> {
    pub runner: RunnerKind,
    pub script: &'a str,
    pub args: &'a [String],
    /// Tests whose name holds one of these are no part of the suite.
    pub skip: &'a [String],
    pub cwd_on_path: bool,
    pub root: &'a Path,
    pub original_root: &'a Path,
    pub executable: Option<&'a Path>,
    pub databases: (&'a Path, &'a str, usize),
}

/// By default, a run of the whole suite.
#[derive(Clone, Default, Serialize)]
pub struct RunConfig<'a> {
    /// Where to stop and serve forks, in place of running tests.
    pub pause: Option<String>,
    /// Files whose functions those forks may swap.
    pub swappable: Vec<PathBuf>,
    /// Modules to import before pausing.
    pub preload: &'a [String],
    /// Tests that a run of the whole suite skips.
    pub left_out: Vec<&'a str>,
    pub swap: Option<&'a Swap>,
    /// Whether to run a first test that fails again, without the swap and then with it.
    pub rechecks: bool,
    /// Whether the edit cannot affect a migration, so that a copy of its result will do.
    pub clones: bool,
    /// For a baseline, which try this is. Its workers share one migration.
    pub round: Option<usize>,
    /// Which of how many shares to run, if the project runs its tests in parallel itself.
    pub part: Option<(usize, usize)>,
    /// A file after whose import the run ends.
    pub stop_after: Option<&'a Path>,
    /// The one test file to collect.
    pub collect_only: Option<&'a str>,
    pub tests: Option<Vec<&'a str>>,
    /// The file that probes write to.
    pub hits: Option<&'a Path>,
    /// Whether to report who caused each hit.
    pub record: bool,
}

#[derive(Serialize)]
pub struct Swap {
    pub path: PathBuf,
    pub line: u32,
    pub first_line: u32,
    pub before: String,
    pub after: String,
}

/// `cpu` is the seconds that the process has used so far.
#[derive(Debug, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Message {
    Hello {
        pid: u32,
    },
    Paused {
        forkable: bool,
    },
    /// An exit code, or a signal as a negative number.
    Reaped {
        code: i32,
    },
    Loading {
        path: PathBuf,
    },
    /// A source of the project was opened as a file.
    Reading {
        path: PathBuf,
    },
    Collected {
        count: usize,
        /// Whether only a share of them runs.
        is_split: bool,
    },
    Test {
        name: String,
        file: Option<String>,
        cpu: f64,
    },
    /// What runs from here to the next test belongs to neither, as the set-up of a class does.
    Between {
        cpu: f64,
    },
    Hits {
        sites: Vec<usize>,
        owners: Vec<String>,
    },
    Uses {
        fixtures: Vec<String>,
    },
    /// `late` names those outside the project that were first imported by a test.
    Modules {
        paths: Vec<PathBuf>,
        late: Vec<String>,
    },
    Failed {
        name: String,
        exception: String,
    },
    /// The test that failed has passed without the swap, and failed again with it.
    Rechecked,
    Broken {
        detail: String,
        /// The outermost file of the project whose import has failed.
        within: Option<PathBuf>,
    },
    /// The swap failed, or a selected test does not exist.
    Unusable,
    Finished {
        cpu: f64,
    },
}
