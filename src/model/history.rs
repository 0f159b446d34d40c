//! Runs seen as a series: what a retest changed, the rounds so far, and whether to go on.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Counts, MutantId, Timings};

/// What `--survivors` or `--mutant` did to the run that it updated.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RetestReport {
    pub kind: RunKind,
    /// The number of the run that was updated.
    pub of_run: Option<u64>,
    /// The mutants that got a verdict this time.
    pub tested: Vec<MutantId>,
    /// Those of them that the tests detect now, and did not before.
    pub now_detected: Vec<MutantId>,
    /// Mutants that keep their earlier verdict because the retest was cut short.
    pub unfinished: usize,
    /// Mutants that left the run because their code has changed.
    pub removed: usize,
    /// Mutants of the changed code that joined it.
    pub added: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunKind {
    /// Its whole scope was measured.
    Full,
    Survivors,
    /// Some mutants were retested by name.
    Named,
}

/// One line of the history.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RunSummary {
    pub number: u64,
    pub timestamp: String,
    pub commit: Option<String>,
    pub scope: String,
    pub kind: RunKind,
    /// 0 for the first measurement of these mutants.
    pub round: usize,
    pub score: Option<f64>,
    /// In points, since the last run of the same scope.
    pub change: Option<f64>,
    /// Survived and unreached.
    pub survivors: usize,
    #[serde(default)]
    pub lost_kills: usize,
    /// Test functions gained since the last run of the same scope; negative if some were lost.
    pub tests_added: Option<i64>,
    pub partial: bool,
    pub counts: Counts,
}

/// A run, with what it takes to compare later ones with it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KeptRun {
    pub summary: RunSummary,
    /// The same for runs whose scores may be compared. An interrupted run has none.
    pub scope_id: Option<String>,
    /// A digest of the ids of the mutants that have a verdict.
    pub mutants_id: String,
    /// The number of the run that was round 0.
    pub first_run: u64,
    pub test_functions: Option<usize>,
    pub timings: Timings,
}

/// Where a run stands in the project's history.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Standing {
    pub run: RunSummary,
    /// The first measurement of these mutants and each round since, oldest first.
    pub rounds: Vec<RunSummary>,
    pub advice: LoopAdvice,
}

/// Whether another round of writing tests is worth it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LoopAdvice {
    pub stop: bool,
    pub reason: String,
}
