//! Fang's side of the file that it shares with a test's processes.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::observation::{Observation, Value};
use crate::lang::rust::runtime::layout::{
    CPU_FLOOR, HITS, IS_OBSERVED, LOG, LOG_VALUES, ORDER, PROBE_COUNT, RAN_AWAY, SITE_COUNT,
    TICK_LIMIT, TICKS, VALUE_WORDS, WATCH, probe_record, site_record,
};
use crate::model::{IoContext, Result};

const WORD: usize = size_of::<u64>();

/// The arm of a site that holds one mutant. Arm 0 is the original.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch {
    pub site: usize,
    pub arm: u8,
}

pub struct SharedMemory {
    path: PathBuf,
    file: File,
    size: Size,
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
    /// Whether to count every site, and not only those of the switches.
    pub watch_all: bool,
    pub probes: &'a [usize],
    /// One of `probes`, whose first values are wanted one by one.
    pub logged: Option<usize>,
    pub hit_limit: Option<HitLimit>,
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
            watch_all: true,
            ..Self::default()
        }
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
        let shared_memory = Self { path, file, size };
        shared_memory
            .set(RunConfig::to_watch_all())
            .map(|()| shared_memory)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Clears the shared memory for a new run.
    pub fn set(&self, config: RunConfig) -> Result<()> {
        let Size { sites, probes } = self.size_in_use(config);
        let mut bytes = vec![0; probe_record(sites, probes) * WORD];
        let mut put = |index: usize, word: u64| {
            bytes[index * WORD..][..WORD].copy_from_slice(&word.to_ne_bytes());
        };
        put(SITE_COUNT, sites as u64);
        put(PROBE_COUNT, probes as u64);
        put(IS_OBSERVED, (config.watch_all || probes > 0).into());
        if let Some(hit_limit) = config.hit_limit {
            put(TICK_LIMIT, hit_limit.ticks);
            put(
                CPU_FLOOR,
                u64::try_from(hit_limit.cpu.as_micros()).unwrap_or(u64::MAX),
            );
        }
        for site in (0..sites).filter(|_| config.watch_all) {
            put(site_record(site) + ORDER, WATCH);
        }
        for switch in config.switches {
            put(site_record(switch.site) + ORDER, switch.arm.into());
        }
        for &probe in config.probes {
            let order = if config.logged == Some(probe) {
                LOG
            } else {
                WATCH
            };
            put(probe_record(sites, probe) + ORDER, order);
        }
        self.file
            .write_all_at(&bytes, 0)
            .or_cannot("write", &self.path)
    }

    /// After a run that had this config.
    pub fn read(&self, config: RunConfig) -> Result<Reading> {
        let Size { sites, probes } = self.size_in_use(config);
        let words = self.words(0, probe_record(sites, probes))?;
        let record = |probe| &words[probe_record(sites, probe)..];
        let logged = config
            .logged
            .map_or(0, |probe| record(probe)[HITS] as usize);
        let log = self.words(words.len(), logged.min(LOG_VALUES) * VALUE_WORDS)?;
        let hits = (0..sites).map(|site| (site, words[site_record(site) + HITS]));
        let comparison = |&probe: &usize| (probe, Observation::read(record(probe)));
        Ok(Reading {
            hits: hits.filter(|&(_, hits)| hits > 0).collect(),
            observations: config.probes.iter().map(comparison).collect(),
            log: log.as_chunks().0.iter().copied().map(Value).collect(),
            ticks: words[TICKS],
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
