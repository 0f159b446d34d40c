//! One copy of the project, and the processes that are paused in it, ready to be forked.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::protocol::RunConfig;
use super::session::{Session, SessionEnd, Watch};
use crate::lang::python::project::Redirection;
use crate::model::{Edit, Error, Mutant, MutantId, Result, Source, Span};
use crate::runner::Limit;
use crate::sandbox::{Confinement, FsChanges, Launch, Limits, ProjectCopy, Stop};

/// How many processes stay paused for single files, before or after their import.
const MOST_PAUSED_FOR_FILES: usize = 16;
/// Unedited code gets this long, and 10 times the suite's time, to reach a fork point.
const TIME_TO_PAUSE: Duration = Duration::from_secs(30);
/// Formatters, linters and type checkers all object to this, and it runs no code.
const REFORMATTING: &str = "\n\n\n\nif False :import  fang_unused #";
const TOO_LONG_A_LINE: usize = 250;

/// Where a run starts from. The later the point, the less is left to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ForkPoint {
    /// A new interpreter.
    Fresh,
    /// The runner has started, and nothing of the project is imported.
    Project,
    /// This file is about to be imported.
    Before(String),
    /// The unedited tests are collected.
    Collected,
    Reloaded(Reload),
}

/// Tests are collected in a fork of an earlier point. A control shares that point with its mutant,
/// and so whatever has grown stale there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reload {
    pub from: Box<ForkPoint>,
    /// The one test file that is collected.
    pub only: Option<String>,
    pub edit: Option<MutantId>,
}

struct Paused {
    session: Session,
    fs_changes: FsChanges,
}

pub struct Worker {
    /// Least recently used first; `None` where the process could not be forked.
    paused: Vec<(ForkPoint, Option<Paused>)>,
    /// The confinement that the paused processes were started under.
    limits: Limits,
    pub confinement: Confinement,
    pub copy: ProjectCopy,
    pub redirection: Redirection,
    pub hits: PathBuf,
    swappable: Vec<PathBuf>,
    /// How to start fang's runtime, and the set-up to send it, unless the command cannot host it.
    pub runtime: Option<(Launch, serde_json::Value)>,
    /// Modules to import before the tests are forked.
    pub preload: Vec<String>,
    /// The outermost file of the project whose import has last failed.
    pub last_failed_import: Option<PathBuf>,
    stop: Stop,
}

impl Worker {
    pub fn new<'a>(
        confinement: Confinement,
        copy: ProjectCopy,
        redirection: Redirection,
        hits: PathBuf,
        mutated: impl Iterator<Item = &'a str>,
        stop: Stop,
    ) -> Self {
        let swappable = mutated.map(|path| copy.locate(path)).collect();
        Self {
            paused: Vec::new(),
            limits: confinement.limits(),
            confinement,
            copy,
            redirection,
            hits,
            swappable,
            runtime: None,
            preload: Vec::new(),
            last_failed_import: None,
            stop,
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

    /// Changes the form of these sources, and nothing that they do.
    pub fn reformat(&mut self, sources: &BTreeMap<&str, &Source>) -> Result<()> {
        sources.values().try_for_each(|source| {
            let span = Span::new(source.text.len(), source.text.len());
            let text = format!("{REFORMATTING}{} \n", "x ".repeat(TOO_LONG_A_LINE / 2));
            self.edit(source, vec![Edit { span, text }])
        })
    }

    /// The user's files that its processes have read.
    pub fn files_read(&self) -> impl Iterator<Item = PathBuf> {
        let outside = self.confinement.files_read();
        (self.copy.files_read().into_iter()).chain(outside.into_iter().filter_map(source_of))
    }

    /// Undoes the edits.
    pub fn reset(&mut self) -> Result<()> {
        forget_bytecode(&self.copy.repair()?);
        Ok(())
    }

    /// Undoes what tests did to the copy.
    pub fn clean(&mut self) -> Result<()> {
        forget_bytecode(&self.copy.clean()?);
        Ok(())
    }

    /// `point`, or the nearest earlier one that can be forked. The copy must have no edits.
    pub fn reach(&mut self, point: ForkPoint, suite: Duration) -> Result<ForkPoint> {
        let total = Some(TIME_TO_PAUSE + 10 * suite);
        self.reach_within(
            point,
            Limit {
                total,
                ..Limit::default()
            },
        )
    }

    pub fn reach_within(&mut self, point: ForkPoint, limit: Limit) -> Result<ForkPoint> {
        let (earlier, pause) = match &point {
            ForkPoint::Fresh | ForkPoint::Reloaded(_) => return Ok(point),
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
        let earlier = self.reach_within(earlier, limit)?;
        if let Some(is_forkable) = self.revisit(&point) {
            return Ok(if is_forkable { point } else { earlier });
        }
        let (stop, preload) = (self.stop.clone(), self.preload.clone());
        let watch = &mut Watch {
            limit: &|_| limit,
            observe: &mut |_| {},
            stop: &stop,
        };
        let mut config = RunConfig {
            pause: Some(pause),
            ..RunConfig::default()
        };
        if point == ForkPoint::Collected {
            (config.swappable, config.preload) = (self.swappable.clone(), &preload);
        }
        let mut paused = self.pause(&earlier, &config, watch)?.0;
        // A preloaded module may be what started a thread.
        if paused.is_none() && !std::mem::take(&mut config.preload).is_empty() {
            paused = self.pause(&earlier, &config, watch)?.0;
        }
        Ok(self.remember(point, paused).unwrap_or(earlier))
    }

    /// Imports and collects what the copy holds now. Gives the point to run tests from, or else how
    /// the import ended.
    pub fn reload(
        &mut self,
        reload: Reload,
        watch: &mut Watch,
    ) -> Result<std::result::Result<ForkPoint, SessionEnd>> {
        let (point, earlier) = (ForkPoint::Reloaded(reload.clone()), *reload.from);
        if let Some(is_forkable) = self.revisit(&point) {
            return Ok(Ok(if is_forkable { point } else { earlier }));
        }
        let config = RunConfig {
            pause: Some("collected".to_owned()),
            collect_only: reload.only.as_deref(),
            ..RunConfig::default()
        };
        Ok(match self.pause(&earlier, &config, watch)? {
            (paused, SessionEnd::Paused { .. }) => {
                Ok(self.remember(point, paused).unwrap_or(earlier))
            }
            (_, end) => Err(end),
        })
    }

    pub fn has_reached(&self, point: &ForkPoint) -> bool {
        self.paused.iter().any(|(known, _)| known == point)
    }

    /// If the point has been reached before, whether it can be forked.
    fn revisit(&mut self, point: &ForkPoint) -> Option<bool> {
        let index = self.paused.iter().position(|(known, _)| known == point)?;
        self.paused[index..].rotate_left(1);
        self.paused.last().map(|(_, paused)| paused.is_some())
    }

    /// Gives the point back if it can be forked.
    fn remember(&mut self, point: ForkPoint, paused: Option<Paused>) -> Option<ForkPoint> {
        let is_for_file =
            |it: &&ForkPoint| matches!(it, ForkPoint::Before(_) | ForkPoint::Reloaded(_));
        let for_files = Vec::from_iter(self.paused.iter().map(|(it, _)| it).filter(is_for_file));
        if for_files.len() >= MOST_PAUSED_FOR_FILES {
            self.retire(&for_files[0].clone());
        }
        let reached = paused.is_some().then(|| point.clone());
        self.paused.push((point, paused));
        reached
    }

    fn pause(
        &mut self,
        from: &ForkPoint,
        config: &RunConfig,
        watch: &mut Watch,
    ) -> Result<(Option<Paused>, SessionEnd)> {
        let (session, end) = self.launch(from, config, watch)?;
        let is_forkable = end == SessionEnd::Paused { forkable: true };
        let fs_changes = is_forkable.then(|| self.copy.fs_changes()).flatten();
        Ok((
            fs_changes.map(|fs_changes| Paused {
                session,
                fs_changes,
            }),
            end,
        ))
    }

    pub fn run(
        &mut self,
        from: &ForkPoint,
        config: &RunConfig,
        watch: &mut Watch,
    ) -> Result<SessionEnd> {
        Ok(self.launch(from, config, watch)?.1)
    }

    fn launch(
        &mut self,
        from: &ForkPoint,
        config: &RunConfig,
        watch: &mut Watch,
    ) -> Result<(Session, SessionEnd)> {
        self.clean()?;
        let paused = self.paused.iter_mut().find(|(point, _)| point == from);
        let (mut session, parent) = match paused.and_then(|(_, session)| session.as_mut()) {
            Some(parent) => {
                self.copy.put_back(&parent.fs_changes)?;
                (parent.session.fork(config)?, Some(&mut parent.session))
            }
            None => (self.start(config)?, None),
        };
        let outcome = session.follow(config, parent, watch)?;
        if let SessionEnd::Failed {
            exception: text, ..
        }
        | SessionEnd::Broken { detail: text, .. } = &outcome
        {
            self.confinement.note_failure(|| text.clone());
        }
        Ok((session, outcome))
    }

    fn start(&self, config: &RunConfig) -> Result<Session> {
        let (launch, setup) = self.runtime.as_ref().ok_or_else(|| {
            Error::new(
                "the test command cannot host fang's runner",
                "Use --engine plain.",
            )
        })?;
        Session::start(launch, setup, config, &self.stop)
    }

    /// Ends the process that is paused there and its reloads, so that `reach` starts another.
    pub fn retire(&mut self, point: &ForkPoint) {
        let is_its_reload =
            |it: &ForkPoint| matches!(it, ForkPoint::Reloaded(it) if *it.from == *point);
        self.paused
            .retain(|(known, _)| known != point && !is_its_reload(known));
    }

    /// Ends the processes that have imported another mutant.
    pub fn retire_edits_but(&mut self, id: &MutantId) {
        self.paused.retain(|(point, _)| match point {
            ForkPoint::Reloaded(Reload {
                edit: Some(edit), ..
            }) => edit == id,
            _ => true,
        });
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
