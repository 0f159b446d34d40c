//! The processes of one worker that wait to be forked.
//!
//! Live threads, children, connections or locks force an earlier fork point. A control is forked
//! from the same process as its mutant, so a stale process kills nothing. If a signal ends a fork,
//! the suite runs in a fork from before any import, and a new interpreter checks a crash there.

use super::protocol::Collection;
use super::session::Session;
use crate::model::MutantId;
use crate::sandbox::FsChanges;

/// How many processes stay paused for single files, before or after their import.
const MOST_PAUSED_FOR_FILES: usize = 16;

/// Where a run starts from. The later the point, the less is left to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ForkPoint {
    /// A new interpreter.
    Fresh,
    /// The runner has started, and nothing of the project is imported.
    Project,
    /// This file is about to be imported.
    Before(String),
    /// The tests are collected, with the baseline's probes in the mutated files.
    Probed,
    /// The functions of those files have their plain code back, and are ready for swaps.
    Collected,
    Reloaded(Reload),
}

/// Tests are collected in a fork of an earlier point. A control shares that point with its mutant,
/// and so whatever has grown stale there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reload {
    pub from: Box<ForkPoint>,
    /// `None` is the whole suite.
    pub only: Option<Collection>,
    pub edit: Option<MutantId>,
}

pub struct Paused {
    pub session: Session,
    pub fs_changes: FsChanges,
}

/// A process, or why it cannot be forked.
pub type IfForkable = Result<Paused, String>;

/// Least recently used first.
#[derive(Default)]
pub struct PausedProcesses(Vec<(ForkPoint, IfForkable)>);

impl PausedProcesses {
    pub fn at(&mut self, point: &ForkPoint) -> Option<&mut Paused> {
        let (_, paused) = self.0.iter_mut().find(|(known, _)| known == point)?;
        paused.as_mut().ok()
    }

    /// Why the point cannot be forked, if it has been tried.
    pub fn obstacle_at(&self, point: &ForkPoint) -> Option<&str> {
        let (_, paused) = self.0.iter().find(|(known, _)| known == point)?;
        paused.as_ref().err().map(String::as_str)
    }

    /// If the point has been reached before, whether it can be forked.
    pub fn revisit(&mut self, point: &ForkPoint) -> Option<bool> {
        let index = self.0.iter().position(|(known, _)| known == point)?;
        self.0[index..].rotate_left(1);
        self.0.last().map(|(_, paused)| paused.is_ok())
    }

    /// Says whether the point can be forked.
    pub fn remember(&mut self, point: ForkPoint, paused: IfForkable) -> bool {
        let is_for_file =
            |it: &&ForkPoint| matches!(it, ForkPoint::Before(_) | ForkPoint::Reloaded(_));
        let for_files = Vec::from_iter(self.0.iter().map(|(it, _)| it).filter(is_for_file));
        if for_files.len() >= MOST_PAUSED_FOR_FILES {
            self.retire(&for_files[0].clone());
        }
        let is_forkable = paused.is_ok();
        self.0.push((point, paused));
        is_forkable
    }

    /// Those that have imported this mutant, the last used first.
    pub fn reloads_of(&self, id: &MutantId) -> impl Iterator<Item = &Reload> {
        self.0
            .iter()
            .rev()
            .filter_map(move |(point, _)| match point {
                ForkPoint::Reloaded(it) if it.edit.as_ref() == Some(id) => Some(it),
                _ => None,
            })
    }

    /// Ends the process that is paused there, and those that share its imports.
    pub fn retire(&mut self, point: &ForkPoint) {
        self.0.retain(|(known, _)| match known {
            _ if known == point => false,
            ForkPoint::Reloaded(it) => *it.from != *point,
            ForkPoint::Probed => *point != ForkPoint::Collected,
            _ => true,
        });
    }

    /// Ends the processes that have imported another mutant.
    pub fn retire_edits_but(&mut self, id: &MutantId) {
        self.0.retain(|(point, _)| match point {
            ForkPoint::Reloaded(it) => it.edit.as_ref().is_none_or(|edit| edit == id),
            _ => true,
        });
    }
}
