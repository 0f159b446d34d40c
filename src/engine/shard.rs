//! Splits one sample between machines.

mod tree;

use std::collections::HashSet;

use super::plan::Plan;
use crate::lang::Context;
use crate::model::{Mutant, MutantId, Result, ShardReport};
use crate::settings::{Settings, Shard};

/// Narrows the plan to one shard, and leaves the order of running as it is.
pub fn keep(plan: &mut Plan, shard: Shard, context: &Context) -> Result<ShardReport> {
    let sampled = by_position(plan.sample.iter().map(|entry| &entry.mutant));
    let ignored = by_position(plan.ignored.iter());
    let report = ShardReport {
        index: shard.index,
        count: shard.count,
        total_mutants: sampled.len() + ignored.len(),
        plan: digest(plan, [&sampled, &ignored], context.settings),
        tree: Some(tree::digest(context)?),
    };
    // Neighbours cost about the same, so dealing them out in turn gives each shard an equal load.
    let dealt = sampled.into_iter().chain(ignored);
    let own: HashSet<_> = dealt.skip(shard.index - 1).step_by(shard.count).collect();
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
fn digest(plan: &Plan, ids: [&[MutantId]; 2], settings: &Settings) -> String {
    let mut hasher = blake3::Hasher::new();
    for (source, in_scope) in plan.packages.iter().flat_map(|package| &package.files) {
        let text = blake3::hash(source.text.as_bytes());
        hasher.update(format!("{:?}", (&source.path, in_scope, text)).as_bytes());
    }
    let testing = &settings.testing;
    let tests = (
        &testing.tests,
        &testing.command,
        &testing.skip,
        &testing.args,
        testing.confirm,
    );
    hasher.update(format!("{:?}", (ids, tests, &settings.cargo)).as_bytes());
    hasher.finalize().to_hex()[..16].to_owned()
}
