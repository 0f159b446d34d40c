//! Fang's side of the file that it shares with a test's processes.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::lang::rust::runtime::layout::{
    CPU_FLOOR, HEADER_WORDS, RAN_AWAY, SITE_COUNT, TICK_LIMIT, TICKS,
};
use crate::model::{IoContext, Result};

const WORD: usize = size_of::<u64>();
const HEADER: usize = HEADER_WORDS * WORD;

pub struct Board {
    path: PathBuf,
    file: File,
    sites: usize,
}

/// A process that is past both of these has run away.
#[derive(Clone, Copy)]
pub struct Leash {
    pub ticks: u64,
    pub cpu: Duration,
}

pub struct Reading {
    /// The sites that executed.
    pub executed: Vec<usize>,
    pub ticks: u64,
    pub ran_away: bool,
}

impl Board {
    pub fn create(path: PathBuf, sites: usize) -> Result<Self> {
        // A process left from an earlier run may have the old file mapped, so it is not reused.
        let _ = std::fs::remove_file(&path);
        let file = File::create_new(&path).or_cannot("create", &path)?;
        let board = Self { path, file, sites };
        board.set(&[], None).map(|()| board)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Clears the board, and has each of these sites take the given arm.
    pub fn set(&self, arms: &[(usize, u8)], leash: Option<Leash>) -> Result<()> {
        let mut header = [0; HEADER_WORDS];
        header[SITE_COUNT] = self.sites as u64;
        if let Some(leash) = leash {
            header[TICK_LIMIT] = leash.ticks;
            header[CPU_FLOOR] = u64::try_from(leash.cpu.as_micros()).unwrap_or(u64::MAX);
        }
        let mut bytes = header.map(u64::to_ne_bytes).concat();
        bytes.resize(HEADER + 2 * self.sites, 0);
        for &(site, arm) in arms {
            bytes[HEADER + 2 * site] = arm;
        }
        self.file
            .write_all_at(&bytes, 0)
            .or_cannot("write", &self.path)
    }

    pub fn read(&self) -> Result<Reading> {
        let mut bytes = vec![0; HEADER + 2 * self.sites];
        self.file
            .read_exact_at(&mut bytes, 0)
            .or_cannot("read", &self.path)?;
        let word = |index: usize| u64::from_ne_bytes(bytes.as_chunks::<WORD>().0[index]);
        let executed = (0..self.sites).filter(|site| bytes[HEADER + 2 * site + 1] != 0);
        Ok(Reading {
            executed: executed.collect(),
            ticks: word(TICKS),
            ran_away: word(RAN_AWAY) != 0,
        })
    }
}
