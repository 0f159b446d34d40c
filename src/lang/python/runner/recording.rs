//! Takes measurements from the messages of a probed run.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::measurements::{MeasuredTest, Measurements, SiteCoverage};
use super::paused::ForkPoint;
use super::probes::Probes;
use super::protocol::{EVERY_TEST, Message, RunConfig, THIS_TEST};
use super::session::{SessionEnd, Watch, seconds};
use super::worker::Worker;
use crate::model::{Result, SkippedTest};
use crate::runner::baseline::RedRun;
use crate::runner::{Cost, Limit, TestId};
use crate::sandbox::{ProjectCopy, Stop};

pub struct Recording<'a> {
    measured: Measurements,
    probes: &'a Probes<'a>,
    /// The project folder in the copy.
    project: PathBuf,
    root: PathBuf,
    is_collected: bool,
    pub collected: usize,
    /// The test under way, or `None` outside the tests.
    current: Option<usize>,
    step_began: (Instant, Duration),
    imported: HashSet<PathBuf>,
    pub modules: Vec<PathBuf>,
    fixture_sites: HashMap<String, BTreeSet<usize>>,
    fixture_users: HashMap<String, Vec<usize>>,
}

impl<'a> Recording<'a> {
    pub fn new(probes: &'a Probes, copy: &ProjectCopy, began: Instant) -> Self {
        let reach = vec![SiteCoverage::default(); probes.count()];
        Self {
            measured: Measurements {
                reach,
                ..Measurements::default()
            },
            probes,
            project: copy.locate("."),
            root: copy.root().to_owned(),
            is_collected: false,
            collected: 0,
            current: None,
            step_began: (began, Duration::ZERO),
            imported: HashSet::new(),
            modules: Vec::new(),
            fixture_sites: HashMap::new(),
            fixture_users: HashMap::new(),
        }
    }

    /// For a fork of a process that has imported these files, which are relative to the root.
    pub fn note_imports(&mut self, modules: &BTreeSet<PathBuf>) {
        (self.imported).extend(modules.iter().map(|it| self.root.join(it)));
    }

    /// Records one run, whose sources already hold their probes.
    pub fn run(
        &mut self,
        worker: &mut Worker,
        from: &ForkPoint,
        config: RunConfig,
        limit: &dyn Fn() -> Limit,
        stop: &Stop,
    ) -> Result<SessionEnd> {
        let hits = worker.hits.clone();
        let config = RunConfig {
            hits: Some(&hits),
            record: true,
            ..config
        };
        let watch = &mut Watch {
            limit: &|_| limit(),
            observe: &mut |message: &Message| self.observe(message),
            stop,
        };
        worker.run(from, &config, watch)
    }

    fn observe(&mut self, message: &Message) {
        match message {
            Message::Loading { path } => drop(self.imported.insert(path.clone())),
            Message::Reading { path } => {
                let relative = path.strip_prefix(&self.project).ok();
                let relative = relative.map(|it| it.to_string_lossy().into_owned());
                self.measured.read_as_text.extend(relative);
            }
            Message::Collected { count, is_split } => {
                (self.collected, self.measured.is_split) = (*count, *is_split);
                self.is_collected = true;
            }
            Message::Modules {
                paths,
                late,
                patterns,
            } => {
                self.measured.preload.patterns.clone_from(patterns);
                self.modules.clone_from(paths);
                self.measured.modules = paths.iter().filter_map(|it| self.relative(it)).collect();
                self.measured.preload.modules.clone_from(late);
            }
            Message::Skipped { name, reason } => {
                let (name, reason) = (name.clone(), reason.clone());
                self.measured.skipped.insert(SkippedTest { name, reason });
            }
            Message::TestFiles { paths } => {
                self.measured.test_files =
                    paths.iter().filter_map(|it| self.relative(it)).collect();
            }
            Message::PutOff { names } => self.measured.put_off.extend(names.iter().cloned()),
            Message::Tolerated { name } => drop(self.measured.failed.insert(name.clone())),
            Message::Finished { cpu } => self.end_step(seconds(*cpu)),
            Message::Test {
                name,
                file,
                source,
                is_direct,
                cpu,
            } => {
                self.end_step(seconds(*cpu));
                let source = source.as_ref().and_then(|it| self.relative(it));
                let Measurements {
                    tests, positions, ..
                } = &mut self.measured;
                self.current = Some(*positions.entry(name.clone()).or_insert_with(|| {
                    tests.push(MeasuredTest {
                        name: name.clone(),
                        file: file.clone(),
                        source,
                        is_direct: *is_direct,
                        cost: Cost::default(),
                        own_sites: Vec::new(),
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
                for &site in sites.iter().filter(|&&site| site < self.probes.count()) {
                    self.credit(site, owners);
                }
            }
            _ => {}
        }
    }

    fn relative(&self, path: &Path) -> Option<PathBuf> {
        path.strip_prefix(&self.root).ok().map(Path::to_owned)
    }

    fn credit(&mut self, site: usize, owners: &[String]) {
        let reach = &mut self.measured.reach[site];
        for owner in owners {
            match owner.as_str() {
                EVERY_TEST => {
                    reach.at_import = true;
                    reach.after_collection |= self.is_collected;
                }
                THIS_TEST => reach.tests.extend(self.current),
                _ => {
                    reach.in_shared_fixture = true;
                    self.fixture_sites
                        .entry(owner.clone())
                        .or_default()
                        .insert(site);
                }
            }
        }
        if let (Some(test), true) = (self.current, owners == [THIS_TEST]) {
            self.measured.tests[test].own_sites.push(site);
        }
        let path = self.probes.path(site);
        if self.current.is_none() && !self.imported.contains(&self.project.join(path)) {
            self.measured.run_before_import.insert(path.to_owned());
        }
    }

    fn end_step(&mut self, cpu: Duration) {
        let (began, cpu_before) = std::mem::replace(&mut self.step_began, (Instant::now(), cpu));
        let spent = Cost {
            wall: began.elapsed(),
            cpu: cpu.saturating_sub(cpu_before),
            hits: None,
        };
        let cost = match self.current.take() {
            Some(test) => &mut self.measured.tests[test].cost,
            None => &mut self.measured.start_up,
        };
        *cost = cost.max(spent);
    }

    /// pytest then fails, for lack of tests.
    pub fn has_only_skipped_files(&self) -> bool {
        self.is_collected && self.collected == 0 && !self.measured.skipped.is_empty()
    }

    pub fn red_run(self, test: String) -> RedRun {
        let names = self.measured.tests.into_iter().map(|started| started.name);
        RedRun {
            passed: names
                .filter(|name| *name != test)
                .map(TestId::named)
                .collect(),
            test: Some(TestId::named(test)),
        }
    }

    pub fn finish(mut self, late_hits: &[bool], wall: Duration) -> Measurements {
        self.end_step(self.step_began.1);
        let mut measured = self.measured;
        for (fixture, sites) in &self.fixture_sites {
            for &site in sites {
                let reach = &mut measured.reach[site];
                match self.fixture_users.get(fixture) {
                    Some(users) => reach.tests.extend(users),
                    None => (reach.at_import, reach.after_collection) = (true, true),
                }
            }
        }
        for (reach, &is_late) in measured.reach.iter_mut().zip(late_hits) {
            reach.at_import |= is_late;
            reach.after_collection |= is_late;
            reach.tests.sort_unstable();
            reach.tests.dedup();
        }
        measured.slowest = measured
            .tests
            .iter()
            .fold(Cost::default(), |most, test| most.max(test.cost));
        measured.wall = wall;
        measured
    }
}
