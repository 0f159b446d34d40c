//! From scope to report. Knows no language.

mod assemble;
mod change;
mod choice;
mod clock;
mod compare;
mod conditional;
mod delegate;
mod measure;
mod pipeline;
mod plan;
mod pool;
mod propose;
pub mod regions;
mod retest;
mod side_run;
mod skipped_tests;
mod staged;
mod test_files;
mod trial;

use std::path::PathBuf;
use std::time::Instant;

use crate::lang::{Context, LANGUAGES};
use crate::model::{Check, Diagnosis, Error, Event, Health, Report, Result};
use crate::sandbox::Stop;
use crate::secrets::Secrets;
use crate::settings::{Changes, Settings, ToolChoice};
use crate::{scope, score, store, tools};
pub use assemble::interrupted;
use clock::PhaseClock;
use plan::exempt::brought;
#[cfg(any(test, fuzzing))]
pub use plan::exempt::fuzz;
use plan::nested;
pub use propose::{Proposal, try_edits};

pub type Emit<'a> = &'a (dyn Fn(Event) + Sync);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Run,
    List,
}

/// An interrupt or a spent budget gives a partial report, or `Error::Stopped` before there is a plan.
pub fn run(settings: &Settings, stop: &Stop, emit: Emit) -> Result<Report> {
    Secrets::new(settings).guard(emit, |emit| pipeline::run(Mode::Run, settings, stop, emit))
}

/// The plan as a report, with every runnable mutant `not_run`.
pub fn list(settings: &Settings, stop: &Stop, emit: Emit) -> Result<Report> {
    let list = |emit: Emit| pipeline::run(Mode::List, settings, stop, emit);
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
    let unheeded = tools::ForeignConfig::unheeded(settings).into_iter();
    let checks = unheeded
        .map(|it| Check::failed("config", Health::Warning, &it.into()))
        .chain(scope::diagnose(settings, stop))
        .chain(checks)
        .collect();
    Diagnosis { checks, detection }
}

/// Under the gates of the configs above its files, too.
fn gated(mut report: Report, settings: &Settings) -> Result<Report> {
    let lost = report.lost_kills.iter().map(|it| it.path.as_str());
    let paths = report.files.iter().map(|it| it.path.as_str()).chain(lost);
    let configs = nested::above(paths, settings)?;
    report.gate_rules.packages = configs.iter().filter_map(|it| it.gate(settings)).collect();
    score::tally(&mut report);
    Ok(report)
}
