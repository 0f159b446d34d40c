//! The parts that results share, cut to a size that suits a model's context.

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{
    Counts, Gate, Grade, Interval, MutantId, MutantReport, Report, SkipKind, Status,
};
use crate::report::{self, change};
use crate::score::{self, Outcome};

pub const PAGE_SIZE: usize = 20;
const PAGE_BYTES: usize = 32_000;
const LONGEST_TEXT: usize = 2000;
const MOST_NOTICES: usize = 10;

#[derive(Serialize, JsonSchema)]
pub struct Score {
    /// The run's number in the project's history.
    run: Option<u64>,
    scope: String,
    /// The percentage of mutants that the tests detect.
    score: Option<f64>,
    /// Why `score` is null.
    reason: Option<String>,
    grade: Option<Grade>,
    /// Only for a sample.
    interval: Option<Interval>,
    /// The budget cut the run short.
    partial: bool,
    counts: Counts,
    /// Those of the project's config.
    gates: Vec<Gate>,
    /// What the diff itself adds that lets code pass untested. Tell the user of each.
    exemptions: Vec<String>,
    /// The first edits that the tests noticed before the diff and no longer do. Each fails a gate.
    lost_kills: Vec<LostKill>,
    total_lost_kills: usize,
    /// For a diff: whether a test fails without each function's change, what changed tests gain or
    /// lose, and what became of its lines.
    diff_findings: Vec<String>,
    /// What to know before trusting the score.
    notices: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct LostKill {
    id: MutantId,
    path: String,
    line: u32,
    /// As two lines of a diff.
    edit: String,
    was_killed_by: Option<String>,
}

impl Score {
    pub fn of(report: &Report) -> Self {
        let problem = match score::outcome(report) {
            Outcome::Unmeasured(error) => Some(error.to_string()),
            Outcome::Passed | Outcome::GateFailed => None,
        };
        let failure = report.mutants.iter().find(|it| it.status == Status::Error);
        let unparsable = report
            .skipped
            .iter()
            .filter(|it| it.kind == SkipKind::Unparsable);
        let notices = (problem.into_iter())
            .chain(failure.and_then(|mutant| mutant.detail.clone()))
            .chain(unparsable.map(|it| format!("{} is not mutated: {}", it.path, it.reason)))
            .chain(change::caveats(report))
            .chain(report.notices.iter().cloned());
        let lost = report.lost_kills.iter().take(PAGE_SIZE).map(|it| LostKill {
            id: it.id.clone(),
            path: it.path.clone(),
            line: it.first_line(),
            edit: report::edit(it),
            was_killed_by: it.was_killed_by.clone().map(clipped),
        });
        let functions = change::functions(report).into_iter().take(PAGE_SIZE);
        let findings = (functions.map(|it| change::function_sentence(it, report)))
            .chain(change::tests(report))
            .chain(change::account_sentence(report));
        Self {
            run: report.history.as_ref().map(|standing| standing.run.number),
            scope: report.scope.clone(),
            score: report.score,
            reason: report.reason.clone(),
            grade: report.grade,
            interval: report.interval,
            partial: report.partial,
            counts: report.counts,
            gates: report.gates.clone(),
            exemptions: report::exemptions::sentences(report),
            lost_kills: lost.collect(),
            total_lost_kills: report.lost_kills.len(),
            diff_findings: findings.collect(),
            notices: notices.take(MOST_NOTICES).map(clipped).collect(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Survivors {
    /// Mutants that survived or that no test reaches, the most useful first.
    survivors: Vec<MutantReport>,
    total_survivors: usize,
    /// The `offset` at which fang_list_survivors goes on, or null after the last.
    next_offset: Option<usize>,
}

impl Survivors {
    /// A page may hold fewer than `limit`, but is empty only past the end.
    pub fn page(report: &Report, offset: usize, limit: usize) -> Self {
        let all = report::survivors_by_use(report);
        let (mut survivors, mut bytes) = (Vec::new(), 0);
        for mutant in all.iter().skip(offset).take(limit) {
            let mutant = clipped_mutant((*mutant).clone());
            bytes += serde_json::to_vec(&mutant).map_or(0, |json| json.len());
            if bytes > PAGE_BYTES && !survivors.is_empty() {
                break;
            }
            survivors.push(mutant);
        }
        Self {
            next_offset: Some(offset + survivors.len()).filter(|&next| next < all.len()),
            total_survivors: all.len(),
            survivors,
        }
    }
}

/// An edit can be a whole function.
pub fn clipped_mutant(mutant: MutantReport) -> MutantReport {
    MutantReport {
        original: mutant.original.map(clipped),
        replacement: mutant.replacement.map(clipped),
        detail: mutant.detail.map(clipped),
        ..mutant
    }
}

pub fn clipped(mut text: String) -> String {
    if text.len() > LONGEST_TEXT {
        text.replace_range(text.floor_char_boundary(LONGEST_TEXT).., "…");
    }
    text
}
