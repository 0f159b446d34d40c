//! Runs another tool on the files in scope, in a copy of the project, and imports what it wrote.

mod assign;
mod confine;
mod go_mutesting;
mod infection;
mod kept_state;
mod mutmut;
mod stryker;
mod stryker_config;
mod tool_run;

use std::path::PathBuf;

pub use assign::{advice_for, delegate};

use super::ScopeFilter;
use super::catalog::Tool;
use crate::lang::Context;
use crate::model::{Error, Event, Phase, Report, Result, SkipKind, Skipped};
use crate::scope::{Scope, ScopedFile};
use tool_run::{Mode, Ran, ToolRun};

struct Runner {
    tool: &'static str,
    /// Files that make a folder one to run the tool in, if none has its config.
    manifests: &'static [&'static str],
    /// A package of a workspace that has no config is not meant for the tool.
    needs_config: bool,
    /// Whether a file, named from that folder, holds no code to mutate.
    is_test: fn(&str) -> bool,
    /// `None` if the tool has nothing to mutate.
    run: fn(&mut ToolRun) -> Result<Option<Ran>>,
}

const RUNNERS: &[Runner] = &[
    stryker::RUNNER,
    infection::RUNNER,
    go_mutesting::RUNNER,
    mutmut::RUNNER,
];

/// One run of a tool, in one folder.
pub struct ToolInvocation {
    runner: &'static Runner,
    /// Relative to the project folder.
    folder: PathBuf,
    program: PathBuf,
    files: Vec<ScopedFile>,
}

pub fn can_run(tool: &Tool) -> bool {
    RUNNERS.iter().any(|runner| runner.tool == tool.name)
}

impl ToolInvocation {
    pub fn name(&self) -> &'static str {
        self.runner.tool
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.path.as_str())
    }

    /// The report holds only mutants on the lines in scope, and accounts for every file.
    pub fn run(&self, scope: &Scope, context: &Context) -> Result<Report> {
        (context.emit)(Event::Phase {
            phase: Phase::Tool,
            steps: None,
        });
        (context.emit)(Event::Activity(self.name().to_owned()));
        let scope_filter = ScopeFilter::of_files(&self.files);
        let (job, ran) = self.run_confined(scope, context)?;
        let mut report = match ran {
            Some(ran) => job.import(&ran, &scope_filter)?,
            None => Report::begin(),
        };
        scope_filter.apply(&mut report)?;
        let is_covered = |path: &&str| report.files.iter().any(|file| file.path == *path);
        let skipped = self.paths().filter(|path| !is_covered(path)).map(|path| {
            let (kind, why) = match job.left_out.iter().any(|it| self.folder.join(it) == *path) {
                true => (SkipKind::Excluded, "leaves it out by its config"),
                false => (SkipKind::NothingToMutate, "has no mutant on these lines"),
            };
            Skipped {
                path: path.to_owned(),
                line: None,
                kind,
                reason: format!("{} {why}", self.name()),
            }
        });
        report.skipped = skipped.collect();
        Ok(report)
    }

    /// A refused write may be the unmutated suite's own. If a dry run makes it too, the tool runs
    /// again with the right to it. Most suites write to no such file, and pay for no dry run.
    fn run_confined<'a>(
        &'a self,
        scope: &'a Scope,
        context: &'a Context,
    ) -> Result<(ToolRun<'a>, Option<Ran>)> {
        let attempt = |mode| {
            let mut job = ToolRun::begin(self, mode, scope, context)?;
            let ran = (self.runner.run)(&mut job);
            Ok::<_, Error>((job, ran))
        };
        let (mut job, mut ran) = attempt(Mode::Mutants)?;
        if let Some(path) = job.refused_write.clone() {
            // The dry run must not take what mutants have changed for the user's own.
            confine::finish(None, self.name(), context);
            drop(attempt(Mode::DryRun)?);
            context.stop.check()?;
            if context.writes.has_let_write(&path) {
                drop(job);
                (job, ran) = attempt(Mode::Mutants)?;
            }
        }
        confine::finish(job.refused_write.as_deref(), self.name(), context);
        Ok((job, ran?))
    }
}

/// Whether a folder of the path has one of these names.
fn lies_in(path: &str, folders: &[&str]) -> bool {
    path.split('/')
        .rev()
        .skip(1)
        .any(|part| folders.contains(&part))
}
