//! Markdown for a pull request comment or a job summary.

mod change;
mod rounds;
mod text;

use super::findings::{Finding, findings};
use super::gates::{self, GateResult};
use super::regions::{files_by_weakness, partial_scores};
use super::{exemptions, words};
use crate::model::{Counts, FileReport, MutantReport, Report, SkipKind, Status};
use text::{cell, code, prose};

/// By this a script finds the comment to update.
const MARKER: &str = "<!-- fang-report -->";
/// A comment holds 65,536 characters. The rest is for the closing lines, and for a poster's link.
const MOST_BYTES: usize = 60_000;
const OPEN_FINDINGS: usize = 5;
const WEAKEST_FILES: usize = 5;
/// Of each list that could otherwise grow without end.
const MOST_ITEMS: usize = 10;
/// For the list of exemptions, which leaves two thirds of a comment to the findings.
const MOST_EXEMPTION_BYTES: usize = MOST_BYTES / 3;

pub fn render(report: &Report) -> String {
    let mut page = Page(format!("{MARKER}\n"));
    page.add(&headline(report));
    page.add(&summary(report));
    page.add(&warnings(report));
    page.add(&gate_table(report));
    page.add(&exemption_list(report));
    page.add(&change::tests(report));
    page.add(&change::functions(report));
    page.add(&weakest_files(report));
    page.add(&rounds::rounds(report));
    page.add(&rounds::now_detected(report));
    let findings = findings(report);
    let (open, folded) = findings.split_at(findings.len().min(OPEN_FINDINGS));
    let mut shown = 0;
    let gap = |it: &Finding| finding(report, it, &advice(it.lead));
    if !open.is_empty() {
        page.add("### What the tests would not notice");
        shown += page.add_while_fitting(open.iter().map(gap));
    }
    if !folded.is_empty() {
        let title = words::counted(folded.len(), "more finding");
        shown += page.fold(&title, folded.iter().map(gap));
    }
    if report.counts.ignored > 0 {
        let ignored = report
            .mutants
            .iter()
            .filter(|m| m.status == Status::Ignored);
        let title = words::counted(report.counts.ignored, "ignored mutant");
        page.fold(
            &title,
            [ignored_lines(report, ignored.collect())].into_iter(),
        );
    }
    let hidden = words::counted(findings.len() - shown, "finding");
    if shown < findings.len() {
        page.0 += &format!("There is no room here for {hidden}; the HTML report has all.\n\n");
    }
    let account = super::change::account_sentence(report).map(|it| it + "\n\n");
    page.0 + &account.unwrap_or_default() + &footer(report)
}

struct Page(String);

impl Page {
    /// Says whether the block fitted.
    fn add(&mut self, block: &str) -> bool {
        let fits = self.0.len() + block.len() <= MOST_BYTES;
        if fits && !block.is_empty() {
            self.0.extend([block.trim_end(), "\n\n"]);
        }
        fits
    }

    fn add_while_fitting(&mut self, blocks: impl Iterator<Item = String>) -> usize {
        blocks.take_while(|block| self.add(block)).count()
    }

    fn fold(&mut self, title: &str, blocks: impl Iterator<Item = String>) -> usize {
        let start = self.0.len();
        self.0 += &format!("<details><summary>{title}</summary>\n\n");
        let added = self.add_while_fitting(blocks);
        self.0 += "</details>\n\n";
        if added == 0 {
            self.0.truncate(start);
        }
        added
    }
}

fn headline(report: &Report) -> String {
    let score = words::percent(&report.counts, report.gate_rules.min_score);
    let grade = report.grade.map(words::grade);
    let grade = grade.map(|(letter, word)| format!(" · grade {letter} ({word})"));
    let result = gates::overall(report).map(|result| format!(" · {}", marked(result)));
    let (grade, result) = (grade.unwrap_or_default(), result.unwrap_or_default());
    format!("## Mutation score: {score}{grade}{result}")
}

fn marked(result: GateResult) -> String {
    let mark = match result {
        GateResult::Pass | GateResult::Met => "✅",
        GateResult::Fail => "❌",
        GateResult::Warn | GateResult::Missed | GateResult::Inconclusive => "⚠️",
    };
    format!("{mark} {}", result.word())
}

fn summary(report: &Report) -> String {
    let counts = &report.counts;
    let mut text = match &report.reason {
        Some(reason) => format!("There is no score: {}.", prose(reason)),
        None => format!(
            "The tests notice **{} of {}** to this code.",
            counts.detected(),
            words::counted(counts.scored(), "edit")
        ),
    };
    if let Some(range) = words::interval(report) {
        text += &format!(" That is a sample: the 95% interval is {range}.");
    }
    text + "\n\n" + &tallies(counts)
}

fn tallies(counts: &Counts) -> String {
    let tallies = [
        (Status::Killed, counts.killed),
        (Status::Timeout, counts.timeout),
        (Status::Crashed, counts.crashed),
        (Status::Survived, counts.survived),
        (Status::Unreached, counts.unreached),
        (Status::Unviable, counts.unviable),
        (Status::NotCompiled, counts.not_compiled),
        (Status::Ignored, counts.ignored),
        (Status::NotRun, counts.not_run),
        (Status::Error, counts.error),
    ];
    let present = tallies.into_iter().filter(|&(_, count)| count > 0);
    let present = present.map(|(status, count)| format!("{count} {}", words::status(status)));
    Vec::from_iter(present).join(" · ")
}

/// Whatever a reader must know before trusting the score.
fn warnings(report: &Report) -> String {
    let problem = gates::problem(report).filter(|_| !report.interrupted);
    let mut notes = Vec::from_iter(problem.map(|cause| ("Not measured", cause)));
    let next_step = gates::next_step(report).filter(|_| report.partial && !report.interrupted);
    notes.extend(next_step.map(|step| ("Next", step)));
    notes.extend(words::cut_short(report).map(|cause| ("Partial", cause.to_owned())));
    notes.extend(gates::leniency(report).map(|note| ("Note", note)));
    let left_out = super::change::not_compiled(report)
        .into_iter()
        .take(MOST_ITEMS);
    notes.extend(left_out.map(|it| ("Not compiled", it)));
    let problems = super::change::comparison_problems(report).into_iter();
    notes.extend(problems.take(MOST_ITEMS).map(|it| ("Not compared", it)));
    let unparsable = report
        .skipped
        .iter()
        .filter(|s| s.kind == SkipKind::Unparsable);
    let unparsable = unparsable.map(|s| ("Not mutated", format!("`{}` {}", s.path, s.reason)));
    notes.extend(unparsable.take(MOST_ITEMS));
    let imports = report.imports.iter().take(MOST_ITEMS);
    notes.extend(imports.map(|import| ("Imported", words::import(import, report).join(", "))));
    let notices = report.notices.iter().take(MOST_ITEMS);
    notes.extend(notices.map(|notice| ("Note", notice.clone())));
    let line = |(label, note): &(&str, String)| format!("> **{label}:** {}\n", prose(note));
    Vec::from_iter(notes.iter().map(line)).join(">\n")
}

fn gate_table(report: &Report) -> String {
    let rows = gates::lines(report).into_iter().map(|line| {
        let subject = match line.gate.place() {
            Some(place) => {
                let words = line.subject.strip_suffix(place).unwrap_or_default();
                format!("{words}{}", cell(&code(place)))
            }
            None => line.subject,
        };
        format!(
            "| {subject} | {} | {} | {} |\n",
            line.value,
            line.bound,
            marked(line.result)
        )
    });
    table(
        "| Gate | Value | Bound | Result |\n|---|--:|---|---|\n",
        rows,
    )
}

fn exemption_list(report: &Report) -> String {
    let Some(title) = exemptions::title(report) else {
        return String::new();
    };
    let mut list = format!("### ⚠️ {title}\n\n");
    for (shown, exemption) in report.exemptions.iter().enumerate() {
        if list.len() > MOST_EXEMPTION_BYTES {
            let hidden = report.exemptions.len() - shown;
            return list + &format!("- and {hidden} more; the HTML report has all\n");
        }
        let place = exemptions::place(exemption, &report.repository_path(&exemption.path));
        list += &format!(
            "- {} {}\n",
            code(&place),
            prose(&exemptions::effect(exemption))
        );
    }
    list
}

fn weakest_files(report: &Report) -> String {
    let mut files = files_by_weakness(report);
    files.retain(|file| file.counts.undetected() > 0);
    files.truncate(WEAKEST_FILES);
    let row = |FileReport { path, counts, .. }: &FileReport| {
        let path = cell(&code(&report.repository_path(path)));
        let (undetected, scored) = (counts.undetected(), counts.scored());
        let score = words::percent(counts, None);
        format!("| {path} | {score} | {undetected} of {scored} |\n")
    };
    let head = "| Weakest files | Score | Undetected |\n|---|--:|--:|\n";
    let rows = table(head, files.iter().copied().map(row));
    let remark = partial_scores(files).map(|it| format!("\n<sub>{it}</sub>"));
    rows + &remark.unwrap_or_default()
}

fn table(head: &str, rows: impl Iterator<Item = String>) -> String {
    match String::from_iter(rows) {
        rows if rows.is_empty() => rows,
        rows => format!("{head}{rows}"),
    }
}

fn place(report: &Report, mutant: &MutantReport) -> String {
    code(&mutant.place(&report.repository_path(&mutant.path)))
}

/// `advice` is Markdown.
fn finding(report: &Report, finding: &Finding, advice: &str) -> String {
    let lead = finding.lead;
    let mut title = format!("**{}**", place(report, lead));
    if let Some(function) = &lead.function {
        title += &format!(" in {}", code(function));
    }
    title += &format!(" · {} · {}", words::status(lead.status), code(&lead.id.0));
    if !lead.confirmed && lead.origin.is_none() {
        title += " · unconfirmed";
    }
    match (finding.introduction(), finding.folded.len()) {
        (Some(headline), _) => title += &format!("\n\n{}", prose(&headline)),
        (None, 0) => {}
        (None, more) => title += &format!(" · and {more} more on this line"),
    }
    let [before, after] = words::sides(lead);
    format!(
        "{title}\n{}\n↳ {advice}",
        match lead.replacement {
            Some(_) => text::diff(&before, &after),
            None if before.is_empty() => String::new(),
            None => format!("\n{}\n", code(&before)),
        },
    )
}

fn advice(mutant: &MutantReport) -> String {
    let why = mutant
        .evidence()
        .map(|it| format!("<br>Why: {}", prose(it)));
    prose(&mutant.hint) + &why.unwrap_or_default()
}

/// A reviewer should see what a change exempts from the gate.
fn ignored_lines(report: &Report, ignored: Vec<&MutantReport>) -> String {
    let runs: Vec<_> = ignored
        .chunk_by(|a, b| (&a.path, &a.detail) == (&b.path, &b.detail))
        .collect();
    let item = |run: &&[&MutantReport]| {
        let reason = prose(run[0].detail.as_deref().unwrap_or_default());
        format!(
            "- {} from {}: {reason}\n",
            words::counted(run.len(), "mutant"),
            place(report, run[0])
        )
    };
    let mut list = String::from_iter(runs.iter().take(MOST_ITEMS).map(item));
    if runs.len() > MOST_ITEMS {
        list += &format!(
            "- and {}\n",
            words::counted(runs.len() - MOST_ITEMS, "more place")
        );
    }
    list
}

fn footer(report: &Report) -> String {
    let mut parts = vec![prose(&report.scope)];
    parts.extend(words::amount(report));
    parts.extend(
        report
            .commit
            .iter()
            .map(|commit| code(&String::from_iter(commit.chars().take(10)))),
    );
    parts.push(words::elapsed(report.timings.total_seconds));
    format!(
        "<sub>fang {} · {}</sub>\n",
        code(if report.tool == "fang" {
            &report.tool_version
        } else {
            env!("CARGO_PKG_VERSION")
        }),
        parts.join(" · ")
    )
}
