//! Runs tests in processes that host fang's runtime, forked from as late a point as the mutant allows.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::measurements::Measurements;
use super::paused::ForkPoint;
use super::pool::WorkerPool;
use super::probes::Probes;
use super::protocol::RunConfig;
use super::session::{SessionEnd, Watch};
use super::worker::Worker;
use super::{explain, group, import_users, reload, reuse, slow_routes};
use crate::model::{Explanation, Mutant, MutantId, Result, Span};
use crate::runner::workers::side_by_side;
use crate::runner::{
    Activation, Attempt, Baseline, Capabilities, Collected, Cost, Coverage, EngineKind, Failure,
    FailureKind, Outcome, RunRequest, RunResult, SlowRoute, TestId, TestRunner, Undetected, Users,
};
use crate::sandbox::Exit;

pub struct HostedRunner<'a> {
    pool: Arc<WorkerPool<'a>>,
    measured: Measurements,
    /// The sites of the baseline. The plain engine has none.
    probes: Arc<Probes<'a>>,
    import_users: HashMap<&'a MutantId, Users>,
    engine: EngineKind,
    baseline: Baseline,
}

impl<'a> HostedRunner<'a> {
    pub fn new(
        pool: Arc<WorkerPool<'a>>,
        measured: Measurements,
        probes: Arc<Probes<'a>>,
        mutants: &[&'a Mutant],
        engine: EngineKind,
    ) -> Self {
        Self {
            baseline: measured.baseline(&pool),
            import_users: match engine {
                EngineKind::Fast => import_users::find(&pool, &measured, &probes, mutants),
                EngineKind::Plain => HashMap::new(),
            },
            pool,
            measured,
            probes,
            engine,
        }
    }

    /// One worker's part of a run, with the hits of `group_probes`.
    fn run_share(
        &self,
        worker: &mut Worker,
        request: &RunRequest,
        part: Option<(usize, usize)>,
        group_probes: Option<&Probes>,
    ) -> Result<(RunResult, Vec<bool>)> {
        let limit = |test: Option<&str>| (request.limit)(self.measured.usual_cost(test));
        let watch = &mut Watch {
            limit: &limit,
            observe: &mut |_| {},
            stop: &self.pool.context.stop,
        };
        let name = |&test: &usize| self.measured.tests[test].name.as_str();
        let hits = worker.hits.clone();
        let runs_in_tests = |it: &&Mutant| self.measured.covering(&self.probes, it).is_some();
        let config = || RunConfig {
            tests: request.tests.map(|it| it.iter().map(name).collect()),
            direct_calls: self.measured.direct_calls(request),
            left_out: request.left_out.iter().map(|it| &*it.name).collect(),
            clones: request.mutants.iter().all(runs_in_tests),
            hits: group_probes.map(|_| hits.as_path()),
            part,
            ..RunConfig::default()
        };
        worker.paused.retire_edits_but(&request.mutants[0].id);
        // A worker that has replaced a failed one has run no baseline.
        if worker.probes.is_empty() {
            worker.probes = self.probes.edits(&hits, &[]);
            super::probes::clear_hits(worker, self.probes.count())?;
        }
        let (end, from) = match request.activation {
            Activation::Reuse => {
                let end = reuse::run(
                    worker,
                    &self.pool.context.idle,
                    &self.measured,
                    &self.probes,
                    request,
                    watch,
                )?;
                (end, ForkPoint::Collected)
            }
            Activation::Live => self.run_swapped(worker, request, config(), watch)?,
            Activation::Reload => self.run_reloaded(worker, request, config(), watch)?,
            Activation::Edit => self.run_edited(worker, request, config(), group_probes, watch)?,
        };
        if let SessionEnd::Broken { within, .. } = &end {
            worker.last_failed_import.clone_from(within);
        }
        let mut result = RunResult::from(match end {
            // Some libraries crash only in a fork that follows their import.
            SessionEnd::Died {
                exit: Exit::Signal(_),
                ..
            } if request.activation != Activation::Edit => Outcome::Unusable,
            _ => self.outcome(&end),
        });
        result.refusal = worker.confinement.take_refusal();
        if let SessionEnd::Passed(cost) = end {
            let has_collected = matches!(from, ForkPoint::Collected | ForkPoint::Reloaded(_));
            result.cost = match has_collected || request.tests.is_none() {
                true => cost,
                false => cost.beyond(self.measured.start_up),
            };
        }
        let hits = group_probes.map(|it| it.hits(worker)).transpose()?;
        Ok((result, hits.unwrap_or_default()))
    }

    /// The unedited process to fork from. A control that is tried again gets a new one.
    fn fork_point(
        &self,
        worker: &mut Worker,
        request: &RunRequest,
        point: ForkPoint,
    ) -> Result<ForkPoint> {
        if request.is_control && request.attempt == Attempt::Retry {
            worker.paused.retire(&point);
        }
        worker.reach(point, self.measured.wall)
    }

    /// Puts the edit into functions that are already imported.
    fn run_swapped(
        &self,
        worker: &mut Worker,
        request: &RunRequest,
        config: RunConfig,
        watch: &mut Watch,
    ) -> Result<(SessionEnd, ForkPoint)> {
        let from = self.fork_point(worker, request, ForkPoint::Collected)?;
        let mutant = request.mutants[0];
        // Code that runs at import needs one in any case.
        let note_route = |route: Option<SlowRoute>| {
            let runs_in_tests = self.measured.covering(&self.probes, mutant).is_some();
            self.note_route(mutant, route.filter(|_| runs_in_tests));
        };
        if from != ForkPoint::Collected {
            note_route(slow_routes::of_obstacle(&worker.paused));
            return Ok((SessionEnd::Unusable, from));
        }
        let swap = (!request.is_control).then(|| reuse::swap(worker, &self.probes, mutant, mutant));
        // Child processes and modules that are imported later read the file.
        worker.apply(request.edits())?;
        let config = RunConfig {
            swap: swap.as_ref(),
            rechecks: request.rechecks,
            ..config
        };
        let end = worker.run(&from, &config, watch)?;
        note_route((end == SessionEnd::Rewritten).then(slow_routes::of_rewritten_code));
        Ok((end, from))
    }

    fn note_route(&self, mutant: &Mutant, route: Option<SlowRoute>) {
        if let Some(route) = route {
            self.pool
                .slow_routes
                .lock()
                .insert(mutant.id.clone(), route);
        }
    }

    fn run_reloaded(
        &self,
        worker: &mut Worker,
        request: &RunRequest,
        config: RunConfig,
        watch: &mut Watch,
    ) -> Result<(SessionEnd, ForkPoint)> {
        let mutant = request.mutants[0];
        let early = match self.measured.run_before_import.contains(mutant.path()) {
            true => ForkPoint::Project,
            false => ForkPoint::Before(mutant.path().to_owned()),
        };
        let early = self.fork_point(worker, request, early)?;
        if early == ForkPoint::Fresh {
            self.note_route(mutant, slow_routes::of_obstacle(&worker.paused));
        }
        reload::run(worker, &self.measured, early, request, config, watch)
    }

    /// Runs the tests as the baseline did, against real edits.
    fn run_edited(
        &self,
        worker: &mut Worker,
        request: &RunRequest,
        config: RunConfig,
        group_probes: Option<&Probes>,
        watch: &mut Watch,
    ) -> Result<(SessionEnd, ForkPoint)> {
        let is_reference = self.engine == EngineKind::Plain && request.tests.is_none();
        let from = match is_reference || request.attempt == Attempt::Retry {
            true => ForkPoint::Fresh,
            false => self.fork_point(worker, request, ForkPoint::Project)?,
        };
        match group_probes {
            Some(probes) => probes.install(worker, request.edits())?,
            None => worker.apply(request.edits())?,
        }
        let mut end = worker.run(&from, &config, watch)?;
        let has_failed = matches!(end, SessionEnd::Failed { .. } | SessionEnd::Broken { .. });
        if has_failed && config.clones && self.pool.databases.are_in_use() {
            // A migration may do more than a copy of its database shows.
            end = worker.run(
                &from,
                &RunConfig {
                    clones: false,
                    ..config
                },
                watch,
            )?;
        }
        Ok((end, from))
    }

    fn outcome(&self, end: &SessionEnd) -> Outcome {
        let (kind, test) = match end {
            SessionEnd::Passed(_) => return Outcome::Passed,
            // A test may end the process with status 0, which only a whole run can judge.
            SessionEnd::Died {
                exit: Exit::Code(0),
                ..
            }
            | SessionEnd::Paused { .. }
            | SessionEnd::Ready(_)
            | SessionEnd::Stale
            | SessionEnd::Rewritten
            | SessionEnd::Unusable => {
                return Outcome::Unusable;
            }
            SessionEnd::Failed {
                test, exception, ..
            } if exception == "MemoryError" => (
                FailureKind::Crash(format!("{test} ran out of memory")),
                Some(test),
            ),
            SessionEnd::Failed { test, .. } => (FailureKind::Test, Some(test)),
            SessionEnd::Broken { detail, .. } => (FailureKind::Crash(detail.clone()), None),
            SessionEnd::Died { exit, test } => (FailureKind::of_crash(*exit), test.as_ref()),
            SessionEnd::Runaway { test, .. } => (FailureKind::Runaway, test.as_ref()),
            SessionEnd::Hung { test } => (FailureKind::Wait, test.as_ref()),
        };
        Outcome::Failed(Failure {
            kind,
            tests: test.map(TestId::named).into_iter().collect(),
            selection: test.map_or(Some(Vec::new()), |it| self.measured.selection_for(it)),
            is_screened: matches!(
                end,
                SessionEnd::Runaway {
                    is_direct: true,
                    ..
                }
            ),
            is_rechecked: matches!(
                end,
                SessionEnd::Failed {
                    is_rechecked: true,
                    ..
                }
            ),
        })
    }
}

impl TestRunner for HostedRunner<'_> {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            engine: self.engine,
            workers: self.baseline.constraints.workers,
            rechecks: true,
            splits_suite: self.measured.is_split,
            isolates_tests: false,
        }
    }

    fn collected(&self) -> Collected {
        self.measured.collected()
    }

    fn baseline(&self) -> &Baseline {
        &self.baseline
    }

    fn coverage(&self, mutant: &Mutant) -> Coverage {
        match self.measured.covering(&self.probes, mutant) {
            Some([]) if self.measured.read_as_text.contains(mutant.path()) => Coverage::ReadAsText,
            Some(tests) => Coverage::Tests(tests.to_vec()),
            None => (self.import_users.get(&mutant.id).cloned())
                .map_or(Coverage::Unknown, Coverage::AtImport),
        }
    }

    fn later_callers(&self, mutant: &Mutant) -> Vec<usize> {
        let covering = self.measured.covering(&self.probes, mutant);
        let guards = self.probes.guards(mutant).iter().rev();
        let guards = guards.filter_map(|it| self.probes.number_at(mutant, it.evaluated));
        let mut callers = guards.map(|it| &self.measured.reach[it].tests);
        let callers = callers.find(|it| it.first() == covering.and_then(<[_]>::first));
        callers.cloned().unwrap_or_default()
    }

    /// A fixture that outlives a trial would not run the edit.
    fn can_reuse(&self, mutant: &Mutant) -> bool {
        let reach = self
            .probes
            .number(mutant)
            .map(|it| &self.measured.reach[it]);
        reach.is_some_and(|it| !it.at_import && !it.in_shared_fixture)
    }

    /// Direct calls of quick tests take a tenth to a third of the time.
    fn screening_time(&self, test: usize) -> Duration {
        let test = &self.measured.tests[test];
        test.cost.wall / if test.gains_by_direct_call() { 4 } else { 1 }
    }

    fn claim(&self, mutant: &Mutant) -> Span {
        self.probes.claim(mutant)
    }

    fn slow_route(&self, mutant: &Mutant) -> Option<SlowRoute> {
        self.pool.slow_routes.lock().get(&mutant.id).cloned()
    }

    fn activations(&self, mutant: &Mutant) -> &'static [Activation] {
        use Activation::{Edit, Live, Reload};
        match (self.engine, self.measured.covering(&self.probes, mutant)) {
            (EngineKind::Plain, _) | (_, Some([])) => &[Edit],
            (EngineKind::Fast, Some(_)) => &[Live, Reload, Edit],
            (EngineKind::Fast, None) => &[Reload, Edit],
        }
    }

    fn run(&self, worker: usize, request: &RunRequest) -> Result<RunResult> {
        let probes = (request.mutants.len() > 1)
            .then(|| group::probes(&self.measured, &self.probes, request.mutants));
        let share = |index, part| {
            let run = |worker: &mut Worker| self.run_share(worker, request, part, probes.as_ref());
            match request.activation {
                Activation::Reuse => self.pool.with_used_worker(index, run),
                _ => self.pool.with_worker(index, run),
            }
        };
        // The baseline has not shown that a split suite passes in one process.
        let workers = self.baseline.constraints.workers;
        let shares = match self.measured.is_split && request.tests.is_none() {
            true if request.is_alone => {
                side_by_side(0..workers, |part| share(part, Some((part, workers))))?
            }
            true => {
                let mut shares = Vec::<(RunResult, _)>::new();
                while shares.len() < workers
                    && shares.iter().all(|it| it.0.outcome == Outcome::Passed)
                {
                    shares.push(share(worker, Some((shares.len(), workers)))?);
                }
                shares
            }
            false => vec![share(worker, None)?],
        };
        let (mut results, hits): (Vec<_>, Vec<_>) = shares.into_iter().unzip();
        let coverage = probes.map(|probes| {
            let is_hit = |site: usize| hits.iter().any(|share: &Vec<bool>| share[site]);
            let has_run = |it: &Mutant| probes.number(it).is_some_and(is_hit);
            group::coverage(&probes, request.mutants, has_run)
        });
        let wall = results.iter().map(|it| it.cost.wall).sum();
        results.sort_by_key(|it| (it.outcome == Outcome::Passed, it.refusal.is_some()));
        let result = results.swap_remove(0);
        Ok(RunResult {
            coverage,
            cost: Cost {
                wall,
                ..result.cost
            },
            ..result
        })
    }

    fn files_read(&self) -> Vec<PathBuf> {
        self.pool.files_read()
    }

    fn explain(&self, undetected: &[Undetected]) -> Result<Vec<Explanation>> {
        match self.engine {
            EngineKind::Fast => {
                explain::explain(&self.pool, &self.measured, &self.probes, undetected)
            }
            EngineKind::Plain => Ok(Vec::new()),
        }
    }
}
