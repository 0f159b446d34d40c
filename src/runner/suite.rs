//! What a runner knows of its suite once the baseline has run.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::model::SkippedTest;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EngineKind {
    Fast,
    #[default]
    Plain,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Capabilities {
    pub engine: EngineKind,
    /// How many runs may be under way at once. Workers are numbered below this.
    pub workers: usize,
    /// Whether it can honour `RunRequest::rechecks` for a live mutant.
    pub rechecks: bool,
    /// Whether a run of the whole suite that is alone takes all workers, each for a share.
    pub splits_suite: bool,
    /// Whether each test has a process of its own, so that only its covering tests can notice a mutant.
    pub isolates_tests: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Baseline {
    /// Those that can be selected, in the suite's order. Requests name them by position.
    pub tests: Vec<Test>,
    /// What comes before the first test.
    pub start_up: Cost,
    /// Of the whole suite on one worker.
    pub wall: Duration,
    pub constraints: RunConstraints,
    /// The user's limit on each run of this suite.
    pub timeout: Option<Duration>,
}

/// What a baseline has shown of the suite's make-up, as far as its runner tells.
#[derive(Clone, Debug, Default)]
pub struct Collected {
    pub skipped: BTreeSet<SkippedTest>,
    /// Whether there are skipped tests, and no others.
    pub are_all_skipped: bool,
    /// The files that tests were taken from, doctests aside. Relative to the repository's root.
    pub files: BTreeSet<PathBuf>,
}

/// What every run after the baseline must keep to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RunConstraints {
    pub workers: usize,
    /// Tests that have both failed and passed without a mutant. One without a name is the suite.
    pub flaky: BTreeSet<TestId>,
    /// Tests that fail when a source is only laid out differently.
    pub form_checks: BTreeSet<TestId>,
}

impl RunConstraints {
    pub fn on(workers: usize) -> Self {
        Self {
            workers,
            ..Self::default()
        }
    }

    pub fn left_out(&self) -> BTreeSet<TestId> {
        &self.flaky | &self.form_checks
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TestId {
    /// As reports show it.
    pub name: String,
    /// Tells apart tests of one name, such as those of two crates.
    pub group: String,
}

impl TestId {
    pub fn named(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            group: String::new(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Test {
    pub id: TestId,
    /// Without the start-up.
    pub cost: Cost,
    /// Whether it belongs to a package that only uses the mutated one.
    pub is_of_dependant: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub wall: Duration,
    pub cpu: Duration,
    /// Executed sites and loop turns, where the runner counts them.
    pub hits: Option<u64>,
}

impl Cost {
    pub fn of_wall(wall: Duration) -> Self {
        Self {
            wall,
            ..Self::default()
        }
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            wall: self.wall.max(other.wall),
            cpu: self.cpu.max(other.cpu),
            hits: self.hits.max(other.hits),
        }
    }

    pub fn beyond(self, other: Self) -> Self {
        Self {
            wall: self.wall.saturating_sub(other.wall),
            cpu: self.cpu.saturating_sub(other.cpu),
            hits: None,
        }
    }
}

/// Which tests can notice a mutant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// Those that run its code, by ascending position.
    Tests(Vec<usize>),
    /// None runs its code, but some read its file as text.
    ReadAsText,
    /// Its code runs at import, so any may.
    AtImport(Users),
    /// Any may, since nothing was measured.
    Unknown,
    /// The build leaves its code out, for this reason.
    NotCompiled(String),
    /// The compiler has rejected the edit, in these words.
    Unviable(String),
}

/// The tests that run some import-time code again, or use what it defines.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Users {
    /// By ascending position.
    pub tests: Arc<[usize]>,
    /// False if its values are known to spread further than could be followed.
    pub are_all_known: bool,
    /// Whether they run the code itself, so that `Activation::Live` shows which is likely to kill.
    pub run_it_again: bool,
}
