//! The messages between fang and a test process. `runtime/_fang/wire.py` is the other half.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::lang::python::project::RunnerKind;

/// The owner of hits that any test may depend on, such as those during an import.
pub const EVERY_TEST: &str = "*";
pub const THIS_TEST: &str = ".";

/// A regular expression, and its flags.
pub type Pattern = (String, i64);

/// What the baseline has loaded, and each fork would otherwise load again.
#[derive(Clone, Debug, Default)]
pub struct Preload {
    /// Those outside the project that tests import as they run.
    pub modules: Vec<String>,
    /// Those that imports and tests compile.
    pub patterns: Vec<Pattern>,
}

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
    /// For a reused process, which ends on `None`.
    Trial {
        trial: Option<&'a Trial<'a>>,
    },
    /// For a baseline that has paused to leave a fork point.
    Resume {},
}

#[derive(Serialize)]
pub struct Setup<'a> {
    pub runner: RunnerKind,
    pub script: Option<&'a str>,
    pub args: &'a [String],
    /// Tests whose name holds one of these are no part of the suite.
    pub skip: &'a [String],
    /// If not empty, so are the tests of all other files.
    pub only_files: Vec<PathBuf>,
    /// If not empty, the suite is the tests with one of these in their name, and one in `one_in`.
    pub only_names: &'a [String],
    pub one_in: Option<usize>,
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
    /// Whether to wait for a request to fork once the tests are collected, and then go on.
    pub leaves_fork_point: bool,
    /// Whether to wait for trials, in place of running tests.
    pub is_reused: bool,
    /// Files whose functions the forks of a paused process may swap.
    pub swappable: &'a [ProbedFile],
    /// Modules to import before pausing.
    pub preload: &'a [String],
    /// Regular expressions to compile before pausing.
    pub patterns: &'a [Pattern],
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
    pub collect_only: Option<&'a Collection>,
    pub tests: Option<Vec<&'a str>>,
    /// If not `None`, an edit has added any other test, which runs after the selected ones.
    pub known_tests: Option<Vec<&'a str>>,
    pub direct_calls: Option<DirectCalls<'a>>,
    /// If not empty, a run of the whole suite has only the tests that are named like one of these.
    pub named_like: &'a [String],
    /// After this many failed tests, the next one ends the run.
    pub tolerated_failures: usize,
    /// The file that probes write to.
    pub hits: Option<&'a Path>,
    /// Whether to report who caused each hit.
    pub record: bool,
}

impl RunConfig<'_> {
    pub fn runs_whole_suite(&self) -> bool {
        self.tests.is_none() && self.pause.is_none() && !self.is_reused
    }
}

/// A mutated file as it was imported, and as the user wrote it.
#[derive(Serialize)]
pub struct ProbedFile {
    pub path: PathBuf,
    pub probed: String,
    pub plain: String,
}

/// A part of the suite.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Collection {
    pub files: BTreeSet<String>,
    /// The ids of the classes and functions to skip in them. An edit may add others.
    pub skipped: BTreeSet<String>,
}

/// Selected tests may be called without pytest's hooks.
#[derive(Clone, Serialize)]
pub struct DirectCalls<'a> {
    pub except_for: Vec<&'a str>,
}

/// A run in a reused process. Without a swap it is a control, with the probes of `path`.
#[derive(Serialize)]
pub struct Trial<'a> {
    pub tests: Vec<&'a str>,
    pub direct_calls: Option<DirectCalls<'a>>,
    pub path: PathBuf,
    pub swap: Option<Swap>,
    /// The probe that the swap holds.
    pub site: usize,
    /// Whether the process must be as a new one would be.
    pub needs_first_state: bool,
}

#[derive(Serialize)]
pub struct Swap {
    pub path: PathBuf,
    pub line: u32,
    pub first_line: u32,
    pub blank_lines: u32,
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
        /// Why the process cannot be forked.
        obstacle: Option<String>,
    },
    /// A reused process waits for a trial.
    Ready {
        cpu: f64,
        /// Whether it has no other thread and no child.
        is_idle: bool,
    },
    /// Earlier trials have left state behind.
    Stale,
    /// An event loop waits for something that nothing can bring about.
    Deadlock,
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
    /// The collected tests that `RunConfig::named_like` leaves out.
    PutOff {
        names: Vec<String>,
    },
    Test {
        name: String,
        /// Only in a recorded run: the runner's name for its file, and that file's path.
        file: Option<String>,
        source: Option<PathBuf>,
        /// Whether it is called without pytest's hooks, or in a recorded run whether it could be.
        #[serde(default)]
        is_direct: bool,
        cpu: f64,
    },
    /// A test, a class or a file. Only in a recorded run.
    Skipped {
        name: String,
        reason: String,
    },
    /// Those that tests were collected from, doctests aside. Only in a recorded run.
    TestFiles {
        paths: Vec<PathBuf>,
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
        /// Those that `re` has compiled.
        patterns: Vec<Pattern>,
    },
    Failed {
        name: String,
        exception: String,
    },
    /// A test has failed, and the run goes on.
    Tolerated {
        name: String,
    },
    /// The test that failed has passed without the swap, and failed again with it.
    Rechecked,
    Broken {
        detail: String,
        /// The outermost file of the project whose import has failed.
        within: Option<PathBuf>,
    },
    /// A function to swap does not have the code of its file.
    Rewritten,
    /// The swap failed otherwise, or a selected test does not exist.
    Unusable,
    Finished {
        cpu: f64,
    },
}
