//! Turns a plan and its verdicts into the report.

use std::collections::HashMap;

use super::Mode;
use super::plan::{Entry, Plan};
use crate::lang::EngineKind;
use crate::model::{
    Counts, FileReport, MutantReport, PackageReport, REPORT_SCHEMA_VERSION, Report, SkipKind,
    Skipped, Span, Status, Timings, Verdict, Why, WhyKind,
};
use crate::scope::Scope;
use crate::score;
use crate::settings::Settings;

/// Bytes of a mutant's lines to keep on either side, since a line can be a whole table.
const CONTEXT_BYTES: usize = 200;

pub fn report(
    mut plan: Plan,
    scope: Scope,
    settings: &Settings,
    mode: Mode,
    cut: Option<Cut>,
    (timings, notices): (Timings, Vec<String>),
) -> Report {
    let partial = cut.is_some_and(|cut| keep_finished_prefix(&mut plan.sample, cut, settings));
    plan.sample.sort_by(|a, b| position(a).cmp(&position(b)));
    plan.skipped
        .sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    let mutants: Vec<_> = plan.sample.iter().map(mutant).collect();
    let (packages, files) = breakdown(&plan, &mutants);
    let in_scope = packages.iter().map(|package| package.counts.in_scope).sum();
    let counts = Counts::of(in_scope, mutants.iter().map(|mutant| mutant.status));
    let is_sample = partial || mutants.len() < in_scope;
    let score = score::score(&counts);
    Report {
        schema_version: REPORT_SCHEMA_VERSION,
        tool: "fang".to_owned(),
        tool_version: env!("CARGO_PKG_VERSION").to_owned(),
        score: rounded_score(&counts),
        reason: score
            .is_none()
            .then(|| reason(&counts, &plan.skipped, &scope, mode, cut).to_owned()),
        partial,
        grade: score.map(score::grade),
        interval: score::wilson_interval(&counts).filter(|_| is_sample),
        counts,
        gates: score::gates(&settings.gates, &counts),
        scope: scope.description,
        commit: scope.commit,
        base: scope.base,
        seed: settings.amount.seed,
        timings,
        notices,
        packages,
        skipped: plan.skipped,
        mutants,
        files,
    }
}

/// What ended a run early.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cut {
    Budget,
    Interrupt,
}

/// Quick verdicts are mostly kills, so only a prefix of the order is still a fair sample.
/// Says whether anything is missing.
fn keep_finished_prefix(sample: &mut [Entry], cut: Cut, settings: &Settings) -> bool {
    let awaits_confirmation = |entry: &Entry| {
        settings.testing.confirm && entry.verdict == Some(Verdict::Survived { confirmed: false })
    };
    // An interrupt leaves no time to confirm, so its survivors are shown, marked as unconfirmed.
    let is_unfinished = |entry: &Entry| {
        entry.verdict.is_none() || (cut == Cut::Budget && awaits_confirmation(entry))
    };
    let finished = sample
        .iter()
        .position(is_unfinished)
        .unwrap_or(sample.len());
    for entry in &mut sample[finished..] {
        (entry.verdict, entry.cached) = (None, false);
    }
    finished < sample.len() || sample.iter().any(awaits_confirmation)
}

fn position(entry: &Entry) -> (&str, Span, &str) {
    (
        entry.mutant.path(),
        entry.mutant.change.span,
        &entry.mutant.change.replacement,
    )
}

fn rounded_score(counts: &Counts) -> Option<f64> {
    score::score(counts).map(score::rounded)
}

fn mutant(entry: &Entry) -> MutantReport {
    let Entry {
        mutant, verdict, ..
    } = entry;
    let (source, change) = (&mutant.source, &mutant.change);
    let lines = source.whole_lines(change.span);
    let start = source
        .text
        .ceil_char_boundary(change.span.start.saturating_sub(CONTEXT_BYTES));
    let end = source
        .text
        .floor_char_boundary(change.span.end + CONTEXT_BYTES);
    let status = verdict.as_ref().map_or(Status::NotRun, Verdict::status);
    let why = |kind, detail: &str| {
        Some(Why {
            kind,
            detail: detail.to_owned(),
        })
    };
    MutantReport {
        id: mutant.id.clone(),
        path: source.path.clone(),
        line: *mutant.lines().start(),
        column: source.text[lines.start..change.span.start].chars().count() + 1,
        span: source.span_on_disk(change.span),
        original: mutant.original().to_owned(),
        replacement: change.replacement.clone(),
        operator: change.operator,
        region: change.region.to_string(),
        function: change.region.item_name(),
        line_prefix: source.text[lines.start.max(start)..change.span.start].to_owned(),
        line_suffix: source.text[change.span.end..lines.end.min(end)].to_owned(),
        status,
        cached: entry.cached,
        confirmed: verdict.as_ref().is_some_and(Verdict::is_final),
        killed_by: verdict
            .as_ref()
            .and_then(Verdict::killer)
            .map(str::to_owned),
        detail: verdict
            .as_ref()
            .and_then(Verdict::detail)
            .map(str::to_owned),
        hint: change.hint.clone(),
        why: match status {
            Status::Unreached => why(WhyKind::Unreached, "no test runs this code"),
            Status::Survived => why(WhyKind::Unknown, "the tests pass with this edit"),
            _ => None,
        },
    }
}

fn breakdown(plan: &Plan, mutants: &[MutantReport]) -> (Vec<PackageReport>, Vec<FileReport>) {
    let mut by_file = HashMap::<&str, Vec<Status>>::new();
    for mutant in mutants {
        by_file.entry(&mutant.path).or_default().push(mutant.status);
    }
    let statuses = |path: &str| by_file.get(path).into_iter().flatten().copied();
    let (mut packages, mut files) = (Vec::new(), Vec::new());
    for planned in &plan.packages {
        let name = planned.package.name();
        files.extend(planned.files.iter().map(|(source, in_scope)| {
            let counts = Counts::of(*in_scope, statuses(&source.path));
            FileReport {
                path: source.path.clone(),
                package: name.to_owned(),
                score: rounded_score(&counts),
                counts,
                source: source.text.clone(),
            }
        }));
        let in_scope = planned.files.iter().map(|(_, in_scope)| in_scope).sum();
        let counts = Counts::of(
            in_scope,
            planned
                .files
                .iter()
                .flat_map(|(source, _)| statuses(&source.path)),
        );
        packages.push(PackageReport {
            name: name.to_owned(),
            path: planned.package.path().to_owned(),
            language: planned.language.to_owned(),
            engine: match planned.suite.engine {
                EngineKind::Fast => "fast".to_owned(),
                EngineKind::Plain => "plain".to_owned(),
            },
            test_command: planned.suite.command.clone(),
            score: rounded_score(&counts),
            counts,
        });
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    (packages, files)
}

fn reason(
    counts: &Counts,
    skipped: &[Skipped],
    scope: &Scope,
    mode: Mode,
    cut: Option<Cut>,
) -> &'static str {
    let has = |kind| skipped.iter().any(|skipped| skipped.kind == kind);
    let has_sources = has(SkipKind::Filtered) || has(SkipKind::NothingToMutate);
    match (counts.in_scope, cut) {
        (1.., _) if mode == Mode::List => "the mutants were only listed",
        (1.., Some(Cut::Budget)) => {
            "the budget ran out before any mutant was scored; raise --budget"
        }
        (1.., Some(Cut::Interrupt)) => "the run was interrupted before any mutant was scored",
        (1.., None) if counts.error > 0 => "fang could not test the mutants",
        (1.., None) => "none of the mutants is compiled here",
        _ if has(SkipKind::Unparsable) => "a source in scope does not parse",
        _ if has_sources => "the code in scope has nothing to mutate",
        _ if has(SkipKind::Test) && scope.is_diff => {
            "only tests changed; `fang run --paths SOURCE` measures them against the code that they cover"
        }
        _ if has(SkipKind::Test) => "only tests are in scope",
        _ if has(SkipKind::Excluded) => "every source in scope is excluded",
        _ if scope.is_diff && skipped.is_empty() => "the diff adds or changes no lines",
        _ => "nothing in scope is in a language that fang mutates",
    }
}
