//! The one seam between languages. A new language is a new folder and an entry in `LANGUAGES`.

mod chain;
mod command_line;
mod context;
mod controlled;
mod effect_graph;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod python;
mod refusal;
mod rust;
mod steady;
mod text;
mod workers;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

pub use context::Context;

use crate::model::{
    Candidate, Check, Effects, Explanation, Findings, Item, Mutant, Result, SkipMark, Skipped,
    Source, Span, Verdict,
};
use crate::scope::ScopedFile;
use crate::settings::Settings;

pub const LANGUAGES: &[&dyn Language] = &[&python::Python, &rust::Rust];

/// The language that claims a file.
pub fn of(path: &str) -> Option<&'static dyn Language> {
    LANGUAGES.iter().copied().find(|it| it.claims(path))
}

pub trait Language: Sync {
    fn name(&self) -> &'static str;

    /// Whether the file, named relative to the project folder, is a source in this language.
    fn claims(&self, path: &str) -> bool;

    /// Whether a claimed file holds only tests, going by its path alone.
    fn is_test(&self, path: &str) -> bool;

    /// Names of the files that make a folder a package.
    fn manifests(&self) -> &'static [&'static str];

    /// Sorts claimed files into packages, and finds each file's mutants. Runs no test or build.
    fn discover(&self, files: &[ScopedFile], context: &Context) -> Result<Discovery>;

    /// The comments and blocks of a source that `discover` has returned.
    fn commentary(&self, source: &Source) -> Commentary;

    /// The marks in a source or a manifest for which `discover` leaves code alone.
    fn skip_marks(&self, source: &Source) -> Vec<SkipMark>;

    /// A claimed file's bytes as text, or why they are none.
    fn decode(&self, path: &str, bytes: &[u8]) -> std::result::Result<Source, String>;

    /// The classes and functions of a source, or why it does not parse.
    fn outline(&self, source: &Source) -> std::result::Result<Vec<Item>, String>;

    /// For each edit of the source, the state beyond one test that it may change.
    fn effects(&self, source: &Source, edits: &[&Candidate]) -> Vec<Effects>;

    /// Whether a claimed file may define tests, going by its path alone.
    fn may_hold_tests(&self, path: &str) -> bool;

    /// How many test functions such a file defines.
    fn count_tests(&self, text: &str) -> usize;

    /// What `fang doctor` says of this language; nothing where the project does not use it.
    fn diagnose(&self, context: &Context) -> Vec<Check>;
}

/// What it takes to tell which code a comment speaks of.
#[derive(Default)]
pub struct Commentary {
    /// In order, each with its marks.
    pub comments: Vec<Span>,
    /// Statements, clauses and definitions, each with all that it holds.
    pub blocks: Vec<Span>,
}

/// Accounts for every file that was discovered.
#[derive(Default)]
pub struct Discovery {
    pub packages: Vec<DiscoveredPackage>,
    pub skipped: Vec<Skipped>,
}

pub struct DiscoveredPackage {
    pub package: Box<dyn Package>,
    /// Findings cover whole files; the engine narrows them to the scope.
    pub files: Vec<(Source, Findings)>,
}

/// Sources that are tested together and cached together.
pub trait Package: Send + Sync {
    fn name(&self) -> &str;

    /// Relative to the project folder; `.` for the folder itself.
    fn path(&self) -> &str;

    /// Its own settings, and then those of the other packages whose tests run for it. Each method
    /// below expects a context with the first.
    fn settings(&self) -> Vec<&Settings>;

    /// How the package is tested. Asked only of packages with mutants in scope. Runs no test.
    fn suite(&self, context: &Context) -> Result<Suite>;

    /// For each mutant, the verdict that needs no build or test, if there is one.
    fn screen(&self, mutants: &[&Mutant], context: &Context) -> Result<Vec<Option<Verdict>>>;

    /// Where a new test of this mutant belongs, relative to the project folder. `tests` reach it.
    fn test_file(&self, mutant: &Mutant, tests: &[String]) -> String;

    /// Copies, builds, and runs the baseline for these mutants. A red baseline is an error.
    fn prepare<'a>(
        &'a self,
        mutants: &[&'a Mutant],
        context: &'a Context,
    ) -> Result<Box<dyn Batch + 'a>>;
}

impl dyn Package + '_ {
    pub fn skipped_tests(&self) -> BTreeSet<String> {
        self.settings()
            .into_iter()
            .flat_map(|it| it.testing.skip.clone())
            .collect()
    }

    pub fn context<'a>(&'a self, of_run: &Context<'a>) -> Context<'a> {
        of_run.with_settings(self.settings()[0])
    }
}

#[derive(Clone, Debug)]
pub struct Suite {
    /// As a user would type it.
    pub command: String,
    /// Of other packages whose tests run too, each as `FOLDER: COMMAND`.
    pub further_commands: Vec<String>,
    pub engine: EngineKind,
    /// Absolute folders in which a new file can affect a verdict: the package's own, and those of the
    /// packages that it depends on or is tested by. The engine adds the shared files above them.
    pub inputs: Vec<PathBuf>,
    /// The toolchain and what is installed for it, in text that holds no path of this machine.
    pub toolchain: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EngineKind {
    Fast,
    Plain,
}

/// A package with a green baseline. `worker` is below `jobs`, and no two calls share one at once.
pub trait Batch: Send + Sync {
    /// The engine in use, which is the plain one after a fall back.
    fn engine(&self) -> EngineKind;

    /// Whether flaky tests were left out, so that an undetected mutant may not stay so.
    fn leaves_tests_out(&self) -> bool {
        false
    }

    /// The absolute paths, in the project or not, that its builds and tests have read. The
    /// project's root stands for every file in it.
    fn files_read(&self) -> Vec<PathBuf>;

    /// The tests that are known to run the mutant's code.
    fn covering_tests(&self, _mutant: &Mutant) -> Vec<String> {
        Vec::new()
    }

    /// Whether tests read the mutant's file as text, and so may notice it without running it.
    fn reads_source_of(&self, _mutant: &Mutant) -> bool {
        false
    }

    /// Whether the test that detected the mutant has since passed without it.
    fn has_controlled(&self, _mutant: &Mutant) -> bool {
        false
    }

    /// Whether `confirm` runs every test. If not, only an empty group shows that the suite passes.
    fn confirms_by_running(&self) -> bool {
        true
    }

    /// Whether the mutant's code runs while the tests are loaded, so that each trial loads them anew.
    fn runs_at_import(&self, _mutant: &Mutant) -> bool {
        false
    }

    /// What the tests that this verdict rests on took in the baseline, as far as that is known.
    fn least_time(&self, _mutant: &Mutant, _verdict: &Verdict) -> Duration {
        Duration::ZERO
    }

    /// About how long one call of `confirm` takes.
    fn confirmation_time(&self) -> Duration;

    /// A detection is final. A survivor is `confirmed` only if the whole suite ran against it.
    fn try_one(&self, worker: usize, mutant: &Mutant, tests: Tests) -> Result<Verdict>;

    /// Runs the whole suite once with all these edits, if any. No two overlap or share a statement.
    fn confirm(&self, worker: usize, group: &[&Mutant]) -> Result<GroupRun>;

    /// One explanation for each, or none at all. All workers are idle.
    fn explain(&self, _undetected: &[Undetected]) -> Result<Vec<Explanation>> {
        Ok(Vec::new())
    }
}

#[derive(Clone, Copy)]
pub struct Undetected<'a> {
    pub mutant: &'a Mutant,
    pub is_reached: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Tests<'a> {
    /// All that reach the mutant, starting with the likely killers, best first. A lead may name a
    /// test that no longer exists.
    Reaching { leads: &'a [String] },
    /// This test, whether or not it is known to reach the mutant.
    Only(&'a str),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GroupRun {
    /// For each member, whether the run speaks for it: its site executed, and was not hidden.
    Green { executed: Vec<bool> },
    /// The verdict of a group of one; for a larger group, a clue to the member at fault.
    Red(Verdict),
}

impl GroupRun {
    /// From the verdict of a whole run with all the group's edits.
    pub fn of(verdict: Verdict, executed: Vec<bool>) -> Self {
        match verdict {
            Verdict::Survived { .. } => Self::Green { executed },
            verdict => Self::Red(verdict),
        }
    }
}
