//! Cosmic Ray's session database, and its dump.

use serde::Deserialize;

use super::{
    Format, Hunk, Input, Outcome, Reading, ReportedLocation, Results, Shape, Unit, database,
    percent,
};
use crate::model::Status;

pub const SESSION: Format = Format {
    tool: "cosmic-ray",
    shape: Shape::Database,
    marks: &["mutation_specs"],
    keys: &[],
    read: read_session,
};

pub const DUMP: Format = Format {
    shape: Shape::Text,
    marks: &["\"operator_name\""],
    read: read_dump,
    ..SESSION
};

/// A job that has not run has no result, and one with several edits stands at its first.
const JOBS: &str = "
    SELECT s.job_id, module_path, operator_name, start_pos_row, start_pos_col, end_pos_row,
           end_pos_col, worker_outcome, test_outcome, output, diff, min(s.rowid)
    FROM mutation_specs s LEFT JOIN work_results r ON r.job_id = s.job_id
    GROUP BY s.job_id ORDER BY min(s.rowid)";

#[derive(Deserialize)]
struct Item {
    job_id: String,
    mutations: Vec<Mutation>,
}

#[derive(Deserialize)]
struct Mutation {
    module_path: String,
    operator_name: String,
    start_pos: (u32, usize),
    end_pos: (u32, usize),
}

#[derive(Deserialize)]
struct Done {
    worker_outcome: String,
    test_outcome: Option<String>,
    output: Option<String>,
    diff: Option<String>,
}

type ItemAndResult = (Item, Option<Done>);

fn read_session(input: &Input) -> Reading {
    results(database::query(input, JOBS, |row| {
        let mutation = Mutation {
            module_path: row.get(1)?,
            operator_name: row.get(2)?,
            start_pos: (row.get(3)?, row.get::<_, u32>(4)? as usize),
            end_pos: (row.get(5)?, row.get::<_, u32>(6)? as usize),
        };
        let item = Item {
            job_id: row.get(0)?,
            mutations: vec![mutation],
        };
        let (test_outcome, output, diff) = (row.get(8)?, row.get(9)?, row.get(10)?);
        let done = row.get::<_, Option<_>>(7)?.map(|worker_outcome| Done {
            worker_outcome,
            test_outcome,
            output,
            diff,
        });
        Ok((item, done))
    })?)
}

fn read_dump(input: &Input) -> Reading {
    let jobs = serde_json::Deserializer::from_str(input.text()).into_iter();
    let jobs = jobs.collect::<Result<_, _>>();
    results(jobs.map_err(|error| match error.is_eof() {
        true => format!("it is truncated: {error}"),
        false => error.to_string(),
    })?)
}

fn results(jobs: Vec<ItemAndResult>) -> Reading {
    let results = Results::of(jobs.into_iter().map(outcome).collect::<Reading<_>>()?);
    let counts = results.counts();
    let rate = percent(counts.survived, counts.in_scope - counts.not_run);
    Ok(results.scoring("survival rate", rate))
}

fn outcome((item, done): ItemAndResult) -> Reading<Outcome> {
    let mutation = item
        .mutations
        .into_iter()
        .next()
        .ok_or("a job has no mutation")?;
    let place =
        ReportedLocation::range([mutation.start_pos, mutation.end_pos], 0, Unit::Characters)?;
    let status = done.as_ref().map_or(Ok(Status::NotRun), status)?;
    let (output, diff) = done.map(|it| (it.output, it.diff)).unwrap_or_default();
    Ok(Outcome {
        name: Some(item.job_id),
        operator: Some(mutation.operator_name),
        hunk: diff.as_deref().and_then(Hunk::parse),
        detail: output,
        ..Outcome::new(mutation.module_path, place, status)
    })
}

/// The database has these words in upper case, and the dump in lower.
fn status(done: &Done) -> Reading<Status> {
    let word = done.test_outcome.as_ref().unwrap_or(&done.worker_outcome);
    Ok(match word.to_lowercase().as_str() {
        "killed" if done.output.as_deref() == Some("timeout") => Status::Timeout,
        "killed" => Status::Killed,
        "survived" => Status::Survived,
        "abnormal" => Status::Crashed,
        "incompetent" | "exception" | "no_test" | "no-test" => Status::Unviable,
        "skipped" => Status::Ignored,
        _ => return super::unknown_status(word),
    })
}
