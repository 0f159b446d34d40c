//! The JSON report. Outside scripts read it: add fields, never change or remove one.

use std::collections::{BTreeMap, HashSet};
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::{
    Acceptance, Anchor, ChangeReport, Counts, Error, Exemption, Gate, GateRules, Import, MutantId,
    Mutator, Operator, Origin, Problem, Result, RetestReport, Rewrite, Span, Standing, Status,
    TreeDigest,
};

pub const REPORT_SCHEMA_VERSION: u32 = 1;
const MOST_NAMES: usize = 3;

/// The result of a run of fang.
#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Report {
    pub schema_version: u32,
    /// `fang`, or the one tool that all mutants come from.
    pub tool: String,
    pub tool_version: String,
    /// When the run ended, in RFC 3339.
    pub timestamp: String,
    /// Rounded to two decimals; gates use the unrounded value.
    pub score: Option<f64>,
    /// Why `score` is null.
    pub reason: Option<String>,
    /// An interrupt or the budget cut the run short.
    pub partial: bool,
    /// A signal ended the run, so its gates decide nothing.
    pub interrupted: bool,
    pub grade: Option<Grade>,
    pub interval: Option<Interval>,
    pub counts: Counts,
    pub gates: Vec<Gate>,
    pub gate_rules: GateRules,
    /// Those that the diff itself brings.
    #[serde(default)]
    pub exemptions: Vec<Exemption>,
    /// Null unless the scope is a diff.
    #[serde(default)]
    pub change: Option<ChangeReport>,
    /// Mutants that the base's tests detected and the change's do not. They are outside the score.
    #[serde(default)]
    pub lost_kills: Vec<MutantReport>,
    /// The files that those are in, without counts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lost_kill_files: Vec<FileReport>,
    /// What was mutated, in words, such as `changes since origin/main`.
    pub scope: String,
    /// The same for runs that choose their mutants in the same way, whose scores may be compared.
    #[serde(default)]
    pub scope_id: String,
    /// The project folder within its repository, with `/`; empty at the top or without one.
    pub project_path: String,
    pub commit: Option<String>,
    /// The merge base that the diff starts from.
    pub base: Option<String>,
    /// A digest of the files that the verdicts rest on; a retest compares it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tests_digest: Option<String>,
    /// The tests that an MCP call narrowed the suite to. With any, no gate is decided.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub only_tests: Vec<String>,
    /// Whether it is a run of `--staged`, or a retest of one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub staged: bool,
    /// For `--staged`, the files that the result rests on and that differ from the index, relative
    /// to the project folder. With any, no gate is decided.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unstaged: Vec<String>,
    pub seed: u64,
    pub shard: Option<ShardReport>,
    pub timings: Timings,
    /// For `fang list`: how long the run would take without cached verdicts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimated_seconds: Option<f64>,
    /// How many test functions the project's files define.
    pub test_functions: Option<usize>,
    pub retest: Option<RetestReport>,
    /// Null for a run that is not kept.
    pub history: Option<Standing>,
    pub notices: Vec<String>,
    /// The results of other tools that the report holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub imports: Vec<Import>,
    pub packages: Vec<PackageReport>,
    pub skipped: Vec<Skipped>,
    /// Accepted mutants that no longer exist.
    pub stale_acceptances: Vec<Acceptance>,
    pub mutants: Vec<MutantReport>,
    pub files: Vec<FileReport>,
}

impl Report {
    /// An empty report of this fang's, which has yet to be dated.
    pub fn begin() -> Self {
        Self {
            schema_version: REPORT_SCHEMA_VERSION,
            tool: "fang".to_owned(),
            tool_version: env!("CARGO_PKG_VERSION").to_owned(),
            ..Self::default()
        }
    }

    /// Whether it has no mutant, lost kill or changed function.
    pub fn is_empty(&self) -> bool {
        self.counts.in_scope == 0
            && self.mutants.is_empty()
            && self.lost_kills.is_empty()
            && self.change.iter().all(|it| it.functions.is_empty())
    }

    /// Why the verdicts may not be those of the code and the suite that a gate is to judge.
    pub fn caveat(&self) -> Option<Problem> {
        let names = |names: &[String]| match names.split_at_checked(MOST_NAMES) {
            Some((first, rest @ [_, ..])) => {
                format!("{} and {} more", first.join(", "), rest.len())
            }
            _ => names.join(", "),
        };
        let (cause, next_step) = if !self.only_tests.is_empty() {
            let tests = names(&self.only_tests);
            (
                format!(
                    "the tests were narrowed to {tests}, so this is not the whole suite's result"
                ),
                "Measure again without `tests`; a retest is not enough.",
            )
        } else if !self.unstaged.is_empty() {
            let files = names(&self.unstaged);
            (
                format!(
                    "the run used changes to {files} that are not staged, so this is not the commit's result"
                ),
                "Stage them, or set them aside with `git stash --keep-index --include-untracked`.",
            )
        } else {
            return None;
        };
        Some(Problem::new(cause, next_step))
    }

    /// A test outside `only_tests` may yet kill them.
    pub fn doubt_narrowed_survivors(&mut self) {
        let mutants = self
            .mutants
            .iter_mut()
            .filter(|_| !self.only_tests.is_empty());
        for survivor in mutants.filter(|it| it.status.is_undetected()) {
            survivor.confirmed = false;
        }
    }

    /// Joins those of a report that becomes a part of this one.
    pub fn add_caveats_of(&mut self, part: &Self) {
        self.staged |= part.staged;
        for (own, theirs) in [
            (&mut self.only_tests, &part.only_tests),
            (&mut self.unstaged, &part.unstaged),
        ] {
            own.extend_from_slice(theirs);
            own.sort();
            own.dedup();
        }
    }

    /// The mutant whose id is `name`, or starts with it.
    pub fn find(&self, name: &str) -> Result<Option<&MutantReport>> {
        let all = self.mutants.iter().chain(&self.lost_kills);
        let mut found = all.filter(|it| it.id.0.starts_with(name));
        match (found.next(), found.next()) {
            (Some(first), Some(second)) => Err(Error::new(
                format!("`{name}` starts the ids of several mutants"),
                format!("Give the whole id, such as {} or {}.", first.id, second.id),
            )),
            (only, _) => Ok(only),
        }
    }

    pub fn require(&self, name: &str) -> Result<&MutantReport> {
        self.find(name)?.ok_or_else(|| {
            Error::new(
                format!("the run has no mutant `{name}`"),
                "Take the id from the run's report, or run fang on the mutant's file first.",
            )
        })
    }

    /// The mutants that a retest has turned from undetected to detected.
    pub fn now_detected(&self) -> impl Iterator<Item = &MutantReport> {
        let ids: HashSet<_> = self.retest.iter().flat_map(|it| &it.now_detected).collect();
        self.mutants
            .iter()
            .filter(move |mutant| ids.contains(&mutant.id))
    }

    /// How many mutants another tool has listed and not run.
    pub fn unfinished_imports(&self) -> usize {
        let imported = self.mutants.iter().filter(|it| it.origin.is_some());
        imported.filter(|it| it.status == Status::NotRun).count()
    }

    /// A path of the report as seen from the top of the repository.
    pub fn repository_path(&self, path: &str) -> String {
        let (mut project, mut path) = (self.project_path.as_str(), path);
        while let Some(rest) = path.strip_prefix("../").filter(|_| !project.is_empty()) {
            (project, path) = (project.rsplit_once('/').map_or("", |it| it.0), rest);
        }
        match project {
            "" => path.to_owned(),
            project => format!("{project}/{path}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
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
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

/// One part of a sample that several machines share.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct ShardReport {
    /// Counted from 1.
    pub index: usize,
    pub count: usize,
    /// The mutants of all shards together.
    pub total_mutants: usize,
    /// A digest of the whole sample, its sources and the choice of tests. Shards of one run share it.
    pub plan: String,
    #[serde(default)]
    pub tree: Option<TreeDigest>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Timings {
    pub total_seconds: f64,
    pub phases: Vec<PhaseTime>,
    /// How many mutants got a verdict in this time, and not from the cache.
    #[serde(default)]
    pub tested_mutants: usize,
    #[serde(default)]
    pub effort: Effort,
}

/// Of the mutants that were tried, in seconds summed over all workers.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Effort {
    /// What the tests that had to run took in the baseline: each killer, and all that reach a survivor.
    pub floor_seconds: f64,
    /// Mutants of code that runs at import, whose trials must load it anew.
    pub import_mutants: usize,
    pub import_seconds: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct PhaseTime {
    pub name: String,
    pub seconds: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct PackageReport {
    pub name: String,
    /// Relative to the project folder; `.` for the folder itself.
    pub path: String,
    pub language: String,
    /// `fast`, `plain` or `imported`.
    pub engine: String,
    pub test_command: String,
    /// Of the packages that use this one and test it too, each as `FOLDER: COMMAND`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub further_commands: Vec<String>,
    /// What `--skip-test` left out of these suites.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skipped_tests: Vec<String>,
    pub score: Option<f64>,
    pub counts: Counts,
}

impl PackageReport {
    pub const IMPORTED: &str = "imported";

    pub fn order(&self, other: &Self) -> std::cmp::Ordering {
        (&self.language, &self.path, &self.name).cmp(&(&other.language, &other.path, &other.name))
    }

    /// Two packages may share a name, as a crate and its Python bindings do.
    pub fn holds(&self, file: &FileReport) -> bool {
        (&self.name, &self.path, &self.language)
            == (&file.package, &file.package_path, &file.language)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
pub struct FileReport {
    pub path: String,
    pub package: String,
    pub package_path: String,
    pub language: String,
    pub score: Option<f64>,
    pub counts: Counts,
    /// The file's text, so that the report can be rendered without a checkout.
    pub source: String,
    /// By region, the file and each function of which the scope leaves no mutant out, with the number
    /// of its mutants. A sample or a shard may list fewer.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub whole_regions: BTreeMap<String, usize>,
}

/// A file or a stretch of changed lines that gave no mutant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Skipped {
    pub path: String,
    pub line: Option<u32>,
    pub kind: SkipKind,
    pub reason: String,
}

impl Skipped {
    /// Starts the reason for a file that only tests use, as opposed to a bench or an example.
    pub const TEST_CODE: &str = "test code";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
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

#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct MutantReport {
    pub id: MutantId,
    pub path: String,
    /// Null where another tool does not say. `location` is then the function or the file.
    pub line: Option<u32>,
    pub location: Location,
    /// In bytes of the file on disk. This and the next two may be null for an imported mutant.
    pub span: Option<Span>,
    pub original: Option<String>,
    pub replacement: Option<String>,
    pub operator: Mutator,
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
    /// For a lost kill, the base's test that failed with the edit, if the runner names it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub was_killed_by: Option<String>,
    /// The cause of a crash, of an edit that does not compile or of an error, or why it is ignored.
    pub detail: Option<String>,
    pub hint: String,
    pub why: Option<Why>,
    /// The test that `hint` proposes. Only undetected mutants have one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggested_test: Option<SuggestedTest>,
    /// The expression or statement around the edit. Detected mutants have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expression: Option<Rewrite>,
    /// For an undetected mutant, up to three of the tests that `why` is drawn from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reached_by: Vec<String>,
    /// What `fang accept` records. Only undetected and ignored mutants have one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub anchor: Option<Anchor>,
    /// Only imported mutants have one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct SuggestedTest {
    pub name: String,
    /// The file that it belongs in, which may not exist yet.
    pub path: String,
}

impl MutantReport {
    /// Starts the `detail` of a mutant that failed only because fang refused one of its writes.
    pub const REFUSED_WRITE: &str = "fang refused its write to ";

    /// Such a mutant is `ignored`, but nobody chose to leave it untested, so it excuses no gate.
    pub fn is_set_aside_for_a_write(&self) -> bool {
        let detail = self.detail.as_deref().unwrap_or_default();
        self.status == Status::Ignored && detail.starts_with(Self::REFUSED_WRITE)
    }

    pub fn has_operator(&self, operator: Operator) -> bool {
        self.operator == Mutator::Own(operator)
    }

    /// Why it survived, where that says more than its status does.
    pub fn evidence(&self) -> Option<&str> {
        let why = self
            .why
            .as_ref()
            .filter(|why| why.kind != WhyKind::Unknown)?;
        let is_bare = why.kind == WhyKind::Unreached && !why.detail.contains('`');
        (!is_bare).then_some(&why.detail)
    }

    /// Whether `why` names a condition or statement that ran and kept the tests from this code.
    pub fn is_in_reached_code(&self) -> bool {
        let mut why = self.why.iter().filter(|it| it.kind == WhyKind::Unreached);
        why.any(|it| it.detail.starts_with(&format!("{}: ", Why::UNREACHED)))
    }

    pub fn lines(&self) -> RangeInclusive<u32> {
        let (first, end) = (self.first_line(), self.location.end);
        first..=first.max(end.line.saturating_sub(u32::from(end.column == 1)))
    }

    pub fn first_line(&self) -> u32 {
        self.location.start.line
    }

    /// `path`, with the line if that is known.
    pub fn place(&self, path: &str) -> String {
        self.line
            .map_or(path.to_owned(), |line| format!("{path}:{line}"))
    }

    /// The original and the replacement, each empty where it is not known.
    pub fn texts(&self) -> [&str; 2] {
        [&self.original, &self.replacement].map(|text| text.as_deref().unwrap_or_default())
    }

    /// A survivor of fang's own that the whole suite has not been run against.
    pub fn is_unconfirmed(&self) -> bool {
        self.status == Status::Survived && !self.confirmed && self.origin.is_none()
    }
}

/// The end is exclusive.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema,
)]
pub struct Location {
    pub start: Position,
    pub end: Position,
}

/// Both count from 1, and columns in UTF-16 units, as editors do.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema,
)]
pub struct Position {
    pub line: u32,
    pub column: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Why {
    pub kind: WhyKind,
    pub detail: String,
}

impl Why {
    /// Starts the `detail` of an unreached mutant.
    pub const UNREACHED: &str = "no test runs this code";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WhyKind {
    Unreached,
    NeverDiffered,
    NotAsserted,
    Unknown,
}
