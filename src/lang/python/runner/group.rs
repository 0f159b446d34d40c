//! Runs the whole suite against several survivors, and tells which of them that run speaks for.

use super::probes::Probes;
use super::whole::WholeSuite;
use super::worker::{Place, Worker};
use crate::lang::GroupRun;
use crate::model::{Mutant, Operator, Result};

/// `probed` are the sites of the suite's baseline.
pub fn confirm<'a>(
    suite: &WholeSuite,
    probed: &Probes<'a>,
    worker: &mut Worker,
    group: &[&'a Mutant],
) -> Result<GroupRun> {
    let is_reached = |mutant: &Mutant| {
        let reach = probed
            .number(mutant)
            .map(|site| &suite.baseline.reach[site]);
        reach.is_none_or(|reach| reach.at_import || !reach.tests.is_empty())
    };
    let is_bystander = |other: &&Mutant| {
        let mut neighbours = group.iter().filter(|member| member.path() == other.path());
        is_reached(other)
            && neighbours.clone().next().is_some()
            && neighbours.all(|member| !member.shares_code_with(other))
    };
    let bystanders = Vec::from_iter(probed.sites.iter().copied().filter(is_bystander));
    let from = suite.reach(worker, Place::Project)?;
    let probes = Probes::of(probed.outlines, &[group, &bystanders].concat());
    probes.install(worker, group)?;
    let hits = worker.hits.clone();
    let verdict = suite.judge(worker, from, Some(&hits))?;
    let hits = probes.hits(worker)?;
    let has_run = |mutant: &Mutant| probes.number(mutant).is_some_and(|site| hits[site]);
    let switched_off = Vec::from_iter(bystanders.into_iter().filter(|other| !has_run(other)));
    // The code that one edit switches off may be the very code that would expose another.
    let is_exposed = |member: &Mutant| {
        let is_beside = |other: &&Mutant| other.change.region == member.change.region;
        switched_off.is_empty()
            || switched_off.iter().any(is_beside)
            || member.change.operator == Operator::Statement
    };
    let counts = |member: &&Mutant| !is_reached(member) || (has_run(member) && is_exposed(member));
    Ok(GroupRun::of(verdict, group.iter().map(counts).collect()))
}
