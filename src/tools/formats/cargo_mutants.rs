//! The `outcomes.json` of cargo-mutants.

use serde::Deserialize;

use super::{Format, Input, Outcome, Reading, ReportedLocation, Results, Shape, Unit};
use crate::model::{Location, Status};

pub const OUTCOMES: Format = Format {
    tool: "cargo-mutants",
    shape: Shape::Json,
    marks: &["\"phase_results\""],
    keys: &["outcomes", "total_mutants"],
    read,
};

#[derive(Deserialize)]
struct Run {
    outcomes: Vec<ScenarioOutcome>,
    cargo_mutants_version: Option<String>,
    /// Null while the run lasts, and missing from the files of older versions.
    #[serde(default = "unknown_time")]
    end_time: Option<String>,
}

fn unknown_time() -> Option<String> {
    Some(String::new())
}

#[derive(Deserialize)]
struct ScenarioOutcome {
    scenario: Scenario,
    summary: String,
}

#[derive(Deserialize)]
enum Scenario {
    Baseline,
    Mutant(Mutant),
}

#[derive(Deserialize)]
struct Mutant {
    name: Option<String>,
    file: String,
    span: Location,
    replacement: String,
    genre: String,
}

fn read(input: &Input) -> Reading {
    let run: Run = input.json()?;
    let mut outcomes = Vec::new();
    for ScenarioOutcome { scenario, summary } in run.outcomes {
        match scenario {
            Scenario::Baseline if summary == "Success" => {}
            Scenario::Baseline => return Err("the tests failed without any mutant".to_owned()),
            Scenario::Mutant(mutant) => outcomes.push(outcome(mutant, &summary)?),
        }
    }
    run.end_time.ok_or("its run has not finished")?;
    Ok(Results {
        version: run.cargo_mutants_version,
        ..Results::of(outcomes)
    })
}

fn outcome(mutant: Mutant, summary: &str) -> Reading<Outcome> {
    let status = match summary {
        "CaughtMutant" => Status::Killed,
        "Timeout" => Status::Timeout,
        "Failure" => Status::Crashed,
        "MissedMutant" => Status::Survived,
        "Unviable" => Status::Unviable,
        // With --check, a mutant is built and never tested.
        "Success" => Status::NotRun,
        other => return super::unknown_status(other),
    };
    let ends = [mutant.span.start, mutant.span.end].map(|it| (it.line, it.column));
    let place = ReportedLocation::range(ends, 1, Unit::Characters)?;
    Ok(Outcome {
        name: mutant.name,
        operator: Some(mutant.genre),
        replacement: Some(mutant.replacement),
        ..Outcome::new(mutant.file, place, status)
    })
}
