//! The unmutated run: that it is green, what each test costs, and which tests reach each site.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::bench::Bench;
use super::limits::{Cost, Limit};
use super::probes::Probes;
use super::protocol::{EVERY_TEST, Job, Message, THIS_TEST};
use super::session::{Outcome, Watch, seconds};
use super::worker::{Place, Worker};
use crate::model::{Error, Result};

#[derive(Debug, Default)]
pub struct Baseline {
    /// In the suite's own order.
    pub tests: Vec<Test>,
    positions: HashMap<String, usize>,
    /// By probe number.
    pub reach: Vec<Reach>,
    /// Start-up and collection, or shutdown if that is longer.
    pub start_up: Cost,
    pub slowest: Cost,
    pub wall: Duration,
    /// Mutated files that ran before they were imported, as `runpy` or a child process can do.
    pub run_before_import: HashSet<String>,
}

#[derive(Debug)]
pub struct Test {
    pub name: String,
    /// Known for runners that can collect one file alone.
    pub file: Option<String>,
    pub cost: Cost,
}

#[derive(Clone, Debug, Default)]
pub struct Reach {
    /// The site ran during an import or outside any test, so every test may depend on it.
    pub at_import: bool,
    /// Positions in `Baseline::tests`, ascending.
    pub tests: Vec<usize>,
}

impl Baseline {
    /// `None` unless the run is green.
    pub fn record(bench: &Bench, from: Place, probes: &Probes) -> Result<Option<Self>> {
        bench.with_worker(0, |worker| {
            let began = Instant::now();
            let timeout = bench.context.settings.testing.baseline_timeout;
            let (limit, stop) = (&|_: Option<&str>| Limit::default(), &bench.context.stop);
            let from = worker.reach(
                bench,
                from,
                &mut Watch {
                    limit,
                    timeout,
                    observe: &mut |_| {},
                    stop,
                },
            )?;
            probes.install(worker, &[])?;
            let hits = worker.hits.clone();
            let job = Job {
                hits: Some(&hits),
                record: true,
                ..Job::default()
            };
            let mut recording = Recording::new(probes, worker, began);
            let observe = &mut |message: &Message| recording.observe(message);
            let forked = Instant::now();
            match worker.run(
                bench,
                &from,
                &job,
                &mut Watch {
                    limit,
                    timeout,
                    observe,
                    stop,
                },
            )? {
                Outcome::Passed(_) if recording.collected > 0 => {}
                Outcome::Hung { .. } => return Err(too_slow(bench)),
                _ => return Ok(None),
            }
            recording.prove_copy_was_loaded(bench, worker)?;
            Ok(Some(
                recording.finish(&probes.hits(worker)?, forked.elapsed()),
            ))
        })
    }

    pub fn position(&self, test: &str) -> Option<usize> {
        self.positions.get(test).copied()
    }

    /// `None` is start-up. A test that only exists under a mutant may be as slow as any.
    pub fn usual_cost(&self, test: Option<&str>) -> Cost {
        let known = |test| {
            self.position(test)
                .map(|position| self.tests[position].cost)
        };
        test.map_or(self.start_up, |test| known(test).unwrap_or(self.slowest))
    }
}

pub fn too_slow(bench: &Bench) -> Error {
    Error::new(
        format!(
            "`{}` did not finish within the baseline timeout",
            bench.command.line
        ),
        "Raise --baseline-timeout, or choose fewer tests with --tests.",
    )
}

struct Recording<'a> {
    baseline: Baseline,
    probes: &'a Probes<'a>,
    project: PathBuf,
    collected: usize,
    /// The test under way, or `None` outside the tests.
    current: Option<usize>,
    step_began: (Instant, Duration),
    imported: HashSet<PathBuf>,
    modules: Vec<PathBuf>,
    fixture_sites: HashMap<String, BTreeSet<usize>>,
    fixture_users: HashMap<String, Vec<usize>>,
}

impl<'a> Recording<'a> {
    fn new(probes: &'a Probes, worker: &Worker, began: Instant) -> Self {
        let reach = vec![Reach::default(); probes.sites.len()];
        Self {
            baseline: Baseline {
                reach,
                ..Baseline::default()
            },
            probes,
            project: worker.copy.locate("."),
            collected: 0,
            current: None,
            step_began: (began, Duration::ZERO),
            imported: HashSet::new(),
            modules: Vec::new(),
            fixture_sites: HashMap::new(),
            fixture_users: HashMap::new(),
        }
    }

    fn observe(&mut self, message: &Message) {
        match message {
            Message::Loading { path } => drop(self.imported.insert(path.clone())),
            Message::Collected { count } => self.collected = *count,
            Message::Modules { paths } => self.modules.clone_from(paths),
            Message::Finished { cpu } => self.end_step(seconds(*cpu)),
            Message::Test { name, file, cpu } => {
                self.end_step(seconds(*cpu));
                let Baseline {
                    tests, positions, ..
                } = &mut self.baseline;
                self.current = Some(*positions.entry(name.clone()).or_insert_with(|| {
                    tests.push(Test {
                        name: name.clone(),
                        file: file.clone(),
                        cost: Cost::default(),
                    });
                    tests.len() - 1
                }));
            }
            Message::Uses { fixtures } => {
                for fixture in fixtures {
                    self.fixture_users
                        .entry(fixture.clone())
                        .or_default()
                        .extend(self.current);
                }
            }
            Message::Hits { sites, owners } => {
                for &site in sites.iter().filter(|&&site| site < self.probes.sites.len()) {
                    self.credit(site, owners);
                }
            }
            _ => {}
        }
    }

    fn credit(&mut self, site: usize, owners: &[String]) {
        let reach = &mut self.baseline.reach[site];
        for owner in owners {
            match owner.as_str() {
                EVERY_TEST => reach.at_import = true,
                THIS_TEST => reach.tests.extend(self.current),
                _ => drop(
                    self.fixture_sites
                        .entry(owner.clone())
                        .or_default()
                        .insert(site),
                ),
            }
        }
        let path = self.probes.sites[site].path();
        if self.current.is_none() && !self.imported.contains(&self.project.join(path)) {
            self.baseline.run_before_import.insert(path.to_owned());
        }
    }

    fn end_step(&mut self, cpu: Duration) {
        let (began, cpu_before) = std::mem::replace(&mut self.step_began, (Instant::now(), cpu));
        let spent = Cost {
            wall: began.elapsed(),
            cpu: cpu.saturating_sub(cpu_before),
        };
        let cost = match self.current.take() {
            Some(test) => &mut self.baseline.tests[test].cost,
            None => &mut self.baseline.start_up,
        };
        *cost = cost.max(spent);
    }

    /// Tests that import the user's own file, or an installed twin, would let every mutant live.
    fn prove_copy_was_loaded(&self, bench: &Bench, worker: &Worker) -> Result<()> {
        let outside = self
            .modules
            .iter()
            .filter(|module| !module.starts_with(worker.copy.root()));
        let outside: Vec<_> = outside.collect();
        for path in &bench.mutated {
            let original = bench.context.settings.project.join(path);
            let is_unloaded = !self.imported.contains(&self.project.join(path));
            let is_rival = |module: &Path| {
                module.file_name() == original.file_name()
                    && (module.canonicalize().is_ok_and(|module| module == original)
                        || (is_unloaded
                            && !module.starts_with(bench.original_root())
                            && same_bytes(module, &original)))
            };
            if let Some(rival) = outside.iter().find(|module| is_rival(module)) {
                return Err(Error::new(
                    format!(
                        "the tests import {} and not fang's copy of {path}",
                        rival.display()
                    ),
                    "Install the project with `pip install -e .`, and remove any absolute path to it \
                     from the tests and their configuration.",
                ));
            }
        }
        Ok(())
    }

    fn finish(mut self, late_hits: &[bool], wall: Duration) -> Baseline {
        self.end_step(self.step_began.1);
        let mut baseline = self.baseline;
        for (fixture, sites) in &self.fixture_sites {
            for &site in sites {
                match self.fixture_users.get(fixture) {
                    Some(users) => baseline.reach[site].tests.extend(users),
                    None => baseline.reach[site].at_import = true,
                }
            }
        }
        for (reach, &is_late) in baseline.reach.iter_mut().zip(late_hits) {
            reach.at_import |= is_late;
            reach.tests.sort_unstable();
            reach.tests.dedup();
        }
        baseline.slowest = baseline
            .tests
            .iter()
            .fold(Cost::default(), |most, test| most.max(test.cost));
        baseline.wall = wall;
        baseline
    }
}

fn same_bytes(a: &Path, b: &Path) -> bool {
    std::fs::read(a).is_ok_and(|a| std::fs::read(b).is_ok_and(|b| a == b))
}
