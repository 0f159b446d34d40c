//! The JSON report. Outside scripts read it: add fields, never change or remove one.

use serde::{Deserialize, Serialize};

use super::{MutantId, Operator, Span, Status};

pub const REPORT_SCHEMA_VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub schema_version: u32,
    pub tool: String,
    pub tool_version: String,
    /// Rounded to two decimals; gates use the unrounded value.
    pub score: Option<f64>,
    /// Why `score` is null.
    pub reason: Option<String>,
    /// An interrupt or the budget cut the run short.
    pub partial: bool,
    pub grade: Option<Grade>,
    pub interval: Option<Interval>,
    pub counts: Counts,
    pub gates: Vec<Gate>,
    /// What was mutated, in words, such as `changes since origin/main`.
    pub scope: String,
    pub commit: Option<String>,
    /// The merge base that the diff starts from.
    pub base: Option<String>,
    pub seed: u64,
    pub timings: Timings,
    pub notices: Vec<String>,
    pub packages: Vec<PackageReport>,
    pub skipped: Vec<Skipped>,
    pub mutants: Vec<MutantReport>,
    pub files: Vec<FileReport>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Grade {
    #[serde(rename = "A+")]
    APlus,
    A,
    B,
    C,
    D,
    F,
}

/// A 95% Wilson interval, in percent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// Includes mutants that the sample left out.
    pub in_scope: usize,
    pub killed: usize,
    pub timeout: usize,
    pub crashed: usize,
    pub survived: usize,
    pub unreached: usize,
    pub unviable: usize,
    pub not_compiled: usize,
    pub ignored: usize,
    pub not_run: usize,
    pub error: usize,
}

impl Counts {
    pub fn of(in_scope: usize, statuses: impl IntoIterator<Item = Status>) -> Self {
        let mut counts = Self {
            in_scope,
            ..Self::default()
        };
        for status in statuses {
            *match status {
                Status::Killed => &mut counts.killed,
                Status::Timeout => &mut counts.timeout,
                Status::Crashed => &mut counts.crashed,
                Status::Survived => &mut counts.survived,
                Status::Unreached => &mut counts.unreached,
                Status::Unviable => &mut counts.unviable,
                Status::NotCompiled => &mut counts.not_compiled,
                Status::Ignored => &mut counts.ignored,
                Status::NotRun => &mut counts.not_run,
                Status::Error => &mut counts.error,
            } += 1;
        }
        counts
    }

    pub fn detected(&self) -> usize {
        self.killed + self.timeout + self.crashed
    }

    pub fn undetected(&self) -> usize {
        self.survived + self.unreached
    }

    pub fn scored(&self) -> usize {
        self.detected() + self.undetected()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    /// `min_score` or `max_survivors`.
    pub name: String,
    pub threshold: f64,
    pub value: Option<f64>,
    pub passed: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Timings {
    pub total_seconds: f64,
    pub phases: Vec<PhaseTime>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PhaseTime {
    pub name: String,
    pub seconds: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PackageReport {
    pub name: String,
    /// Relative to the project folder; `.` for the folder itself.
    pub path: String,
    pub language: String,
    /// `fast` or `plain`.
    pub engine: String,
    pub test_command: String,
    pub score: Option<f64>,
    pub counts: Counts,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileReport {
    pub path: String,
    pub package: String,
    pub score: Option<f64>,
    pub counts: Counts,
    /// The file's text, so that the report can be rendered without a checkout.
    pub source: String,
}

/// A file or a stretch of changed lines that gave no mutant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    pub path: String,
    pub line: Option<u32>,
    pub kind: SkipKind,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SkipKind {
    /// A source that cannot be read or parsed. With a gate, the run exits 2.
    Unparsable,
    /// No language of fang's claims the file.
    Unsupported,
    Test,
    /// Excluded by the user, or by default as generated code or a migration is.
    Excluded,
    /// A named filter declined the code.
    Filtered,
    NothingToMutate,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MutantReport {
    pub id: MutantId,
    pub path: String,
    pub line: u32,
    /// Where `original` starts on `line`, in characters, counted from 1.
    pub column: usize,
    /// In bytes of the file on disk.
    pub span: Span,
    pub original: String,
    pub replacement: String,
    pub operator: Operator,
    pub region: String,
    /// The enclosing class and function as a reader would name them.
    pub function: Option<String>,
    /// What stands before `original` on its first line.
    pub line_prefix: String,
    /// What stands after `original` on its last line.
    pub line_suffix: String,
    pub status: Status,
    pub cached: bool,
    /// False for a survivor that the whole suite has not been run against, and without a verdict.
    pub confirmed: bool,
    pub killed_by: Option<String>,
    /// The cause of a crash, of an edit that does not compile, or of an error.
    pub detail: Option<String>,
    pub hint: String,
    pub why: Option<Why>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Why {
    pub kind: WhyKind,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WhyKind {
    Unreached,
    NeverDiffered,
    NotAsserted,
    Unknown,
}
