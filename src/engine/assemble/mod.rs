//! Turns a plan and its verdicts into the report.

pub mod advice;
pub mod changed_files;
pub mod checks;
mod test_names;

use test_names::TestNames;

use std::collections::HashMap;
use std::time::SystemTime;

use super::Mode;
use super::plan::{Plan, PlannedMutant};
use super::trial::explain;
use crate::model::{
    Counts, FileReport, Mutant, MutantReport, Mutator, Operator, PackageReport, Report, Rewrite,
    Site, SkipKind, Status, Timings, Verdict,
};
use crate::runner::EngineKind;
use crate::scope::Scope;
use crate::settings::Settings;
use crate::{score, tools};

const LONGEST_EXPRESSION: usize = 400;

pub fn report(
    mut plan: Plan,
    scope: &Scope,
    has_change: bool,
    settings: &Settings,
    cut: Option<Cut>,
) -> Report {
    let is_fresh =
        |it: &&PlannedMutant| it.verdict.is_some() && !it.cached && !it.mutant.checks_function();
    let timings = Timings {
        tested_mutants: plan.sample.iter().filter(is_fresh).count(),
        effort: plan.effort,
        ..Timings::default()
    };
    let partial = cut.is_some_and(|cut| keep_finished_prefix(&mut plan.sample, cut, settings));
    plan.skipped
        .sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    let mutants = mutants(&plan, settings);
    let (packages, files) = breakdown(&plan);
    let project_path = settings.project.strip_prefix(&scope.root);
    Report {
        partial,
        interrupted: cut == Some(Cut::Interrupt),
        counts: in_scope(files.iter().map(|file| file.counts.in_scope).sum()),
        scope_id: scope_id(scope, settings),
        scope: scope.description.clone(),
        project_path: project_path.map_or(String::new(), |path| path.to_string_lossy().into()),
        commit: scope.commit.clone(),
        base: scope.base.clone(),
        change: has_change.then_some(plan.change),
        shard: plan.shard,
        timings,
        packages,
        skipped: plan.skipped,
        stale_acceptances: plan.exemptions.stale,
        mutants,
        files,
        ..blank(settings)
    }
}

/// The sample by position, and then the ignored ones.
pub fn mutants(plan: &Plan, settings: &Settings) -> Vec<MutantReport> {
    let mut entries = Vec::from_iter(&plan.sample);
    entries.sort_by_key(|entry| (entry.mutant.path(), entry.mutant.change.span));
    let mut names = TestNames::new(&settings.project);
    let tested = entries.into_iter().map(|it| tested(plan, it, &mut names));
    let ignored = plan.ignored.iter().map(|ignored| MutantReport {
        status: Status::Ignored,
        detail: plan.exemptions.reason(ignored).cloned(),
        expression: expression(ignored).filter(|_| !ignored.checks_function()),
        ..mutant(ignored, None)
    });
    let mut mutants: Vec<_> = tested.chain(ignored).collect();
    for mutant in &mut mutants {
        if mutant.status.is_undetected() || mutant.status == Status::Ignored {
            mutant.anchor = plan.exemptions.anchor(&mutant.id).cloned();
        }
    }
    mutants
}

/// The report of a run that a signal ended before it had a plan.
pub fn interrupted(settings: &Settings) -> Report {
    let mut report = Report {
        reason: Some("the run was interrupted before the mutants were found".to_owned()),
        partial: true,
        interrupted: true,
        scope: "not worked out".to_owned(),
        ..blank(settings)
    };
    score::tally(&mut report);
    report
}

fn blank(settings: &Settings) -> Report {
    Report {
        timestamp: now(),
        gate_rules: settings.gates.clone(),
        seed: settings.amount.seed,
        ..Report::begin()
    }
}

pub fn now() -> String {
    humantime::format_rfc3339_seconds(SystemTime::now()).to_string()
}

/// A diff from another commit is another change, even under the same name. Stored histories
/// hold these ids, so the text that is hashed must not change.
fn scope_id(scope: &Scope, settings: &Settings) -> String {
    let start = scope
        .base
        .as_ref()
        .or(scope.commit.as_ref())
        .filter(|_| scope.is_diff);
    let sample = settings
        .amount
        .sample
        .map(|size| (size, settings.amount.seed));
    let files = (
        &scope.description,
        start,
        &settings.scope.exclude,
        settings.of_languages(),
    );
    let choice = format!(
        "{:?}",
        (
            files,
            sample,
            &settings.mutation,
            &settings.testing.tests,
            &settings.testing.skip,
            settings.testing.tool
        )
    );
    blake3::hash(choice.as_bytes()).to_hex()[..16].to_owned()
}

/// What ended a run early.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cut {
    Budget,
    Interrupt,
}

/// Quick verdicts are mostly kills, so only a prefix of the order is still a fair sample.
/// Says whether anything is missing.
fn keep_finished_prefix(sample: &mut [PlannedMutant], cut: Cut, settings: &Settings) -> bool {
    let awaits_confirmation = |entry: &PlannedMutant| {
        settings.testing.confirm
            && entry.mutant.change.operator != Operator::Undo
            && entry.verdict == Some(Verdict::Survived { confirmed: false })
    };
    // An interrupt leaves no time to confirm, so its survivors are shown, marked as unconfirmed.
    let is_unfinished = |entry: &PlannedMutant| {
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

fn tested(plan: &Plan, entry: &PlannedMutant, names: &mut TestNames) -> MutantReport {
    let mut report = mutant(&entry.mutant, entry.verdict.as_ref());
    report.cached = entry.cached;
    if report.status.is_undetected() && !report.has_operator(Operator::Undo) {
        let unobserved = explain::unobserved(report.status == Status::Survived);
        let explanation = entry.explanation.as_ref().unwrap_or(&unobserved);
        let package = &plan.packages[entry.package].package;
        let file = package.test_file(&entry.mutant, &explanation.tests);
        let advice = advice::advise(&entry.mutant, explanation, file, names);
        report.hint = advice.hint;
        report.reached_by = explanation.tests.clone();
        (report.why, report.suggested_test) = (Some(advice.why), Some(advice.test));
    }
    if !report.status.is_detected() && !report.has_operator(Operator::Undo) {
        report.expression = expression(&entry.mutant);
    }
    report
}

fn expression(mutant: &Mutant) -> Option<Rewrite> {
    let (Site::Expression(site) | Site::Statement(site)) = mutant.change.site else {
        return None;
    };
    let span = mutant.change.span;
    let holds_the_edit = site.contains(span);
    (holds_the_edit && site.end - site.start <= LONGEST_EXPRESSION).then(|| mutant.rewrite(site))
}

pub fn mutant(mutant: &Mutant, verdict: Option<&Verdict>) -> MutantReport {
    let (source, change) = (&mutant.source, &mutant.change);
    let [line_prefix, line_suffix] = source.around(change.span);
    let status = verdict.map_or(Status::NotRun, Verdict::status);
    MutantReport {
        id: mutant.id.clone(),
        path: source.path.clone(),
        line: Some(*mutant.lines().start()),
        location: source.location(change.span),
        span: Some(source.span_on_disk(change.span)),
        original: Some(mutant.original().to_owned()),
        replacement: Some(change.replacement.clone()),
        operator: Mutator::Own(change.operator),
        region: change.region.to_string(),
        function: change.region.item_name(),
        line_prefix,
        line_suffix,
        status,
        cached: false,
        confirmed: verdict.is_some_and(Verdict::is_final),
        killed_by: verdict.and_then(Verdict::killer).map(str::to_owned),
        was_killed_by: None,
        detail: verdict.and_then(Verdict::detail).map(str::to_owned),
        hint: change.hint.clone(),
        why: None,
        suggested_test: None,
        expression: None,
        reached_by: Vec::new(),
        anchor: None,
        origin: None,
    }
}

/// Counts that `score::tally` has yet to fill in.
fn in_scope(count: usize) -> Counts {
    Counts::of(count, [])
}

fn breakdown(plan: &Plan) -> (Vec<PackageReport>, Vec<FileReport>) {
    let (mut packages, mut files) = (Vec::new(), Vec::new());
    let mut checks = HashMap::<_, usize>::new();
    for mutant in plan.mutants().filter(|it| it.checks_function()) {
        *checks.entry(mutant.path()).or_default() += 1;
    }
    for planned in &plan.packages {
        let name = planned.package.name();
        files.extend(planned.files.iter().map(|(source, count)| FileReport {
            path: source.path.clone(),
            package: name.to_owned(),
            package_path: planned.package.path().to_owned(),
            language: planned.language.to_owned(),
            score: None,
            counts: in_scope(count + checks.get(source.path.as_str()).unwrap_or(&0)),
            source: source.text.clone(),
            whole_regions: (plan.whole_regions.get(&source.path).cloned()).unwrap_or_default(),
        }));
        packages.push(PackageReport {
            name: name.to_owned(),
            path: planned.package.path().to_owned(),
            language: planned.language.to_owned(),
            engine: match planned.suite.engine {
                EngineKind::Fast => "fast".to_owned(),
                EngineKind::Plain => "plain".to_owned(),
            },
            test_command: planned.suite.command.clone(),
            further_commands: planned.suite.further_commands.clone(),
            skipped_tests: planned.package.skipped_tests().into_iter().collect(),
            score: None,
            counts: in_scope(planned.files.iter().map(|(_, count)| count).sum()),
        });
    }
    packages.sort_by(PackageReport::order);
    files.sort_by(|a, b| a.path.cmp(&b.path));
    (packages, files)
}

/// Why a report has no score.
pub fn reason(report: &Report, is_diff: bool, mode: Mode, cut: Option<Cut>) -> &'static str {
    const NOTHING_TO_MUTATE: &str = "the code in scope has nothing to mutate";
    let (counts, skipped) = (&report.counts, &report.skipped);
    let has = |kind| skipped.iter().any(|skipped| skipped.kind == kind);
    let has_sources = has(SkipKind::Filtered) || has(SkipKind::NothingToMutate);
    let change = report.change.as_ref();
    let lines = change.map(|it| it.lines).unwrap_or_default();
    let changes_function = change.is_some_and(|it| !it.functions.is_empty());
    let changes_code = lines.not_measurable + lines.exempted > 0 || changes_function;
    let only_moves = lines.moved_or_reformatted > 0 && !changes_code;
    let only_tests =
        (lines.tests > 0 || change.is_some_and(|it| it.tests.is_some())) && !changes_code;
    match (counts.in_scope, cut) {
        (1.., _) if mode == Mode::List => "the mutants were only listed",
        (1.., None) if (report.mutants.iter()).any(MutantReport::is_set_aside_for_a_write) => {
            "every mutant that ran was set aside for a refused write"
        }
        (1.., _) if counts.ignored == counts.in_scope => "every mutant in scope is ignored",
        (1.., _) if counts.ignored == report.mutants.len() => "this shard has no mutant to test",
        (1.., Some(Cut::Budget)) => {
            "the budget ran out before any mutant was scored; raise --budget"
        }
        (1.., Some(Cut::Interrupt)) => "the run was interrupted before any mutant was scored",
        (1.., None) if counts.error > 0 => "fang could not test the mutants",
        (1.., None) => "none of the mutants is compiled here",
        _ if has(SkipKind::Unparsable) => "a source in scope does not parse",
        _ if only_moves => "the change only moves or reformats code",
        _ if only_tests => "only tests changed",
        _ if has_sources || changes_function => NOTHING_TO_MUTATE,
        _ if skipped
            .iter()
            .any(|it| it.kind == SkipKind::Unsupported && tools::is_source(&it.path)) =>
        {
            "fang has no engine, test runner or installed tool for the code in scope"
        }
        _ if has(SkipKind::Excluded) && has(SkipKind::Test) => {
            "every source in scope is excluded or a test"
        }
        _ if changes_code && !has(SkipKind::Excluded) => NOTHING_TO_MUTATE,
        _ if has(SkipKind::Test) && is_diff => "only tests changed",
        _ if has(SkipKind::Test) => "only tests are in scope",
        _ if has(SkipKind::Excluded) => "every source in scope is excluded",
        _ if is_diff && skipped.is_empty() => "the diff adds or changes no lines",
        _ => "nothing in scope is in a language that fang mutates",
    }
}
