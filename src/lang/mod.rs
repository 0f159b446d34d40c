//! The one seam between languages. A new language is a new folder and an entry in `LANGUAGES`.

mod command_line;
mod effect_graph;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod generated;
mod numbers;
mod python;
mod regex;
mod rust;
mod scripts;
mod test_files;
mod text;
mod typescript;
mod words;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::model::{
    Candidate, Check, Effects, Findings, Item, Mutant, Result, SkipMark, Skipped, Source, Span,
    SyntaxTree, Verdict,
};
pub use crate::runner::Context;
use crate::runner::{EngineKind, PartialSuite, SuitePart, TestRunner};
use crate::scope::ScopedFile;
use crate::settings::Settings;
pub use test_files::{IsTest, ReadFile, TestFiles};
pub use text::{ini_section, text_of};

pub const LANGUAGES: &[&dyn Language] = &[&python::Python, &rust::Rust, &typescript::TypeScript];

/// The language that claims a file.
pub fn of(path: &str) -> Option<&'static dyn Language> {
    LANGUAGES.iter().copied().find(|it| it.claims(path))
}

/// The same, or the one whose test settings the file holds.
pub fn owner(path: &str) -> Option<&'static dyn Language> {
    let name = path.rsplit('/').next().unwrap_or(path);
    of(path).or_else(|| {
        LANGUAGES
            .iter()
            .copied()
            .find(|it| it.test_settings(name, "").is_some())
    })
}

pub trait Language: Sync {
    fn name(&self) -> &'static str;

    /// Whether the file, named relative to the project folder, is a source in this language.
    fn claims(&self, path: &str) -> bool;

    /// Whether a claimed file holds only tests, going by its path alone.
    fn is_test(&self, path: &str) -> bool;

    /// The same, but by the test runner's configuration and by content too.
    fn test_files<'a>(&self, read: ReadFile<'a>) -> IsTest<'a>;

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

    /// The syntax of a source without its layout, if it parses.
    fn syntax_tree(&self, source: &Source) -> Option<SyntaxTree>;

    /// The examples in a source's documentation that a test runner may run, without their layout.
    fn doc_examples(&self, text: &str) -> Vec<String>;

    /// What a file of this name says on which tests run, without its layout. `None` if no such file does.
    fn test_settings(&self, name: &str, text: &str) -> Option<String>;

    /// Whether an `Operator::Undo` edit may replace a function's signature too, and not only its body.
    fn can_undo_signature(&self) -> bool;

    /// For each edit of the source, the state beyond one test that it may change.
    fn effects(&self, source: &Source, edits: &[&Candidate]) -> Vec<Effects>;

    /// Whether any claimed file may define tests.
    fn keeps_tests_in_sources(&self) -> bool;

    /// How many test functions a file defines.
    fn count_tests(&self, text: &str) -> usize;

    /// A name such as `test_total_when_cart_is_empty`, as the language's test runners would have it.
    fn spell_test_name(&self, name: String) -> String {
        name
    }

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

    /// Whether a file of tests or fixtures, named relative to the project folder, belongs to its suites.
    fn is_tested_by(&self, path: &str) -> bool;

    /// Where a new test of this mutant belongs, relative to the project folder. `tests` reach it.
    fn test_file(&self, mutant: &Mutant, tests: &[String]) -> String;

    /// Settings whose build should have the code of a mutant that is `not_compiled` for this reason,
    /// and how they differ, such as "with the feature `a`".
    fn settings_to_compile(&self, _reason: &str) -> Option<(String, Settings)> {
        None
    }

    /// Whether it heeds this as its `Context::part`.
    fn can_narrow_to(&self, _part: &SuitePart) -> bool {
        false
    }

    /// Whether its fast engine has `prepare_partly`.
    fn can_prepare_partly(&self) -> bool {
        false
    }

    /// Packages with the same one are built together, so one run for all costs least.
    fn shared_build(&self) -> Option<&Path> {
        None
    }

    /// Like `prepare`, but for now only some tests run: those whose name holds all words of one of
    /// `tests`, and ends in the same one. `None` if many of them fail.
    fn prepare_partly<'a>(
        &'a self,
        _mutants: &[&'a Mutant],
        _tests: &[String],
        _context: &'a Context,
    ) -> Result<Option<Box<dyn PartialSuite<'a> + 'a>>> {
        Ok(None)
    }

    /// Copies, builds, and runs the baseline for these mutants. A red baseline is an error.
    fn prepare<'a>(
        &'a self,
        mutants: &[&'a Mutant],
        context: &'a Context,
    ) -> Result<Box<dyn TestRunner + 'a>>;

    /// The folders of the further suites that may run its code.
    fn dependants(&self, context: &Context) -> Result<Vec<String>>;

    /// Like `prepare`, for the suite at this position among those.
    fn prepare_dependant<'a>(
        &'a self,
        position: usize,
        mutants: &[&'a Mutant],
        context: &'a Context,
    ) -> Result<Box<dyn TestRunner + 'a>>;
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

#[derive(Clone, Debug, Default)]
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
