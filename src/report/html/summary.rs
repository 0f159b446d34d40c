//! The top of the page: score, gates, and whatever limits their meaning.

use std::collections::HashSet;

use super::statuses::{self, Group, Tally};
use crate::model::{Counts, GateName, Grade, Report, SkipKind};
use crate::report::gates::{self, GateLine, GateResult};
use crate::report::words::{self, counted};
use crate::report::{change, exemptions};
use crate::score;

pub struct Summary {
    pub score: String,
    pub tone: &'static str,
    /// Lines on which an undetected mutant starts, if each of those has a known line.
    pub weak_lines: Option<usize>,
    /// Some mutants in scope have no verdict.
    pub has_untried: bool,
    pub tallies: Vec<Tally>,
    pub gates: Vec<GateView>,
    pub caveats: Vec<Caveat>,
}

pub struct GateView {
    pub demand: String,
    pub value: String,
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
        let undetected = report.mutants.iter().filter(|m| m.status.is_undetected());
        let places = Vec::from_iter(undetected.filter_map(|m| Some((&m.path, m.line?))));
        let counts = &report.counts;
        let are_placed = places.len() == counts.undetected();
        Self {
            score: words::percent(&report.counts, report.gate_rules.min_score),
            tone: tone(&report.counts),
            weak_lines: are_placed.then(|| HashSet::<_>::from_iter(places).len()),
            has_untried: report.partial || counts.scored() + counts.unviable < counts.in_scope,
            tallies: statuses::tallies(report),
            gates: gates::lines(report).iter().map(gate).collect(),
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

fn gate(line: &GateLine) -> GateView {
    let threshold = line.gate.threshold;
    let demand = match line.gate.name {
        GateName::MaxSurvivors => format!("At most {threshold} missed"),
        GateName::LostKills => "No lost kill".to_owned(),
        GateName::MaxUntestedChanges => format!("At most {threshold} untested changes"),
        GateName::MinScore => format!("Score of at least {threshold}%"),
        GateName::TargetScore => format!("Target of {threshold}%"),
        GateName::CriticalPath => {
            let glob = line.gate.glob.as_deref().unwrap_or_default();
            format!("{threshold}% in {glob}")
        }
    };
    let demand = match &line.gate.package {
        Some(package) => format!("{demand} in {package}"),
        None => demand,
    };
    let (result, tone) = match line.result {
        GateResult::Pass if line.gate.waived => ("waived", "warn"),
        GateResult::Pass => ("passed", "good"),
        GateResult::Fail => ("failed", "bad"),
        GateResult::Warn => ("warning", "warn"),
        GateResult::Met => ("met", "good"),
        GateResult::Missed => ("missed", "warn"),
        GateResult::Inconclusive => ("inconclusive", "warn"),
    };
    GateView {
        demand,
        value: line.value.clone(),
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
        let text = format!("fang could not test {failed}. The Mutants tab gives the cause.");
        add("Errors:", "bad", text);
    }
    let skipped = report.skipped.iter();
    let unparsable = skipped.filter(|s| s.kind == SkipKind::Unparsable).count();
    if unparsable > 0 {
        let files = counted(unparsable, "file");
        let text = format!("fang could not parse {files} in scope. The Run tab gives the cause.");
        add("Not mutated:", "bad", text);
    }
    for text in change::not_compiled(report) {
        add("Not compiled:", "warn", format!("{text}."));
    }
    for text in change::comparison_problems(report) {
        add("Not compared:", "warn", format!("{text}."));
    }
    if let tests @ [_, ..] = &change::tests(report)[..] {
        add("Tests:", "none", tests.join(" "));
    }
    for import in &report.imports {
        add(
            "Imported:",
            "none",
            words::import(import, report).join(" · "),
        );
        for text in import.troubles() {
            add("Out of date:", "warn", text);
        }
        if let count @ 1.. = import.unlisted.listed() {
            let (tool, mutants) = (&import.tool, counted(count, "mutant"));
            let text = format!(
                "{tool} counted {mutants} without listing them, so only the totals hold those."
            );
            add("Only counted:", "none", text);
        }
    }
    if let Some(cause) = words::cut_short(report) {
        add("Partial run:", "warn", format!("{cause}."));
    }
    if let Some(doubt) = score::doubt(report).filter(|_| !report.gate_rules.advisory) {
        add("Inconclusive:", "warn", format!("{doubt}."));
    }
    for exemption in &report.exemptions {
        add("New exemption:", "warn", exemptions::sentence(exemption));
    }
    if report.shard.is_some() || counts.listed() < counts.in_scope {
        let (chosen, all) = (report.mutants.len(), counted(counts.in_scope, "mutant"));
        let part = match &report.shard {
            Some(shard) => format!("shard {}/{}, with {chosen}", shard.index, shard.count),
            None => chosen.to_string(),
        };
        let text =
            format!("this report holds {part} of {all}; a line without a mark may be weak too.");
        add("Sample:", "none", text);
    }
    let unconfirmed = report.mutants.iter().filter(|m| m.is_unconfirmed()).count();
    if unconfirmed > 0 {
        let survivors = counted(unconfirmed, "survivor");
        let text = format!("the whole suite has not been run against {survivors}.");
        add("Unconfirmed:", "warn", text);
    }
    if !report.stale_acceptances.is_empty() {
        let stale = counted(report.stale_acceptances.len(), "accepted mutant");
        let text = format!("the code has changed under {stale}. The Run tab has the list.");
        add("Stale:", "warn", text);
    }
    if let Some(note) = gates::leniency(report) {
        add("", "warn", note);
    }
    caveats
}
