//! Tests some mutants apart from the run's own plan: under other settings, or at the base.

use std::collections::HashSet;

use super::change::Change;
use super::plan::Plan;
use super::{Mode, assemble, measure};
use crate::lang::Context;
use crate::model::{Error, LineSet, Mutant, MutantId, MutantReport, Result, Verdict};
use crate::scope::ScopedFile;

/// As `Plan::find`, without the notices, which the run has given for its own scope.
pub fn plan(
    files: &[ScopedFile],
    change: Option<&Change>,
    context: &Context,
    is_chosen: &mut dyn FnMut(&Mutant) -> bool,
) -> Result<Plan> {
    Plan::find(files, change, &context.with_emit(&|_| {}), is_chosen)
}

/// Of mutants that a report holds, if their code is still there.
pub fn plan_again(mutants: &[MutantReport], context: &Context) -> Result<Plan> {
    let ids = HashSet::<&MutantId>::from_iter(mutants.iter().map(|it| &it.id));
    let files = whole_files(mutants.iter().map(|it| it.path.as_str()));
    plan(&files, None, context, &mut |it| ids.contains(&it.id))
}

pub fn whole_files<'a>(paths: impl Iterator<Item = &'a str>) -> Vec<ScopedFile> {
    let whole = |path: &str| ScopedFile {
        path: path.to_owned(),
        lines: LineSet::all(),
        named: true,
    };
    std::collections::BTreeSet::from_iter(paths)
        .into_iter()
        .map(whole)
        .collect()
}

/// A run that is cut short is `Error::Stopped`.
pub fn test(plan: &mut Plan, context: &Context) -> Result<()> {
    plan.find_suites(Mode::Run, context)?;
    match measure::measure(plan, context)? {
        true => Err(Error::Stopped),
        false => Ok(()),
    }
}

/// Without any test, nothing is reached.
pub fn test_even_without_tests(plan: &mut Plan, context: &Context) -> Result<()> {
    match test(plan, context) {
        Err(Error::Problem(problem)) if problem.lacks_tests => {
            (plan.sample.iter_mut()).for_each(|it| it.verdict = Some(Verdict::Unreached));
            Ok(())
        }
        result => result,
    }
}

/// Consumes the plan, whose packages hold on to their builds.
pub fn results(plan: Plan, context: &Context) -> Vec<MutantReport> {
    assemble::mutants(&plan, context.settings)
}
