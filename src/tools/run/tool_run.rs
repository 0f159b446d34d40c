//! The copy that a tool runs in, and the results that it leaves there.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{ToolInvocation, confine};
use crate::lang::Context;
use crate::model::{Error, LineSet, Report, Result};
use crate::sandbox::{Confinement, Finished, Launch, ProjectCopy, Scratch};
use crate::scope::Scope;
use crate::settings::Settings;
use crate::tools::catalog::Tool;
use crate::tools::find::{self, Found};
use crate::tools::formats::Input;
use crate::tools::import::Reader;
use crate::tools::{ScopeFilter, combine, program};

const SHOWN_OUTPUT_LINES: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Mutants,
    /// Only the unmutated suite runs, to show where it writes. It is free to write anywhere, so a
    /// runner must start no mutant. What the runner returns is ignored.
    DryRun,
}

pub struct ToolRun<'a> {
    pub context: &'a Context<'a>,
    pub scope: &'a Scope,
    pub mode: Mode,
    /// Where the tool runs, in the copy.
    pub folder: PathBuf,
    /// Named from `folder`.
    pub files: Vec<(&'a str, &'a LineSet)>,
    /// Those that the tool's own config excludes.
    pub left_out: Vec<&'a str>,
    /// The first file outside the copy that the tool was kept from changing.
    pub refused_write: Option<PathBuf>,
    invocation: &'a ToolInvocation,
    /// Results that were there before the tool ran.
    earlier: Vec<Found>,
    confinement: Confinement,
    copy: ProjectCopy,
    scratch: Scratch,
}

pub struct Ran {
    /// As a user would type it.
    pub command: String,
    pub finished: Finished,
}

impl<'a> ToolRun<'a> {
    pub fn begin(
        invocation: &'a ToolInvocation,
        mode: Mode,
        scope: &'a Scope,
        context: &'a Context<'a>,
    ) -> Result<Self> {
        let scratch = context.scratch()?;
        scratch.has_room_for(context.snapshot()?.bytes())?;
        let copy = ProjectCopy::create(context.snapshot()?, scratch.path(), 0)?;
        let files = invocation.files.iter().filter_map(|file| {
            let path = Path::new(&file.path)
                .strip_prefix(&invocation.folder)
                .ok()?;
            Some((path.to_str()?, &file.lines))
        });
        Ok(Self {
            folder: copy.locate(&invocation.folder.to_string_lossy()),
            files: files.collect(),
            left_out: Vec::new(),
            refused_write: None,
            earlier: Vec::new(),
            confinement: confine::for_tool(
                &invocation.program,
                scratch.path(),
                copy.home().folder(),
                mode,
                context,
            ),
            context,
            scope,
            mode,
            invocation,
            copy,
            scratch,
        })
    }

    pub fn settings(&self) -> &'a Settings {
        self.context.settings
    }

    /// A path outside the copy, which goes with it.
    pub fn spare_file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Where the tool runs, relative to the project folder.
    pub fn relative_folder(&self) -> Cow<'_, str> {
        self.invocation.folder.to_string_lossy()
    }

    /// Has `files_read` cover the processes that start from now on, which slows them.
    pub fn note_reads(&self) {
        self.confinement.note_reads();
    }

    /// As the user's absolute paths.
    pub fn files_read(&self) -> Vec<PathBuf> {
        [self.copy.files_read(), self.confinement.files_read()].concat()
    }

    pub fn is_at_top(&self) -> bool {
        self.folder == self.copy.root()
    }

    pub fn config(&self) -> Option<PathBuf> {
        let is_config = Tool::named(self.invocation.name())?.config_test();
        let entries = std::fs::read_dir(&self.folder).ok()?.flatten();
        // A `.dist` file is the fallback, and `json5` comes before `json`.
        let configs = entries
            .map(|entry| entry.path())
            .filter(|path| is_config(path));
        configs.min_by_key(|path| {
            (
                path.extension() == Some("dist".as_ref()),
                std::cmp::Reverse(path.clone()),
            )
        })
    }

    pub fn version(&self) -> Option<(u32, u32)> {
        let tool = Tool::named(self.invocation.name())?;
        let version = program::version(tool, &self.program(), &self.folder, &self.context.stop);
        program::release(&version?)
    }

    /// The copy's own where it has one, or it would load the user's sources.
    fn program(&self) -> PathBuf {
        self.copy.counterpart(&self.invocation.program)
    }

    pub fn launch(&self, program: &Path) -> Launch {
        let launch = program::launch(program, &self.folder)
            .env_remove("PYTHONDONTWRITEBYTECODE")
            .search_first("PATH", self.program().parent().map(Path::to_owned))
            .envs(self.settings().services.variables(0))
            .memory_cap(self.settings().testing.max_memory);
        self.copy.isolate(launch).confined(&self.confinement)
    }

    pub fn run(&mut self, launch: &Launch, timeout: Option<Duration>) -> Result<Finished> {
        let finished = launch.run(timeout, &self.context.stop);
        self.copy.end_orphans();
        let refused = self.confinement.take_refusal().and_then(|it| it.path);
        self.refused_write = self.refused_write.take().or(refused);
        finished
    }

    pub fn run_tool(&mut self, args: Vec<String>, prepare: fn(Launch) -> Launch) -> Result<Ran> {
        let stop = &self.context.stop;
        self.earlier = find::results(&self.folder, stop)?;
        let launch = prepare(self.launch(&self.program()).args(&args).keep_all_stdout());
        let finished = self.run(&launch, None)?;
        let spare = format!("{}/", self.scratch.path().display());
        let words = args.iter().map(|arg| arg.replace(&spare, ""));
        let words = Vec::from_iter([self.invocation.name().to_owned()].into_iter().chain(words));
        Ok(Ran {
            command: shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default(),
            finished,
        })
    }

    pub fn import(&self, ran: &Ran, scope_filter: &ScopeFilter) -> Result<Report> {
        let (name, stop) = (self.invocation.name(), &self.context.stop);
        let mut settings = self.settings().clone();
        settings.project = self.copy.locate("");
        // The same program answers `mutmut show`.
        settings.testing.python = Some(self.program());
        let reader = Reader::new(&settings, Some(name), scope_filter, stop);
        let mut written = find::results(&self.folder, stop)?;
        written.retain(|found| !self.earlier.contains(found));
        let mut parts = reader.best_of(written).map_err(|error| ran.blame(error))?;
        if parts.is_empty() {
            let printed = Input::read(&ran.finished.stdout[..], "its output");
            let part = printed.and_then(|input| reader.read(&input, Some(&self.folder)));
            parts.push(part.map_err(|_| ran.failure(name))?);
        }
        let mut report = combine(parts.into_iter().map(|(_, part)| part).collect())?;
        for import in &mut report.imports {
            // It would count the mutants that the tool was told to leave out.
            import.own_score.take_if(|_| report.counts.not_run > 0);
            import.source.clone_from(&ran.command);
        }
        for package in &mut report.packages {
            package.test_command.clone_from(&ran.command);
        }
        Ok(report)
    }
}

impl Ran {
    pub fn failure(&self, tool: &str) -> Error {
        self.blame(Error::new(
            format!(
                "{tool} gave no results: the tests fail without any mutant, or it is not set up"
            ),
            format!(
                "Make the tests pass, and check that `{}` works by itself.",
                self.command
            ),
        ))
    }

    fn blame(&self, error: Error) -> Error {
        error.with_output(last_lines(&self.finished))
    }
}

/// Without colours, and with only the last state of a line that was redrawn.
pub fn last_lines(finished: &Finished) -> String {
    let output = finished.output();
    let lines = output
        .lines()
        .map(|line| line.rsplit('\r').next().unwrap_or(line));
    let lines = Vec::from_iter(lines.map(|line| anstream::adapter::strip_str(line).to_string()));
    lines[lines.len().saturating_sub(SHOWN_OUTPUT_LINES)..].join("\n")
}
