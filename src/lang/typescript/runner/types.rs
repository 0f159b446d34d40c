//! Where the test command checks types, holds the mutants that the tests miss to that check.
//!
//! The project's TypeScript, kept in the host, clears the edits that change no type and finds the errors of the
//! others. Only the project's own check says which errors count.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;

use super::pool::{Worker, WorkerPool};
use super::protocol::{EditedFile, Request, Response, TypeFinding, Types};
use super::shell::BareCommand;
use super::type_errors;
use crate::lang::typescript::project::RunnerKind;
use crate::model::{Error, Mutant, MutantId, Result};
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
    findings: Mutex<HashMap<MutantId, TypeFinding>>,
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
        let of_vitest = types.map(|_| call.with_typecheck("only") + " --coverage.enabled=false");
        let steps = Vec::from_iter(command.type_checks.iter().cloned().chain(of_vitest));
        let check = Self {
            command: BareCommand(Arc::clone(pool)),
            line: (call.kind == RunnerKind::Vitest || types.is_none()).then(|| steps.join(" && ")),
            tsconfig: types
                .and_then(|it| it.tsconfig.clone())
                .or(command.tsconfig.clone()),
            unmutated: OnceLock::new(),
            findings: Mutex::default(),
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
        let (findings, enforced) = (self.findings.lock(), self.enforced.lock());
        let mut errors = findings.get(&mutant.id)?.errors.iter();
        errors
            .find(|it| it.split_once(':').is_some_and(|it| enforced.contains(it.0)))
            .cloned()
    }

    /// The outcome, if some edit fails the check by itself in a way that has been seen to count.
    pub fn blame(&self, worker: &mut Worker, edits: &[&Mutant]) -> Result<Option<Outcome>> {
        // Whether an earlier body still fits its types says nothing of the tests.
        let mut new = Vec::from_iter(edits.iter().copied().filter(|it| !it.checks_function()));
        new.retain(|it| !self.findings.lock().contains_key(&it.id));
        new.sort_by_key(|it| it.path());
        for of_file in new.chunk_by(|a, b| a.path() == b.path()) {
            self.analyse(worker, of_file)?;
        }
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

    /// For mutants that have passed `blame` and their tests. `suite` is what those take.
    pub fn check(
        &self,
        worker: &mut Worker,
        request: &RunRequest,
        suite: Duration,
    ) -> Result<Outcome> {
        let edits = request.edits();
        let findings = Vec::from_iter(
            edits
                .iter()
                .filter_map(|it| self.findings.lock().get(&it.id).cloned()),
        );
        if findings.iter().all(TypeFinding::is_clean) {
            return Ok(Outcome::Passed);
        }
        let deadline = match self.unmutated.get().cloned().transpose()? {
            Some(usual) => (request.limit)(Cost::of_wall(usual + suite)).deadline(),
            None => Some(TIME_TO_CHECK + suite).into(),
        };
        let Execution {
            outcome, output, ..
        } = self.run(worker, edits, deadline)?;
        if outcome == Outcome::Passed {
            return Ok(outcome);
        }
        // Vitest prints an error's text without its code.
        let errors = findings
            .iter()
            .flat_map(|it| &it.errors)
            .filter_map(|it| it.split_once(": "));
        let shown = errors.filter(|(code, text)| output.contains(code) || output.contains(text));
        self.enforced.lock().extend(shown.map(|it| it.0.to_owned()));
        if let Some(outcome) = self.blame(worker, edits)? {
            return Ok(outcome);
        }
        self.unmutated(worker)?;
        // The error may lie in another file, which the language service has not looked at.
        let any_error = || {
            output
                .lines()
                .find(|it| it.contains("Error"))
                .filter(|_| self.line.is_some())
        };
        Ok(
            match (type_errors::first(&output).or_else(any_error), edits) {
                (Some(error), [_]) => Outcome::Unviable(error.trim().to_owned()),
                _ => outcome,
            },
        )
    }

    /// For edits of one file, which are halved until each part is clean or a single one.
    fn analyse(&self, worker: &mut Worker, edits: &[&Mutant]) -> Result<()> {
        let (pool, source) = (&*self.command.0, &edits[0].source);
        let text = source.edited(edits.iter().map(|it| it.edit()).collect());
        let request = Request::Check {
            tsconfig: self.tsconfig.as_deref(),
            originals: pool
                .sources
                .values()
                .map(|it| (worker.copy.locate(&it.path), it.text.as_str()))
                .collect(),
            edit: EditedFile {
                path: worker.copy.locate(&source.path),
                text,
            },
        };
        let finding = match pool.ask(worker, &request, Some(TIME_TO_CHECK))? {
            Ok(Response::Finding(finding)) => finding,
            _ => None,
        };
        if edits.len() > 1 && finding.as_ref().is_some_and(|it| !it.is_clean()) {
            let (first, second) = edits.split_at(edits.len() / 2);
            return self
                .analyse(worker, first)
                .and_then(|()| self.analyse(worker, second));
        }
        let finding = finding.unwrap_or_default();
        self.findings
            .lock()
            .extend(edits.iter().map(|it| (it.id.clone(), finding.clone())));
        Ok(())
    }
}
