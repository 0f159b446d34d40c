//! What the page's script reads, as JSON that is safe inside a `<script>` element.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use super::statuses::{self, Tally};
use super::summary::tone;
use crate::model::{Counts, MutantReport, Report, SkipKind, Skipped, Status, WhyKind};
use crate::report::findings::{Finding, FindingKind};
use crate::report::words;

#[derive(Serialize)]
struct Data<'a> {
    statuses: Vec<Tally>,
    packages: Vec<Package<'a>>,
    files: Vec<File<'a>>,
    mutants: Vec<Mutant<'a>>,
    findings: Vec<Card>,
    skipped: Vec<&'a Skipped>,
}

#[derive(Serialize)]
struct Standing {
    score: String,
    tone: &'static str,
    scored: usize,
    undetected: usize,
}

#[derive(Serialize)]
struct Package<'a> {
    name: &'a str,
    #[serde(flatten)]
    standing: Standing,
}

#[derive(Serialize)]
struct File<'a> {
    path: &'a str,
    /// An index into `packages`.
    package: Option<usize>,
    language: &'a str,
    source: &'a str,
    #[serde(flatten)]
    standing: Standing,
}

#[derive(Serialize)]
struct Mutant<'a> {
    id: &'a str,
    /// An index into `files`.
    file: usize,
    line: u32,
    /// `line` is only where its function or file starts.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unplaced: bool,
    /// In UTF-16 units, which are those of a JavaScript string.
    column: usize,
    original: &'a str,
    replacement: Option<&'a str>,
    operator: &'a str,
    status: Status,
    rerun: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unconfirmed: bool,
    /// Whichever of function, killer, detail, hint and why it has.
    #[serde(flatten)]
    texts: BTreeMap<&'static str, &'a str>,
}

#[derive(Serialize)]
struct Card {
    /// Indices into `mutants`, the one to show first.
    mutants: Vec<usize>,
    /// This and `rerun` are for a whole function.
    #[serde(skip_serializing_if = "Option::is_none")]
    headline: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rerun: Option<String>,
}

pub fn json(report: &Report, findings: &[Finding]) -> String {
    let paths: BTreeSet<_> = report.mutants.iter().map(|m| m.path.as_str()).collect();
    let file_index: HashMap<_, _> = paths.iter().copied().zip(0..).collect();
    let mutant_index: HashMap<_, _> = report.mutants.iter().map(|m| &m.id).zip(0..).collect();
    let card = |finding: &Finding| Card {
        headline: finding.headline(),
        mutants: finding.mutants().map(|m| mutant_index[&m.id]).collect(),
        rerun: (finding.kind != FindingKind::Line).then(|| rerun_function(finding)),
    };
    let mut skipped: Vec<_> = report.skipped.iter().collect();
    skipped.sort_by_key(|skipped| skipped.kind != SkipKind::Unparsable);
    let data = Data {
        statuses: statuses::tallies(&report.counts),
        packages: packages(report),
        files: files(report, &paths),
        mutants: (report.mutants.iter())
            .map(|m| mutant(m, file_index[m.path.as_str()]))
            .collect(),
        findings: findings.iter().map(card).collect(),
        skipped,
    };
    let json = serde_json::to_string(&data).expect("every key is a string");
    // Without a `<`, no text can close the element or open a comment in it.
    json.replace('<', "\\u003c")
}

fn standing(counts: &Counts) -> Standing {
    Standing {
        score: words::percent(counts, None),
        tone: tone(counts),
        scored: counts.scored(),
        undetected: counts.undetected(),
    }
}

fn packages(report: &Report) -> Vec<Package<'_>> {
    let packages = report.packages.iter().map(|package| Package {
        name: &package.name,
        standing: standing(&package.counts),
    });
    packages.collect()
}

/// One file for each of `paths`. A report that was read from JSON may lack some.
fn files<'a>(report: &'a Report, paths: &BTreeSet<&'a str>) -> Vec<File<'a>> {
    let known: HashMap<_, _> = report.files.iter().map(|f| (f.path.as_str(), f)).collect();
    let file = |&path: &&'a str| {
        let file = known.get(path);
        let counts = file.map(|file| file.counts).unwrap_or_default();
        File {
            path,
            package: file.and_then(|file| report.packages.iter().position(|p| p.holds(file))),
            language: file.map_or("", |file| &file.language),
            source: file.map_or("", |file| &file.source),
            standing: standing(&counts),
        }
    };
    paths.iter().map(file).collect()
}

fn mutant(mutant: &MutantReport, file: usize) -> Mutant<'_> {
    // The other kinds say no more than the status does.
    let why = (mutant.why.as_ref())
        .filter(|why| matches!(why.kind, WhyKind::NeverDiffered | WhyKind::NotAsserted));
    let texts = [
        ("function", mutant.function.as_ref()),
        ("killer", mutant.killed_by.as_ref()),
        ("detail", mutant.detail.as_ref()),
        (
            "hint",
            mutant.status.is_undetected().then_some(&mutant.hint),
        ),
        ("why", why.map(|why| &why.detail)),
    ];
    Mutant {
        id: &mutant.id.0,
        file,
        line: mutant.first_line(),
        unplaced: mutant.line.is_none(),
        column: mutant.location.start.column,
        original: mutant.texts()[0],
        replacement: mutant.replacement.as_deref(),
        operator: mutant.operator.name(),
        status: mutant.status,
        rerun: match &mutant.origin {
            Some(_) => format!("fang show {}", mutant.id),
            None => rerun(&mutant.path, mutant.first_line(), mutant.first_line()),
        },
        unconfirmed: mutant.is_unconfirmed(),
        texts: (texts.into_iter())
            .filter_map(|(key, text)| Some((key, text?.as_str())))
            .collect(),
    }
}

fn rerun_function(finding: &Finding) -> String {
    let lines = || finding.mutants().map(MutantReport::first_line);
    rerun(
        &finding.lead.path,
        lines().min().unwrap_or(1),
        lines().max().unwrap_or(1),
    )
}

fn rerun(path: &str, first: u32, last: u32) -> String {
    // A leading dash would make the path a flag.
    let path = format!("{}{path}", if path.starts_with('-') { "./" } else { "" });
    let quoted = shlex::try_quote(&path).unwrap_or_default();
    format!("fang run --paths {quoted} --lines {first}-{last}")
}
