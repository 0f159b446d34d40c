//! The test command as the user would run it, against real edits.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::origin::Substitutes;
use super::pool::{Worker, WorkerPool};
use crate::lang::command_line::quoted;
use crate::lang::typescript::project::RunnerKind;
use crate::model::{Error, Result};
use crate::runner::baseline::SourceText;
use crate::runner::{CommandHost, CommandRun, Content, Execution, Outcome};
use crate::sandbox::{Deadline, Launch, Running};

/// How Jest, Vitest, `node --test` and mocha begin the line that says so.
const NO_TESTS: [&str; 5] = [
    "No tests found",
    "No test files found",
    "# tests 0",
    "ℹ tests 0",
    "0 passing",
];

pub struct BareCommand<'a>(pub Arc<WorkerPool<'a>>);

impl BareCommand<'_> {
    /// The whole command, with what makes a known runner stop early and judge nothing but tests.
    fn line(&self, worker: &Worker) -> Result<String> {
        let (command, skip) = (&self.0.suite.command, &self.0.context.settings.testing.skip);
        let Some(call) = &command.runner else {
            let error = || {
                Error::new(
                    format!("--skip-test cannot reach the tests of `{}`", command.line),
                    "Leave those tests out in the command itself, with --test-command.",
                )
            };
            return skip
                .is_empty()
                .then(|| command.line.clone())
                .ok_or_else(error);
        };
        let mut flags = match call.kind {
            RunnerKind::Vitest => vec!["--coverage.enabled=false".to_owned()],
            RunnerKind::Jest => vec![
                "--coverage=false".to_owned(),
                "--watchman=false".to_owned(),
                format!("--cacheDirectory={}", worker.cache().display()),
            ],
        };
        flags.extend(
            (!call.args.iter().any(|it| it.starts_with("--bail"))).then(|| "--bail=1".to_owned()),
        );
        if !skip.is_empty() {
            let parts = Vec::from_iter(skip.iter().map(|it| regex::escape(it)));
            flags.push(format!("--testNamePattern=^(?!.*(?:{}))", parts.join("|")));
        }
        // Under Plug'n'Play only Yarn finds the program.
        let line = match self.0.runner_package {
            Some(_) => call.line.clone(),
            None => call.line.replacen(
                call.kind.name(),
                &format!("yarn run {}", call.kind.name()),
                1,
            ),
        };
        let steps = command.type_checks.iter().cloned();
        Ok(Vec::from_iter(steps.chain([format!(
            "{line} {}",
            quoted(flags.iter().map(String::as_str))
        )]))
        .join(" && "))
    }

    /// On what the worker's copy holds. A refused write stays noted in the worker's confinement.
    pub fn run(&self, worker: &Worker, line: &str, deadline: Deadline) -> Result<Execution> {
        let launch = self.0.confine(worker, Launch::shell(line));
        let finished = launch.run(deadline, &self.0.context.stop)?;
        // The copy will be gone by the time anyone reads this.
        let (copy, original) = (worker.copy.root(), self.0.original_root());
        let output = anstream::adapter::strip_str(&finished.output()).to_string();
        Ok(Execution {
            outcome: Outcome::of_exit(finished.exit),
            wall: finished.wall,
            refusal: None,
            passed: BTreeSet::new(),
            output: output.replace(&*copy.to_string_lossy(), &original.to_string_lossy()),
        })
    }

    /// With the worker that is already lent.
    pub fn execute_on(
        &self,
        worker: &mut Worker,
        content: Content,
        deadline: Deadline,
    ) -> Result<Execution> {
        let (pool, line) = (&*self.0, self.line(worker)?);
        // A global set-up may hold a port.
        worker.end_host();
        let text = match content {
            Content::Edits(edits) => {
                return worker
                    .apply(edits)
                    .and_then(|()| self.run(worker, &line, deadline));
            }
            Content::Baseline(SourceText::Original) => SourceText::Original,
            Content::Baseline(_) => SourceText::Reformatted,
        };
        pool.hold(worker, text)?;
        let trust = worker.confinement.trust(Running::Baseline);
        let execution = self.run(worker, &line, deadline)?;
        drop(trust);
        if execution
            .output
            .lines()
            .any(|line| NO_TESTS.iter().any(|it| line.trim().starts_with(it)))
        {
            return Err(no_tests(&self.command()).with_output(execution.output));
        }
        if execution.outcome == Outcome::Passed {
            let mut substitutes = Substitutes::of(pool)?;
            substitutes.note(pool, worker);
            substitutes.refuse(pool, |path| worker.copy.has_been_read(path))?;
        }
        Ok(execution)
    }
}

pub fn no_tests(command: &str) -> Error {
    let next_step = "Add a test, or say where the tests are with --tests or --test-command.";
    Error::new(format!("`{command}` found no tests"), next_step).for_lack_of_tests()
}

impl CommandHost for BareCommand<'_> {
    fn command(&self) -> String {
        self.0.suite.command.line.clone()
    }

    fn execute(&self, worker: usize, run: &CommandRun) -> Result<Execution> {
        let deadline = (run.limit)(run.usual).deadline();
        self.0.with_worker(worker, |worker| {
            let execution = self.execute_on(worker, run.content, deadline)?;
            Ok(Execution {
                refusal: worker.confinement.take_refusal(),
                ..execution
            })
        })
    }

    fn files_read(&self) -> Vec<PathBuf> {
        self.0.files_read()
    }
}
