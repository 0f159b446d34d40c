//! Tests changed code that the usual build leaves out, in a build that has it.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::change::Change;
use super::plan::Plan;
use super::side_run;
use crate::lang::Context;
use crate::model::{Error, MutantId, MutantReport, Result, Verdict};
use crate::scope::ScopedFile;
use crate::settings::Settings;

/// Each is a build and a baseline of its own.
pub const MOST_BUILDS: usize = 8;

pub struct Build {
    /// Such as "with `--features a`".
    difference: String,
    package: String,
    settings: Settings,
    mutants: HashSet<MutantId>,
}

/// For the plan's `not_compiled` mutants.
pub fn builds(plan: &Plan) -> Vec<Build> {
    let mut by_reason = BTreeMap::<_, HashSet<_>>::new();
    for entry in &plan.sample {
        if let Some(Verdict::NotCompiled { detail }) = &entry.verdict {
            let mutants = by_reason.entry((entry.package, detail)).or_default();
            mutants.insert(entry.mutant.id.clone());
        }
    }
    let build = |((position, reason), mutants): ((usize, &String), _)| {
        let package = &plan.packages[position].package;
        let (difference, mut settings) = package.settings_to_compile(reason)?;
        settings.cache.clear = false;
        Some(Build {
            difference,
            package: package.name().to_owned(),
            settings,
            mutants,
        })
    };
    by_reason
        .into_iter()
        .filter_map(build)
        .take(MOST_BUILDS)
        .collect()
}

/// Gives `reports` the verdicts of these builds, where those build and pass.
pub fn measure(
    builds: Vec<Build>,
    files: &[ScopedFile],
    change: Option<&Change>,
    reports: &mut [MutantReport],
    context: &Context,
) -> Result<()> {
    for build in &builds {
        let Build {
            difference,
            package,
            mutants,
            ..
        } = build;
        let context = &context.with_settings(&build.settings);
        let mut plan = side_run::plan(files, change, context, &mut |it| {
            change.is_some() || mutants.contains(&it.id)
        })?;
        plan.sample.retain(|it| mutants.contains(&it.mutant.id));
        match side_run::test(&mut plan, context) {
            Ok(()) => context.notice(format!(
                "The usual build of {package} leaves out changed code, so that is tested {difference}."
            )),
            Err(Error::Stopped) => return Err(Error::Stopped),
            Err(Error::Problem(problem)) => {
                context.notice(format!(
                    "Changed code of {package} stays unmeasured, because {difference}, {}.",
                    problem.cause
                ));
                continue;
            }
        }
        let results = side_run::results(plan, context).into_iter();
        let mut results = HashMap::<_, _>::from_iter(results.map(|it| (it.id.clone(), it)));
        for mutant in reports.iter_mut().filter(|it| mutants.contains(&it.id)) {
            if let Some(result) = results.remove(&mutant.id) {
                *mutant = result;
            }
        }
    }
    Ok(())
}
