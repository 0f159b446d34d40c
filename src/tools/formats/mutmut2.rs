//! The `.mutmut-cache` of mutmut 2, which holds each mutant's line but not its edit.

use super::{Format, Input, Outcome, Reading, ReportedLocation, Results, Shape, database};
use crate::model::Status;

pub const CACHE: Format = Format {
    tool: "mutmut",
    shape: Shape::Database,
    marks: &["tested_against_hash"],
    keys: &[],
    read,
};

/// The cache counts lines from 0.
const MUTANTS: &str = "
    SELECT m.id, f.filename, l.line_number + 1, l.line, m.status
    FROM Mutant m LEFT JOIN Line l ON m.line = l.id LEFT JOIN SourceFile f ON l.sourcefile = f.id
    ORDER BY m.id";

/// It also holds the lines without a mutant.
const LINES: &str = "
    SELECT f.filename, l.line FROM Line l JOIN SourceFile f ON l.sourcefile = f.id
    ORDER BY l.line_number";

type Row = (i64, String, i64, Option<String>, String);

fn read(input: &Input) -> Reading {
    let rows = database::query(input, MUTANTS, |row| Row::try_from(row))?;
    let outcomes = rows.into_iter().map(|(id, path, line, line_text, own)| {
        Ok(Outcome {
            name: Some(id.to_string()),
            line_text,
            ..Outcome::new(path, ReportedLocation::line(line), status(&own)?)
        })
    });
    let mut results = Results::of(outcomes.collect::<Reading<_>>()?);
    for (path, line) in database::query(input, LINES, |row| {
        <(String, Option<String>)>::try_from(row)
    })? {
        let text = results.reprints.entry(path).or_default();
        text.extend([line.as_deref().unwrap_or_default(), "\n"]);
    }
    // Its lines are the file's own, but for white space at their ends.
    results.are_reprints_faithful = true;
    Ok(results)
}

fn status(status: &str) -> Reading<Status> {
    Ok(match status {
        // A suspicious mutant was killed, but slowly.
        "ok_killed" | "ok_suspicious" => Status::Killed,
        "bad_timeout" => Status::Timeout,
        "bad_survived" => Status::Survived,
        "skipped" => Status::Ignored,
        "untested" => Status::NotRun,
        other => return super::unknown_status(other),
    })
}
