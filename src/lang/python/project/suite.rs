//! The tests of one package, and how to run them.

use std::sync::OnceLock;

use super::layout::Layout;
use super::{Environment, TestCommand};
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
    environment: Result<Environment>,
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
            environment: Environment::find(package, sources, &context.with_settings(&settings)),
            command: OnceLock::new(),
            settings,
        })
    }

    pub fn has_tests(&self) -> bool {
        let testing = &self.settings.testing;
        !self.files.is_empty() || testing.command.is_some() || !testing.tests.is_empty()
    }

    pub fn environment(&self) -> Result<&Environment> {
        self.environment.as_ref().map_err(Clone::clone)
    }

    pub fn command(&self, context: &Context) -> Result<&TestCommand> {
        let find = || {
            let context = &context.with_settings(&self.settings);
            self.environment()?.test_command(&self.files, context)
        };
        let command = self.command.get_or_init(find);
        command.as_ref().map_err(Clone::clone)
    }
}
