//! Takes verdicts from the cache, has the others tested, and stores those.

use super::execute;
use super::key::Keys;
use super::plan::Plan;
use crate::lang::Context;
use crate::model::Result;
use crate::scope;
use crate::settings::Retest;
use crate::store::{Cache, Known};

/// Gives each sampled mutant its verdict, and says whether the run was cut short.
pub fn measure(plan: &mut Plan, context: &Context) -> Result<bool> {
    let settings = context.settings;
    if settings.cache.clear {
        Cache::clear(&settings.project)?;
    }
    if !settings.cache.enabled || plan.sample.is_empty() {
        return execute::run(plan, &Cache::default(), context);
    }
    if is_tracked(context) {
        context.notice(
            "Git tracks the cache in .fang, so anyone may have edited it, and it is not used. \
             Take it out with `git rm -r --cached .fang`.",
        );
        return execute::run(plan, &Cache::default(), context);
    }
    let cache = Cache::load(&settings.project);
    let keys = Keys::of(plan, &cache, context)?;
    let is_named = matches!(settings.scope.retest, Some(Retest::Named(_)));
    for entry in plan.sample.iter_mut().filter(|_| !is_named) {
        if let Some(known) = cache.known(&entry.mutant.id, &keys.of_mutant(entry)) {
            (entry.verdict, entry.explanation) =
                (Some(known.verdict.clone()), known.explanation.clone());
            entry.cached = true;
        }
    }
    let result = execute::run(plan, &cache, context);
    let keys = keys.after(plan, &cache, context)?;
    if keys.inputs_have_changed() {
        context.notice("Files changed during the run, so its verdicts are not cached.");
    } else if plan.sample.iter().any(|entry| entry.verdict.is_some()) {
        let verdicts = plan.sample.iter().filter_map(|entry| {
            let verdict = entry.verdict.clone()?;
            if plan.packages[entry.package].leaves_tests_out && verdict.status().is_undetected() {
                return None;
            }
            let explanation = entry.explanation.clone();
            let known = Known {
                verdict,
                explanation,
            };
            Some((entry.mutant.id.clone(), keys.of_mutant(entry), known))
        });
        if let Err(error) = Cache::save(&settings.project, verdicts, keys.notes.clone()) {
            context.notice(format!("The verdicts are not cached: {error}."));
        }
    }
    result
}

/// A link in place of the folder counts too, since it could lead to any tracked file.
fn is_tracked(context: &Context) -> bool {
    let tracked = scope::tracked_files(&context.settings.project, &context.stop);
    tracked.is_some_and(|files| files.iter().any(|file| Cache::rests_on(file)))
}
