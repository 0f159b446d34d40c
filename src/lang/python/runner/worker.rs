//! One copy of the project, and the processes that are paused in it, ready to be forked.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::pool::WorkerPool;
use super::protocol::RunConfig;
use super::session::{Outcome, Session, Watch};
use crate::lang::python::project::Redirection;
use crate::model::{Edit, Mutant, Result, Source};
use crate::sandbox::{Confinement, FsChanges, Limits, ProjectCopy};

/// How many files keep a process paused just before their import.
const MOST_EARLY_FORKS: usize = 8;
/// Such a process serves for this long, or for so many times as long as it took to get there.
const SHORTEST_SERVICE: Duration = Duration::from_secs(2);
const SERVICE_FACTOR: u32 = 20;

/// Where a run starts from. The later the place, the less is left to do.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ForkPoint {
    /// A new interpreter.
    Fresh,
    /// The runner has started, and nothing of the project is imported.
    Project,
    /// This file is about to be imported.
    Before(String),
    /// The unedited tests are collected.
    Collected,
    /// Tests are collected with the current edit in place.
    CollectedWithEdit,
}

struct Paused {
    session: Session,
    fs_changes: FsChanges,
    /// What it read from the clock as it imported grows stale, so it does not wait for ever.
    expires: Instant,
}

pub struct Worker {
    /// Least recently used first; `None` where the process could not be forked.
    paused: Vec<(ForkPoint, Option<Paused>)>,
    /// What they were started under.
    limits: Limits,
    pub confinement: Confinement,
    pub copy: ProjectCopy,
    pub redirection: Redirection,
    pub hits: PathBuf,
    swappable: Vec<PathBuf>,
}

impl Worker {
    pub fn new(
        confinement: Confinement,
        copy: ProjectCopy,
        redirection: Redirection,
        hits: PathBuf,
        mutated: &BTreeSet<&str>,
    ) -> Self {
        let swappable = mutated.iter().map(|path| copy.locate(path)).collect();
        Self {
            paused: Vec::new(),
            limits: confinement.limits(),
            confinement,
            copy,
            redirection,
            hits,
            swappable,
        }
    }

    pub fn edit(&mut self, source: &Source, edits: Vec<Edit>) -> Result<()> {
        forget_bytecode(&[self.copy.locate(&source.path)]);
        self.copy.write(&source.path, &source.edited_bytes(edits))
    }

    pub fn apply(&mut self, mutants: &[&Mutant]) -> Result<()> {
        let mut mutants = mutants.to_vec();
        mutants.sort_by_key(|mutant| mutant.path());
        for of_file in mutants.chunk_by(|a, b| a.path() == b.path()) {
            self.edit(
                &of_file[0].source,
                of_file.iter().map(|mutant| mutant.edit()).collect(),
            )?;
        }
        Ok(())
    }

    /// The user's files that its processes have read.
    pub fn files_read(&self) -> impl Iterator<Item = PathBuf> {
        let outside = self.confinement.files_read();
        (self.copy.files_read().into_iter()).chain(outside.into_iter().filter_map(source_of))
    }

    /// Undoes the edits.
    pub fn reset(&mut self) -> Result<()> {
        self.retire(&ForkPoint::CollectedWithEdit);
        forget_bytecode(&self.copy.repair()?);
        Ok(())
    }

    /// Undoes what tests did to the copy.
    pub fn clean(&mut self) -> Result<()> {
        forget_bytecode(&self.copy.clean()?);
        Ok(())
    }

    /// `point`, or the nearest earlier one that can be forked. The copy must have no edits.
    pub fn reach(
        &mut self,
        pool: &WorkerPool,
        point: ForkPoint,
        watch: &mut Watch,
    ) -> Result<ForkPoint> {
        let (earlier, pause) = match &point {
            ForkPoint::Fresh | ForkPoint::CollectedWithEdit => return Ok(point),
            ForkPoint::Project => (ForkPoint::Fresh, "project".to_owned()),
            ForkPoint::Before(path) => (
                ForkPoint::Project,
                self.copy.locate(path).display().to_string(),
            ),
            ForkPoint::Collected => (ForkPoint::Project, "collected".to_owned()),
        };
        let limits = self.confinement.limits();
        if std::mem::replace(&mut self.limits, limits) != limits {
            self.paused.clear();
        }
        let earlier = self.reach(pool, earlier, watch)?;
        self.paused.retain(|(known, paused)| {
            let has_expired = paused
                .as_ref()
                .is_some_and(|it| it.expires < Instant::now());
            // Forks that swap code check each kill on the spot.
            !(has_expired && *known == point && matches!(point, ForkPoint::Before(_)))
        });
        let session = match self.paused.iter().position(|(known, _)| *known == point) {
            Some(index) => self.paused.remove(index).1,
            None => {
                let mut config = RunConfig {
                    pause: Some(pause),
                    ..RunConfig::default()
                };
                if point == ForkPoint::Collected {
                    (config.swappable, config.preload) =
                        (self.swappable.clone(), pool.late_modules());
                }
                match self.pause(pool, &earlier, &config, watch)?.0 {
                    // A preloaded module may be what started a thread.
                    None if !config.preload.is_empty() => {
                        self.pause(
                            pool,
                            &earlier,
                            &RunConfig {
                                preload: &[],
                                ..config
                            },
                            watch,
                        )?
                        .0
                    }
                    session => session,
                }
            }
        };
        let reached = if session.is_some() {
            point.clone()
        } else {
            earlier
        };
        self.paused.push((point, session));
        let is_early = |(point, _): &(ForkPoint, _)| matches!(point, ForkPoint::Before(_));
        if self.paused.iter().filter(|paused| is_early(paused)).count() > MOST_EARLY_FORKS {
            self.paused
                .iter()
                .position(is_early)
                .map(|oldest| self.paused.remove(oldest));
        }
        Ok(reached)
    }

    fn pause(
        &mut self,
        pool: &WorkerPool,
        from: &ForkPoint,
        config: &RunConfig,
        watch: &mut Watch,
    ) -> Result<(Option<Paused>, Outcome)> {
        let began = Instant::now();
        let (session, outcome) = self.launch(pool, from, config, watch)?;
        if outcome != (Outcome::Paused { forkable: true }) {
            return Ok((None, outcome));
        }
        let expires = Instant::now() + SHORTEST_SERVICE.max(SERVICE_FACTOR * began.elapsed());
        let paused = self.copy.fs_changes().map(|fs_changes| Paused {
            session,
            fs_changes,
            expires,
        });
        let forkable = paused.is_some();
        Ok((paused, Outcome::Paused { forkable }))
    }

    /// Imports and collects with the edit in place, and pauses at `CollectedWithEdit` if it can.
    pub fn collect_with_edit(
        &mut self,
        pool: &WorkerPool,
        from: &ForkPoint,
        collect_only: Option<&str>,
        watch: &mut Watch,
    ) -> Result<Outcome> {
        self.retire(&ForkPoint::CollectedWithEdit);
        let config = RunConfig {
            pause: Some("collected".to_owned()),
            collect_only,
            ..RunConfig::default()
        };
        let (paused, outcome) = self.pause(pool, from, &config, watch)?;
        self.paused
            .extend(paused.map(|paused| (ForkPoint::CollectedWithEdit, Some(paused))));
        Ok(outcome)
    }

    pub fn run(
        &mut self,
        pool: &WorkerPool,
        from: &ForkPoint,
        config: &RunConfig,
        watch: &mut Watch,
    ) -> Result<Outcome> {
        Ok(self.launch(pool, from, config, watch)?.1)
    }

    fn launch(
        &mut self,
        pool: &WorkerPool,
        from: &ForkPoint,
        config: &RunConfig,
        watch: &mut Watch,
    ) -> Result<(Session, Outcome)> {
        self.clean()?;
        let paused = self.paused.iter_mut().find(|(point, _)| point == from);
        let (mut session, parent) = match paused.and_then(|(_, session)| session.as_mut()) {
            Some(parent) => {
                self.copy.put_back(&parent.fs_changes)?;
                (parent.session.fork(config)?, Some(&mut parent.session))
            }
            None => (pool.start(self, config)?, None),
        };
        let outcome = session.follow(config, parent, watch)?;
        if let Outcome::Failed {
            exception: text, ..
        }
        | Outcome::Broken { detail: text } = &outcome
        {
            self.confinement.note_failure(|| text.clone());
        }
        Ok((session, outcome))
    }

    /// Ends the process that is paused there, so that `reach` starts another.
    pub fn retire(&mut self, point: &ForkPoint) {
        self.paused.retain(|(known, _)| known != point);
    }
}

/// Bytecode differs between two installations of one source, and stays when that is edited.
fn source_of(path: PathBuf) -> Option<PathBuf> {
    match path
        .ancestors()
        .take(2)
        .find(|it| it.ends_with("__pycache__"))
    {
        Some(cache) if cache == path => None,
        Some(cache) => Some(
            cache
                .with_file_name(path.file_prefix()?)
                .with_extension("py"),
        ),
        None => Some(path),
    }
}

/// Python trusts bytecode whose source has the same size and the same second, as mutants often do.
fn forget_bytecode(sources: &[PathBuf]) {
    let stem = |path: &Path| path.file_prefix().map(ToOwned::to_owned);
    for source in sources
        .iter()
        .filter(|path| path.extension().is_some_and(|end| end == "py"))
    {
        let cached = fs::read_dir(source.with_file_name("__pycache__"));
        for bytecode in cached
            .into_iter()
            .flatten()
            .flatten()
            .map(|found| found.path())
        {
            if stem(&bytecode) == stem(source) {
                let _ = fs::remove_file(bytecode);
            }
        }
    }
}
