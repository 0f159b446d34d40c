//! PIT's `mutations.xml`, which describes each edit to bytecode in words.

use serde::Deserialize;

use super::{Format, Input, Outcome, Reading, ReportedLocation, Results, Shape, percent};
use crate::model::Status;

pub const XML: Format = Format {
    tool: "pit",
    shape: Shape::Text,
    marks: &["<mutations"],
    keys: &[],
    read,
};

#[derive(Deserialize)]
enum Document {
    #[serde(rename = "mutations")]
    Mutations {
        #[serde(default, rename = "mutation")]
        all: Vec<Mutation>,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Mutation {
    #[serde(rename = "@status")]
    status: String,
    source_file: String,
    mutated_class: String,
    mutated_method: String,
    line_number: String,
    mutator: String,
    #[serde(default, alias = "killingTests")]
    killing_test: String,
    #[serde(default)]
    description: String,
}

fn read(input: &Input) -> Reading {
    let end = input
        .text()
        .rsplit_once("</mutation>")
        .map_or(input.text(), |(_, end)| end);
    if !end.contains("</mutations") && !end.trim_end().ends_with("/>") {
        return Err("it is truncated".to_owned());
    }
    let document = quick_xml::de::from_str(input.text());
    let Document::Mutations { all } = document.map_err(|error| error.to_string())?;
    let results = Results {
        lacks_source_roots: true,
        ..Results::of(all.into_iter().map(outcome).collect::<Reading<_>>()?)
    };
    // PIT counts every finished mutant but the survivors as detected, and never rounds up to 100.
    let counts = results.counts();
    let detected = counts.in_scope - counts.undetected() - counts.not_run;
    let most = if detected == counts.in_scope {
        100.0
    } else {
        99.0
    };
    let own = percent(detected, counts.in_scope).map(|it| it.round().min(most));
    Ok(results.scoring("score", own))
}

fn outcome(mutation: Mutation) -> Reading<Outcome> {
    let status = match mutation.status.trim() {
        "KILLED" => Status::Killed,
        "TIMED_OUT" => Status::Timeout,
        "MEMORY_ERROR" | "RUN_ERROR" => Status::Crashed,
        "SURVIVED" => Status::Survived,
        "NO_COVERAGE" => Status::Unreached,
        "NON_VIABLE" => Status::Unviable,
        "EQUIVALENT" => Status::Ignored,
        "STARTED" | "NOT_STARTED" => Status::NotRun,
        other => return super::unknown_status(other),
    };
    let line = mutation.line_number.trim();
    let line = line
        .parse()
        .map_err(|_| format!("`{line}` is not a line number"))?;
    let mut names = Vec::from_iter(mutation.mutated_class.trim().split('.'));
    let class = names.pop().unwrap_or_default().split('$');
    let class = Vec::from_iter(class.filter(|name| !name.is_empty())).join(".");
    names.push(mutation.source_file.trim());
    let text = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
    Ok(Outcome {
        operator: mutation.mutator.rsplit('.').next().and_then(text),
        description: text(&mutation.description),
        class: text(&class),
        function: text(&mutation.mutated_method),
        killed_by: mutation.killing_test.split('|').next().and_then(text),
        ..Outcome::new(names.join("/"), ReportedLocation::line(line), status)
    })
}
