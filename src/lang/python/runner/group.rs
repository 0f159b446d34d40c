//! Shows which code has executed in a run with several edits.

use std::collections::HashSet;

use super::measurements::Measurements;
use super::probes::Probes;
use crate::model::{Claims, Mutant};
use crate::runner::GroupCoverage;

/// At the members' sites, and at the other sites of their files that the baseline executed.
pub fn probes<'a>(
    measured: &Measurements,
    probed: &Probes<'a>,
    group: &[&'a Mutant],
) -> Probes<'a> {
    let mut claims = Claims::default();
    for member in group {
        claims.add(member.path(), probed.claim(member));
    }
    let is_bystander = |other: &&Mutant| {
        claims.has_file(other.path())
            && claims.is_free(other.path(), probed.claim(other))
            && measured
                .covering(probed, other)
                .is_none_or(|it| !it.is_empty())
    };
    let bystanders = Vec::from_iter(probed.sites.iter().copied().filter(is_bystander));
    Probes::of(probed.outlines, &[group, &bystanders].concat())
}

/// `probes` are those of the function above.
pub fn coverage(
    probes: &Probes,
    group: &[&Mutant],
    has_run: impl Fn(&Mutant) -> bool,
) -> GroupCoverage {
    let members = HashSet::<_>::from_iter(group.iter().map(|it| &it.id));
    let lost = probes
        .sites
        .iter()
        .filter(|it| !has_run(it) && !members.contains(&it.id));
    GroupCoverage {
        executed: group.iter().map(|it| has_run(it)).collect(),
        lost: lost.map(|it| it.change.region.clone()).collect(),
    }
}
