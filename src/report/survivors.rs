//! The undetected mutants, in a fixed form that test generators read. Never add a key.

use serde::Serialize;

use super::findings::{Finding, findings};
use super::{json, stryker, words};
use crate::model::{MutantReport, Report, Result};

#[derive(Serialize)]
struct Document<'a> {
    schema_version: &'static str,
    tool: &'a str,
    run_timestamp: &'a str,
    mutation_score: Option<f64>,
    total_mutants: usize,
    killed: usize,
    survived: usize,
    survivors: Vec<Survivor<'a>>,
}

#[derive(Serialize)]
struct Survivor<'a> {
    id: String,
    file: &'a str,
    line: Option<u32>,
    original: String,
    mutated: String,
    mutator: &'a str,
    status: &'static str,
}

pub fn render(report: &Report) -> Result<String> {
    let findings = findings(report);
    let mutants = (findings.iter().flat_map(Finding::mutants)).chain(&report.lost_kills);
    json::document(&Document {
        schema_version: "1.0",
        tool: &report.tool,
        run_timestamp: &report.timestamp,
        mutation_score: report.score,
        total_mutants: report.counts.scored(),
        killed: report.counts.detected(),
        survived: report.counts.undetected(),
        survivors: (1..).zip(mutants).map(survivor).collect(),
    })
}

fn survivor((number, mutant): (usize, &MutantReport)) -> Survivor<'_> {
    let [original, mutated] = match mutant.expression.clone() {
        Some(code) => [code.original, code.mutated],
        None => words::sides(mutant),
    };
    Survivor {
        id: format!("mutant-{number:03}"),
        file: &mutant.path,
        line: mutant.line,
        original,
        mutated,
        mutator: mutant.operator.name(),
        status: stryker::status(mutant.status),
    }
}
