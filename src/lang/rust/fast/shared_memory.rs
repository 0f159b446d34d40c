//! Fang's side of the file that it shares with a test's processes.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;

use super::observation::{Observation, Value};
use crate::lang::rust::runtime::layout::{
    CAN_SERVE, CPU_FLOOR, FANG_PROCESS, HEADER_WORDS, HITS, LOG, LOG_VALUES, ONCE, ORDER,
    PROBE_COUNT, RAN_AWAY, SITE_COUNT, SITE_WORDS, TICK_COUNTERS, TICK_LIMIT, VALUE_WORDS, WATCH,
    probe_record, site_record, tick_counter,
};
use crate::model::{IoContext, Result};

const WORD: usize = size_of::<u64>();

/// The arm of a site that holds one mutant. Arm 0 is the original.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Switch {
    pub site: usize,
    pub arm: u8,
}

pub struct SharedMemory {
    path: PathBuf,
    file: File,
    size: Size,
    /// The only sites that have an order or a count, if the last run watched no others.
    used_sites: Mutex<Option<Vec<usize>>>,
}

/// How many records the shared memory has.
#[derive(Clone, Copy, Default)]
pub struct Size {
    /// Switches and marks.
    pub sites: usize,
    pub probes: usize,
}

/// What the processes of one run are to do.
#[derive(Clone, Copy, Default)]
pub struct RunConfig<'a> {
    pub switches: &'a [Switch],
    pub watch: Watch,
    pub probes: &'a [usize],
    /// One of `probes`, whose first values are wanted one by one.
    pub logged: Option<usize>,
    pub hit_limit: Option<HitLimit>,
}

/// What a run records of the sites. Those of its switches are always counted.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Watch {
    #[default]
    Switches,
    /// Whether each other site executes.
    Reach,
    /// How often each does.
    Counts,
}

impl<'a> RunConfig<'a> {
    pub fn to_take(switches: &'a [Switch]) -> Self {
        Self {
            switches,
            ..Self::default()
        }
    }

    pub fn to_watch_all() -> Self {
        Self {
            watch: Watch::Counts,
            ..Self::default()
        }
    }

    /// The sites that the run records, unless it records all of them or has probes.
    fn only_sites(self) -> Option<Vec<usize>> {
        let is_few = self.watch == Watch::Switches && self.probes.is_empty();
        is_few.then(|| self.switches.iter().map(|it| it.site).collect())
    }
}

/// A process that is past both of these has run away.
#[derive(Clone, Copy)]
pub struct HitLimit {
    pub ticks: u64,
    pub cpu: Duration,
}

pub struct Reading {
    /// How often each counted site executed, if it did.
    pub hits: BTreeMap<usize, u64>,
    /// For each probe that had an order.
    pub observations: BTreeMap<usize, Observation>,
    pub log: Vec<Value>,
    pub ticks: u64,
    pub ran_away: bool,
    /// Whether the program can be a fork server. A fork does not say.
    pub can_serve: bool,
}

impl SharedMemory {
    pub fn create(path: PathBuf, size: Size) -> Result<Self> {
        // A process left from an earlier run may have the old file mapped, so it is not reused.
        let _ = std::fs::remove_file(&path);
        let file = File::create_new(&path).or_cannot("create", &path)?;
        // A write to a hole in a mapped file would crash the test if the disk were full.
        let words = probe_record(size.sites, size.probes) + LOG_VALUES * VALUE_WORDS;
        let written = file.write_all_at(&vec![0; words * WORD], 0);
        written.or_cannot("write", &path)?;
        let shared_memory = Self {
            path,
            file,
            size,
            used_sites: Mutex::default(),
        };
        shared_memory
            .set(RunConfig::to_watch_all())
            .map(|()| shared_memory)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Clears the shared memory for a new run. From one trial to the next, that takes no longer
    /// in a large build than in a small one.
    pub fn set(&self, config: RunConfig) -> Result<()> {
        let mut used_sites = self.used_sites.lock();
        let only_sites = config.only_sites();
        match used_sites.take().filter(|_| only_sites.is_some()) {
            Some(used) => {
                self.write(0, &self.header(config))?;
                let clear = |&site| self.write(site_record(site), &[0; SITE_WORDS]);
                used.iter().try_for_each(clear)?;
                for switch in config.switches {
                    self.write(site_record(switch.site) + ORDER, &[switch.arm.into()])?;
                }
            }
            None => self.write(0, &self.all_words(config))?,
        }
        *used_sites = only_sites;
        Ok(())
    }

    fn header(&self, config: RunConfig) -> Vec<u64> {
        let Size { sites, probes } = self.size_in_use(config);
        let mut words = vec![0; HEADER_WORDS];
        (words[SITE_COUNT], words[PROBE_COUNT]) = (sites as u64, probes as u64);
        words[FANG_PROCESS] = std::process::id().into();
        if let Some(HitLimit { ticks, cpu }) = config.hit_limit {
            words[TICK_LIMIT] = ticks;
            words[CPU_FLOOR] = u64::try_from(cpu.as_micros()).unwrap_or(u64::MAX);
        }
        words
    }

    fn all_words(&self, config: RunConfig) -> Vec<u64> {
        let Size { sites, probes } = self.size_in_use(config);
        let mut words = self.header(config);
        words.resize(probe_record(sites, probes), 0);
        for site in 0..sites {
            words[site_record(site) + ORDER] = match config.watch {
                Watch::Switches => 0,
                Watch::Reach => ONCE,
                Watch::Counts => WATCH,
            };
        }
        for switch in config.switches {
            words[site_record(switch.site) + ORDER] = switch.arm.into();
        }
        for &probe in config.probes {
            let is_logged = config.logged == Some(probe);
            words[probe_record(sites, probe) + ORDER] = if is_logged { LOG } else { WATCH };
        }
        words
    }

    /// After a run that had this config.
    pub fn read(&self, config: RunConfig) -> Result<Reading> {
        let Size { sites, probes } = self.size_in_use(config);
        let (words, mut hits) = match config.only_sites() {
            Some(only) => {
                let hits = |site| Ok((site, self.words(site_record(site) + HITS, 1)?[0]));
                let hits = only.into_iter().map(hits).collect::<Result<Vec<_>>>()?;
                (self.words(0, HEADER_WORDS)?, hits)
            }
            None => {
                let words = self.words(0, probe_record(sites, probes))?;
                let hits = (0..sites).map(|site| (site, words[site_record(site) + HITS]));
                let hits = hits.collect();
                (words, hits)
            }
        };
        hits.retain(|&(_, hits)| hits > 0);
        let record = |probe| &words[probe_record(sites, probe)..];
        let logged = config
            .logged
            .map_or(0, |probe| record(probe)[HITS] as usize);
        let log = self.words(words.len(), logged.min(LOG_VALUES) * VALUE_WORDS)?;
        let comparison = |&probe: &usize| (probe, Observation::read(record(probe)));
        let ticks = (0..TICK_COUNTERS).map(|it| words[tick_counter(it)]);
        Ok(Reading {
            hits: hits.into_iter().collect(),
            observations: config.probes.iter().map(comparison).collect(),
            log: log.as_chunks().0.iter().copied().map(Value).collect(),
            ticks: ticks.fold(0, u64::saturating_add),
            can_serve: words[CAN_SERVE] != 0,
            ran_away: words[RAN_AWAY] != 0,
        })
    }

    fn size_in_use(&self, config: RunConfig) -> Size {
        match config.probes {
            [] => Size {
                probes: 0,
                ..self.size
            },
            _ => self.size,
        }
    }

    fn write(&self, first: usize, words: &[u64]) -> Result<()> {
        let bytes = Vec::from_iter(words.iter().map(|word| word.to_ne_bytes()));
        let written = self
            .file
            .write_all_at(bytes.as_flattened(), (first * WORD) as u64);
        written.or_cannot("write", &self.path)
    }

    fn words(&self, first: usize, count: usize) -> Result<Vec<u64>> {
        let mut bytes = vec![0; count * WORD];
        let read = self.file.read_exact_at(&mut bytes, (first * WORD) as u64);
        read.or_cannot("read", &self.path)?;
        Ok(bytes
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u64::from_ne_bytes)
            .collect())
    }
}
