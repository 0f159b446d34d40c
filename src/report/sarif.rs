//! SARIF 2.1.0, for code scanning.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::findings::{Finding, findings};
use super::gates::{self, GateLine, GateResult};
use super::json::document;
use super::{change, exemptions, words};
use crate::model::{GateName, Location, MutantReport, Report, Result, Status, UndoOutcome};
use crate::score;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

/// GitHub refuses a run with more.
const MOST_RESULTS: usize = 25_000;

struct Rule {
    id: &'static str,
    level: &'static str,
    summary: &'static str,
    help: &'static str,
}

const GATE: Rule = Rule {
    id: "gate",
    level: "error",
    summary: "A mutation gate was missed",
    help: "Add tests for the undetected mutants, or record equivalent ones with `fang accept`.",
};
const SURVIVED: Rule = Rule {
    id: "survived",
    level: "warning",
    summary: "The tests pass with an edit to this code",
    help: "Add a test that fails with the edit.",
};
const UNREACHED: Rule = Rule {
    id: "unreached",
    level: "warning",
    summary: "No test runs this code",
    help: "Add a test that runs the code and checks its result.",
};
const TIMEOUT: Rule = Rule {
    id: "timeout",
    level: "note",
    summary: "An edit to this code makes the tests time out",
    help: "The mutant counts as detected, and needs no new test.",
};
const EXEMPTION: Rule = Rule {
    id: "exemption",
    level: "warning",
    summary: "The change exempts code from mutation testing, or loosens a gate",
    help: "Review it with the code: what it covers can pass without a test.",
};
const LOST_KILL: Rule = Rule {
    id: "lost-kill",
    level: "error",
    summary: "The tests noticed an edit to this code before the change, and no longer do",
    help: change::LOST_KILL_ADVICE,
};
const UNTESTED_CHANGE: Rule = Rule {
    id: "untested-change",
    level: "note",
    summary: "No test fails without the change to this function",
    help: "Unless the change is a refactoring, add a test that fails with the earlier code.",
};
const RULES: [Rule; 7] = [
    GATE,
    SURVIVED,
    UNREACHED,
    TIMEOUT,
    EXEMPTION,
    LOST_KILL,
    UNTESTED_CHANGE,
];

pub fn render(report: &Report) -> Result<String> {
    let findings = findings(report);
    let undetected: Vec<_> = findings.iter().flat_map(Finding::mutants).collect();
    let lines = gates::lines(report);
    let missed = lines
        .iter()
        .filter_map(|line| gate(report, line, &undetected));
    let timeouts = report
        .mutants
        .iter()
        .filter(|m| m.status == Status::Timeout);
    let mutants = undetected.iter().copied().chain(timeouts);
    let exempted = report.exemptions.iter().map(|it| {
        let place = line_location(report, &it.path, it.line.unwrap_or(1));
        result(&EXEMPTION, &exemptions::sentence(it), place)
    });
    let lost = (report.lost_kills.iter())
        .map(|it| of_mutant(report, &LOST_KILL, it, &change::lost_kill_message(it)));
    let untested =
        untested_changes(report).map(|(text, place)| result(&UNTESTED_CHANGE, &text, place));
    let mutants = mutants.map(|m| mutant(report, m));
    let mut results = Vec::from_iter(
        missed
            .chain(exempted)
            .chain(lost)
            .chain(mutants)
            .chain(untested),
    );
    let total = results.len();
    results.truncate(MOST_RESULTS);
    let cut = (total > MOST_RESULTS).then(|| {
        format!(
            "Only the first {MOST_RESULTS} of {total} results are here, since GitHub takes no more. \
             The JSON report has them all."
        )
    });
    let problem = gates::problem(report);
    let notes = report
        .notices
        .iter()
        .cloned()
        .chain(cut)
        .chain(change::caveats(report));
    let notes = Vec::from_iter(
        notes
            .chain(change::tests(report))
            .chain(change::account_sentence(report)),
    );
    let notification = |level, text| json!({"level": level, "message": message(text)});
    let errors = problem.iter().map(|text| notification("error", text));
    let notices = notes.iter().map(|text| notification("note", text));
    document(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": report.tool,
                "version": report.tool_version,
                "rules": RULES.map(rule),
            }},
            "invocations": [{
                "executionSuccessful": problem.is_none(),
                "toolExecutionNotifications": Vec::from_iter(errors.chain(notices)),
            }],
            "columnKind": "utf16CodeUnits",
            "results": results,
            "properties": {"score": report.score, "counts": report.counts},
        }],
    }))
}

fn rule(rule: Rule) -> Value {
    json!({
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "help": {"text": rule.help},
        "defaultConfiguration": {"level": rule.level},
    })
}

/// GitHub refuses a result without a place, so a gate stands at its most useful survivor.
fn gate(report: &Report, line: &GateLine, undetected: &[&MutantReport]) -> Option<Value> {
    let level = match line.result {
        GateResult::Fail if !report.gate_rules.advisory => GATE.level,
        GateResult::Fail | GateResult::Warn => "warning",
        GateResult::Pass | GateResult::Met | GateResult::Missed | GateResult::Inconclusive => {
            return None;
        }
    };
    let covers = score::covers(report, line.gate);
    let place = match line.gate.name {
        GateName::LostKills => location(report, report.lost_kills.first()?),
        GateName::MaxUntestedChanges => untested_changes(report).next()?.1,
        _ => location(report, undetected.iter().find(|it| covers(&it.path))?),
    };
    Some(result(&Rule { level, ..GATE }, &line.sentence(), place))
}

/// Each as its message and its location.
fn untested_changes(report: &Report) -> impl Iterator<Item = (String, Value)> {
    let changes = report.change.iter();
    changes
        .flat_map(|it| it.with_outcome(UndoOutcome::Untested))
        .map(|it| {
            (
                change::function_sentence(it, report),
                line_location(report, &it.path, it.line),
            )
        })
}

fn result(rule: &Rule, text: &str, location: Value) -> Value {
    json!({
        "ruleId": rule.id,
        "level": rule.level,
        "message": message(text),
        "locations": [location],
    })
}

fn line_location(report: &Report, path: &str, line: u32) -> Value {
    json!({"physicalLocation": {
        "artifactLocation": artifact(report, path),
        "region": {"startLine": line},
    }})
}

fn artifact(report: &Report, path: &str) -> Value {
    json!({"uri": utf8_percent_encode(&report.repository_path(path), RESERVED).to_string()})
}

fn mutant(report: &Report, mutant: &MutantReport) -> Value {
    let rule = match mutant.status {
        Status::Unreached => UNREACHED,
        Status::Timeout => TIMEOUT,
        _ => SURVIVED,
    };
    of_mutant(report, &rule, mutant, &words::message(mutant))
}

fn of_mutant(report: &Report, rule: &Rule, mutant: &MutantReport, text: &str) -> Value {
    let mut result = result(rule, text, location(report, mutant));
    result["partialFingerprints"] = json!({"mutantId/v1": mutant.id});
    result
}

fn location(report: &Report, mutant: &MutantReport) -> Value {
    let Location { start, end } = mutant.location;
    json!({"physicalLocation": {
        "artifactLocation": artifact(report, &mutant.path),
        "region": {
            "startLine": start.line,
            "startColumn": start.column,
            "endLine": end.line,
            "endColumn": end.column,
        },
    }})
}

/// In a message, `{0}` is a placeholder and `[a](b)` a link.
fn message(text: &str) -> Value {
    let mut text = text.replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text = text
            .replace('\\', r"\\")
            .replace('[', r"\[")
            .replace(']', r"\]");
    }
    json!({"text": text})
}
