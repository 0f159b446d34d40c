//! The plain engine for a command that fang cannot see into: its exit status is the verdict.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::baseline::too_slow;
use super::limits::{Cost, Limit, Patience};
use super::origin;
use super::pool::WorkerPool;
use super::whole::crash_detail;
use crate::lang::python::project::RunnerKind;
use crate::lang::steady::{self, Attempt, Failure};
use crate::lang::{Batch, EngineKind, GroupRun, Tests};
use crate::model::{Error, Mutant, Result, Verdict};
use crate::sandbox::Exit;

/// How pytest, and unittest from Python 3.12, say that no test ran.
const NO_TESTS: Exit = Exit::Code(5);

/// How long the bare command took. The inner error says that the suite is red.
pub fn run_unmutated(pool: &WorkerPool, worker: usize) -> Result<Result<Duration>> {
    let (context, line) = (&pool.context, &pool.command.line);
    let timeout = context.settings.testing.baseline_timeout;
    let (finished, output) = pool.with_worker(worker, |worker| {
        let _trust = worker
            .confinement
            .trust(pool.baseline_on(worker.copy.worker()));
        let log = worker.hits.with_file_name("modules");
        let finished = pool
            .logged_command(worker, &log)
            .run(timeout, &context.stop)?;
        let modules = std::fs::read(log).unwrap_or_default();
        let modules = modules
            .split(|&byte| byte == 0)
            .map(|path| OsStr::from_bytes(path).into());
        let modules = Vec::from_iter(modules);
        origin::prove(pool, &worker.copy, &modules)?;
        pool.note_modules(worker, &modules);
        // The copy will be gone by the time anyone reads this.
        let (copy, original) = (worker.copy.root(), pool.original_root());
        let output = finished
            .output()
            .replace(&*copy.to_string_lossy(), &original.to_string_lossy());
        Ok((finished, output))
    })?;
    let ran_no_test = match pool.command.runner.as_ref().map(|runner| runner.kind) {
        Some(RunnerKind::Pytest) => finished.exit == NO_TESTS,
        Some(RunnerKind::Unittest | RunnerKind::Django) => {
            output.contains("\nRan 0 tests") && !output.contains("FAILED")
        }
        None => false,
    };
    let error = match finished.exit {
        _ if ran_no_test => Error::new(
            format!("`{line}` found no tests"),
            "Say where the tests are with --tests or --test-command.",
        ),
        Exit::Code(0) => return Ok(Ok(finished.wall)),
        Exit::TimedOut => return Err(too_slow(pool).with_output(output)),
        Exit::Code(_) | Exit::Signal(_) => Error::new(
            format!("the tests fail without any mutant (`{line}`)"),
            "Make them pass first. If they pass for you, check --python, --test-command and \
             --max-memory.",
        ),
    };
    Ok(Err(error.with_output(output)))
}

pub struct Shell<'a> {
    pool: Arc<WorkerPool<'a>>,
    usual: Cost,
}

impl<'a> Shell<'a> {
    /// An error unless the suite is green.
    pub fn settle(pool: Arc<WorkerPool<'a>>) -> Result<Self> {
        if !pool.context.settings.testing.skip.is_empty() {
            return Err(Error::new(
                format!("fang cannot skip tests of `{}`", pool.command.line),
                "Leave them out in the command itself, and drop --skip-test.",
            ));
        }
        let last_failure = Mutex::new(Error::Stopped);
        let settled = steady::baseline(pool.conditions().workers, &pool.context, |seat| {
            Ok(run_unmutated(&pool, seat.worker)?.map_or_else(
                |error| {
                    *last_failure.lock().unwrap_or_else(PoisonError::into_inner) = error;
                    Attempt::Red(Failure::default())
                },
                Attempt::Green,
            ))
        })?;
        let red = || {
            last_failure
                .into_inner()
                .unwrap_or_else(PoisonError::into_inner)
        };
        let (walls, conditions) = settled.ok_or_else(red)?;
        let wall = walls[0];
        steady::fits_own_timeout(&pool.context, wall)?;
        pool.adopt(conditions, Vec::new());
        Ok(Self {
            pool,
            usual: Cost {
                wall,
                ..Cost::default()
            },
        })
    }

    fn judge(&self, index: usize, group: &[&Mutant]) -> Result<Verdict> {
        let context = &self.pool.context;
        let clock = |patience| Limit::of(self.usual, Cost::default(), patience).clock;
        let timeouts = match context.settings.testing.timeout {
            Some(timeout) => vec![Some(timeout)],
            None => vec![clock(Patience::Brisk), clock(Patience::Patient)],
        };
        self.pool.judge(index, |worker| {
            worker.apply(group)?;
            for timeout in timeouts {
                worker.clean()?;
                return Ok(
                    match self
                        .pool
                        .bare_command(worker)
                        .run(timeout, &context.stop)?
                        .exit
                    {
                        Exit::TimedOut => continue,
                        Exit::Code(0) => Verdict::Survived { confirmed: true },
                        Exit::Code(_) => Verdict::Killed { by: None },
                        exit @ Exit::Signal(_) => Verdict::Crashed {
                            detail: crash_detail(exit),
                        },
                    },
                );
            }
            Ok(Verdict::Timeout)
        })
    }
}

impl Batch for Shell<'_> {
    fn engine(&self) -> EngineKind {
        EngineKind::Plain
    }

    fn files_read(&self) -> Vec<PathBuf> {
        self.pool.files_read()
    }

    fn confirmation_time(&self) -> Duration {
        self.usual.wall
    }

    fn try_one(&self, worker: usize, mutant: &Mutant, _: Tests) -> Result<Verdict> {
        self.judge(worker, &[mutant])
    }

    fn confirm(&self, worker: usize, group: &[&Mutant]) -> Result<GroupRun> {
        Ok(GroupRun::of(
            self.judge(worker, group)?,
            vec![false; group.len()],
        ))
    }
}
