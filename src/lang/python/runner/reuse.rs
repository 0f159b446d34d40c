//! Runs a trial in the worker's reused process, and replaces that when it is of no more use.

use std::time::{Duration, Instant};

use super::measurements::Measurements;
use super::paused::ForkPoint;
use super::probes::Probes;
use super::protocol::{Message, Request, RunConfig, Swap, Trial};
use super::session::{SessionEnd, Watch};
use super::worker::{ReusedProcess, Worker};
use crate::model::{Mutant, Result};
use crate::runner::RunRequest;

/// A process gathers garbage, so it is replaced after 2 s or 20 times its start-up time, whichever
/// is longer.
const SHORTEST_LIFE: Duration = Duration::from_secs(2);
const LIFE_IN_START_UPS: u32 = 20;

/// The request has one mutant, which has a probe.
pub fn run(
    worker: &mut Worker,
    measured: &Measurements,
    probes: &Probes,
    request: &RunRequest,
    watch: &mut Watch,
) -> Result<SessionEnd> {
    let (mutant, tests) = (request.mutants[0], request.tests.unwrap_or_default());
    let (Some(site), Some(probed)) = (probes.number(mutant), probes.with_own_probe(mutant)) else {
        return Ok(SessionEnd::Unusable);
    };
    let is_another = |it: &&ReusedProcess| it.last_mutant.as_ref() != Some(&mutant.id);
    let of_another = worker.reused.as_ref().filter(is_another);
    let mut trial = Trial {
        tests: tests.iter().map(|&it| &*measured.tests[it].name).collect(),
        path: worker.copy.locate(mutant.path()),
        swap: (!request.is_control).then(|| swap(worker, probes, &probed, mutant)),
        site,
        needs_first_state: of_another.is_some(),
    };
    if of_another.is_some_and(is_old) {
        worker.end_reuse()?;
    }
    let mut hits = Vec::new();
    let watch = &mut Watch {
        observe: &mut |message| {
            if let Message::Hits { sites, .. } = message {
                hits.clone_from(sites);
            }
        },
        limit: watch.limit,
        stop: watch.stop,
    };
    let mut end = run_once(worker, measured, mutant, &trial, watch)?;
    if end == SessionEnd::Stale {
        trial.needs_first_state = false;
        end = run_once(worker, measured, mutant, &trial, watch)?;
    }
    let is_usual = |&test: &usize| is_as_in_baseline(measured, probes, mutant, test, &hits);
    match end {
        SessionEnd::Ready(cost) if !request.is_control || tests.iter().all(is_usual) => {
            Ok(SessionEnd::Passed(cost))
        }
        SessionEnd::Failed { .. } if !request.is_control => Ok(end),
        _ => worker.end_reuse().map(|()| SessionEnd::Unusable),
    }
}

/// `edited` is the mutant, or it with a probe.
pub fn swap(worker: &Worker, probes: &Probes, edited: &Mutant, mutant: &Mutant) -> Swap {
    let unit = probes.outlines.unit(edited);
    Swap {
        path: worker.copy.locate(mutant.path()),
        line: *mutant.lines().start(),
        first_line: unit.first_line,
        blank_lines: unit.blank_lines,
        before: unit.before,
        after: unit.after,
    }
}

fn is_old(process: &ReusedProcess) -> bool {
    let life = LIFE_IN_START_UPS * process.start_up.unwrap_or_default();
    process.began.elapsed() > life.max(SHORTEST_LIFE)
}

fn run_once(
    worker: &mut Worker,
    measured: &Measurements,
    mutant: &Mutant,
    trial: &Trial,
    watch: &mut Watch,
) -> Result<SessionEnd> {
    if worker.reused.is_none() {
        worker.reused = start(worker, measured, watch)?;
    }
    let Some(process) = &mut worker.reused else {
        return Ok(SessionEnd::Unusable);
    };
    process.last_mutant = Some(mutant.id.clone());
    let end = match process.session.send(&Request::Trial { trial: Some(trial) }) {
        Ok(()) => process.session.follow(false, None, watch)?,
        Err(_) => SessionEnd::Unusable,
    };
    process.start_up.get_or_insert(process.began.elapsed());
    if let SessionEnd::Failed { exception, .. } = &end {
        worker.confinement.note_failure(|| exception.clone());
    }
    if !process.session.is_ready {
        worker.end_reuse()?;
    }
    Ok(end)
}

fn start(
    worker: &mut Worker,
    measured: &Measurements,
    watch: &mut Watch,
) -> Result<Option<ReusedProcess>> {
    if worker.reach(ForkPoint::Collected, measured.wall)? != ForkPoint::Collected {
        return Ok(None);
    }
    let (began, hits) = (Instant::now(), worker.hits.clone());
    let config = RunConfig {
        is_reused: true,
        clones: true,
        hits: Some(&hits),
        ..RunConfig::default()
    };
    let (session, end) = worker.launch(&ForkPoint::Collected, &config, watch)?;
    Ok(
        matches!(end, SessionEnd::Ready(_)).then_some(ReusedProcess {
            session,
            began,
            start_up: None,
            last_mutant: None,
        }),
    )
}

/// Whether a test has executed the same sites of the mutant's file. `hits` are ascending.
fn is_as_in_baseline(
    measured: &Measurements,
    probes: &Probes,
    mutant: &Mutant,
    test: usize,
    hits: &[usize],
) -> bool {
    let is_in_file = |&&site: &&usize| site < probes.count() && probes.path(site) == mutant.path();
    let was_executed = |&site: &usize| {
        let reach = &measured.reach[site];
        reach.at_import || reach.tests.binary_search(&test).is_ok()
    };
    let mut own = measured.tests[test].own_sites.iter().filter(is_in_file);
    hits.iter().filter(is_in_file).all(was_executed) && own.all(|it| hits.binary_search(it).is_ok())
}
