//! The gates and their results in words, the same in every format.

use super::words;
use crate::model::{Error, Gate, GateName, Report};
use crate::score::{self, Outcome};

/// Reads as `Mutation score: 73.3% (threshold: 80%) — FAIL`. The subject may hold a user's glob or folder.
pub struct GateLine<'a> {
    pub gate: &'a Gate,
    pub subject: String,
    pub value: String,
    pub bound: String,
    pub result: GateResult,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GateResult {
    Pass,
    Fail,
    /// A critical path that is set to warn was missed.
    Warn,
    Met,
    Missed,
    /// The run was interrupted, was cut short too early or could not measure.
    Inconclusive,
}

impl GateResult {
    pub fn word(self) -> &'static str {
        match self {
            Self::Pass => "PASS",
            Self::Fail => "FAIL",
            Self::Warn => "WARN",
            Self::Met => "MET",
            Self::Missed => "MISSED",
            Self::Inconclusive => "INCONCLUSIVE",
        }
    }
}

impl GateLine<'_> {
    pub fn sentence(&self) -> String {
        let Self {
            subject,
            value,
            bound,
            ..
        } = self;
        format!("{subject}: {value} ({bound}) — {}", self.result.word())
    }
}

pub fn lines(report: &Report) -> Vec<GateLine<'_>> {
    let is_decided = problem(report).is_none();
    let line = |gate| line(report, gate, is_decided);
    report.gates.iter().map(line).collect()
}

fn line<'a>(report: &Report, gate: &'a Gate, is_decided: bool) -> GateLine<'a> {
    let (threshold, glob) = (gate.threshold, gate.glob.as_deref());
    let counts = score::counts_of(report, gate);
    let least = format!("threshold: {threshold}%");
    let (subject, bound) = match gate.name {
        GateName::MinScore => ("Mutation score".to_owned(), least),
        GateName::TargetScore => ("Target score".to_owned(), format!("target: {threshold}%")),
        GateName::MaxSurvivors => ("Survivors".to_owned(), format!("limit: {threshold}")),
        GateName::LostKills => ("Lost kills".to_owned(), format!("limit: {threshold}")),
        GateName::MaxUntestedChanges => {
            ("Untested changes".to_owned(), format!("limit: {threshold}"))
        }
        GateName::CriticalPath => (format!("Critical path {}", glob.unwrap_or_default()), least),
    };
    let subject = match &gate.package {
        Some(package) => format!("{subject} in {package}"),
        None if glob.is_none() && !score::covers_all(report, gate) => {
            format!("{subject} elsewhere")
        }
        None => subject,
    };
    let value = match (gate.name, gate.value) {
        (
            GateName::MaxSurvivors | GateName::LostKills | GateName::MaxUntestedChanges,
            Some(count),
        ) => count.to_string(),
        (GateName::LostKills, None) => "n/a".to_owned(),
        (GateName::CriticalPath, _) if counts.in_scope == 0 => "not in scope".to_owned(),
        _ => words::percent(&counts, Some(threshold)),
    };
    let result = match (gate.name, gate.passed) {
        _ if !is_decided || gate.inconclusive => GateResult::Inconclusive,
        (GateName::TargetScore, true) if gate.value.is_some() => GateResult::Met,
        (GateName::TargetScore, false) => GateResult::Missed,
        (_, true) => GateResult::Pass,
        (_, false) if gate.warn_only => GateResult::Warn,
        (_, false) => GateResult::Fail,
    };
    GateLine {
        gate,
        subject,
        value,
        bound,
        result,
    }
}

/// The result of the gates that can fail a run, if there are any.
pub fn overall(report: &Report) -> Option<GateResult> {
    if problem(report).is_some() {
        Some(GateResult::Inconclusive)
    } else if report.gates.iter().any(Gate::fails_the_run) {
        Some(GateResult::Fail)
    } else if score::doubt(report).is_some() {
        Some(GateResult::Inconclusive)
    } else {
        let is_gated = report.gates.iter().any(|gate| !gate.warn_only);
        is_gated.then_some(GateResult::Pass)
    }
}

/// Why the run decides nothing.
pub fn problem(report: &Report) -> Option<String> {
    match score::outcome(report) {
        Outcome::Unmeasured(error) => Some(error.to_string()),
        Outcome::Passed | Outcome::GateFailed => None,
    }
}

/// What to do about a run that decides nothing.
pub fn next_step(report: &Report) -> Option<String> {
    match score::outcome(report) {
        Outcome::Unmeasured(Error::Problem(problem)) => Some(problem.next_step),
        Outcome::Unmeasured(Error::Stopped) | Outcome::Passed | Outcome::GateFailed => None,
    }
}

/// Why a run that misses a gate exits 0 all the same.
pub fn leniency(report: &Report) -> Option<String> {
    let rules = &report.gate_rules;
    match overall(report)? {
        GateResult::Fail if rules.advisory => {
            Some("The gate failed, but --advisory lets the run pass.".to_owned())
        }
        GateResult::Inconclusive if problem(report).is_some() => None,
        GateResult::Inconclusive => Some(format!(
            "--advisory lets the run pass, though {}.",
            score::doubt(report)?
        )),
        _ => {
            let waived = report.gates.iter().find(|gate| gate.waived)?;
            let place = waived.place();
            Some(format!(
                "The gate{} is waived: {} scored, fewer than --min-mutants {}.",
                place
                    .map(|place| format!(" for {place}"))
                    .unwrap_or_default(),
                words::counted(score::counts_of(report, waived).scored(), "mutant"),
                rules.min_mutants?
            ))
        }
    }
}
