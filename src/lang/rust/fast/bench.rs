//! Starts test programs for the workers, who all share one build and one copy.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{PoisonError, RwLock};
use std::time::{Duration, SystemTime};

use super::board::{Board, Leash, Reading};
use super::programs::{Kind, Program};
use super::weave::Switch;
use crate::lang::Context;
use crate::lang::rust::build::{Lane, Workshop};
use crate::lang::rust::runtime::layout::BOARD_VARIABLE;
use crate::model::Result;
use crate::sandbox::{Exit, Finished};

pub struct Bench {
    pub programs: Vec<Program>,
    boards: Vec<Board>,
    /// Held for writing by a run that must have the copy, and the machine, to itself.
    lane: RwLock<Lane>,
    /// Set once tests have been seen to disturb each other or the copy.
    takes_turns: AtomicBool,
}

/// One start of a test program.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub program: usize,
    /// Empty for all of its tests.
    pub tests: &'a [&'a str],
    pub switches: &'a [Switch],
    pub leash: Option<Leash>,
    pub limit: Option<Duration>,
    /// Whether to run in a tidy copy with no other test running.
    pub alone: bool,
}

pub struct Run {
    pub finished: Finished,
    pub reading: Reading,
    pub passed: bool,
}

impl Bench {
    pub fn new(
        lane: Lane,
        programs: Vec<Program>,
        sites: usize,
        workshop: &Workshop,
        context: &Context,
    ) -> Result<Self> {
        let folder = workshop.scratch.empty_folder("boards")?;
        let workers = 0..context.settings.testing.jobs.max(1);
        let boards = workers.map(|worker| Board::create(folder.join(worker.to_string()), sites));
        Ok(Self {
            programs,
            boards: boards.collect::<Result<_>>()?,
            lane: RwLock::new(lane),
            takes_turns: AtomicBool::new(false),
        })
    }

    pub fn workers(&self) -> usize {
        self.boards.len()
    }

    pub fn is_taking_turns(&self) -> bool {
        self.takes_turns.load(Ordering::Relaxed)
    }

    /// From now on, every job runs alone.
    pub fn take_turns(&self, context: &Context) {
        if !self.takes_turns.swap(true, Ordering::Relaxed) && self.workers() > 1 {
            context.notice("The Rust tests share files or other state, so they run one at a time.");
        }
    }

    /// Changes whenever a test writes where another worker's test would see it.
    pub fn last_change(&self) -> [Option<SystemTime>; 2] {
        let lane = self.lane.read().unwrap_or_else(PoisonError::into_inner);
        let shared_temp = lane.target().join("tmp").metadata();
        [
            lane.copy.last_change(),
            shared_temp.and_then(|it| it.modified()).ok(),
        ]
    }

    pub fn run(
        &self,
        worker: usize,
        job: Job,
        workshop: &Workshop,
        context: &Context,
    ) -> Result<Run> {
        let (_shared, mut exclusive);
        if job.alone || self.is_taking_turns() {
            exclusive = self.lane.write().unwrap_or_else(PoisonError::into_inner);
            exclusive.copy.tidy()?;
        } else {
            _shared = self.lane.read().unwrap_or_else(PoisonError::into_inner);
        }
        let (program, board) = (&self.programs[job.program], &self.boards[worker]);
        let arms: Vec<_> = job.switches.iter().map(|it| (it.site, it.arm)).collect();
        board.set(&arms, job.leash)?;
        let mut launch = (program.launch.clone())
            .env(BOARD_VARIABLE.trim_end_matches('\0'), board.path())
            .env(
                "TMPDIR",
                workshop.scratch.empty_folder(&format!("tmp-{worker}"))?,
            )
            .env("FANG_WORKER", worker.to_string())
            .memory_cap(context.settings.testing.max_memory);
        if !job.tests.is_empty() {
            launch = launch.args(["--test-threads=1", "--exact"]).args(job.tests);
        }
        let finished = launch.run(job.limit, &context.stop)?;
        let reading = board.read()?;
        let should_panic = program.kind == Kind::Doctest { should_panic: true };
        let has_ended = finished.exit != Exit::TimedOut && !reading.ran_away;
        Ok(Run {
            passed: has_ended && finished.succeeded() != should_panic,
            finished,
            reading,
        })
    }
}
