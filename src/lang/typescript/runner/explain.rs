//! Runs the tests once more without any mutant, and compares each survivor's value with the original's.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use super::baseline::{Measured, whole_file};
use super::pool::WorkerPool;
use super::protocol::{OBSERVE, Observation, Reuse, Run, Status};
use crate::model::{Difference, Evidence, Explanation, Mutant, Operator, Result, Site};
use crate::runner::Undetected;
use crate::runner::baseline::SourceText;
use crate::runner::workers::share_out;

/// A file gets this long, and 20 times its time in the baseline.
const TIME_TO_OBSERVE: Duration = Duration::from_secs(10);

/// By site and mutant, each observation with its file.
type Seen = HashMap<(usize, usize), Vec<(usize, Observation)>>;

pub fn run(
    pool: &WorkerPool,
    measured: &Measured,
    undetected: &[Undetected],
) -> Result<Vec<Explanation>> {
    let switches = pool.switches();
    let observed = undetected.iter().filter_map(|it| {
        let (site, _) = switches.switch(it.mutant)?;
        switches.sites[site].shows(it.mutant).then_some(site)
    });
    let sites = BTreeSet::from_iter(observed);
    let active = Vec::from_iter(sites.iter().map(|&it| (it, OBSERVE)));
    let files = Vec::from_iter(BTreeSet::from_iter(
        sites.iter().flat_map(|&it| measured.files_covering(it)),
    ));
    let left_out = measured.baseline.constraints.left_out();
    let observe = |worker, &number: &usize| {
        let file = &measured.files[number];
        let usual = measured.baseline.tests[file.tests.clone()]
            .iter()
            .map(|it| it.cost.wall)
            .sum::<Duration>();
        let limit = Some(TIME_TO_OBSERVE + 20 * (usual + measured.time_to_start));
        pool.with_worker(worker, |worker| {
            pool.hold(worker, SourceText::Instrumented)?;
            let run = |reuse| Run {
                active: &active,
                reuse,
                ..whole_file(pool, &file.file, &file.name, &left_out)
            };
            let result = pool.run_file(worker, &run(Reuse::AsItIs), limit)?;
            let usual = measured.tests[file.tests.clone()]
                .iter()
                .flat_map(|it| &it.sites)
                .chain(&file.sites);
            let hit = BTreeSet::from_iter(&result.rest.sites);
            match result.status == Status::Passed
                && usual
                    .filter(|it| sites.contains(it))
                    .all(|it| hit.contains(it))
            {
                true => Ok(result),
                false => pool.run_file(worker, &run(Reuse::AsNew), limit),
            }
        })
    };
    let results = share_out(&files, measured.baseline.constraints.workers, observe)?;
    let mut seen = Seen::new();
    for (&file, result) in files
        .iter()
        .zip(results)
        .filter(|it| it.1.status == Status::Passed)
    {
        for it in result.observations {
            seen.entry((it.site, it.mutant))
                .or_default()
                .push((file, it));
        }
    }
    Ok(undetected
        .iter()
        .map(|it| explain(pool, measured, &seen, it.mutant))
        .collect())
}

fn explain(pool: &WorkerPool, measured: &Measured, seen: &Seen, mutant: &Mutant) -> Explanation {
    let switches = pool.switches();
    let Some(switch @ (number, _)) = switches.switch(mutant) else {
        return Explanation::unknown("the edit can only be made in the source itself");
    };
    if !measured.has_run(number) {
        let untaken = switches.untaken(mutant, |it| measured.has_run(it));
        return Explanation {
            evidence: Evidence::Unreached { untaken },
            tests: Vec::new(),
        };
    }
    let (site, name) = (&switches.sites[number], |test: usize| {
        measured.baseline.tests[test].id.name.clone()
    });
    let (observed, found) = (
        mutant.rewrite(site.span),
        seen.get(&switch).map_or(&[][..], Vec::as_slice),
    );
    let names = |(file, it): &(usize, Observation)| {
        let tests = measured.files[*file].tests.clone();
        Vec::from_iter(
            tests
                .filter(|&test| {
                    measured.tests[test]
                        .position
                        .is_some_and(|at| it.tests.contains(&at))
                })
                .map(name),
        )
    };
    let covering = || {
        Vec::from_iter(
            measured
                .covering(number)
                .into_iter()
                .take(Explanation::MOST_TESTS)
                .map(name),
        )
    };
    let differing = found.iter().filter(|it| it.1.difference.is_some());
    if let Some((from, to)) = found.iter().find_map(|it| it.1.difference.clone()) {
        let difference = Difference::Value { from, to };
        return Explanation {
            evidence: Evidence::NotAsserted {
                observed,
                difference,
            },
            tests: differing.flat_map(names).collect(),
        };
    }
    let is_whole = found.len() == BTreeSet::from_iter(measured.files_covering(number)).len();
    let evidence = match found
        .iter()
        .map(|it| &it.1)
        .min_by(|a, b| a.distance.total_cmp(&b.distance))
    {
        Some(nearest) if is_whole => {
            let operands = site
                .observable
                .and_then(|it| it.operands)
                .into_iter()
                .flatten();
            let values = nearest
                .closest
                .clone()
                .into_iter()
                .flat_map(<[String; 2]>::from);
            let closest = operands
                .map(|it| mutant.source.slice(it).to_owned())
                .zip(values);
            Evidence::NeverDiffered {
                observed,
                evaluations: found.iter().map(|it| it.1.evaluations).sum(),
                closest: closest.filter(|(code, value)| code != value).collect(),
            }
        }
        _ if site.shows(mutant) => {
            Explanation::unknown("the code ran where fang could not observe it").evidence
        }
        _ if matches!(&*mutant.change.replacement, "[]" | "{}")
            && mutant.change.operator == Operator::Constant =>
        {
            Evidence::NotAsserted {
                observed,
                difference: Difference::Value {
                    from: None,
                    to: None,
                },
            }
        }
        _ if matches!(mutant.change.site, Site::Statement(_)) => Evidence::NotAsserted {
            observed,
            difference: Difference::Skipped,
        },
        _ => {
            Explanation::unknown("the code may have effects, so it was not evaluated twice")
                .evidence
        }
    };
    Explanation {
        evidence,
        tests: covering(),
    }
}
