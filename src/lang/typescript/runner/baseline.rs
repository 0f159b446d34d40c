//! Runs each test file once in a process that is as new, with the switches off, and notes what each test hits.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::origin::Substitutes;
use super::pool::{Worker, WorkerPool};
use super::protocol::{FileResult, HostedSuite, Reuse, Run, Status, TestFile, TestState, Types};
use super::shell::no_tests;
use crate::model::{Result, SkippedTest};
use crate::runner::baseline::{self, BaselineRun, RedRun, Timing, WorkerSlot};
use crate::runner::{Baseline, Collected, Cost, Test, TestId};
use crate::sandbox::Running;

#[derive(Default)]
pub struct Measured {
    pub baseline: Baseline,
    pub collected: Collected,
    pub files: Vec<MeasuredFile>,
    /// One for each of the baseline's tests.
    pub tests: Vec<MeasuredTest>,
    pub types: Option<Types>,
    /// The longest overhead of a file. Those that ran in a renewed process did not pay for its start.
    pub time_to_start: Duration,
    /// For each site, the tests that hit it, and the files that hit it outside their tests.
    hit_by: Vec<(Vec<usize>, Vec<usize>)>,
}

pub struct MeasuredFile {
    pub file: TestFile,
    /// Relative to the project folder. The ids of its tests start with it.
    pub name: String,
    pub tests: Range<usize>,
    /// Of all but its tests, with the start of its process.
    pub overhead: Cost,
    /// Those that it hits outside its tests.
    pub sites: Vec<usize>,
}

pub struct MeasuredTest {
    pub file: usize,
    /// In its file. `None` stands for a file in which no test runs, but whose imports can still fail.
    pub position: Option<usize>,
    pub sites: Vec<usize>,
}

/// One worker's part.
struct Share {
    suite: HostedSuite,
    files: Vec<(TestFile, FileResult, Duration)>,
}

/// The inner error says why the fast engine cannot take the suite, which may simply be red.
pub fn measure(pool: &WorkerPool) -> Result<std::result::Result<Measured, String>> {
    let (obstacle, is_final) = (Mutex::new(String::new()), Mutex::new(false));
    // By round, the first file that no worker has taken.
    let counters = Mutex::new(HashMap::<usize, Arc<AtomicUsize>>::new());
    let substitutes = Mutex::new(Substitutes::of(pool)?);
    let run_on = |slot: WorkerSlot| {
        if *is_final.lock() {
            return Ok(BaselineRun::Red(RedRun::default()));
        }
        pool.with_worker(slot.worker, |worker| {
            worker.end_host();
            pool.hold(worker, slot.text)?;
            let _trust = worker.confinement.trust(Running::Baseline);
            let mut suite = match pool.start_host(worker)? {
                Ok(host) => host.suite.clone(),
                Err(reason) => {
                    (*obstacle.lock(), *is_final.lock()) = (reason, true);
                    return Ok(BaselineRun::Red(RedRun::default()));
                }
            };
            suite.files.sort();
            if let Some(part) = pool.context.part {
                suite
                    .files
                    .retain(|it| part.files.contains(&path_in_root(pool, it)));
            }
            substitutes.lock().forget_reads(worker)?;
            let next = Arc::clone(counters.lock().entry(slot.round).or_default());
            let run = run_share(pool, worker, slot, suite, &next)?;
            substitutes.lock().note(pool, worker);
            if let BaselineRun::Red(red) = &run {
                worker.end_host();
                let test = red.test.as_ref().map_or("a test file", |it| &it.name);
                *obstacle.lock() = format!("{test} fails under fang's switches");
            }
            Ok(run)
        })
    };
    let Some((shares, constraints)) =
        baseline::run(pool.workers(), Timing::BeforeTrials, &pool.context, run_on)?
    else {
        return Ok(Err(obstacle.into_inner()));
    };
    let (mut files, mut types) = (Vec::new(), None);
    for share in shares {
        files.extend(share.files);
        types = share.suite.types;
    }
    files.sort_by(|a, b| a.0.cmp(&b.0));
    files.dedup_by(|a, b| a.0 == b.0);
    let mut measured = Measured {
        types,
        hit_by: vec![Default::default(); pool.switches().sites.len()],
        ..Measured::default()
    };
    files
        .into_iter()
        .for_each(|(file, result, wall)| measured.add(pool, file, result, wall));
    let has_run_any = measured.tests.iter().any(|it| it.position.is_some());
    if !has_run_any && measured.collected.skipped.is_empty() {
        return Err(no_tests(&pool.suite.command.line));
    }
    measured.collected.are_all_skipped = !has_run_any;
    let is_loaded = |path: &str| {
        pool.switches()
            .sites_in(path)
            .any(|it| measured.has_run(it))
    };
    substitutes.into_inner().refuse(pool, is_loaded)?;
    baseline::fits_own_timeout(&pool.context, measured.baseline.wall)?;
    measured.baseline.constraints = constraints;
    measured.baseline.timeout = pool.context.settings.testing.timeout;
    Ok(Ok(measured))
}

/// Runners spread their files over the cores, and so do the workers. `next` is the first that none has taken.
fn run_share(
    pool: &WorkerPool,
    worker: &mut Worker,
    slot: WorkerSlot,
    suite: HostedSuite,
    next: &AtomicUsize,
) -> Result<BaselineRun<Share>> {
    // Where files must not run side by side, only whole runs show whether copies disturb each other.
    let own = AtomicUsize::new(0);
    let next = if suite.serial { &own } else { next };
    let (testing, left_out) = (&pool.context.settings.testing, slot.constraints.left_out());
    let (began, mut files, mut passed) = (Instant::now(), Vec::new(), BTreeSet::new());
    while let Some(file) = suite.files.get(next.fetch_add(1, Ordering::Relaxed)) {
        let (name, file_began) = (name_of(pool, file), Instant::now());
        let run = Run {
            record: true,
            ..whole_file(pool, file, &name, &left_out)
        };
        let result = pool.run_file(
            worker,
            &run,
            testing
                .baseline_timeout
                .map(|it| it.saturating_sub(began.elapsed())),
        )?;
        let mut ids = ids_of(file, &name, &result);
        let failed = result
            .failed
            .filter(|it| *it < ids.len())
            .map(|it| ids.split_off(it).swap_remove(0));
        passed.extend(ids);
        match result.status {
            Status::Passed => files.push((file.clone(), result, file_began.elapsed())),
            Status::TimedOut => return Err(baseline::too_slow(&pool.suite.command.line)),
            _ => {
                passed.retain(|it| failed.is_some() || !it.name.starts_with(&name));
                return Ok(BaselineRun::Red(RedRun {
                    test: failed,
                    passed,
                }));
            }
        }
    }
    Ok(BaselineRun::Green(Share { suite, files }))
}

/// `name` is the file's.
pub fn whole_file<'r>(
    pool: &'r WorkerPool,
    file: &'r TestFile,
    name: &str,
    left_out: &'r BTreeSet<TestId>,
) -> Run<'r> {
    Run {
        file,
        tests: None,
        skip: &pool.context.settings.testing.skip,
        left_out: Vec::from_iter(
            left_out
                .iter()
                .filter_map(|it| it.name.strip_prefix(name)?.strip_prefix(" > ")),
        ),
        active: &[],
        reuse: Reuse::AsNew,
        record: false,
        hit_limit: None,
        cpu_limit: None,
    }
}

fn name_of(pool: &WorkerPool, file: &TestFile) -> String {
    let path = pathdiff::diff_paths(
        pool.suite.working_dir.join(&file.path),
        &pool.context.settings.project,
    );
    path.unwrap_or_default().display().to_string()
}

fn path_in_root(pool: &WorkerPool, file: &TestFile) -> PathBuf {
    let project = (pool.context.settings.project).strip_prefix(pool.original_root());
    project.unwrap_or(Path::new("")).join(name_of(pool, file))
}

/// For each position in the file.
fn ids_of(file: &TestFile, name: &str, result: &FileResult) -> Vec<TestId> {
    let mut counts = HashMap::<_, usize>::new();
    let id = |title: &str| {
        let count = counts.entry(title.to_owned()).or_default();
        *count += 1;
        TestId {
            name: format!("{name} > {title}"),
            group: format!("{} {count}", file.project),
        }
    };
    result
        .tests
        .iter()
        .map(|it| it.name.as_str())
        .map(id)
        .collect()
}

impl Measured {
    fn add(&mut self, pool: &WorkerPool, file: TestFile, result: FileResult, wall: Duration) {
        let (name, number, first) = (name_of(pool, &file), self.files.len(), self.tests.len());
        let (ids, rest) = (ids_of(&file, &name, &result), result.rest.cost());
        let mut time_of_tests = Duration::ZERO;
        for (position, (test, id)) in result.tests.into_iter().zip(ids).enumerate() {
            match test.state {
                TestState::Absent => {}
                TestState::Skipped => drop(self.collected.skipped.insert(SkippedTest {
                    name: id.name,
                    reason: String::new(),
                })),
                TestState::Ran => {
                    time_of_tests += test.step.cost().wall;
                    self.add_test(
                        id,
                        test.step.cost(),
                        MeasuredTest {
                            file: number,
                            position: Some(position),
                            sites: test.step.sites,
                        },
                    );
                }
            }
        }
        if self.tests.len() == first {
            let cost = Cost {
                hits: Some(0),
                ..Cost::default()
            };
            self.add_test(
                TestId::named(&name),
                cost,
                MeasuredTest {
                    file: number,
                    position: None,
                    sites: Vec::new(),
                },
            );
        }
        let sites = Vec::from_iter(BTreeSet::from_iter(result.rest.sites));
        for &site in &sites {
            self.hit_by
                .get_mut(site)
                .into_iter()
                .for_each(|it| it.1.push(number));
        }
        self.collected.files.insert(path_in_root(pool, &file));
        self.baseline.wall += wall;
        let overhead = Cost {
            wall: wall.saturating_sub(time_of_tests),
            ..rest
        };
        self.time_to_start = self.time_to_start.max(overhead.wall);
        self.files.push(MeasuredFile {
            file,
            name,
            tests: first..self.tests.len(),
            overhead,
            sites,
        });
    }

    fn add_test(&mut self, id: TestId, cost: Cost, test: MeasuredTest) {
        for &site in &test.sites {
            self.hit_by
                .get_mut(site)
                .into_iter()
                .for_each(|it| it.0.push(self.tests.len()));
        }
        self.baseline.tests.push(Test {
            id,
            cost,
            is_of_dependant: false,
        });
        self.tests.push(test);
    }

    /// At most, with a new process for each file.
    pub fn time_of_command(&self) -> Duration {
        let starts = self
            .files
            .iter()
            .map(|it| self.time_to_start - it.overhead.wall);
        self.baseline.wall + starts.sum::<Duration>()
    }

    pub fn has_run(&self, site: usize) -> bool {
        !(self.hit_by[site].0.is_empty() && self.hit_by[site].1.is_empty())
    }

    /// The tests that run a site, or whose file does so outside its tests. In order.
    pub fn covering(&self, site: usize) -> Vec<usize> {
        let (tests, files) = &self.hit_by[site];
        let of_files = files.iter().flat_map(|&it| self.files[it].tests.clone());
        Vec::from_iter(BTreeSet::from_iter(tests.iter().copied().chain(of_files)))
    }

    /// Any other file runs as it did in the baseline, whatever the site holds.
    pub fn files_covering(&self, site: usize) -> impl Iterator<Item = usize> {
        let (tests, files) = &self.hit_by[site];
        tests
            .iter()
            .map(|&it| self.tests[it].file)
            .chain(files.iter().copied())
    }
}
