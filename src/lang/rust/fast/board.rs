//! Fang's side of the file that it shares with a test's processes.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::sighting::{Sighting, Value};
use super::weave::Switch;
use crate::lang::rust::runtime::layout::{
    CPU_FLOOR, HITS, IS_OBSERVED, LOG, LOG_VALUES, ORDER, PROBE_COUNT, RAN_AWAY, SITE_COUNT,
    TICK_LIMIT, TICKS, VALUE_WORDS, WATCH, probe_record, site_record,
};
use crate::model::{IoContext, Result};

const WORD: usize = size_of::<u64>();

pub struct Board {
    path: PathBuf,
    file: File,
    size: Size,
}

/// How many records a board has.
#[derive(Clone, Copy, Default)]
pub struct Size {
    /// Switches and marks.
    pub sites: usize,
    pub probes: usize,
}

/// What the processes of one run are to do.
#[derive(Clone, Copy, Default)]
pub struct Orders<'a> {
    pub switches: &'a [Switch],
    /// Whether to count every site, and not only those of the switches.
    pub watch_all: bool,
    pub probes: &'a [usize],
    /// One of `probes`, whose first values are wanted one by one.
    pub logged: Option<usize>,
    pub leash: Option<Leash>,
}

impl<'a> Orders<'a> {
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
pub struct Leash {
    pub ticks: u64,
    pub cpu: Duration,
}

pub struct Reading {
    /// How often each counted site executed, if it did.
    pub hits: BTreeMap<usize, u64>,
    /// For each probe that had an order.
    pub sightings: BTreeMap<usize, Sighting>,
    pub log: Vec<Value>,
    pub ticks: u64,
    pub ran_away: bool,
}

impl Board {
    pub fn create(path: PathBuf, size: Size) -> Result<Self> {
        // A process left from an earlier run may have the old file mapped, so it is not reused.
        let _ = std::fs::remove_file(&path);
        let file = File::create_new(&path).or_cannot("create", &path)?;
        // A write to a hole in a mapped file would crash the test if the disk were full.
        let words = probe_record(size.sites, size.probes) + LOG_VALUES * VALUE_WORDS;
        let written = file.write_all_at(&vec![0; words * WORD], 0);
        written.or_cannot("write", &path)?;
        let board = Self { path, file, size };
        board.set(Orders::to_watch_all()).map(|()| board)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Clears the board for a new run.
    pub fn set(&self, orders: Orders) -> Result<()> {
        let Size { sites, probes } = self.size_in_use(orders);
        let mut bytes = vec![0; probe_record(sites, probes) * WORD];
        let mut put = |index: usize, word: u64| {
            bytes[index * WORD..][..WORD].copy_from_slice(&word.to_ne_bytes());
        };
        put(SITE_COUNT, sites as u64);
        put(PROBE_COUNT, probes as u64);
        put(IS_OBSERVED, (orders.watch_all || probes > 0).into());
        if let Some(leash) = orders.leash {
            put(TICK_LIMIT, leash.ticks);
            put(
                CPU_FLOOR,
                u64::try_from(leash.cpu.as_micros()).unwrap_or(u64::MAX),
            );
        }
        for site in (0..sites).filter(|_| orders.watch_all) {
            put(site_record(site) + ORDER, WATCH);
        }
        for switch in orders.switches {
            put(site_record(switch.site) + ORDER, switch.arm.into());
        }
        for &probe in orders.probes {
            let order = if orders.logged == Some(probe) {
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

    /// After a run that had these orders.
    pub fn read(&self, orders: Orders) -> Result<Reading> {
        let Size { sites, probes } = self.size_in_use(orders);
        let words = self.words(0, probe_record(sites, probes))?;
        let record = |probe| &words[probe_record(sites, probe)..];
        let logged = orders
            .logged
            .map_or(0, |probe| record(probe)[HITS] as usize);
        let log = self.words(words.len(), logged.min(LOG_VALUES) * VALUE_WORDS)?;
        let hits = (0..sites).map(|site| (site, words[site_record(site) + HITS]));
        let sight = |&probe: &usize| (probe, Sighting::read(record(probe)));
        Ok(Reading {
            hits: hits.filter(|&(_, hits)| hits > 0).collect(),
            sightings: orders.probes.iter().map(sight).collect(),
            log: log.as_chunks().0.iter().copied().map(Value).collect(),
            ticks: words[TICKS],
            ran_away: words[RAN_AWAY] != 0,
        })
    }

    fn size_in_use(&self, orders: Orders) -> Size {
        match orders.probes {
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
