//! The pipeline, from scope to report. Knows no language.

mod assemble;
mod choice;
mod clock;
mod delegate;
mod measure;
mod plan;
mod pool;
mod propose;
pub mod regions;
mod retest;
mod test_files;
mod trial;

use std::path::PathBuf;
use std::time::Instant;

use crate::lang::{Context, LANGUAGES};
use crate::model::{Check, Diagnosis, Error, Event, Health, Phase, Report, Result};
use crate::sandbox::Stop;
use crate::secrets::Secrets;
use crate::settings::{Changes, Nested, Settings, ToolChoice};
use crate::{scope, score, store, tools};
use assemble::Cut;
pub use assemble::interrupted;
use choice::Choice;
use clock::PhaseClock;
use plan::exempt::brought;
#[cfg(any(test, fuzzing))]
pub use plan::exempt::fuzz;
use plan::nested;
pub use propose::{Proposal, try_edit};

pub type Emit<'a> = &'a (dyn Fn(Event) + Sync);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Run,
    List,
}

/// An interrupt or a spent budget gives a partial report, or `Error::Stopped` before there is a plan.
pub fn run(settings: &Settings, stop: &Stop, emit: Emit) -> Result<Report> {
    Secrets::new(settings).guard(emit, |emit| pipeline(Mode::Run, settings, stop, emit))
}

/// The plan as a report, with every runnable mutant `not_run`.
pub fn list(settings: &Settings, stop: &Stop, emit: Emit) -> Result<Report> {
    let list = |emit: Emit| pipeline(Mode::List, settings, stop, emit);
    let mut plan = Secrets::new(settings).guard(emit, list)?;
    let runs = store::history(&settings.project).unwrap_or_default();
    let most = settings
        .amount
        .budget
        .map_or(f64::MAX, |budget| budget.as_secs_f64());
    plan.estimated_seconds = score::history::estimate(&plan, &runs).map(|it| it.min(most));
    Ok(plan)
}

/// Other tools' results and fang's own, as one report.
pub fn import(
    files: &[PathBuf],
    tool: Option<&str>,
    settings: &Settings,
    stop: &Stop,
) -> Result<Report> {
    let clock = PhaseClock::new(Instant::now());
    let pool = pool::new(settings.testing.jobs)?;
    let imported = pool.install(|| tools::import(files, tool, settings, stop));
    let mut report = Secrets::new(settings).report(imported)?;
    // Standard input cannot be read a second time.
    let changes = &settings.scope.changes;
    if !changes.is_empty() && !changes.contains(&Changes::File("-".into())) {
        let find = || brought::find_in(changes.clone(), settings, stop);
        report.exemptions.extend(pool.install(find)?);
    }
    report.exemptions.sort();
    report.exemptions.dedup();
    (report.notices).extend(settings.overrides.config.base_notice());
    (report.timestamp, report.timings) = (assemble::now(), clock.finish().0);
    gated(report, settings)
}

pub fn doctor(settings: &Settings, stop: &Stop) -> Diagnosis {
    let context = Context::new(
        settings,
        scope::copy_root(&settings.project),
        stop.clone(),
        &|_| {},
    );
    let mut checks: Vec<_> = LANGUAGES
        .iter()
        .flat_map(|language| language.diagnose(&context))
        .collect();
    let wanted = settings.testing.tool.and_then(ToolChoice::name);
    let detection = tools::detect(settings, wanted, stop).ok();
    if checks.is_empty()
        && detection
            .as_ref()
            .is_none_or(|it| it.recommendation.is_none())
    {
        let error = Error::new(
            "no source in a language that fang mutates",
            "Run fang in the project's folder, or name it with --project.",
        );
        checks.push(Check::failed("sources", Health::Warning, &error));
    }
    let checks = scope::diagnose(settings, stop)
        .into_iter()
        .chain(checks)
        .collect();
    Diagnosis { checks, detection }
}

fn pipeline(mode: Mode, settings: &Settings, stop: &Stop, emit: Emit) -> Result<Report> {
    let began = Instant::now();
    let clock = PhaseClock::new(began);
    let emit = &|event: Event| {
        clock.observe(&event);
        emit(event);
    };
    let pool = pool::new(settings.testing.jobs)?;
    pool.install(|| {
        emit(Event::Phase {
            phase: Phase::Plan,
            steps: None,
        });
        let (choice, mut scope) = Choice::of(settings, stop)?;
        // Planning is never cut short by the budget, or there would be nothing to report.
        let context = Context::new(settings, scope.root.clone(), stop.clone(), emit);
        let exemptions = choice.exemptions(&scope, settings, stop)?;
        let errands = delegate::errands(&mut scope, &context)?;
        let (mut plan, mut update) = choice.plan(&mut scope, &context)?;
        let mutated = plan.packages.iter().flat_map(|it| &it.files);
        let configs = nested::above(mutated.map(|(source, _)| source.path.as_str()), settings)?;
        let notices = settings.overrides.config.base_notice().into_iter();
        let notices = notices.chain(configs.iter().flat_map(Nested::notices));
        notices.for_each(|notice| context.notice(notice));
        let has_work = mode == Mode::Run && (update.is_some() || !plan.packages.is_empty());
        let test_functions = has_work
            .then(|| test_files::count_tests(&context))
            .flatten();
        let (mut cut, mut imported) = (None, Vec::new());
        if mode == Mode::List {
            measure::screen(&mut plan, &context)?;
            plan.skipped.extend(delegate::unlisted(&errands));
        } else {
            let deadline = settings
                .amount
                .budget
                .and_then(|budget| began.checked_add(budget));
            let context = context.with_stop(stop.with_deadline(deadline));
            // Other tools go first, since fang's own engines can make do with what is left of a budget.
            imported = delegate::run(&errands, &scope, &context)?;
            let is_cut = match &mut update {
                Some(update) => update.measure(&mut plan, &context)?,
                None => measure::measure(&mut plan, &context)?,
            };
            if is_cut {
                cut = Some(stop.signal().map_or(Cut::Budget, |_| Cut::Interrupt));
            }
        }
        let keep_state = || retest::keep_suite_state(&plan, update.is_some(), &context);
        let tests_digest = has_work.then(keep_state).flatten();
        let mut report = assemble::report(plan, scope, settings, mode, cut, clock.finish());
        (report.test_functions, report.exemptions) = (test_functions, exemptions);
        report.tests_digest = tests_digest;
        if let Some(update) = update.filter(|_| mode == Mode::Run) {
            report = update.apply(report);
        }
        gated(delegate::join(report, imported)?, settings)
    })
}

/// Under the gates of the configs above its files, too.
fn gated(mut report: Report, settings: &Settings) -> Result<Report> {
    let configs = nested::above(report.files.iter().map(|it| it.path.as_str()), settings)?;
    report.gate_rules.packages = configs.iter().filter_map(|it| it.gate(settings)).collect();
    score::tally(&mut report);
    Ok(report)
}
