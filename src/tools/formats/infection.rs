//! Infection's JSON log, and the `report.json` of go-mutesting, which copies its layout.

use std::collections::HashMap;

use serde::Deserialize;

use super::go_mutesting_text::build_failure;
use super::{Format, Hunk, Input, Outcome, Reading, ReportedLocation, Results, Shape};
use crate::model::{Counts, Status};

pub const LOG: Format = Format {
    tool: "infection",
    shape: Shape::Json,
    marks: &["\"totalMutantsCount\""],
    keys: &["stats", "uncovered"],
    read: read_infection,
};

pub const SUMMARY: Format = Format {
    keys: &["stats", "!escaped"],
    ..LOG
};

pub const GO_REPORT: Format = Format {
    tool: "go-mutesting",
    keys: &["stats", "escaped", "!uncovered"],
    read: read_go,
    ..LOG
};

/// go-mutesting writes `null` for an empty list.
type List = Option<Vec<LoggedMutant>>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Log {
    stats: Stats,
    killed: List,
    killed_by_static_analysis: List,
    timeouted: List,
    errored: List,
    escaped: List,
    uncovered: List,
    syntax_errors: List,
    ignored: List,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stats {
    total_mutants_count: u32,
    killed_count: u32,
    time_out_count: u32,
    error_count: u32,
    escaped_count: u32,
    not_covered_count: u32,
    killed_by_static_analysis_count: Option<u32>,
    #[serde(default)]
    syntax_error_count: u32,
    #[serde(default)]
    skipped_count: u32,
    #[serde(default)]
    ignored_count: u32,
    msi: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LoggedMutant {
    mutator: Mutator,
    diff: String,
    process_output: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Mutator {
    mutator_name: String,
    original_file_path: String,
    original_start_line: i64,
    original_source_code: Option<String>,
}

impl Log {
    fn read(input: &Input) -> Reading<(Results, Stats, Counts)> {
        let log: Self = input.json()?;
        let stats = log.stats;
        // The counter came in a later version than the list.
        let by_analysis = (stats.killed_by_static_analysis_count.map(|it| it as usize))
            .unwrap_or(log.killed_by_static_analysis.as_ref().map_or(0, Vec::len));
        let totals = Counts {
            killed: stats.killed_count as usize + by_analysis,
            timeout: stats.time_out_count as usize,
            crashed: stats.error_count as usize,
            survived: stats.escaped_count as usize,
            unreached: stats.not_covered_count as usize,
            unviable: stats.syntax_error_count as usize,
            ignored: stats.ignored_count as usize,
            ..Counts::default()
        };
        let lists = [
            (log.killed, Status::Killed),
            (log.killed_by_static_analysis, Status::Killed),
            (log.timeouted, Status::Timeout),
            (log.errored, Status::Crashed),
            (log.escaped, Status::Survived),
            (log.uncovered, Status::Unreached),
            (log.syntax_errors, Status::Unviable),
            (log.ignored, Status::Ignored),
        ];
        let mut reprints = HashMap::new();
        for LoggedMutant { mutator, .. } in lists.iter().flat_map(|(list, _)| list).flatten() {
            if let Some(code) = mutator
                .original_source_code
                .as_ref()
                .filter(|it| !it.is_empty())
            {
                let path = mutator.original_file_path.clone();
                reprints.entry(path).or_insert_with(|| code.clone());
            }
        }
        let outcomes = lists.into_iter().flat_map(|(list, status)| {
            let entries = list.into_iter().flatten();
            entries.map(move |entry| entry.outcome(status))
        });
        let results = Results {
            reprints,
            ..Results::of(outcomes.collect())
        };
        Ok((results, stats, totals))
    }
}

impl LoggedMutant {
    fn outcome(self, status: Status) -> Outcome {
        let (mutator, hunk) = (self.mutator, Hunk::parse(&self.diff));
        // Only go-mutesting's diffs have numbers, and its own line is unreliable.
        let numbered = hunk.as_ref().and_then(|hunk| hunk.line);
        let place = ReportedLocation::line(numbered.map_or(mutator.original_start_line, i64::from));
        Outcome {
            operator: Some(mutator.mutator_name),
            hunk,
            detail: self.process_output,
            ..Outcome::new(mutator.original_file_path, place, status)
        }
    }
}

fn read_infection(input: &Input) -> Reading {
    let (results, stats, mut totals) = Log::read(input)?;
    // A skipped mutant would need more time than the config allows.
    totals.ignored += stats.skipped_count as usize;
    let results = results.totalling(totals, stats.total_mutants_count as usize)?;
    Ok(results.scoring("MSI", Some(stats.msi)))
}

fn read_go(input: &Input) -> Reading {
    let (mut results, stats, mut totals) = Log::read(input)?;
    results.are_reprints_faithful = true;
    totals.unviable += stats.skipped_count as usize;
    let mut results = results.totalling(totals, stats.total_mutants_count as usize)?;
    for outcome in &mut results.outcomes {
        if outcome.detail.as_deref().and_then(build_failure).is_some() {
            outcome.status = Status::Unviable;
        }
    }
    Ok(results.scoring("score", Some(100.0 * stats.msi)))
}
