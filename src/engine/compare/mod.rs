//! Compares a change's tests with the base's, on the mutants of code that both have.
//!
//! A run of the changed tests shows which functions they reached, and a sample of their mutants meets
//! these tests as they were. Those that fail meet them as they are now. Only a mutant that passes
//! then needs the whole suite, so old gaps cost little.

mod base;
mod comparison;
mod narrowing;
mod other_files;
mod reach;
mod retest;
mod same_named;
mod sources;

use std::collections::{BTreeSet, HashSet};

use super::change::Change;
use crate::lang::{self, Context};
use crate::model::{
    Error, Event, FileReport, Filter, MutantReport, Phase, Report, Result, SkipKind, Skipped,
};
use crate::scope::Diff;
use crate::settings::Settings;
use comparison::Comparison;
use narrowing::Narrowing;

/// Does nothing where the diff changes no test. One shard does it for all.
pub fn run(change: &Change, diff: &Diff, report: &mut Report, context: &Context) -> Result<()> {
    if !is_wanted(context.settings) {
        return Ok(());
    }
    let is_helper =
        |it: &&Skipped| it.kind == SkipKind::Test && it.reason.starts_with(Skipped::TEST_CODE);
    let helpers = HashSet::from_iter(
        report
            .skipped
            .iter()
            .filter(is_helper)
            .map(|it| it.path.as_str()),
    );
    let mut edits = change.test_edits(&helpers);
    let only_adds = edits.edited.is_empty();
    if only_adds && (edits.added.is_empty() || change.changes_code(&helpers)) {
        return Ok(());
    }
    edits.edited.is_any |= other_files::use_helper(&edits.edited, context)?
        || other_files::call_test(&edits.edited, context)?;
    let (phase, steps) = (Phase::Compare, None);
    (context.emit)(Event::Phase { phase, steps });
    let emit = |event| match event {
        Event::Notice(_) | Event::Activity(_) => (context.emit)(event),
        Event::Phase { .. } | Event::Step(_) | Event::Aside(_) => {}
    };
    let settings = again(context.settings);
    let now = context.with_emit(&emit).with_settings(&settings);
    let store = context.scratch()?;
    let names = change.earlier_names();
    let base = base::context(diff, &names, store.path(), &now)?;
    let narrowing = Narrowing::of(&mut edits, [&now, &base])?;
    let green = Vec::from_iter(report.packages.iter().filter(|it| it.score.is_some()));
    let mut comparison = Comparison::new(change, diff, &edits, &narrowing, &green, [&now, &base]);
    match comparison.run() {
        Err(Error::Stopped) => comparison.result.partial = true,
        result => result?,
    }
    let Comparison { result, lost, .. } = comparison;
    let is_related = result.candidates > 0 || result.partial || !result.problems.is_empty();
    if let Some(change) = report
        .change
        .as_mut()
        .filter(|_| is_related || !result.removed.is_empty())
    {
        change.tests = Some(result);
    }
    report.lost_kills = lost;
    Ok(())
}

/// Whether the run needs to keep time for a comparison.
pub fn is_ahead(change: &Change, settings: &Settings) -> bool {
    is_wanted(settings) && !change.test_edits(&HashSet::new()).edited.is_empty()
}

fn is_wanted(Settings { scope, amount, .. }: &Settings) -> bool {
    let is_narrow = !scope.regions.is_empty() || scope.lines.is_some();
    !is_narrow && amount.compare_sample > 0 && amount.shard.is_none_or(|it| it.index == 1)
}

/// Those of an earlier run's lost kills that the tests still miss.
pub fn retest(lost: &[MutantReport], context: &Context) -> Result<Vec<MutantReport>> {
    retest::retest(lost, &[], &context.with_settings(&again(context.settings)))
}

/// As `Report::lost_kill_files`.
pub fn files(lost: &[MutantReport], context: &Context) -> Vec<FileReport> {
    let read = |path: &String| {
        let language = lang::of(path)?;
        Some(FileReport {
            path: path.clone(),
            language: language.name().to_owned(),
            source: language
                .decode(path, &context.read_source(path).ok()?)
                .ok()?
                .text,
            ..FileReport::default()
        })
    };
    let paths = BTreeSet::from_iter(lost.iter().map(|it| &it.path));
    paths.into_iter().filter_map(read).collect()
}

/// The run's own plan has cleared the cache, if that was asked for. A kill at the base shows that a
/// filter has presumed wrongly.
fn again(settings: &Settings) -> Settings {
    let mut settings = settings.clone();
    settings.cache.clear = false;
    settings.mutation.disabled_filters.extend(Filter::PRESUMED);
    settings
}
