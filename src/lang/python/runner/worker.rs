//! One copy of the project, and the processes that are paused in it, ready to be forked.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::first_runs::FirstRuns;
use super::paused::{ForkPoint, IfForkable, Paused, PausedProcesses, Reload};
use super::protocol::{Preload, ProbedFile, Request, RunConfig};
use super::session::{Session, SessionEnd, Watch};
use crate::lang::python::project::Redirection;
use crate::model::{Edit, Error, Mutant, Result, Source, Span};
use crate::runner::Limit;
use crate::sandbox::{Confinement, Launch, Limits, ProjectCopy, Stop};

/// Unedited code gets this long, and 10 times the suite's time, to reach a fork point.
const TIME_TO_PAUSE: Duration = Duration::from_secs(30);
/// Formatters, linters and type checkers all object to this, and it runs no code.
const REFORMATTING: &str = "\n\n\n\nif False :import  fang_unused #";
const TOO_LONG_A_LINE: usize = 250;
/// The runtime's name for the pause after collection.
const COLLECTED: &str = "collected";

pub struct Worker {
    pub paused: PausedProcesses,
    /// Whether the copy is yet to be made, or a process has run since it was last cleaned.
    is_used: bool,
    /// The confinement that the paused processes were started under.
    limits: Limits,
    pub confinement: Confinement,
    pub copy: ProjectCopy,
    pub redirection: Redirection,
    pub hits: PathBuf,
    /// The baseline's probes, by file.
    pub probes: Vec<(Arc<Source>, Vec<Edit>)>,
    /// How to start fang's runtime, and the set-up to send it, unless the command cannot host it.
    pub runtime: Option<(Launch, serde_json::Value)>,
    pub preload: Arc<Preload>,
    /// The outermost file of the project whose import has last failed.
    pub last_failed_import: Option<PathBuf>,
    pub first_runs: FirstRuns,
    stop: Stop,
}

impl Worker {
    pub fn new(
        confinement: Confinement,
        copy: ProjectCopy,
        redirection: Redirection,
        hits: PathBuf,
        stop: Stop,
    ) -> Self {
        Self {
            paused: PausedProcesses::default(),
            is_used: true,
            limits: confinement.limits(),
            confinement,
            copy,
            redirection,
            hits,
            probes: Vec::new(),
            runtime: None,
            preload: Arc::default(),
            last_failed_import: None,
            first_runs: FirstRuns::default(),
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

    /// Writes the baseline's probes into the copy.
    pub fn install_probes(&mut self) -> Result<()> {
        let mut files = self.probes.clone().into_iter();
        files.try_for_each(|(source, edits)| self.edit(&source, edits))
    }

    /// Undoes the edits, and what tests did to the copy.
    pub fn reset(&mut self) -> Result<()> {
        forget_bytecode(&self.copy.repair()?);
        self.is_used = false;
        Ok(())
    }

    /// Undoes what tests did to the copy.
    pub fn clean(&mut self) -> Result<()> {
        if self.is_used {
            forget_bytecode(&self.copy.clean()?);
            self.is_used = false;
        }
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
            ForkPoint::Probed => (ForkPoint::Project, COLLECTED.to_owned()),
            ForkPoint::Collected => (ForkPoint::Probed, COLLECTED.to_owned()),
        };
        let limits = self.confinement.limits();
        if std::mem::replace(&mut self.limits, limits) != limits {
            self.paused = PausedProcesses::default();
        }
        let earlier = self.reach_within(earlier, limit)?;
        if let Some(is_forkable) = self.paused.revisit(&point) {
            return Ok(if is_forkable { point } else { earlier });
        }
        let (stop, hits) = (self.stop.clone(), self.hits.clone());
        let watch = &mut Watch {
            limit: &|_| limit,
            observe: &mut |_| {},
            stop: &stop,
        };
        let config = RunConfig {
            pause: Some(pause),
            ..RunConfig::default()
        };
        let paused = match point {
            ForkPoint::Probed => {
                self.install_probes()?;
                let hits = Some(hits.as_path());
                let (paused, _) = self.pause(&earlier, &RunConfig { hits, ..config }, watch)?;
                self.reset().map(|()| paused)?
            }
            ForkPoint::Collected if earlier != ForkPoint::Probed => return Ok(earlier),
            ForkPoint::Collected => self.pause_for_swaps(config, watch)?,
            _ => {
                let patterns = &self.preload.patterns.clone();
                self.pause(&earlier, &RunConfig { patterns, ..config }, watch)?
                    .0
            }
        };
        let is_forkable = self.paused.remember(point.clone(), paused);
        Ok(if is_forkable { point } else { earlier })
    }

    fn pause_for_swaps(&mut self, config: RunConfig, watch: &mut Watch) -> Result<IfForkable> {
        let file = |(source, edits): &(Arc<Source>, Vec<Edit>)| ProbedFile {
            path: self.copy.locate(&source.path),
            probed: source.edited(edits.clone()),
            plain: source.text.clone(),
        };
        let swappable = &Vec::from_iter(self.probes.iter().map(file));
        let Preload { modules, patterns } = &*self.preload.clone();
        let mut pause = |preload| {
            let config = RunConfig {
                swappable,
                preload,
                patterns,
                ..config.clone()
            };
            Ok(self.pause(&ForkPoint::Probed, &config, watch)?.0)
        };
        match pause(modules)? {
            // A preloaded module may be what started a thread.
            Err(_) if !modules.is_empty() => pause(&[]),
            paused => Ok(paused),
        }
    }

    /// Imports and collects what the copy holds now. Gives the point to run tests from, or else how
    /// the import ended.
    pub fn reload(
        &mut self,
        reload: Reload,
        watch: &mut Watch,
    ) -> Result<std::result::Result<ForkPoint, SessionEnd>> {
        let (point, earlier) = (ForkPoint::Reloaded(reload.clone()), *reload.from);
        let is_forkable = match self.paused.revisit(&point) {
            Some(is_forkable) => is_forkable,
            None => {
                let config = RunConfig {
                    pause: Some(COLLECTED.to_owned()),
                    collect_only: reload.only.as_ref(),
                    ..RunConfig::default()
                };
                match self.pause(&earlier, &config, watch)? {
                    (it, SessionEnd::Paused { .. }) => self.paused.remember(point.clone(), it),
                    (_, end) => return Ok(Err(end)),
                }
            }
        };
        Ok(Ok(if is_forkable { point } else { earlier }))
    }

    fn pause(
        &mut self,
        from: &ForkPoint,
        config: &RunConfig,
        watch: &mut Watch,
    ) -> Result<(IfForkable, SessionEnd)> {
        let (session, end) = self.launch(from, config, watch)?;
        Ok((self.if_forkable(session, &end), end))
    }

    fn if_forkable(&self, session: Session, end: &SessionEnd) -> IfForkable {
        match end {
            SessionEnd::Paused { obstacle: None } => {}
            SessionEnd::Paused { obstacle: Some(it) } => return Err(it.clone()),
            _ => return Err("the tests do not load a second time".to_owned()),
        }
        let fs_changes = self.copy.fs_changes();
        Ok(Paused {
            session,
            fs_changes: fs_changes.ok_or("a large or special file has been written")?,
        })
    }

    pub fn run(
        &mut self,
        from: &ForkPoint,
        config: &RunConfig,
        watch: &mut Watch,
    ) -> Result<SessionEnd> {
        let (mut session, end) = self.launch(from, config, watch)?;
        let (SessionEnd::Paused { obstacle }, true) = (&end, config.leaves_fork_point) else {
            return Ok(end);
        };
        let left = match obstacle {
            Some(obstacle) => Err(obstacle.clone()),
            None => {
                let mut fork = session.fork(&RunConfig {
                    pause: Some(COLLECTED.to_owned()),
                    ..RunConfig::default()
                })?;
                let end = fork.follow(false, None, watch)?;
                self.if_forkable(fork, &end)
            }
        };
        self.paused.retire(&ForkPoint::Collected);
        self.paused.remember(ForkPoint::Probed, left);
        session.send(&Request::Resume {})?;
        self.follow(&mut session, from, config, watch)
    }

    pub fn launch(
        &mut self,
        from: &ForkPoint,
        config: &RunConfig,
        watch: &mut Watch,
    ) -> Result<(Session, SessionEnd)> {
        self.clean()?;
        self.is_used = true;
        let mut session = match self.paused.at(from) {
            Some(parent) => {
                self.copy.put_back(&parent.fs_changes)?;
                parent.session.fork(config)?
            }
            None => self.start(config)?,
        };
        let end = self.follow(&mut session, from, config, watch)?;
        Ok((session, end))
    }

    fn follow(
        &mut self,
        session: &mut Session,
        from: &ForkPoint,
        config: &RunConfig,
        watch: &mut Watch,
    ) -> Result<SessionEnd> {
        let parent = self.paused.at(from).map(|it| &mut it.session);
        let end = session.follow(config.runs_whole_suite(), parent, watch)?;
        if let SessionEnd::Failed {
            exception: text, ..
        }
        | SessionEnd::Broken { detail: text, .. } = &end
        {
            self.confinement.note_failure(|| text.clone());
        }
        Ok(end)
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
