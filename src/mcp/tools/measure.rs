//! The tools that make a run, which becomes the project's last.

use std::num::NonZeroUsize;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::results::{PAGE_SIZE, Score, Survivors};
use crate::mcp::call::{Call, argument};
use crate::model::{
    Error, Import, LoopAdvice, MutantId, Report, Result, SkipKind, Skipped, Status,
};
use crate::settings::{self, Format, Options, ToolChoice};
use crate::{engine, report, store, tools};

const DEFAULT_SAMPLE: NonZeroUsize = NonZeroUsize::new(40).unwrap();
const MOST_KILLS: usize = 50;

/// A limit on the whole call: seconds, or text such as "90s" or "5m".
#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "`budget` must be seconds, or text such as \"5m\""
)]
#[schemars(inline)]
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

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct CheckDiff {
    /// The git revision to compare the working tree with. HEAD takes uncommitted work, and a branch
    /// such as origin/main all since the merge base. Untracked files count whole.
    diff: String,
    /// Test at most this many mutants, drawn at random but the same each time.
    sample: NonZeroUsize,
    budget: Option<Budget>,
}

impl Default for CheckDiff {
    fn default() -> Self {
        Self {
            diff: "HEAD".to_owned(),
            sample: DEFAULT_SAMPLE,
            budget: None,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Checked {
    #[serde(flatten)]
    score: Score,
    #[serde(flatten)]
    survivors: Survivors,
}

impl Checked {
    fn of(report: &Report) -> Self {
        Self {
            score: Score::of(report),
            survivors: Survivors::page(report, 0, PAGE_SIZE),
        }
    }
}

pub fn check_diff(call: &Call, arguments: CheckDiff) -> Result<Checked> {
    let mut options = Options::default();
    options.scope.diff = Some(argument("diff", &arguments.diff, revision)?);
    options.amount.sample = Some(arguments.sample.get());
    Ok(Checked::of(&run(call, options, arguments.budget)?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunTool {
    /// The default, auto, takes the tool that is set up for a language, and else fang's own engine.
    tool: Option<ToolChoice>,
    /// The git revision to compare the working tree with. The default is HEAD, unless there is a
    /// region.
    diff: Option<String>,
    /// Only this file or range, such as src/cart.js or src/cart.js:10-25.
    region: Option<String>,
    budget: Option<Budget>,
}

#[derive(Serialize, JsonSchema)]
pub struct ToolRun {
    #[serde(flatten)]
    checked: Checked,
    /// Each tool that ran, with its command and its own score.
    imports: Vec<Import>,
    /// The first 20 sources that no tool took, with what to install.
    skipped: Vec<Skipped>,
}

pub fn run_tool(call: &Call, arguments: RunTool) -> Result<ToolRun> {
    let mut options = Options::default();
    options.runner.tool = Some(arguments.tool.unwrap_or(ToolChoice::Auto));
    let diff = (arguments.diff).or_else(|| arguments.region.is_none().then(|| "HEAD".to_owned()));
    options.scope.diff = diff
        .map(|diff| argument("diff", &diff, revision))
        .transpose()?;
    let region = arguments.region.map(|region| call.region(&region));
    options.scope.region.extend(region.transpose()?);
    let report = run(call, options, arguments.budget)?;
    let checked = Checked::of(&report);
    let skipped = report.skipped.into_iter();
    let skipped =
        skipped.filter(|it| it.kind == SkipKind::Unsupported && tools::is_source(&it.path));
    Ok(ToolRun {
        checked,
        imports: report.imports,
        skipped: skipped.take(PAGE_SIZE).collect(),
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MutationScore {
    /// Only the lines changed since this git revision, such as HEAD or origin/main.
    diff: Option<String>,
    /// Only this region, such as shop/cart.py, shop/cart.py:10-25 or file:shop/cart.py::func:total.
    region: Option<String>,
    /// Test at most this many mutants, drawn at random but the same each time.
    sample: Option<NonZeroUsize>,
    budget: Option<Budget>,
}

pub fn mutation_score(call: &Call, arguments: MutationScore) -> Result<Score> {
    let mut options = Options::default();
    let diff = arguments.diff.map(|diff| argument("diff", &diff, revision));
    options.scope.diff = diff.transpose()?;
    let region = arguments.region.map(|region| call.region(&region));
    options.scope.region.extend(region.transpose()?);
    options.amount.sample = arguments.sample.map(NonZeroUsize::get);
    Ok(Score::of(&run(call, options, arguments.budget)?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Retest {
    /// Retest only these mutants, without the cache. That does not count as a round. The default is
    /// every survivor of the last run.
    #[serde(default)]
    ids: Vec<String>,
    budget: Option<Budget>,
}

#[derive(Serialize, JsonSchema)]
pub struct Retested {
    #[serde(flatten)]
    score: Score,
    previous_score: Option<f64>,
    /// In points.
    change: Option<f64>,
    /// How many mutants were tested.
    retested: usize,
    /// How many keep their earlier verdict because the budget ran out.
    unfinished: usize,
    /// The first 50 former survivors that the tests now detect.
    killed: Vec<Kill>,
    total_killed: usize,
    advice: Option<LoopAdvice>,
    #[serde(flatten)]
    survivors: Survivors,
}

#[derive(Serialize, JsonSchema)]
struct Kill {
    id: MutantId,
    path: String,
    line: u32,
    status: Status,
    killed_by: Option<String>,
}

pub fn retest(call: &Call, arguments: Retest) -> Result<Retested> {
    let last = store::last_run(&call.project.folders.project)?;
    let mut options = Options::default();
    for id in &arguments.ids {
        let mutant = last.require(&argument("ids", id, settings::text)?)?;
        options.scope.mutant.push(mutant.id.0.clone());
    }
    options.scope.survivors = arguments.ids.is_empty();
    let report = run(call, options, arguments.budget)?;
    let killed = report.now_detected().map(|mutant| Kill {
        id: mutant.id.clone(),
        path: mutant.path.clone(),
        line: mutant.first_line(),
        status: mutant.status,
        killed_by: mutant.killed_by.clone(),
    });
    let (retest, standing) = (report.retest.as_ref(), report.history.as_ref());
    Ok(Retested {
        score: Score::of(&report),
        previous_score: last.score,
        change: standing.and_then(|standing| standing.run.change),
        retested: retest.map_or(0, |retest| retest.tested.len()),
        unfinished: retest.map_or(0, |retest| retest.unfinished),
        killed: killed.take(MOST_KILLS).collect(),
        total_killed: report.now_detected().count(),
        advice: standing.map(|standing| standing.advice.clone()),
        survivors: Survivors::page(&report, 0, PAGE_SIZE),
    })
}

fn revision(value: &str) -> std::result::Result<String, String> {
    let revision = settings::text(value).ok().filter(|it| !it.starts_with('-'));
    revision.ok_or_else(|| "expected a git revision, such as HEAD or origin/main".to_owned())
}

fn run(call: &Call, mut options: Options, budget: Option<Budget>) -> Result<Report> {
    options.amount.budget = budget.map(Budget::parse).transpose()?;
    let (settings, presentation) = call.settings(options)?;
    let mut report = engine::run(&settings, &call.stop, call.emit)?;
    // Nobody sees a cancelled run, so it must not replace the last one.
    if call.stop.signal().is_some() {
        return Err(Error::Stopped);
    }
    let mut kept = store::keep_run(&settings.project, &mut report);
    if presentation.default_html {
        let page = report::render(Format::Html, &report)?;
        kept = kept.and(store::keep_html(&settings.project, &page).map(drop));
    }
    let notice = |error| format!("The run is not kept: {error}.");
    report.notices.extend(kept.err().map(notice));
    Ok(report)
}
