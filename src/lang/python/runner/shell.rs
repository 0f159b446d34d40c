//! The test command as the user would run it, without fang's runtime inside.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::ops::Deref;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::origin;
use super::pool::WorkerPool;
use super::worker::Worker;
use crate::lang::python::project::RunnerKind;
use crate::model::{Error, Result};
use crate::runner::baseline::SourceText;
use crate::runner::{CommandHost, CommandRun, Content, Execution, Outcome};
use crate::sandbox::{Deadline, Exit, Finished};

/// How pytest, and unittest from Python 3.12, say that no test ran.
const NO_TESTS: Exit = Exit::Code(5);

/// Of a pool that it shares or borrows.
pub struct BareCommand<Pool>(pub Pool);

impl<'a, Pool: Deref<Target = WorkerPool<'a>> + Send + Sync> BareCommand<Pool> {
    fn run_baseline(
        &self,
        worker: &mut Worker,
        text: SourceText,
        deadline: Deadline,
    ) -> Result<Finished> {
        let pool = &*self.0;
        if text != SourceText::Original {
            worker.reformat(&pool.sources)?;
        }
        let _trust = worker
            .confinement
            .trust(pool.baseline_on(worker.copy.worker()));
        let log = worker.hits.with_file_name("modules");
        let finished = pool
            .logged_command(worker, &log)
            .run(deadline, &pool.context.stop)?;
        let modules = std::fs::read(log).unwrap_or_default();
        let modules = modules
            .split(|&byte| byte == 0)
            .map(|path| OsStr::from_bytes(path).into());
        let modules = Vec::from_iter(modules);
        origin::prove(pool, &worker.copy, &modules)?;
        pool.note_modules(worker, &modules);
        let output = finished.output();
        let ran_no_test = match pool.command.runner.as_ref().map(|runner| runner.kind) {
            Some(RunnerKind::Pytest) => finished.exit == NO_TESTS,
            Some(RunnerKind::Unittest | RunnerKind::Django) => {
                output.contains("\nRan 0 tests") && !output.contains("FAILED")
            }
            None => false,
        };
        if ran_no_test {
            let error = Error::new(
                format!("`{}` found no tests", self.command()),
                "Say where the tests are with --tests or --test-command.",
            );
            let output = self.output(worker, &finished);
            return Err(error.for_lack_of_tests().with_output(output));
        }
        Ok(finished)
    }

    /// The copy will be gone by the time anyone reads this.
    fn output(&self, worker: &Worker, finished: &Finished) -> String {
        let (copy, original) = (worker.copy.root(), self.0.original_root());
        finished
            .output()
            .replace(&*copy.to_string_lossy(), &original.to_string_lossy())
    }
}

impl<'a, Pool: Deref<Target = WorkerPool<'a>> + Send + Sync> CommandHost for BareCommand<Pool> {
    fn command(&self) -> String {
        self.0.command.line.clone()
    }

    fn execute(&self, worker: usize, run: &CommandRun) -> Result<Execution> {
        let (pool, deadline) = (&*self.0, (run.limit)(run.usual).deadline());
        pool.with_worker(worker, |worker| {
            let finished = match run.content {
                Content::Baseline(text) => self.run_baseline(worker, text, deadline)?,
                Content::Edits(edits) => {
                    worker.apply(edits)?;
                    pool.bare_command(worker)
                        .run(deadline, &pool.context.stop)?
                }
            };
            Ok(Execution {
                outcome: Outcome::of_exit(finished.exit),
                wall: finished.wall,
                refusal: worker.confinement.take_refusal(),
                passed: BTreeSet::new(),
                output: self.output(worker, &finished),
            })
        })
    }

    fn files_read(&self) -> Vec<PathBuf> {
        self.0.files_read()
    }
}
