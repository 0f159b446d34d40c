//! The tools that make a run, which becomes the project's last.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::results::{PAGE_SIZE, Score, Survivors};
use super::run::{Base, Budget, run};
use crate::mcp::call::{Call, argument};
use crate::model::{Import, LoopAdvice, MutantId, Report, Result, SkipKind, Skipped, Status};
use crate::settings::{self, Options, ToolChoice};
use crate::{store, tools};

const DEFAULT_SAMPLE: NonZeroUsize = NonZeroUsize::new(40).unwrap();
const MOST_KILLS: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct CheckDiff {
    /// The git revision to compare the working tree with; by default the default branch. HEAD takes
    /// only uncommitted work.
    diff: Option<String>,
    /// Test at most this many mutants, the same each time.
    sample: NonZeroUsize,
    /// Run only these test files or folders, for speed. Other tests may kill the survivors, and no
    /// gate passes, so finish with a call without it.
    tests: Vec<String>,
    budget: Option<Budget>,
}

impl Default for CheckDiff {
    fn default() -> Self {
        Self {
            diff: None,
            sample: DEFAULT_SAMPLE,
            tests: Vec::new(),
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
    options.amount.sample = Some(arguments.sample.get());
    options.runner.tests = call.tests(&arguments.tests)?;
    let base = Base::of(arguments.diff, Base::Default)?;
    Ok(Checked::of(&run(call, options, base, arguments.budget)?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunTool {
    /// The default, auto, takes the tool that is set up, and else fang's own engine.
    tool: Option<ToolChoice>,
    /// As in fang_check_diff. With a region, there is no default.
    diff: Option<String>,
    /// Only this file or range, such as cart.go:10-25.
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
    let otherwise = (arguments.region.as_ref()).map_or(Base::Default, |_| Base::None);
    let base = Base::of(arguments.diff, otherwise)?;
    let region = arguments.region.map(|region| call.region(&region));
    options.scope.region.extend(region.transpose()?);
    let report = run(call, options, base, arguments.budget)?;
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
    /// Only the lines changed since this git revision.
    diff: Option<String>,
    /// Only this region, such as shop/cart.py, shop/cart.py:10-25 or file:shop/cart.py::func:total.
    region: Option<String>,
    /// Test at most this many mutants.
    sample: Option<NonZeroUsize>,
    /// As in fang_check_diff.
    #[serde(default)]
    tests: Vec<String>,
    budget: Option<Budget>,
}

pub fn mutation_score(call: &Call, arguments: MutationScore) -> Result<Score> {
    let mut options = Options::default();
    let base = Base::of(arguments.diff, Base::None)?;
    options.runner.tests = call.tests(&arguments.tests)?;
    let region = arguments.region.map(|region| call.region(&region));
    options.scope.region.extend(region.transpose()?);
    options.amount.sample = arguments.sample.map(NonZeroUsize::get);
    Ok(Score::of(&run(call, options, base, arguments.budget)?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Retest {
    /// Only these mutants, without the cache. That does not count as a round.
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
    let report = run(call, options, Base::None, arguments.budget)?;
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
