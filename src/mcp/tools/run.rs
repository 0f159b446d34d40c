//! Makes a run from a call's arguments, and keeps it.

use std::path::Path;

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::mcp::call::{Call, argument};
use crate::model::{Error, Report, Result};
use crate::settings::{self, Changes, Format, Options, Settings};
use crate::store;
use crate::{engine, report, scope, score};

#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "`budget` must be seconds, or text such as \"5m\""
)]
#[schemars(inline, description = "Time limit: seconds, or text such as 5m.")]
pub enum Budget {
    Seconds(f64),
    Text(String),
}

impl Budget {
    pub fn parse(self) -> Result<Duration> {
        let text = match self {
            Self::Seconds(seconds) => seconds.to_string(),
            Self::Text(text) => text,
        };
        argument("budget", &text, settings::duration)
    }
}

/// What the working tree is compared with.
pub enum Base {
    None,
    Named(String),
    /// That of the command line: the config's `diff`, or else the default branch.
    Default,
}

impl Base {
    pub fn of(diff: Option<String>, otherwise: Self) -> Result<Self> {
        let revision = |value: &str| {
            let revision = settings::text(value).ok().filter(|it| !it.starts_with('-'));
            revision
                .ok_or_else(|| "expected a git revision, such as HEAD or origin/main".to_owned())
        };
        let named = diff.map(|diff| argument("diff", &diff, revision));
        Ok(named.transpose()?.map_or(otherwise, Self::Named))
    }

    /// Gives a notice if HEAD has to stand in for the default branch.
    fn apply(self, settings: &mut Settings, call: &Call) -> Option<String> {
        let mut notice = None;
        let changes = match (self, settings.overrides.config.diff()) {
            (Self::None, _) => return None,
            (Self::Named(revision), _) => Changes::Since(revision),
            (Self::Default, Some(revision)) => Changes::Since(revision.clone()),
            (Self::Default, None) => match scope::check_default_base(&settings.project, &call.stop)
            {
                Ok(()) => Changes::SinceDefaultBranch,
                Err(error) => {
                    notice = Some(format!(
                        "Only uncommitted work is checked; name a base in `diff` for more. The cause: {error}."
                    ));
                    Changes::Since("HEAD".to_owned())
                }
            },
        };
        settings.scope.changes = vec![changes];
        notice
    }
}

/// Any tests in `options` are the caller's, and narrow the suite.
pub fn run(
    call: &Call,
    mut options: Options,
    base: Base,
    budget: Option<Budget>,
) -> Result<Report> {
    options.amount.budget = budget.map(Budget::parse).transpose()?;
    let only_tests = options.runner.tests.clone();
    let (mut settings, presentation) = call.settings(options)?;
    let notice = base.apply(&mut settings, call);
    let mut report = engine::run(&settings, &call.stop, call.emit)?;
    // Nobody sees a cancelled run, so it must not replace the last one.
    if call.stop.signal().is_some() {
        return Err(Error::Stopped);
    }
    report.notices.splice(..0, notice);
    if !only_tests.is_empty() {
        mark_narrowed(&mut report, only_tests);
    }
    let notice = keep(&settings.project, &mut report, presentation.default_html);
    let notice = notice.unwrap_or_else(|error| Some(format!("The run is not kept: {error}.")));
    report.notices.splice(..0, notice);
    Ok(report)
}

/// A check that found nothing does not replace one whose survivors the agent may still be working on.
/// Gives a notice if so.
fn keep(project: &Path, report: &mut Report, with_html: bool) -> Result<Option<String>> {
    let is_empty = report.retest.is_none() && report.is_empty();
    let last = is_empty.then(|| store::last_run(project).ok()).flatten();
    if let Some(last) = last.filter(|it| !it.is_empty()) {
        return Ok(Some(format!(
            "This check has no mutant, so the last run is still the one that ended at {}.",
            last.timestamp
        )));
    }
    store::keep_run(project, report)?;
    if with_html {
        store::keep_html(project, &report::render(Format::Html, report)?)?;
    }
    Ok(None)
}

/// The cache needs no mark, since the choice of tests is part of its keys.
fn mark_narrowed(report: &mut Report, only_tests: Vec<String>) {
    report.only_tests = only_tests;
    report.scope += ", against only some tests";
    report.doubt_narrowed_survivors();
    let notice = report.caveat().map(|it| it.as_notice());
    report.notices.splice(..0, notice);
    score::tally(report);
}
