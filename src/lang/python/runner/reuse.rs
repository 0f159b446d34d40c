//! Runs a trial in the worker's reused process, and replaces that when it is of no more use.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::measurements::Measurements;
use super::paused::ForkPoint;
use super::probes::Probes;
use super::protocol::{Message, Request, RunConfig, Swap, Trial};
use super::session::{Session, SessionEnd, Watch};
use super::worker::Worker;
use crate::model::{Mutant, MutantId, Result};
use crate::runner::{IdleProcesses, Limit, RunRequest};
use crate::sandbox::Stop;

/// A process gathers garbage, so it is replaced after 2 s or 20 times its start-up time, whichever
/// is longer.
const SHORTEST_LIFE: Duration = Duration::from_secs(2);
const LIFE_IN_START_UPS: u32 = 20;

/// A process gets this long to tear down its fixtures.
const TIME_TO_END: Duration = Duration::from_secs(30);

/// A process that runs the trials of one mutant after another.
struct ReusedProcess {
    session: Session,
    /// The root of its copy, which tells the suites of one worker apart.
    root: PathBuf,
    began: Instant,
    /// What its first trial took, with the set-up of its fixtures.
    start_up: Option<Duration>,
    last_mutant: MutantId,
    stop: Stop,
}

/// The request has one mutant, which has a probe.
pub fn run(
    worker: &mut Worker,
    idle: &IdleProcesses,
    measured: &Measurements,
    probes: &Probes,
    request: &RunRequest,
    watch: &mut Watch,
) -> Result<SessionEnd> {
    let (mutant, tests) = (request.mutants[0], request.tests.unwrap_or_default());
    let (Some(site), Some(probed)) = (probes.number(mutant), probes.with_own_probe(mutant)) else {
        return Ok(SessionEnd::Unusable);
    };
    let number = worker.copy.worker();
    let mut kept = idle.take::<ReusedProcess>(number);
    kept.take_if(|it| it.root != worker.copy.root());
    kept.take_if(|it| it.last_mutant != mutant.id && it.is_old());
    let names = Vec::from_iter(tests.iter().map(|&it| &*measured.tests[it].name));
    let edit = (!request.is_control).then_some(&mutant.id);
    let needs_first_state = worker.first_runs.lack(edit, &names);
    kept.take_if(|_| needs_first_state && has_new_files(worker));
    let first = names.first().copied().filter(|_| needs_first_state);
    let mut trial = Trial {
        tests: names,
        direct_calls: measured.direct_calls(request),
        path: worker.copy.locate(mutant.path()),
        swap: (!request.is_control).then(|| swap(worker, probes, &probed, mutant)),
        site,
        needs_first_state: needs_first_state && kept.is_some(),
    };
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
    let (mut process, end) = loop {
        if kept.is_none() {
            kept = ReusedProcess::start(worker, measured, mutant, watch)?;
        }
        let Some(mut process) = kept.take() else {
            return Ok(SessionEnd::Unusable);
        };
        match process.run(&trial, watch)? {
            SessionEnd::Stale => trial.needs_first_state = false,
            end => break (process, end),
        }
    };
    let is_usual = |&test: &usize| is_as_in_baseline(measured, probes, mutant, test, &hits);
    let end = match end {
        // Whatever a mutant has left running must not go on beside other runs.
        _ if !process.session.is_ready => return Ok(SessionEnd::Unusable),
        SessionEnd::Ready(cost) if !request.is_control || tests.iter().all(is_usual) => {
            if let Some(test) = first.filter(|_| request.is_control) {
                worker.first_runs.note_control(test);
            }
            SessionEnd::Passed(cost)
        }
        SessionEnd::Failed {
            ref test,
            ref exception,
            ..
        } if !request.is_control => {
            if first == Some(test) {
                worker.first_runs.note_failure(&mutant.id, test);
            }
            worker.confinement.note_failure(|| exception.clone());
            end
        }
        _ => return Ok(SessionEnd::Unusable),
    };
    process.last_mutant.clone_from(&mutant.id);
    idle.keep(number, process);
    Ok(end)
}

/// Whether the trials have changed any file, but for the folders that pytest gives each test anew.
fn has_new_files(worker: &mut Worker) -> bool {
    let is_per_test = |path: &Path| {
        (path.file_name()).is_some_and(|it| it.as_encoded_bytes().starts_with(b"pytest-of-"))
    };
    let paused = worker.paused.at(&ForkPoint::Collected);
    paused.is_none_or(|it| !worker.copy.has_only(&it.fs_changes, is_per_test))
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

impl ReusedProcess {
    fn start(
        worker: &mut Worker,
        measured: &Measurements,
        mutant: &Mutant,
        watch: &mut Watch,
    ) -> Result<Option<Self>> {
        worker.clean()?;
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
        Ok(matches!(end, SessionEnd::Ready(_)).then(|| Self {
            session,
            root: worker.copy.root().to_owned(),
            began,
            start_up: None,
            last_mutant: mutant.id.clone(),
            stop: watch.stop.clone(),
        }))
    }

    fn run(&mut self, trial: &Trial, watch: &mut Watch) -> Result<SessionEnd> {
        let end = match self.session.send(&Request::Trial { trial: Some(trial) }) {
            Ok(()) => self.session.follow(false, None, watch)?,
            Err(_) => SessionEnd::Unusable,
        };
        self.start_up.get_or_insert(self.began.elapsed());
        Ok(end)
    }

    fn is_old(&self) -> bool {
        let life = LIFE_IN_START_UPS * self.start_up.unwrap_or_default();
        self.began.elapsed() > life.max(SHORTEST_LIFE)
    }
}

/// Its fixtures may hold things outside the copy, so it is asked to end before it is killed.
impl Drop for ReusedProcess {
    fn drop(&mut self) {
        let watch = &mut Watch {
            limit: &|_| Limit {
                total: Some(TIME_TO_END),
                ..Limit::default()
            },
            observe: &mut |_| {},
            stop: &self.stop,
        };
        if !self.session.is_stuck && self.session.send(&Request::Trial { trial: None }).is_ok() {
            let _ = self.session.follow(false, None, watch);
        }
    }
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
