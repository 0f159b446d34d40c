//! The top of the page: score, gates, and whatever limits their meaning.

use std::collections::HashSet;

use super::statuses::{self, Group, Tally};
use crate::model::{Counts, Gate, Grade, Report, SkipKind, Status};
use crate::report::words::{self, counted};
use crate::score::{self, GateRules, Outcome};

pub struct Summary {
    pub score: String,
    pub tone: &'static str,
    /// Lines on which an undetected mutant starts.
    pub weak_lines: usize,
    pub tallies: Vec<Tally>,
    pub gates: Vec<GateView>,
    pub caveats: Vec<Caveat>,
}

pub struct GateView {
    pub demand: String,
    pub detail: String,
    pub result: &'static str,
    pub tone: &'static str,
}

pub struct Caveat {
    pub title: &'static str,
    pub text: String,
    pub tone: &'static str,
}

/// A stretch of the bar of scored mutants, in mutants.
pub struct Share {
    pub name: &'static str,
    pub start: usize,
    pub count: usize,
}

impl Summary {
    pub fn of(report: &Report) -> Self {
        let min_score = report.gates.iter().find(|gate| gate.name == "min_score");
        let undetected = report.mutants.iter().filter(|m| m.status.is_undetected());
        let weak_lines: HashSet<_> = undetected.map(|m| (&m.path, m.line)).collect();
        Self {
            score: words::percent(&report.counts, min_score.map(|gate| gate.threshold)),
            tone: tone(&report.counts),
            weak_lines: weak_lines.len(),
            tallies: statuses::tallies(&report.counts),
            gates: report.gates.iter().map(|g| gate(g, report)).collect(),
            caveats: caveats(report),
        }
    }

    pub fn shares(&self) -> Vec<Share> {
        let mut end = 0;
        let share = |&Tally { name, count, .. }| {
            let start = end;
            end += count;
            Share { name, start, count }
        };
        let is_scored = |tally: &&Tally| tally.group != Group::Unscored;
        self.tallies.iter().filter(is_scored).map(share).collect()
    }
}

/// The style sheet's class for a score.
pub fn tone(counts: &Counts) -> &'static str {
    match score::score(counts).map(score::grade) {
        Some(Grade::APlus | Grade::A) => "good",
        Some(Grade::B | Grade::C) => "warn",
        Some(Grade::D | Grade::F) => "bad",
        None => "none",
    }
}

fn gate(gate: &Gate, report: &Report) -> GateView {
    let (demand, detail) = if gate.name == "max_survivors" {
        let missed = report.counts.undetected();
        (
            format!("At most {} missed", gate.threshold),
            format!("{missed} in this run"),
        )
    } else {
        let score = words::percent(&report.counts, Some(gate.threshold));
        (
            format!("Score of at least {}%", gate.threshold),
            format!("{score} in this run"),
        )
    };
    let outcome = score::outcome(&GateRules::default(), report);
    let (result, tone) = match gate.passed {
        _ if matches!(outcome, Outcome::Unmeasured(_)) => ("inconclusive", "warn"),
        true => ("passed", "good"),
        false => ("failed", "bad"),
    };
    GateView {
        demand,
        detail,
        result,
        tone,
    }
}

fn caveats(report: &Report) -> Vec<Caveat> {
    let counts = &report.counts;
    let mut caveats = Vec::new();
    let mut add = |title, tone, text| caveats.push(Caveat { title, text, tone });
    if counts.error > 0 {
        let failed = counted(counts.error, "mutant");
        let text = format!("Fang could not test {failed}. The Mutants tab gives the cause.");
        add("Errors.", "bad", text);
    }
    let skipped = report.skipped.iter();
    let unparsable = skipped.filter(|s| s.kind == SkipKind::Unparsable).count();
    if unparsable > 0 {
        let files = counted(unparsable, "file");
        let text = format!("Fang could not parse {files} in scope. The Run tab gives the cause.");
        add("Not mutated.", "bad", text);
    }
    if report.partial {
        let text = "The run was cut short, and only the mutants that it finished count.";
        add("Partial run.", "warn", text.to_owned());
    }
    if report.mutants.len() < counts.in_scope {
        let (chosen, all) = (report.mutants.len(), counted(counts.in_scope, "mutant"));
        let text =
            format!("This report holds {chosen} of {all}; a line without a mark may be weak too.");
        add("Sample.", "none", text);
    }
    let survivors = report
        .mutants
        .iter()
        .filter(|m| m.status == Status::Survived);
    let unconfirmed = survivors.filter(|mutant| !mutant.confirmed).count();
    if unconfirmed > 0 {
        let survivors = counted(unconfirmed, "survivor");
        let text = format!("The whole suite has not been run against {survivors}.");
        add("Unconfirmed.", "warn", text);
    }
    caveats
}
