//! From a scope to the mutants that will run.

pub mod account;
pub mod exempt;
mod find;
pub mod nested;
mod sample;
mod shard;
mod subsumed;
mod unmutated;
mod whole;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::Mode;
use super::change::Change;
use super::trial::Demands;
use crate::lang::{self, Context, Package, Suite, TestFiles};
use crate::model::{
    ChangeReport, Effort, Error, Explanation, LineSet, Mutant, Operator, Result, ShardReport,
    SkipKind, Skipped, SkippedTest, Source, Verdict,
};
use crate::runner::SuitePart;
use crate::scope::{Scope, ScopedFile};
use crate::store::Inputs;
use crate::tools;
use exempt::Exemptions;
pub use sample::rank;

#[derive(Default)]
pub struct Plan {
    /// Only those with mutants in scope.
    pub packages: Vec<PlannedPackage>,
    /// In the order of `sample::rank`, and then the edits that check a whole function.
    pub sample: Vec<PlannedMutant>,
    /// In scope, but outside the sample and never run.
    pub ignored: Vec<Mutant>,
    pub exemptions: Exemptions,
    pub skipped: Vec<Skipped>,
    pub shard: Option<ShardReport>,
    /// Of the whole diff, tests included.
    pub changed_lines: BTreeMap<PathBuf, LineSet>,
    /// What is known of the diff before any test runs.
    pub change: ChangeReport,
    /// By file, the lines that a filter leaves alone.
    pub filtered: HashMap<String, LineSet>,
    /// By file, as `FileReport::whole_regions`.
    pub whole_regions: HashMap<String, BTreeMap<String, usize>>,
    /// The files that are mutated even if they hold tests.
    pub named: HashSet<String>,
    pub demands: Demands,
    /// Whether the change's tests will be compared with the base's afterwards.
    pub is_comparison_ahead: bool,
    pub effort: Effort,
    /// The files of the repository that the verdicts rest on, relative to its root.
    pub files_read: Vec<PathBuf>,
    /// Their other inputs, by absolute paths.
    pub surroundings: Inputs,
}

pub struct PlannedPackage {
    pub package: Box<dyn Package>,
    pub language: &'static str,
    pub suite: Suite,
    /// Flaky tests did not run, so an undetected mutant may not stay so.
    pub leaves_tests_out: bool,
    /// What its tests have read, if any ran.
    pub files_read: Option<Vec<PathBuf>>,
    pub skipped_tests: Vec<SkippedTest>,
    /// Each file that has mutants in scope, and how many, without those that check a whole function.
    pub files: Vec<(Arc<Source>, usize)>,
}

pub struct PlannedMutant {
    pub mutant: Mutant,
    /// A position in `Plan::packages`.
    pub package: usize,
    pub verdict: Option<Verdict>,
    pub cached: bool,
    /// Only for an undetected mutant.
    pub explanation: Option<Explanation>,
}

impl Plan {
    pub fn mutants(&self) -> impl Iterator<Item = &Mutant> {
        self.sample
            .iter()
            .map(|entry| &entry.mutant)
            .chain(&self.ignored)
    }

    pub fn can_narrow_to(&self, part: &SuitePart) -> bool {
        (self.sample.iter()).all(|it| self.packages[it.package].package.can_narrow_to(part))
    }

    /// For an error that keeps the package at `position` from being tested.
    pub fn blame(&self, position: usize, error: Error) -> Error {
        let planned = &self.packages[position];
        let (count, package) = (self.packages.len(), &*planned.package);
        blamed(error, count, package, planned.language, &planned.files)
    }

    /// `is_chosen` sees every mutant of each file in scope, and narrows the scope further.
    pub(super) fn make(
        scope: &Scope,
        change: Option<&Change>,
        mode: Mode,
        context: &Context,
        is_chosen: &mut dyn FnMut(&Mutant) -> bool,
    ) -> Result<Self> {
        let settings = context.settings;
        let mut plan = Self::find(&files_of(scope, change), change, context, is_chosen)?;
        // A file that has only lost lines is listed once, for that.
        let shortened = HashSet::<_>::from_iter(scope.shortened.iter().map(|it| &it.path));
        let mut found = std::mem::take(&mut plan.skipped);
        found.retain(|it| !shortened.contains(&it.path) || it.kind == SkipKind::Unparsable);
        plan.skipped = [skipped_in(scope, &TestFiles::of(context)), found].concat();
        plan.changed_lines =
            (scope.diff.as_ref()).map_or_else(BTreeMap::new, |it| it.lines.clone());
        if let Some(change) = change {
            plan.change.stretches = account::stretches(change, scope, &plan, context);
        }
        plan.find_suites(mode, context)?;
        plan.exemptions.find_stale(context);
        let amount = &settings.amount;
        plan.sample.sort_by_cached_key(|it| {
            (
                it.mutant.checks_function(),
                rank(amount.seed, &it.mutant.id),
            )
        });
        let mut taken = HashMap::<_, usize>::new();
        plan.sample.retain(|PlannedMutant { mutant, .. }| {
            let sort = Some(mutant.change.operator).filter(|it| it.checks_function());
            let taken = taken.entry(sort).or_default();
            *taken += 1;
            let is_gated =
                sort == Some(Operator::Undo) && settings.gates.max_untested_changes.is_some();
            is_gated || amount.sample.is_none_or(|most| *taken <= most)
        });
        plan.shard = (amount.shard)
            .map(|own| shard::keep(&mut plan, own, context))
            .transpose()?;
        Ok(plan)
    }

    /// For a plan that `find` has given.
    pub(super) fn find_suites(&mut self, mode: Mode, context: &Context) -> Result<()> {
        for position in 0..self.packages.len() {
            let package = &self.packages[position].package;
            let suite = match package.suite(&package.context(context)) {
                Err(Error::Problem(it)) if it.lacks_tests && mode == Mode::List => {
                    context.notice(format!("A run would stop: {}. {}", it.cause, it.next_step));
                    Ok(Suite {
                        command: "none found".to_owned(),
                        ..Suite::default()
                    })
                }
                suite => suite,
            };
            self.packages[position].suite = suite.map_err(|it| self.blame(position, it))?;
        }
        Ok(())
    }
}

/// A function that has only lost lines has changed too.
pub fn files_of(scope: &Scope, change: Option<&Change>) -> Vec<ScopedFile> {
    let shortened = scope.shortened.iter().filter(|_| change.is_some());
    scope.files.iter().chain(shortened).cloned().collect()
}

/// The files in scope that no language is asked about.
fn skipped_in(scope: &Scope, tests: &TestFiles) -> Vec<Skipped> {
    let is_claimed = |path: &str| lang::of(path).is_some();
    let skip = |path: &String, kind, reason| Skipped {
        path: path.clone(),
        line: None,
        kind,
        reason,
    };
    // Without a diff, listing every file that is not a source would only be noise.
    let excluded = scope.skipped.iter().filter(|skipped| {
        scope.is_diff || is_claimed(&skipped.path) || skipped.kind == SkipKind::Unsupported
    });
    let unclaimed = (scope.files.iter())
        .filter(|file| !is_claimed(&file.path) && (scope.is_diff || file.named))
        .map(|it| skip(&it.path, SkipKind::Unsupported, tools::advice_for(&it.path)));
    let shortened = scope.without_new_lines.iter().filter_map(|path| {
        lang::of(path)?;
        let kind = match tests.holds(path) {
            true => SkipKind::Test,
            false => SkipKind::NothingToMutate,
        };
        Some(skip(path, kind, "no line was added or changed".to_owned()))
    });
    excluded
        .cloned()
        .chain(unclaimed)
        .chain(shortened)
        .collect()
}

/// Names the package at fault, and the way to measure the others without it.
fn blamed(
    mut error: Error,
    packages: usize,
    package: &dyn Package,
    language: &str,
    files: &[(Arc<Source>, usize)],
) -> Error {
    if let (Error::Problem(problem), [(first, _), ..], 2..) = (&mut error, files, packages) {
        let extension = first.path.rsplit('.').next().unwrap_or_default();
        let glob = match package.path() {
            "." if files.len() == 1 => first.path.clone(),
            "." => format!("**/*.{extension}"),
            folder => format!("{folder}/**/*.{extension}"),
        };
        problem.cause += &format!(" ({language} package {})", package.name());
        problem.next_step += &format!(" To measure the other packages, add --exclude '{glob}'.");
    }
    error
}
