//! The tests of one package, and how to run them.

use std::sync::{Arc, OnceLock};

use super::layout::Layout;
use super::{Environment, RunnerKind, TestCommand};
use crate::lang::Context;
use crate::model::Result;
use crate::settings::Settings;

pub struct TestSuite {
    /// The package's folder, relative to the project's.
    pub path: String,
    pub settings: Settings,
    /// Relative to the package's folder.
    pub files: Vec<String>,
    /// A failure matters only once there turn out to be mutants in scope.
    environment: Result<Arc<Environment>>,
    /// Folders inside the package whose tests run apart from these.
    left_out: Vec<String>,
    command: OnceLock<Result<TestCommand>>,
}

impl TestSuite {
    /// `sources` are the files to be mutated, which may be another package's.
    pub fn find(
        layout: &Layout,
        package: &str,
        sources: &[String],
        context: &Context,
    ) -> Result<Self> {
        let settings = context.settings.within(package)?;
        Ok(Self {
            path: package.to_owned(),
            files: layout.tests_of(package),
            environment: Environment::find(package, sources, &context.with_settings(&settings))
                .map(Arc::new),
            left_out: Vec::new(),
            command: OnceLock::new(),
            settings,
        })
    }

    /// pytest would collect the tests of the packages inside this one too.
    pub fn without_inner_packages(self, layout: &Layout) -> Self {
        Self {
            left_out: layout
                .packages_below(&self.path)
                .map(str::to_owned)
                .collect(),
            ..self
        }
    }

    /// The tests of the same package that need another runner.
    pub fn second(&self, context: &Context) -> Option<Self> {
        let (environment, first) = (self.environment().ok()?, self.command(context).ok()?);
        let context = &context.with_settings(&self.settings);
        let command = environment.second_command(&self.files, first, context)?;
        Some(Self {
            path: self.path.clone(),
            settings: self.settings.clone(),
            files: self.files.clone(),
            environment: self.environment.clone(),
            left_out: Vec::new(),
            command: OnceLock::from(Ok(command)),
        })
    }

    pub fn has_tests(&self) -> bool {
        let testing = &self.settings.testing;
        !self.files.is_empty() || testing.command.is_some() || !testing.tests.is_empty()
    }

    pub fn environment(&self) -> Result<&Environment> {
        self.environment.as_deref().map_err(Clone::clone)
    }

    pub fn command(&self, context: &Context) -> Result<&TestCommand> {
        let find = || {
            let context = &context.with_settings(&self.settings);
            let command = self.environment()?.test_command(&self.files, context)?;
            let testing = &self.settings.testing;
            let is_own_choice = testing.command.is_none() && testing.working_dir.is_none();
            Ok(match command.runner {
                Some(mut runner) if is_own_choice && runner.kind == RunnerKind::Pytest => {
                    (runner.args).extend(self.left_out.iter().map(|it| format!("--ignore={it}")));
                    runner.into()
                }
                _ => command,
            })
        };
        let command = self.command.get_or_init(find);
        command.as_ref().map_err(Clone::clone)
    }
}
