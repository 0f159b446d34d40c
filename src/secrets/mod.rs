//! Keeps secrets out of all that fang prints or stores. `docs/reference/secrets.md` has the rules.

mod files;
mod observed;
mod private;
mod public;
mod sources;
#[cfg(test)]
mod tests;
mod text;
mod words;

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use crate::model::{Diagnosis, Error, Event, Explanation, Report, Result, SkippedTest, Verdict};
use crate::settings::Settings;
use files::Files;
use private::PrivateValues;
use public::PublicText;
use sources::Values;

/// Reads nothing until there is something to mask.
pub struct Secrets<'a> {
    settings: &'a Settings,
    /// Counts as tracked text.
    earlier_names: &'a str,
    files: OnceLock<Files>,
    public: OnceLock<PublicText>,
    private: OnceLock<PrivateValues>,
    /// The private values that the tracked text has too, so that they give nothing away.
    tracked_values: OnceLock<HashSet<String>>,
}

impl<'a> Secrets<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self {
            settings,
            earlier_names: "",
            files: OnceLock::new(),
            public: OnceLock::new(),
            private: OnceLock::new(),
            tracked_values: OnceLock::new(),
        }
    }

    /// For the results of tests whose files and functions had these names before a change.
    pub fn with_earlier_names(self, earlier_names: &'a str) -> Self {
        Self {
            earlier_names,
            ..self
        }
    }

    /// Masks the events of `run`, and then its report or its error.
    pub fn guard(
        &self,
        emit: &(dyn Fn(Event) + Sync),
        run: impl FnOnce(&(dyn Fn(Event) + Sync)) -> Result<Report>,
    ) -> Result<Report> {
        self.report(run(&|event| emit(self.event(event))))
    }

    pub fn event(&self, event: Event) -> Event {
        match event {
            Event::Notice(text) => Event::Notice(self.message(&text)),
            Event::Aside(text) => Event::Aside(self.message(&text)),
            Event::Phase { .. } | Event::Step(_) | Event::Activity(_) => event,
        }
    }

    pub fn error(&self, mut error: Error) -> Error {
        if let Error::Problem(problem) = &mut error {
            problem.cause = self.message(&problem.cause);
            problem.next_step = self.message(&problem.next_step);
            problem.output = problem.output.as_deref().map(|it| self.output(it));
        }
        error
    }

    /// Leaves fang's own mutants to `mask_results`, which must come before they are cached.
    pub fn report(&self, report: Result<Report>) -> Result<Report> {
        let mut report = report.map_err(|error| self.error(error))?;
        let packages = report.packages.iter_mut();
        let commands = packages.flat_map(|it| {
            let further = it.further_commands.iter_mut();
            further.chain([&mut it.test_command])
        });
        let sources = report.imports.iter_mut().map(|it| &mut it.source);
        let comparisons = report.change.iter_mut().flat_map(|it| &mut it.tests);
        let problems = comparisons.flat_map(|it| &mut it.problems);
        for text in commands
            .chain(sources)
            .chain(problems)
            .chain(&mut report.notices)
        {
            *text = self.message(text);
        }
        for mutant in report.mutants.iter_mut().filter(|it| it.origin.is_some()) {
            let tests = mutant.reached_by.iter_mut().chain(&mut mutant.killed_by);
            for text in tests.chain(&mut mutant.detail) {
                *text = self.output(text);
            }
        }
        Ok(report)
    }

    pub fn mask_diagnosis(&self, diagnosis: &mut Diagnosis) {
        for check in &mut diagnosis.checks {
            for text in check.next_step.iter_mut().chain([&mut check.detail]) {
                *text = self.message(text);
            }
        }
    }

    /// Masks test ids, failure details and observed values. A second call changes nothing.
    pub fn mask_results(&self, verdicts: Vec<&mut Verdict>, explanations: Vec<&mut Explanation>) {
        let (mut ids, mut evidence) = (Vec::new(), Vec::new());
        for verdict in verdicts {
            match verdict {
                Verdict::Killed { by } => ids.extend(by),
                Verdict::Crashed { detail } => *detail = self.crash(detail),
                Verdict::Unviable { detail } => *detail = self.output(detail),
                Verdict::Refused { detail } | Verdict::Error { detail } => {
                    *detail = self.message(detail)
                }
                // Its detail is a `cfg` of the source.
                Verdict::NotCompiled { .. } => {}
                Verdict::Timeout
                | Verdict::Survived { .. }
                | Verdict::Unreached
                | Verdict::Equivalent
                | Verdict::TestCode => {}
            }
        }
        for explanation in explanations {
            ids.extend(&mut explanation.tests);
            evidence.push(&mut explanation.evidence);
        }
        self.mask_evidence(evidence);
        let mut masked = HashMap::new();
        for id in ids {
            let known = masked.entry(std::mem::take(id));
            id.clone_from(known.or_insert_with_key(|id| self.test_id(id)));
        }
    }

    pub fn mask_skipped(&self, test: &mut SkippedTest) {
        test.name = self.test_id(&test.name);
        test.reason = self.output(&test.reason);
    }

    fn files(&self) -> &Files {
        self.files.get_or_init(|| Files::of(&self.settings.project))
    }

    fn public(&self) -> &PublicText {
        self.public
            .get_or_init(|| PublicText::new(self.files(), self.earlier_names))
    }

    fn private(&self) -> &PrivateValues {
        let gather = || Values::gather(self.settings, self.files().private());
        self.private.get_or_init(|| PrivateValues::new(gather()))
    }

    fn tracked_values(&self) -> &HashSet<String> {
        let values = || self.private().values.iter().map(|it| it.0.clone());
        (self.tracked_values).get_or_init(|| self.public().find(values().collect()))
    }
}
