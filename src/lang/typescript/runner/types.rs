//! Where the test command checks types, holds the mutants that the tests miss to that check.
//!
//! The project's own check judges a whole group. Its TypeScript, kept in the host, tells which edit is at fault.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;

use super::pool::{Worker, WorkerPool};
use super::protocol::{EditedFile, Request, Response, Types};
use super::shell::BareCommand;
use crate::lang::typescript::project::RunnerKind;
use crate::model::{Error, Mutant, MutantId, Result, separates_words};
use crate::runner::baseline::SourceText;
use crate::runner::{Content, Cost, Execution, Failure, FailureKind, Outcome, RunRequest};
use crate::sandbox::{Deadline, Running};

/// For a check that has never run, and for the language service.
const TIME_TO_CHECK: Duration = Duration::from_secs(600);

pub struct TypeCheck<'a> {
    command: BareCommand<'a>,
    /// `None` where only the whole test command checks types.
    line: Option<String>,
    tsconfig: Option<String>,
    /// What the check takes without a mutant, or why it fails then.
    unmutated: OnceLock<Result<Duration>>,
    /// What the language service says of each edit.
    errors: Mutex<HashMap<MutantId, Vec<String>>>,
    /// The codes, such as `TS2322`, that the project's own check has failed with. It may ignore others.
    enforced: Mutex<HashSet<String>>,
}

impl<'a> TypeCheck<'a> {
    /// `types` is what the runner says of itself.
    pub fn of(pool: &Arc<WorkerPool<'a>>, types: Option<&Types>) -> Result<Option<Self>> {
        let command = &pool.suite.command;
        let (Some(call), true) = (
            &command.runner,
            types.is_some() || !command.type_checks.is_empty(),
        ) else {
            return Ok(None);
        };
        let of_vitest = types.map(|_| {
            // Vitest's parser cannot take the bare flag beside one of its dotted forms.
            let words = call.line.split(' ').filter(|it| *it != "--typecheck");
            Vec::from_iter(words).join(" ") + " --typecheck.only --coverage.enabled=false"
        });
        let steps = Vec::from_iter(command.type_checks.iter().cloned().chain(of_vitest));
        let check = Self {
            command: BareCommand(Arc::clone(pool)),
            line: (call.kind == RunnerKind::Vitest || types.is_none()).then(|| steps.join(" && ")),
            tsconfig: types
                .and_then(|it| it.tsconfig.clone())
                .or(command.tsconfig.clone()),
            unmutated: OnceLock::new(),
            errors: Mutex::default(),
            enforced: Mutex::default(),
        };
        // The host has run all else of the command.
        if check.line.is_some() {
            pool.with_worker(0, |worker| check.unmutated(worker))?;
        }
        Ok(Some(check))
    }

    fn unmutated(&self, worker: &mut Worker) -> Result<Duration> {
        let run = || {
            // Only before any trial may the check write outside the copy, as it does to keep its build info.
            let _trust = self
                .line
                .as_ref()
                .map(|_| worker.confinement.trust(Running::Baseline));
            let execution = self.run(worker, &[], Some(TIME_TO_CHECK).into())?;
            if execution.outcome == Outcome::Passed {
                return Ok(execution.wall);
            }
            let line = self
                .line
                .as_ref()
                .unwrap_or(&self.command.0.suite.command.line);
            let next_step = "Mend the errors first, or name a --test-command that checks no types.";
            Err(
                Error::new(format!("`{line}` fails without any mutant"), next_step)
                    .with_output(execution.output),
            )
        };
        self.unmutated.get_or_init(run).clone()
    }

    fn run(&self, worker: &mut Worker, edits: &[&Mutant], deadline: Deadline) -> Result<Execution> {
        match &self.line {
            Some(line) => worker
                .apply(edits)
                .and_then(|()| self.command.run(worker, line, deadline)),
            None => self
                .command
                .execute_on(worker, Content::Edits(edits), deadline),
        }
    }

    /// For one edit that is known to fail the check.
    pub fn known_error(&self, edits: &[&Mutant]) -> Option<String> {
        let [mutant] = edits else { return None };
        let (errors, enforced) = (self.errors.lock(), self.enforced.lock());
        let mut errors = errors.get(&mutant.id)?.iter();
        errors
            .find(|it| it.split_once(':').is_some_and(|it| enforced.contains(it.0)))
            .cloned()
    }

    /// For mutants that have passed their tests. `suite` is what those take.
    pub fn check(
        &self,
        worker: &mut Worker,
        request: &RunRequest,
        suite: Duration,
    ) -> Result<Outcome> {
        let edits = request.edits();
        // Whether an earlier body still fits its types says nothing of the tests.
        if edits.iter().any(|it| it.checks_function()) {
            return Ok(Outcome::Passed);
        }
        if let Some(outcome) = self.blame(worker, edits)? {
            return Ok(outcome);
        }
        let usual = self.unmutated.get().cloned().transpose()?;
        let deadline = match usual {
            Some(usual) => (request.limit)(Cost::of_wall(usual + suite)).deadline(),
            None => Some(TIME_TO_CHECK + suite).into(),
        };
        let execution = self.run(worker, edits, deadline)?;
        if execution.outcome == Outcome::Passed {
            return Ok(Outcome::Passed);
        }
        self.unmutated(worker)?;
        let is_code = |it: &&str| {
            it.strip_prefix("TS")
                .is_some_and(|it| it.parse::<u32>().is_ok())
        };
        let codes = execution
            .output
            .split(separates_words)
            .filter(is_code)
            .map(str::to_owned);
        self.enforced.lock().extend(codes);
        self.ask_service(worker, edits)?;
        // Vitest prints an error's text without its code.
        let errors = self.errors.lock().clone();
        let errors = edits
            .iter()
            .filter_map(|it| errors.get(&it.id))
            .flatten()
            .filter_map(|it| it.split_once(": "));
        let shown = errors.filter(|(_, text)| execution.output.contains(text));
        self.enforced.lock().extend(shown.map(|it| it.0.to_owned()));
        Ok(self.blame(worker, edits)?.unwrap_or(execution.outcome))
    }

    /// The outcome, if some edit is known to fail the check by itself.
    fn blame(&self, worker: &mut Worker, edits: &[&Mutant]) -> Result<Option<Outcome>> {
        if self.enforced.lock().is_empty() {
            return Ok(None);
        }
        self.ask_service(worker, edits)?;
        // The engine then asks of each member whether it loads.
        let of_group = || {
            Outcome::Failed(Failure {
                selection: Some(Vec::new()),
                ..FailureKind::Test.into()
            })
        };
        let is_at_fault = edits.iter().any(|it| self.known_error(&[it]).is_some());
        Ok(is_at_fault.then(|| {
            self.known_error(edits)
                .map_or_else(of_group, Outcome::Unviable)
        }))
    }

    fn ask_service(&self, worker: &mut Worker, edits: &[&Mutant]) -> Result<()> {
        let pool = &*self.command.0;
        let new = Vec::from_iter(
            edits
                .iter()
                .filter(|it| !self.errors.lock().contains_key(&it.id)),
        );
        if new.is_empty() {
            return Ok(());
        }
        let edited = |it: &&&Mutant| EditedFile {
            path: worker.copy.locate(it.path()),
            text: it.source.edited(vec![it.edit()]),
        };
        let request = Request::Check {
            tsconfig: self.tsconfig.as_deref(),
            originals: pool
                .sources
                .values()
                .map(|it| (worker.copy.locate(&it.path), it.text.as_str()))
                .collect(),
            edits: new.iter().map(edited).collect(),
        };
        pool.hold(worker, SourceText::Instrumented)?;
        let errors = match pool.ask(worker, &request, Some(TIME_TO_CHECK))? {
            Ok(Response::Errors(errors)) => errors,
            _ => vec![Vec::new(); new.len()],
        };
        self.errors
            .lock()
            .extend(new.iter().map(|it| it.id.clone()).zip(errors));
        Ok(())
    }
}
