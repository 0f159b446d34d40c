//! One Python package behind the language seam.

use std::sync::OnceLock;

use super::outline::Outlines;
use super::project::layout::Layout;
use super::project::{Environment, TestCommand, test_home};
use super::runner;
use crate::lang::{Batch, Context, EngineKind, Package, Suite, SurveyedPackage};
use crate::model::{Findings, Mutant, Result, SkipKind, Skipped, Source, Verdict};
use crate::settings::Engine;

const VERDICT_VARIABLES: &[&str] = &[
    "DJANGO_SETTINGS_MODULE",
    "HYPOTHESIS_PROFILE",
    "PYTEST_ADDOPTS",
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD",
    "PYTEST_PLUGINS",
    "PYTHONDEVMODE",
    "PYTHONHASHSEED",
    "PYTHONOPTIMIZE",
    "PYTHONUTF8",
    "PYTHONWARNINGS",
];

pub struct PythonPackage {
    name: String,
    path: String,
    test_files: Vec<String>,
    /// A failure matters only once the package turns out to have mutants in scope.
    environment: Result<Environment>,
    command: OnceLock<Result<TestCommand>>,
    outlines: Outlines,
}

impl PythonPackage {
    /// Files that the project's own interpreter does not compile go to `skipped`.
    pub fn survey(
        layout: &Layout,
        path: String,
        mut files: Vec<(Source, Findings)>,
        context: &Context,
        skipped: &mut Vec<Skipped>,
    ) -> Result<SurveyedPackage> {
        let sources: Vec<_> = files
            .iter()
            .map(|(source, _)| source.path.clone())
            .collect();
        let environment = Environment::find(&path, &sources, context);
        if let Ok(Environment { interpreter, .. }) = &environment {
            let texts: Vec<_> = files.iter().map(|(source, _)| &source.text).collect();
            let mut refusals = interpreter.compile(&texts, &context.stop)?.into_iter();
            files.retain(|(source, _)| {
                let Some(refusal) = refusals.next().flatten() else {
                    return true;
                };
                skipped.push(Skipped {
                    path: source.path.clone(),
                    line: refusal.line,
                    kind: SkipKind::Unparsable,
                    reason: format!(
                        "does not parse on {}: {}",
                        interpreter.version(),
                        refusal.reason
                    ),
                });
                false
            });
        }
        let name = match path.as_str() {
            "." => context
                .settings
                .project
                .file_name()
                .unwrap_or_default()
                .display()
                .to_string(),
            path => path.to_owned(),
        };
        let package = Box::new(Self {
            name,
            test_files: layout.tests_of(&path),
            path,
            environment,
            command: OnceLock::new(),
            outlines: Outlines::default(),
        });
        Ok(SurveyedPackage { package, files })
    }

    fn environment(&self) -> Result<&Environment> {
        self.environment.as_ref().map_err(Clone::clone)
    }

    fn command(&self, context: &Context) -> Result<&TestCommand> {
        let find = || {
            let command = self
                .environment()?
                .test_command(&self.test_files, context)?;
            if command.runner.is_none() {
                context.notice(format!(
                    "`{}` is not a pytest or unittest call that fang can drive, so it runs on the \
                     plain engine: once in full for each mutant.",
                    command.line
                ));
            }
            Ok(command)
        };
        self.command
            .get_or_init(find)
            .as_ref()
            .map_err(Clone::clone)
    }
}

impl Package for PythonPackage {
    fn name(&self) -> &str {
        &self.name
    }

    fn path(&self) -> &str {
        &self.path
    }

    fn suite(&self, context: &Context) -> Result<Suite> {
        let (environment, command) = (self.environment()?, self.command(context)?);
        let is_fast = command.runner.is_some() && context.settings.testing.engine == Engine::Auto;
        Ok(Suite {
            command: command.line.clone(),
            engine: if is_fast {
                EngineKind::Fast
            } else {
                EngineKind::Plain
            },
            inputs: environment.inputs(context.settings),
            toolchain: environment.interpreter.identity(),
            env: VERDICT_VARIABLES,
        })
    }

    fn screen(&self, mutants: &[&Mutant], context: &Context) -> Result<Vec<Option<Verdict>>> {
        let interpreter = &self.environment()?.interpreter;
        let units: Vec<_> = mutants
            .iter()
            .map(|mutant| self.outlines.unit(mutant).after)
            .collect();
        let refusals = interpreter.compile(&units, &context.stop)?;
        // A unit is quick to compile, but only the whole file has the last word.
        let suspects = mutants
            .iter()
            .zip(&refusals)
            .filter(|(_, refusal)| refusal.is_some());
        let files: Vec<_> = suspects
            .map(|(m, _)| m.source.edited(vec![m.edit()]))
            .collect();
        let mut last_words = interpreter.compile(&files, &context.stop)?.into_iter();
        let verdict = |refusal: Option<_>| {
            let detail = refusal.and_then(|_| last_words.next()?)?.reason;
            Some(Verdict::Unviable { detail })
        };
        Ok(refusals.into_iter().map(verdict).collect())
    }

    fn test_file(&self, mutant: &Mutant, tests: &[String]) -> String {
        let file = test_home::choose(mutant.path(), tests, &self.test_files);
        match self.path.as_str() {
            "." => file,
            folder => format!("{folder}/{file}"),
        }
    }

    fn prepare<'a>(
        &'a self,
        mutants: &[&'a Mutant],
        context: &'a Context,
    ) -> Result<Box<dyn Batch + 'a>> {
        let (environment, command) = (self.environment()?, self.command(context)?);
        runner::prepare(environment, command, &self.outlines, mutants, context)
    }
}
