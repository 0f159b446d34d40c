//! Shows which code has executed in a run with several edits.

use std::collections::HashMap;

use super::measurements::Measurements;
use super::probes::Probes;
use crate::model::Mutant;
use crate::runner::GroupCoverage;

/// At the members' sites, and at the other sites of their files that the baseline executed.
pub fn probes<'a>(
    measured: &Measurements,
    probed: &Probes<'a>,
    group: &[&'a Mutant],
) -> Probes<'a> {
    let mut by_file = HashMap::<_, Vec<_>>::new();
    for member in group {
        by_file.entry(member.path()).or_default().push(member);
    }
    let is_bystander = |other: &&Mutant| {
        let tests = measured.covering(probed, other);
        by_file.get(other.path()).is_some_and(|neighbours| {
            tests.is_none_or(|it| !it.is_empty())
                && !neighbours.iter().any(|it| it.shares_code_with(other))
        })
    };
    let bystanders = Vec::from_iter(probed.sites.iter().copied().filter(is_bystander));
    Probes::of(probed.outlines, &[group, &bystanders].concat())
}

/// `hits` are those of each share of the run.
pub fn coverage(probes: &Probes, group: &[&Mutant], hits: &[Vec<bool>]) -> GroupCoverage {
    let is_hit = |site: usize| hits.iter().any(|share| share[site]);
    let has_run = |mutant: &Mutant| probes.number(mutant).is_some_and(is_hit);
    let is_member = |site: &Mutant| group.iter().any(|it| it.id == site.id);
    let lost = probes
        .sites
        .iter()
        .filter(|it| !has_run(it) && !is_member(it));
    GroupCoverage {
        executed: group.iter().map(|it| has_run(it)).collect(),
        lost: lost.map(|it| it.change.region.clone()).collect(),
    }
}
