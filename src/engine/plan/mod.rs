//! From a scope to the mutants that will run.

pub mod exempt;
pub mod nested;
mod sample;
mod shard;
mod unmutated;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use crate::lang::{self, Context, LANGUAGES, Package, Suite};
use crate::model::{
    Effort, Error, Explanation, LineSet, Mutant, Result, ShardReport, SkipKind, Skipped, Source,
    Verdict,
};
use crate::scope::Scope;
use crate::store::Inputs;
use crate::tools;
use exempt::Exemptions;

#[derive(Default)]
pub struct Plan {
    /// Only those with mutants in scope.
    pub packages: Vec<PlannedPackage>,
    /// In the order of `sample::rank`.
    pub sample: Vec<PlannedMutant>,
    /// In scope, but outside the sample and never run.
    pub ignored: Vec<Mutant>,
    pub exemptions: Exemptions,
    pub skipped: Vec<Skipped>,
    pub shard: Option<ShardReport>,
    /// Of the whole diff, tests included.
    pub changed_lines: BTreeMap<PathBuf, LineSet>,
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
    /// Each file that has mutants in scope, and how many.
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

    /// For an error that keeps the package at `position` from being tested.
    pub fn blame(&self, position: usize, error: Error) -> Error {
        let planned = &self.packages[position];
        let (count, package) = (self.packages.len(), &*planned.package);
        blamed(error, count, package, planned.language, &planned.files)
    }

    /// `is_chosen` sees every mutant of each file in scope, and narrows the scope further.
    pub fn make(
        scope: &Scope,
        context: &Context,
        is_chosen: &mut dyn FnMut(&Mutant) -> bool,
    ) -> Result<Self> {
        let settings = context.settings;
        let mut plan = Self {
            skipped: scope.skipped.clone(),
            changed_lines: (scope.diff.as_ref()).map_or_else(BTreeMap::new, |it| it.lines.clone()),
            exemptions: Exemptions::load(context)?,
            ..Self::default()
        };
        let is_claimed = |path: &str| lang::of(path).is_some();
        // Without a diff, listing every file that is not a source would only be noise.
        plan.skipped.retain(|skipped| {
            scope.is_diff || is_claimed(&skipped.path) || skipped.kind == SkipKind::Unsupported
        });
        let unclaimed = scope.files.iter().filter(|file| !is_claimed(&file.path));
        plan.skipped.extend(
            unclaimed
                .filter(|file| scope.is_diff || file.named)
                .map(|file| Skipped {
                    path: file.path.clone(),
                    line: None,
                    kind: SkipKind::Unsupported,
                    reason: tools::advice_for(&file.path),
                }),
        );
        plan.skipped
            .extend(scope.without_new_lines.iter().filter_map(|path| {
                let language = lang::of(path)?;
                let kind = if language.is_test(path) {
                    SkipKind::Test
                } else {
                    SkipKind::NothingToMutate
                };
                let reason = "no line was added or changed".to_owned();
                Some(Skipped {
                    path: path.clone(),
                    line: None,
                    kind,
                    reason,
                })
            }));
        let lines_of: HashMap<_, _> = scope
            .files
            .iter()
            .map(|file| (file.path.as_str(), &file.lines))
            .collect();
        let operators = &settings.mutation.operators;
        let mut discovered_packages = Vec::new();
        for language in LANGUAGES {
            let files: Vec<_> = scope
                .files
                .iter()
                .filter(|file| language.claims(&file.path))
                .cloned()
                .collect();
            if files.is_empty() {
                continue;
            }
            let discover = language.discover(&files, context)?;
            plan.skipped.extend(discover.skipped);
            for discovered in discover.packages {
                let mut files = Vec::new();
                for (source, findings) in discovered.files {
                    let source = Arc::new(source);
                    let lines = lines_of[source.path.as_str()];
                    let mut mutants = Mutant::identify(&source, findings.candidates);
                    plan.exemptions
                        .read(*language, &source, &mutants, lines, context);
                    mutants.retain(|mutant| is_chosen(mutant) && lines.touches(&mutant.lines()));
                    let proposed = mutants.len();
                    mutants
                        .retain(|m| operators.is_empty() || operators.contains(&m.change.operator));
                    let narrowed = mutants.len() < proposed;
                    plan.skipped.extend(unmutated::explain(
                        &source,
                        lines,
                        &mutants,
                        &findings.declined,
                        narrowed,
                    ));
                    files.extend((!mutants.is_empty()).then_some((source, mutants.len())));
                    let is_exempt = |mutant: &mut _| plan.exemptions.reason(mutant).is_some();
                    plan.ignored.extend(mutants.extract_if(.., is_exempt));
                    let package = discovered_packages.len();
                    let entry = |mutant| PlannedMutant {
                        mutant,
                        package,
                        verdict: None,
                        cached: false,
                        explanation: None,
                    };
                    plan.sample.extend(mutants.into_iter().map(entry));
                }
                if !files.is_empty() {
                    discovered_packages.push((discovered.package, language.name(), files));
                }
            }
        }
        let count = discovered_packages.len();
        for (package, language, files) in discovered_packages {
            let suite = package.suite(&package.context(context));
            let suite = suite.map_err(|it| blamed(it, count, &*package, language, &files))?;
            plan.packages.push(PlannedPackage {
                package,
                language,
                suite,
                leaves_tests_out: false,
                files_read: None,
                files,
            });
        }
        plan.exemptions.find_stale(context);
        plan.sample
            .sort_by_cached_key(|entry| sample::rank(settings.amount.seed, &entry.mutant.id));
        plan.sample
            .truncate(settings.amount.sample.unwrap_or(usize::MAX));
        plan.shard = (settings.amount.shard)
            .map(|own| shard::keep(&mut plan, own, context))
            .transpose()?;
        Ok(plan)
    }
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
