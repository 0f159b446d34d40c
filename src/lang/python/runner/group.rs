//! Runs the whole suite against several survivors, and tells which of them that run speaks for.

use std::collections::{HashMap, HashSet};

use super::probes::Probes;
use super::protocol::RunConfig;
use super::whole::{WholeSuite, first_detection};
use super::worker::ForkPoint;
use crate::lang::GroupRun;
use crate::lang::refusal::unless_refused;
use crate::model::{Mutant, Operator, Result};

/// `probed` are the sites of the suite's baseline.
pub fn confirm<'a>(
    suite: &WholeSuite,
    probed: &Probes<'a>,
    worker: usize,
    group: &[&'a Mutant],
) -> Result<GroupRun> {
    let is_reached = |mutant: &Mutant| {
        let tests = suite.baseline.reaching(probed, mutant);
        tests.is_none_or(|tests| !tests.is_empty())
    };
    let mut by_file = HashMap::<_, Vec<_>>::new();
    for member in group {
        by_file.entry(member.path()).or_default().push(member);
    }
    let is_bystander = |other: &&Mutant| {
        by_file.get(other.path()).is_some_and(|neighbours| {
            is_reached(other) && !neighbours.iter().any(|it| it.shares_code_with(other))
        })
    };
    let bystanders = Vec::from_iter(probed.sites.iter().copied().filter(is_bystander));
    let probes = Probes::of(probed.outlines, &[group, &bystanders].concat());
    let clones = group
        .iter()
        .all(|it| suite.baseline.reaching(probed, it).is_some());
    let shares = suite.shared_out(worker, |worker, config| {
        let from = suite.reach(worker, ForkPoint::Project)?;
        probes.install(worker, group)?;
        let hits = worker.hits.clone();
        let hits = Some(hits.as_path());
        let verdict = suite.judge(
            worker,
            from,
            &RunConfig {
                hits,
                clones,
                ..config
            },
        )?;
        let verdict = unless_refused(verdict, worker.confinement.take_refusal());
        Ok((verdict, probes.hits(worker)?))
    })?;
    let (verdicts, hits): (Vec<_>, Vec<_>) = shares.into_iter().unzip();
    let is_hit = |site: usize| hits.iter().any(|share| share[site]);
    let has_run = |mutant: &Mutant| probes.number(mutant).is_some_and(is_hit);
    let switched_off = bystanders.into_iter().filter(|other| !has_run(other));
    let switched_off: HashSet<_> = switched_off.map(|other| &other.change.region).collect();
    // The code that one edit switches off may be the very code that would expose another.
    let is_exposed = |member: &Mutant| {
        switched_off.is_empty()
            || switched_off.contains(&member.change.region)
            || member.change.operator == Operator::Statement
    };
    let counts = |member: &&Mutant| !is_reached(member) || (has_run(member) && is_exposed(member));
    Ok(GroupRun::of(
        first_detection(verdicts),
        group.iter().map(counts).collect(),
    ))
}
