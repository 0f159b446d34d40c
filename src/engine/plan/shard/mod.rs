//! Splits one sample between machines.

mod tree;

use std::collections::HashSet;

use super::Plan;
use crate::lang::Context;
use crate::model::{Mutant, MutantId, Result, ShardReport};
use crate::settings::{Settings, Shard};
use crate::store::Key;

/// Narrows the plan to one shard, and leaves the order of running as it is.
pub fn keep(plan: &mut Plan, shard: Shard, context: &Context) -> Result<ShardReport> {
    let is_listed = |it: &&Mutant| !it.checks_function();
    let sampled = by_position(plan.sample.iter().map(|it| &it.mutant).filter(is_listed));
    let ignored = by_position(plan.ignored.iter().filter(is_listed));
    let checks = by_position(plan.mutants().filter(|it| it.checks_function()));
    let report = ShardReport {
        index: shard.index,
        count: shard.count,
        total_mutants: sampled.len() + ignored.len(),
        plan: digest(plan, [&sampled, &ignored, &checks], context.settings),
        tree: Some(tree::digest(context)?),
    };
    // Neighbours cost about the same, so dealing them out in turn gives each shard an equal load.
    let dealt = sampled.iter().chain(&ignored).chain(&checks);
    let own: HashSet<_> = dealt.skip(shard.index - 1).step_by(shard.count).collect();
    let others = HashSet::<_>::from_iter(checks.iter().filter(|it| !own.contains(it)));
    (plan.change.functions).retain(|it| it.undo.as_ref().is_none_or(|it| !others.contains(it)));
    plan.sample.retain(|entry| own.contains(&entry.mutant.id));
    plan.ignored.retain(|mutant| own.contains(&mutant.id));
    Ok(report)
}

fn by_position<'a>(mutants: impl Iterator<Item = &'a Mutant>) -> Vec<MutantId> {
    let mut mutants = Vec::from_iter(mutants);
    mutants.sort_by_key(|mutant| (mutant.path(), mutant.change.span, &mutant.id));
    Vec::from_iter(mutants.into_iter().map(|mutant| mutant.id.clone()))
}

/// Holds nothing that differs between machines, such as an interpreter's path.
fn digest(plan: &Plan, ids: [&[MutantId]; 3], settings: &Settings) -> String {
    let files = plan.packages.iter().flat_map(|package| &package.files);
    let files =
        Vec::from_iter(files.map(|(source, in_scope)| (&source.path, in_scope, &source.text)));
    let testing = &settings.testing;
    let tests = (
        &testing.tests,
        &testing.command,
        &testing.skip,
        &testing.args,
        testing.confirm,
    );
    Key::of(&(files, ids, tests, settings.of_languages())).shortened(16)
}
