//! Workflow commands that make GitHub Actions mark findings in a pull request.

use super::findings::{Finding, findings, lost_kills};
use super::gates::{self, GateResult};
use super::{change, exemptions, words};
use crate::model::{Exemption, Report, UndoOutcome};

/// GitHub drops a step's further annotations of a level.
const MOST_PER_LEVEL: usize = 10;
/// Of the warnings, so that most are left for findings.
const MOST_CAVEATS: usize = 3;

pub fn render(report: &Report) -> String {
    let (mut errors, mut warnings) = (Vec::new(), Vec::new());
    let summary = |text: &str| ("title=fang".to_owned(), words::clipped(text, 400));
    errors.extend(gates::problem(report).as_deref().map(summary));
    for line in gates::lines(report) {
        match line.result {
            GateResult::Fail if !report.gate_rules.advisory => {
                errors.push(summary(&line.sentence()))
            }
            GateResult::Fail | GateResult::Warn => warnings.push(summary(&line.sentence())),
            GateResult::Pass | GateResult::Met | GateResult::Missed | GateResult::Inconclusive => {}
        }
    }
    let lost = lost_kills(report)
        .into_iter()
        .map(|it| lost_kill(report, &it));
    match report.gate_rules.can_fail() && !report.gate_rules.advisory {
        true => errors.extend(lost),
        false => warnings.extend(lost),
    }
    warnings.extend(
        change::caveats(report)
            .take(MOST_CAVEATS)
            .map(|it| summary(&it)),
    );
    let findings = findings(report);
    let room = MOST_PER_LEVEL.saturating_sub(warnings.len());
    warnings.extend(findings.iter().take(room).map(|f| finding(report, f)));
    let hidden = findings.len().saturating_sub(room);
    let rest = format!(
        "The full report has {}.",
        words::counted(hidden, "more finding")
    );
    let mut notices = Vec::from_iter((hidden > 0).then(|| summary(&rest)));
    let account = change::account_sentence(report).map(|it| summary(&it));
    let room = MOST_PER_LEVEL - notices.len() - account.iter().len();
    let exempted = exemption_notices(report, room);
    let untested = untested_changes(report).take(room - exempted.len());
    notices.extend(exempted.into_iter().chain(untested).chain(account));
    let mut commands = String::new();
    for (level, annotations) in [
        ("error", errors),
        ("warning", warnings),
        ("notice", notices),
    ] {
        for (properties, message) in annotations.iter().take(MOST_PER_LEVEL) {
            commands += &format!("::{level} {properties}::{}\n", data(message));
        }
    }
    commands
}

/// Each in its place while there is room, and the others together in the last one.
fn exemption_notices(report: &Report, room: usize) -> Vec<(String, String)> {
    let all = &report.exemptions;
    let (placed, rest) = all.split_at(if all.len() > room {
        room - 1
    } else {
        all.len()
    });
    let in_place = |exemption: &Exemption| {
        let file = property(&report.repository_path(&exemption.path));
        let line = exemption.line.unwrap_or(1);
        let properties = format!("file={file},line={line},title=New exemption");
        (properties, exemptions::sentence(exemption))
    };
    let together = (!rest.is_empty()).then(|| {
        let sentences = Vec::from_iter(rest.iter().map(exemptions::sentence));
        (
            format!("title={} more new exemptions", rest.len()),
            sentences.join("\n"),
        )
    });
    placed.iter().map(in_place).chain(together).collect()
}

fn lost_kill(report: &Report, finding: &Finding) -> (String, String) {
    let (lead, file) = (
        finding.lead,
        property(&report.repository_path(&finding.lead.path)),
    );
    let title = property(&format!("Lost kill {}", lead.id));
    let properties = format!("file={file},line={},title={title}", lead.first_line());
    (properties, change::lost_kill_message(lead))
}

fn untested_changes(report: &Report) -> impl Iterator<Item = (String, String)> {
    let changes = report.change.iter();
    changes
        .flat_map(|it| it.with_outcome(UndoOutcome::Untested))
        .map(|it| {
            let file = property(&report.repository_path(&it.path));
            let properties = format!("file={file},line={},title=Untested change", it.line);
            (properties, change::function_sentence(it, report))
        })
}

fn finding(report: &Report, finding: &Finding) -> (String, String) {
    let lead = finding.lead;
    let file = property(&report.repository_path(&lead.path));
    let title = property(&format!(
        "Mutant {} {}",
        lead.id,
        words::status(lead.status)
    ));
    let message = words::message(lead);
    let message = match (finding.headline(), finding.folded.len()) {
        (Some(headline), _) => format!("{}\n{message}", words::clipped(&headline, 400)),
        (None, 0) => message,
        (None, more) => format!("{message}\nAnd {more} more on this line."),
    };
    (
        format!("file={file},line={},title={title}", lead.first_line()),
        message,
    )
}

fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
