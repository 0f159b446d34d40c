//! The runner for a command that runs in full, against real edits. It serves every language.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use parking_lot::Mutex;

use super::baseline::{self, BaselineRun, RedRun, SourceText, Timing, WorkerSlot};
use super::{
    Activation, Baseline, Capabilities, Collected, Context, Cost, Coverage, FailureKind, Limit,
    Outcome, RunRequest, RunResult, TestId, TestRunner,
};
use crate::model::{Error, Mutant, Result};
use crate::sandbox::Refusal;

/// What a language adds: a copy for each worker, and the command's environment in it.
pub trait CommandHost: Send + Sync {
    /// As a user would type it.
    fn command(&self) -> String;

    fn execute(&self, worker: usize, run: &CommandRun) -> Result<Execution>;

    /// Why the build leaves the mutant's code out, if it does.
    fn not_compiled(&self, _mutant: &Mutant) -> Option<String> {
        None
    }

    /// As in `TestRunner`.
    fn collected(&self) -> Collected {
        Collected::default()
    }

    /// As in `TestRunner`.
    fn files_read(&self) -> Vec<PathBuf>;
}

#[derive(Clone, Copy)]
pub struct CommandRun<'a> {
    pub content: Content<'a>,
    pub left_out: &'a BTreeSet<TestId>,
    /// What the command took in the baseline.
    pub usual: Cost,
    pub limit: &'a (dyn Fn(Cost) -> Limit + Sync),
}

/// What the worker's copy is to hold.
#[derive(Clone, Copy)]
pub enum Content<'a> {
    Baseline(SourceText),
    /// None for a control.
    Edits(&'a [&'a Mutant]),
}

pub struct Execution {
    pub outcome: Outcome,
    pub wall: Duration,
    pub refusal: Option<Refusal>,
    /// The tests that the output names as passed.
    pub passed: BTreeSet<TestId>,
    /// For a person to read.
    pub output: String,
}

impl From<Execution> for RunResult {
    fn from(execution: Execution) -> Self {
        Self {
            cost: Cost::of_wall(execution.wall),
            refusal: execution.refusal,
            ..execution.outcome.into()
        }
    }
}

impl<'a> CommandRun<'a> {
    pub fn of(request: &RunRequest<'a>, usual: Duration) -> Self {
        Self {
            content: Content::Edits(request.edits()),
            left_out: request.left_out,
            usual: Cost::of_wall(usual),
            limit: request.limit,
        }
    }
}

pub struct ShellRunner<Host> {
    host: Host,
    baseline: Baseline,
}

impl<Host: CommandHost> ShellRunner<Host> {
    /// Runs the baseline on so many workers at once. A red one is an error.
    pub fn start(host: Host, workers: usize, context: &Context) -> Result<Self> {
        let baseline = Self::run_baseline(&host, 0..workers, Timing::BeforeTrials, context)?;
        Ok(Self { host, baseline })
    }

    pub fn run_baseline(
        host: &Host,
        workers: Range<usize>,
        timing: Timing,
        context: &Context,
    ) -> Result<Baseline> {
        // The last run of a red baseline tells why: with the original text, or else with another.
        let error = Mutex::new(Error::Stopped);
        let run_on = |slot: WorkerSlot| {
            let left_out = slot.constraints.left_out();
            let run = Self::run_unmutated(
                host,
                workers.start + slot.worker,
                slot.text,
                &left_out,
                context,
            )?;
            let Outcome::Failed(failure) = run.outcome else {
                return Ok(BaselineRun::Green(run.wall));
            };
            *error.lock() = match slot.text {
                SourceText::Reformatted => checks_form(host),
                SourceText::Instrumented | SourceText::Original => is_red(host),
            }
            .with_output(run.output);
            Ok(BaselineRun::Red(RedRun {
                test: failure.tests.into_iter().next(),
                passed: run.passed,
            }))
        };
        let green = baseline::run(workers.len(), timing, context, run_on)?;
        let (walls, constraints) = green.ok_or_else(|| error.into_inner())?;
        baseline::fits_own_timeout(context, walls[0])?;
        Ok(Baseline {
            wall: walls[0],
            constraints,
            timeout: context.settings.testing.timeout,
            ..Baseline::default()
        })
    }

    /// An error unless the command passes on the project as it is.
    pub fn require_green(host: &Host, context: &Context) -> Result<()> {
        let run = Self::run_unmutated(host, 0, SourceText::Original, &BTreeSet::new(), context)?;
        match run.outcome {
            Outcome::Passed => Ok(()),
            _ => Err(is_red(host).with_output(run.output)),
        }
    }

    /// The outcome is `Passed` or `Failed`.
    fn run_unmutated(
        host: &Host,
        worker: usize,
        text: SourceText,
        left_out: &BTreeSet<TestId>,
        context: &Context,
    ) -> Result<Execution> {
        let total = context.settings.testing.baseline_timeout;
        let run = CommandRun {
            content: Content::Baseline(text),
            left_out,
            usual: Cost::default(),
            limit: &|_| Limit {
                total,
                ..Limit::default()
            },
        };
        let mut execution = host.execute(worker, &run)?;
        match &execution.outcome {
            Outcome::Failed(failure) if failure.kind == FailureKind::Wait => {
                return Err(baseline::too_slow(&host.command()).with_output(execution.output));
            }
            Outcome::Passed | Outcome::Failed(_) => {}
            _ => execution.outcome = Outcome::Failed(FailureKind::Test.into()),
        }
        Ok(execution)
    }

    pub fn host(&self) -> &Host {
        &self.host
    }
}

fn is_red(host: &impl CommandHost) -> Error {
    Error::new(
        format!("the tests fail without any mutant (`{}`)", host.command()),
        "Make them pass first, or leave a failing test out with --skip-test NAME. If they pass \
         for you, check --test-command, --max-memory and the toolchain that `fang doctor` shows.",
    )
}

fn checks_form(host: &impl CommandHost) -> Error {
    Error::new(
        format!(
            "`{}` fails when a source is only laid out differently, so it would kill mutants \
             that no test notices",
            host.command()
        ),
        "Leave the formatter, linter or hash check out of --test-command.",
    )
}

impl<Host: CommandHost> TestRunner for ShellRunner<Host> {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            workers: self.baseline.constraints.workers,
            ..Capabilities::default()
        }
    }

    fn baseline(&self) -> &Baseline {
        &self.baseline
    }

    fn collected(&self) -> Collected {
        self.host.collected()
    }

    fn coverage(&self, mutant: &Mutant) -> Coverage {
        let reason = self.host.not_compiled(mutant);
        reason.map_or(Coverage::Unknown, Coverage::NotCompiled)
    }

    fn activations(&self, _: &Mutant) -> &'static [Activation] {
        &[Activation::Edit]
    }

    fn run(&self, worker: usize, request: &RunRequest) -> Result<RunResult> {
        let run = CommandRun::of(request, self.baseline.wall);
        self.host.execute(worker, &run).map(RunResult::from)
    }

    fn files_read(&self) -> Vec<PathBuf> {
        self.host.files_read()
    }
}
