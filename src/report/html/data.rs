//! What the page's script reads, as JSON that is safe inside a `<script>` element.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::Serialize;

use super::changed::FileChange;
use super::rerun;
use super::statuses::{self, Tally};
use super::summary::tone;
use crate::model::{Counts, MutantReport, Report, SkipKind, Skipped, Status};
use crate::report::findings::{Finding, FindingKind, lost_kills};
use crate::report::{change, regions, words};

#[derive(Serialize)]
struct Data<'a> {
    statuses: Vec<Tally>,
    packages: Vec<Package<'a>>,
    /// The weakest first.
    files: Vec<File<'a>>,
    mutants: Vec<Mutant<'a>>,
    findings: Vec<Card>,
    /// Those of each line.
    lost_kills: Vec<Vec<Mutant<'a>>>,
    lost_kill_advice: &'static str,
    never_reached: Vec<Unreached<'a>>,
    partial_scores: Option<&'static str>,
    skipped: Vec<&'a Skipped>,
    /// The folder that a re-run names, unless it is the top of the repository.
    project: &'a str,
}

#[derive(Serialize)]
struct Unreached<'a> {
    /// An index into `files`.
    file: usize,
    function: Option<(&'a str, u32)>,
}

#[derive(Serialize)]
struct Standing {
    score: String,
    tone: &'static str,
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
    /// It has, or may have, mutants in scope that the report does not list.
    is_sampled: bool,
    /// It has changed since another tool mutated it, or may have.
    is_stale: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<FileChange<'a>>,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    rerun: Option<String>,
    /// For a lost kill, the sentence on the test that used to fail.
    #[serde(skip_serializing_if = "Option::is_none")]
    former_killer: Option<String>,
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

pub fn json<'a>(
    report: &'a Report,
    findings: &[Finding],
    changes: BTreeMap<&'a str, FileChange<'a>>,
) -> String {
    let files = files(report, changes);
    let file_index: HashMap<_, _> = files.iter().map(|it| it.path).zip(0..).collect();
    let mutant_index: HashMap<_, _> = report.mutants.iter().map(|m| &m.id).zip(0..).collect();
    let card = |finding: &Finding| Card {
        headline: finding.headline(),
        mutants: finding.mutants().map(|m| mutant_index[&m.id]).collect(),
        rerun: (finding.kind != FindingKind::Line).then(|| rerun::of_function(report, finding)),
    };
    let listed = |it: &'a MutantReport| mutant(report, it, file_index[&*it.path]);
    let lost = |it: &'a MutantReport| Mutant {
        former_killer: Some(change::former_killer(it)),
        ..listed(it)
    };
    let unreached = |it: regions::Unreached<'a>| Unreached {
        file: file_index[it.path],
        function: it.function,
    };
    let mut skipped: Vec<_> = report.skipped.iter().collect();
    skipped.sort_by_key(|skipped| skipped.kind != SkipKind::Unparsable);
    let data = Data {
        statuses: statuses::tallies(report),
        packages: packages(report),
        files,
        mutants: report.mutants.iter().map(listed).collect(),
        findings: findings.iter().map(card).collect(),
        lost_kills: (lost_kills(report).iter())
            .map(|line| line.mutants().map(lost).collect())
            .collect(),
        lost_kill_advice: change::LOST_KILL_ADVICE,
        never_reached: Vec::from_iter(regions::never_reached(report).into_iter().map(unreached)),
        partial_scores: regions::partial_scores(&report.files),
        skipped,
        project: &report.project_path,
    };
    let json = serde_json::to_string(&data).expect("every key is a string");
    // Without a `<`, no text can close the element or open a comment in it.
    json.replace('<', "\\u003c")
}

fn standing(counts: &Counts) -> Standing {
    Standing {
        score: words::percent(counts, None),
        tone: tone(counts),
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

/// Each file with a mutant, a lost kill or a change. A report that was read from JSON may lack
/// the text of some.
fn files<'a>(report: &'a Report, mut changes: BTreeMap<&'a str, FileChange<'a>>) -> Vec<File<'a>> {
    let known = report.lost_kill_files.iter().chain(&report.files);
    let known: HashMap<_, _> = known.map(|it| (&*it.path, it)).collect();
    let mutated = report.mutants.iter().chain(&report.lost_kills);
    let paths = BTreeSet::from_iter(mutated.map(|it| &*it.path).chain(changes.keys().copied()));
    let ranked = regions::files_by_weakness(report).into_iter();
    let ranks: HashMap<_, _> = ranked.map(|it| &*it.path).zip(0..).collect();
    let mut paths = Vec::from_iter(paths);
    paths.sort_by_key(|it| ranks.get(it).copied().unwrap_or(usize::MAX));
    let imports = report.imports.iter();
    let stale = imports.flat_map(|it| it.changed_files.iter().chain(&it.newer_files));
    let stale = HashSet::<_>::from_iter(stale.map(String::as_str));
    let file = |path: &'a str| {
        let (file, change) = (known.get(path), changes.remove(path));
        let counts = file.map(|file| file.counts).unwrap_or_default();
        let language = file.map(|it| &*it.language);
        File {
            path,
            package: file.and_then(|file| report.packages.iter().position(|p| p.holds(file))),
            language: (language.or(change.as_ref().map(|it| it.language))).unwrap_or_default(),
            source: file.map_or("", |file| &file.source),
            is_sampled: counts.listed() < counts.in_scope || counts.is_incomplete,
            is_stale: stale.contains(path),
            change,
            standing: standing(&counts),
        }
    };
    paths.into_iter().map(file).collect()
}

fn mutant<'a>(report: &Report, mutant: &'a MutantReport, file: usize) -> Mutant<'a> {
    let texts = [
        ("function", mutant.function.as_deref()),
        ("killer", mutant.killed_by.as_deref()),
        ("detail", mutant.detail.as_deref()),
        (
            "hint",
            mutant.status.is_undetected().then_some(&*mutant.hint),
        ),
        ("why", mutant.evidence()),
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
        rerun: rerun::of_mutant(report, mutant),
        former_killer: None,
        unconfirmed: mutant.is_unconfirmed(),
        texts: (texts.into_iter())
            .filter_map(|(key, text)| Some((key, text?)))
            .collect(),
    }
}
