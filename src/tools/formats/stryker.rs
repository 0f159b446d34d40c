//! The mutation-testing report schema, as StrykerJS, Stryker.NET and Stryker4s write it.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::Value;

use super::{Format, Input, Outcome, Reading, ReportedLocation, Results, Shape, Unit, percent};
use crate::model::{Location, Status};

pub const REPORT: Format = Format {
    tool: "stryker",
    shape: Shape::Json,
    marks: &["\"mutatorName\"", "\"thresholds\":{\"high\""],
    keys: &["schemaVersion", "files"],
    read,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    schema_version: Value,
    files: BTreeMap<String, File>,
    test_files: Option<BTreeMap<String, TestFile>>,
    project_root: Option<String>,
    framework: Option<Framework>,
}

#[derive(Deserialize)]
struct File {
    source: Option<String>,
    mutants: Vec<Mutant>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Mutant {
    id: Value,
    mutator_name: String,
    location: Location,
    status: String,
    replacement: Option<String>,
    description: Option<String>,
    status_reason: Option<String>,
    killed_by: Option<Vec<Value>>,
}

#[derive(Deserialize)]
struct TestFile {
    tests: Vec<Test>,
}

#[derive(Deserialize)]
struct Test {
    id: Value,
    name: String,
}

#[derive(Deserialize)]
struct Framework {
    version: Option<String>,
}

fn read(input: &Input) -> Reading {
    let report: Report = input.json()?;
    let version = text(&report.schema_version);
    if !matches!(version.split('.').next(), Some("1" | "2")) {
        return Err(format!(
            "it has schema version {version}, and fang reads 1 and 2"
        ));
    }
    let tests = report
        .test_files
        .into_iter()
        .flat_map(BTreeMap::into_values);
    let tests = tests.flat_map(|file| file.tests);
    let tests: HashMap<_, _> = tests.map(|test| (text(&test.id), test.name)).collect();
    let mut results = Results {
        version: report.framework.and_then(|it| it.version),
        root: report.project_root,
        ..Results::default()
    };
    for (path, file) in report.files {
        for mutant in file.mutants {
            let Location { start, end } = mutant.location;
            let ends = [start, end].map(|it| (it.line, it.column));
            let place = ReportedLocation::range(ends, 1, Unit::Utf16)?;
            let killer = mutant.killed_by.iter().flatten().next().map(text);
            results.outcomes.push(Outcome {
                name: Some(text(&mutant.id)),
                operator: Some(mutant.mutator_name),
                description: mutant.description,
                replacement: mutant.replacement,
                killed_by: killer.and_then(|id| tests.get(&id).cloned()),
                detail: mutant.status_reason,
                ..Outcome::new(&path, place, status(&mutant.status)?)
            });
        }
        results.sources.extend(file.source.map(|text| (path, text)));
    }
    let counts = results.counts();
    let own = percent(
        counts.killed + counts.timeout,
        counts.scored() - counts.crashed,
    );
    Ok(results.scoring("score", own))
}

/// Some writers give ids and versions as numbers.
fn text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

fn status(status: &str) -> Reading<Status> {
    Ok(match status {
        "Killed" => Status::Killed,
        "Timeout" => Status::Timeout,
        "RuntimeError" => Status::Crashed,
        "Survived" => Status::Survived,
        "NoCoverage" => Status::Unreached,
        "CompileError" | "BuildError" => Status::Unviable,
        "Ignored" | "Skipped" => Status::Ignored,
        "Pending" => Status::NotRun,
        other => return super::unknown_status(other),
    })
}
