//! What a report says of a diff beyond its score. Part of the JSON report: only add fields.

use serde::{Deserialize, Serialize};

use super::{MutantId, MutantReport};

/// What a diff changes, and how much of that was measured.
#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
pub struct ChangeReport {
    pub lines: LineCounts,
    /// Mutants on the diff's lines whose code is unchanged.
    pub mutants_left_out: usize,
    /// Every line of code that the diff adds is in one of these.
    pub stretches: Vec<Stretch>,
    /// One for each function whose earlier code differs.
    pub functions: Vec<ChangedFunction>,
    /// Null unless the change's tests were compared with the base's.
    pub tests: Option<TestComparison>,
    /// The changed sources in scope that fang can parse.
    #[serde(default)]
    pub files: Vec<ChangedFile>,
}

/// Where a diff changes a file. Removed lines are only counted, since a change may remove a secret.
#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
pub struct ChangedFile {
    pub path: String,
    pub language: String,
    /// Pairs of a first and a last line.
    pub added: Vec<[u32; 2]>,
    pub removed: Vec<Removal>,
    /// The changed lines and three on either side, unless the report's `files` have the whole text.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub excerpts: Vec<Excerpt>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Removal {
    /// The line that now follows the place, which may be one past the last.
    pub before_line: u32,
    pub count: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Excerpt {
    /// The number of its first line.
    pub line: u32,
    pub text: String,
}

/// Lines of code that the diff adds, without blank lines and comments.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema,
)]
pub struct LineCounts {
    pub measured: usize,
    pub moved_or_reformatted: usize,
    pub exempted: usize,
    pub not_measurable: usize,
    /// A sample, a budget or a shard left their mutants out.
    pub not_run: usize,
    pub tests: usize,
}

/// Lines of one file that fare alike.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Stretch {
    pub path: String,
    /// Pairs of a first and a last line.
    pub lines: Vec<[u32; 2]>,
    pub kind: LineKind,
    /// Those of its statement, which decide `kind`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mutants: Vec<MutantId>,
    /// The `function` mutant of the function around it, which counts where the report lists it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<MutantId>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum LineKind {
    Measured,
    NotRun,
    Exempted,
    NotMeasurable,
    MovedOrReformatted,
    Tests,
}

/// What the tests do when a function gets its earlier code back. That code is not kept, since a
/// change may remove a secret.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
pub struct ChangedFunction {
    pub path: String,
    pub line: u32,
    pub function: String,
    pub outcome: UndoOutcome,
    /// The test that fails without the change, if the runner names it.
    pub failing_test: Option<String>,
    /// False for an `untested` change if only the tests that run the function were tried.
    pub confirmed: bool,
    /// Why the change is `not_undone`.
    pub detail: Option<String>,
    /// The mutant that decides `outcome`, while the run lasts.
    #[serde(skip)]
    pub undo: Option<MutantId>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum UndoOutcome {
    /// No test fails without the change.
    Untested,
    /// A test fails without it.
    Tested,
    /// The earlier code does not fit the rest of the change.
    NotUndone,
    /// A sample, a budget or a retest left it out.
    NotRun,
}

/// The change's tests against the base's, on code that is the same in both.
#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
pub struct TestComparison {
    /// Tests were added, and none was edited or deleted.
    pub only_adds: bool,
    /// The mutants of the code that the changed tests reach.
    pub candidates: usize,
    /// How many of those were tested.
    pub compared: usize,
    /// The budget ran out first.
    pub partial: bool,
    /// Why some or all tests could not be compared.
    pub problems: Vec<String>,
    pub removed: Vec<RemovedTest>,
    /// Detected now, and not by the base's tests. Only looked for where `only_adds` is set.
    pub new_kills: Vec<MutantReport>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct RemovedTest {
    pub path: String,
    pub name: String,
    /// The changed functions that it ran, each as its path and its name.
    pub reached: Vec<[String; 2]>,
}

impl ChangeReport {
    pub fn with_outcome(&self, outcome: UndoOutcome) -> impl Iterator<Item = &ChangedFunction> {
        (self.functions.iter()).filter(move |it| it.outcome == outcome)
    }
}

impl LineCounts {
    pub fn of(stretches: &[Stretch]) -> Self {
        let mut counts = Self::default();
        for stretch in stretches {
            let count = match stretch.kind {
                LineKind::Measured => &mut counts.measured,
                LineKind::NotRun => &mut counts.not_run,
                LineKind::Exempted => &mut counts.exempted,
                LineKind::NotMeasurable => &mut counts.not_measurable,
                LineKind::MovedOrReformatted => &mut counts.moved_or_reformatted,
                LineKind::Tests => &mut counts.tests,
            };
            let length = |&[first, last]: &[u32; 2]| last.saturating_sub(first) as usize + 1;
            *count += stretch.lines.iter().map(length).sum::<usize>();
        }
        counts
    }
}
