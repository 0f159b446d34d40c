//! The mutation-testing report schema that Stryker's viewer and dashboard read.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::change::former_killer;
use super::json::document;
use crate::model::{MutantReport, Report, Result, Status};

pub fn render(report: &Report) -> Result<String> {
    let mut mutants = BTreeMap::<_, Vec<_>>::new();
    for mutant in &report.mutants {
        mutants
            .entry(&mutant.path)
            .or_default()
            .push(describe(mutant));
    }
    // Ignored, since Stryker would score any other status.
    for lost in &report.lost_kills {
        let mut described = describe(lost);
        described["status"] = json!(status(Status::Ignored));
        described["statusReason"] = json!(format!("Lost kill. {}", former_killer(lost)));
        mutants.entry(&lost.path).or_default().push(described);
    }
    let all = report.lost_kill_files.iter().chain(&report.files);
    let files = BTreeMap::from_iter(all.map(|it| (&it.path, it)))
        .into_values()
        .map(|file| {
            let content = json!({
                "language": file.language.to_lowercase(),
                "source": file.source,
                "mutants": mutants.remove(&file.path).unwrap_or_default(),
            });
            (file.path.clone(), content)
        });
    let killers = report.mutants.iter().filter_map(|m| m.killed_by.as_ref());
    let tests = BTreeSet::from_iter(killers).into_iter();
    let tests: Vec<_> = tests
        .map(|test| json!({"id": test, "name": test}))
        .collect();
    let rules = &report.gate_rules;
    let low = rules
        .min_score
        .unwrap_or(rules.target_score.unwrap_or(60.0).min(60.0));
    let high = rules.target_score.unwrap_or(80.0).max(low);
    document(&json!({
        "schemaVersion": "2",
        "thresholds": {"low": low.round() as u8, "high": high.round() as u8},
        "framework": {"name": report.tool, "version": report.tool_version},
        "files": Value::from_iter(files),
        // The empty name is for tests whose file is not known.
        "testFiles": {"": {"tests": tests}},
    }))
}

/// Chosen so that Stryker's formula gives fang's score: its `RuntimeError` is not scored.
pub fn status(status: Status) -> &'static str {
    match status {
        Status::Killed | Status::Crashed => "Killed",
        Status::Timeout => "Timeout",
        Status::Survived => "Survived",
        Status::Unreached => "NoCoverage",
        Status::Unviable => "CompileError",
        Status::NotCompiled | Status::Ignored => "Ignored",
        Status::NotRun => "Pending",
        Status::Error => "RuntimeError",
    }
}

fn describe(mutant: &MutantReport) -> Value {
    let mut described = json!({
        "id": mutant.id,
        "mutatorName": mutant.operator,
        "location": mutant.location,
        "description": mutant.hint,
        "status": status(mutant.status),
    });
    if let Some(replacement) = &mutant.replacement {
        described["replacement"] = json!(replacement);
    }
    if let Some(detail) = mutant.detail.as_deref().or(mutant.evidence()) {
        described["statusReason"] = json!(detail);
    }
    if let Some(test) = &mutant.killed_by {
        described["killedBy"] = json!([test]);
    }
    described
}
