//! Fang's side of the file that it shares with a test's processes.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::weave::Switch;
use crate::lang::rust::runtime::layout::{
    CPU_FLOOR, HEADER_WORDS, HITS, ORDER, RAN_AWAY, SITE_COUNT, SITE_WORDS, TICK_LIMIT, TICKS,
    WATCH,
};
use crate::model::{IoContext, Result};

const WORD: usize = size_of::<u64>();

pub struct Board {
    path: PathBuf,
    file: File,
    sites: usize,
}

/// What the processes of one run are to do.
#[derive(Clone, Copy)]
pub struct Orders<'a> {
    pub switches: &'a [Switch],
    /// Whether to count every site, and not only those of the switches.
    pub watch_all: bool,
    pub leash: Option<Leash>,
}

impl Orders<'_> {
    pub const WATCH_ALL: Self = Self {
        switches: &[],
        watch_all: true,
        leash: None,
    };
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
    pub ticks: u64,
    pub ran_away: bool,
}

impl Board {
    pub fn create(path: PathBuf, sites: usize) -> Result<Self> {
        // A process left from an earlier run may have the old file mapped, so it is not reused.
        let _ = std::fs::remove_file(&path);
        let file = File::create_new(&path).or_cannot("create", &path)?;
        let board = Self { path, file, sites };
        board.set(Orders::WATCH_ALL).map(|()| board)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Clears the board for a new run.
    pub fn set(&self, orders: Orders) -> Result<()> {
        let mut bytes = self.blank();
        let mut put = |index: usize, word: u64| {
            bytes[index * WORD..][..WORD].copy_from_slice(&word.to_ne_bytes());
        };
        put(SITE_COUNT, self.sites as u64);
        if let Some(leash) = orders.leash {
            put(TICK_LIMIT, leash.ticks);
            put(
                CPU_FLOOR,
                u64::try_from(leash.cpu.as_micros()).unwrap_or(u64::MAX),
            );
        }
        for site in (0..self.sites).filter(|_| orders.watch_all) {
            put(record(site) + ORDER, WATCH);
        }
        for switch in orders.switches {
            put(record(switch.site) + ORDER, switch.arm.into());
        }
        self.file
            .write_all_at(&bytes, 0)
            .or_cannot("write", &self.path)
    }

    pub fn read(&self) -> Result<Reading> {
        let mut bytes = self.blank();
        self.file
            .read_exact_at(&mut bytes, 0)
            .or_cannot("read", &self.path)?;
        let (words, _) = bytes.as_chunks::<WORD>();
        let word = |index: usize| u64::from_ne_bytes(words[index]);
        let hits = (0..self.sites).map(|site| (site, word(record(site) + HITS)));
        Ok(Reading {
            hits: hits.filter(|&(_, hits)| hits > 0).collect(),
            ticks: word(TICKS),
            ran_away: word(RAN_AWAY) != 0,
        })
    }

    fn blank(&self) -> Vec<u8> {
        vec![0; record(self.sites) * WORD]
    }
}

/// The index of the first word of a site's record.
fn record(site: usize) -> usize {
    HEADER_WORDS + site * SITE_WORDS
}
