//! The steps of a run, in order.

use std::time::Instant;

use super::assemble::{self, Cut};
use super::change::Change;
use super::choice::Choice;
use super::clock::PhaseClock;
use super::plan::{self, nested};
use super::{
    Emit, Mode, compare, conditional, delegate, gated, measure, pool, retest, skipped_tests,
    staged, test_files,
};
use crate::lang::Context;
use crate::model::{Error, Event, Phase, Report, Result, Timings};
use crate::sandbox::Stop;
use crate::scope::Scope;
use crate::settings::{Nested, Settings, ToolChoice};
use crate::tools::ForeignConfig;

pub fn run(mode: Mode, settings: &Settings, stop: &Stop, emit: Emit) -> Result<Report> {
    let began = Instant::now();
    let clock = PhaseClock::new(began);
    let emit = &|event: Event| {
        if clock.observe(&event) {
            emit(event);
        }
    };
    pool::new(settings.testing.jobs)?.install(|| {
        let (phase, steps) = (Phase::Plan, None);
        emit(Event::Phase { phase, steps });
        let (mut report, imported) = own_report(mode, settings, stop, began, emit)?;
        let (timings, notices) = clock.finish();
        report.timings = Timings {
            tested_mutants: report.timings.tested_mutants,
            effort: report.timings.effort,
            ..timings
        };
        (report.notices, report.timestamp) = (notices, assemble::now());
        gated(delegate::join(report, imported)?, settings)
    })
}

/// With those of other tools.
fn own_report(
    mode: Mode,
    settings: &Settings,
    stop: &Stop,
    began: Instant,
    emit: Emit,
) -> Result<(Report, Vec<Report>)> {
    let (choice, mut scope) = Choice::of(settings, stop)?;
    let narrowed = choice.narrowed(settings)?;
    let settings = narrowed.as_ref().unwrap_or(settings);
    // Planning is never cut short by the budget, or there would be nothing to report.
    let context = Context::new(settings, scope.root.clone(), stop.clone(), emit);
    let exemptions = choice.exemptions(&scope, settings, stop)?;
    let errands = delegate::errands(&mut scope, &context)?;
    let is_own_diff = settings.scope.retest.is_none()
        && settings.testing.tool.and_then(ToolChoice::name).is_none();
    let change = is_own_diff
        .then(|| Change::read(&scope, &context))
        .transpose()?
        .flatten();
    let change = change.as_ref();
    let (mut plan, mut update) = choice.plan(&mut scope, change, mode, &context)?;
    let mutated = plan.packages.iter().flat_map(|it| &it.files);
    let configs = nested::above(mutated.map(|(source, _)| source.path.as_str()), settings)?;
    let notices = settings.overrides.config.base_notice().into_iter();
    let notices = notices.chain(configs.iter().flat_map(Nested::notices));
    let unheeded = ForeignConfig::unheeded(settings).into_iter();
    let notices = notices.chain(unheeded.map(|it| format!("{}. {}", it.cause, it.next_step)));
    notices.for_each(|notice| context.notice(notice));
    let has_work = mode == Mode::Run && (update.is_some() || !plan.packages.is_empty());
    let test_functions = has_work
        .then(|| test_files::count_tests(&context))
        .flatten();
    let deadline = settings.amount.budget.and_then(|it| began.checked_add(it));
    let timed = &context.with_stop(stop.with_deadline(deadline));
    plan.is_comparison_ahead =
        mode == Mode::Run && change.is_some_and(|it| compare::is_ahead(it, settings));
    // Otherwise a large change would never have its tests compared.
    let shared = settings.amount.budget.filter(|_| plan.is_comparison_ahead);
    let own_share = shared.map(|it| it / 2);
    let own_deadline = own_share.map_or(deadline, |it| began.checked_add(it));
    let for_score = &context.with_stop(stop.with_deadline(own_deadline));
    let (mut is_cut, mut imported) = (false, Vec::new());
    if mode == Mode::List {
        measure::screen(&mut plan, &context)?;
        plan.skipped.extend(delegate::unlisted(&errands));
    } else {
        // Other tools go first, since fang's own engines can make do with what is left of a budget.
        imported = delegate::run(&errands, &scope, timed)?;
        is_cut = match &mut update {
            Some(update) => update.measure(&mut plan, timed)?,
            None => measure::measure(&mut plan, for_score)?,
        };
    }
    let cause = || stop.signal().map_or(Cut::Budget, |_| Cut::Interrupt);
    let cut = is_cut.then(cause);
    let keep_state = || retest::keep_suite_state(&plan, update.as_ref(), &context);
    let tests_digest = has_work.then(keep_state).flatten();
    let is_of_a_change = scope.is_diff || settings.scope.retest.is_some();
    let builds = conditional::builds(&plan)
        .into_iter()
        .filter(|_| is_of_a_change)
        .collect();
    let skipped = skipped_tests::announce(&plan, &context);
    let files_read = std::mem::take(&mut plan.files_read);
    let mut report = assemble::report(plan, &scope, change.is_some(), settings, cut);
    skipped_tests::name_in_findings(&skipped, &mut report.mutants, &context)?;
    (report.test_functions, report.exemptions) = (test_functions, exemptions);
    report.tests_digest = tests_digest;
    if mode == Mode::Run {
        let files = plan::files_of(&scope, change);
        let built = conditional::measure(builds, &files, change, &mut report.mutants, timed);
        note_cut(built, &mut report)?;
        if let Some(update) = update {
            report = update.apply(report);
        }
    }
    assemble::checks::settle(&mut report);
    if let Some(change) = change {
        let files = plan::files_of(&scope, Some(change));
        assemble::changed_files::describe(change, &files, &mut report);
    }
    if mode == Mode::Run {
        compare_tests(&scope, change, &mut report, timed)?;
        report.lost_kill_files = compare::files(&report.lost_kills, &context);
        report.interrupted |= stop.signal().is_some() && !is_whole(&report);
        staged::note_unstaged(
            &mut report,
            &scope,
            &files_read,
            !imported.is_empty(),
            &context,
        )?;
    }
    let cut = cut.or_else(|| report.partial.then(cause));
    let reason = || assemble::reason(&report, scope.is_diff, mode, cut).to_owned();
    report.reason = (report.score.is_none()).then(|| report.reason.clone().unwrap_or_else(reason));
    Ok((report, imported))
}

fn compare_tests(
    scope: &Scope,
    change: Option<&Change>,
    report: &mut Report,
    context: &Context,
) -> Result<()> {
    match change.zip(scope.diff.as_ref()) {
        Some((change, diff)) => compare::run(change, diff, report, context),
        None if report.lost_kills.is_empty() => Ok(()),
        None => {
            let still_lost = compare::retest(&report.lost_kills, context);
            let retested = still_lost.map(|it| report.lost_kills = it);
            note_cut(retested, report)
        }
    }
}

fn is_whole(report: &Report) -> bool {
    let mut comparisons = report.change.iter().flat_map(|it| &it.tests);
    !report.partial && comparisons.all(|it| !it.partial)
}

/// A step that is stopped leaves the report as it was, and partial.
fn note_cut(result: Result<()>, report: &mut Report) -> Result<()> {
    match result {
        Err(Error::Stopped) => report.partial = true,
        result => result?,
    }
    Ok(())
}
