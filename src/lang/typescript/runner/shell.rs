//! The test command as the user would run it, against real edits.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::origin::Substitutes;
use super::pool::{Worker, WorkerPool};
use super::switches::UNCHECKED;
use super::type_errors;
use crate::lang::command_line::quoted;
use crate::lang::typescript::project::RunnerKind;
use crate::model::{Error, Mutant, Result};
use crate::runner::baseline::SourceText;
use crate::runner::{CommandHost, CommandRun, Content, Execution, FailureKind, Outcome};
use crate::sandbox::{Deadline, Launch, Running};

/// How Jest, Vitest, `node --test` and mocha begin the line that says so.
const NO_TESTS: [&str; 5] = [
    "No tests found",
    "No test files found",
    "# tests 0",
    "ℹ tests 0",
    "0 passing",
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Types {
    Checked,
    /// As far as the command's steps and flags decide that.
    Ignored,
}

pub struct BareCommand<'a>(pub Arc<WorkerPool<'a>>);

impl BareCommand<'_> {
    /// The whole command, with what makes a known runner stop early and judge nothing but tests.
    fn line(&self, worker: &Worker, types: Types) -> Result<String> {
        let (command, skip) = (&self.0.suite.command, &self.0.context.settings.testing.skip);
        let Some(call) = &command.runner else {
            let error = || {
                Error::new(
                    format!("--skip-test cannot reach the tests of `{}`", command.line),
                    "Leave those tests out in the command itself, with --test-command.",
                )
            };
            let line = match types {
                Types::Checked => command.line.clone(),
                Types::Ignored => command.without_type_checks(),
            };
            return skip.is_empty().then_some(line).ok_or_else(error);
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
        // The suite may hold only tests of types.
        let may_be_empty = call
            .args
            .iter()
            .any(|it| it.starts_with("--passWithNoTests"));
        if call.kind == RunnerKind::Vitest && types == Types::Ignored && !may_be_empty {
            flags.push("--passWithNoTests".to_owned());
        }
        let line = match (call.kind, types) {
            (RunnerKind::Vitest, Types::Ignored) => call.with_typecheck("enabled=false"),
            _ => call.line.clone(),
        };
        // Under Plug'n'Play only Yarn finds the program.
        let line = match self.0.runner_package {
            Some(_) => line,
            None => line.replacen(
                call.kind.name(),
                &format!("yarn run {}", call.kind.name()),
                1,
            ),
        };
        let steps = command
            .type_checks
            .iter()
            .filter(|_| types == Types::Checked)
            .cloned();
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

    /// As on the fast engine, an edit that only the command's type check rejects is unviable.
    pub fn try_edits(
        &self,
        worker: &mut Worker,
        edits: &[&Mutant],
        deadline: Deadline,
    ) -> Result<Execution> {
        let checked = self.execute_on(worker, Content::Edits(edits), deadline)?;
        let has_failed = |it: &Execution| matches!(&it.outcome, Outcome::Failed(it) if it.kind == FailureKind::Test);
        let error = type_errors::first(&checked.output).filter(|_| has_failed(&checked));
        let (Some(error), [mutant]) = (error, edits) else {
            return Ok(checked);
        };
        worker.apply_under(UNCHECKED, edits)?;
        let unchecked = self.run(worker, &self.line(worker, Types::Ignored)?, deadline)?;
        // A compiler that runs before the tests, or within them, still checks the other files.
        let folder = worker.copy.counterpart(&self.0.suite.working_dir);
        let is_elsewhere = has_failed(&unchecked)
            && type_errors::files(&unchecked.output).any(|it| folder.join(it).is_file());
        // Whether an earlier body still fits its types says nothing of the tests.
        let is_unnoticed = unchecked.outcome == Outcome::Passed && !mutant.checks_function();
        Ok(match is_unnoticed || is_elsewhere {
            true => Execution {
                outcome: Outcome::Unviable(error.to_owned()),
                ..unchecked
            },
            false => unchecked,
        })
    }

    /// With the worker that is already lent.
    pub fn execute_on(
        &self,
        worker: &mut Worker,
        content: Content,
        deadline: Deadline,
    ) -> Result<Execution> {
        let (pool, line) = (&*self.0, self.line(worker, Types::Checked)?);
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
            let execution = match run.content {
                Content::Edits(edits) => self.try_edits(worker, edits, deadline)?,
                content => self.execute_on(worker, content, deadline)?,
            };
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
