//! One Node package behind the language seam.

use std::path::Path;
use std::sync::Arc;

use super::project::{Layout, TestSuite, files};
use super::runner;
use crate::lang::{Context, Package, Suite};
use crate::model::{Error, Mutant, Result, Verdict};
use crate::runner::{EngineKind, SuitePart, TestRunner};
use crate::settings::{Engine, Settings};

pub struct NodePackage {
    name: String,
    /// Empty for the project's own folder.
    home: String,
    /// Its own, if it has one, and then those of the packages that may run its code.
    suites: Vec<Arc<TestSuite>>,
    layout: Arc<Layout>,
}

impl NodePackage {
    pub fn new(layout: &Arc<Layout>, home: String, context: &Context) -> Result<Self> {
        let suites = layout.suites_for(&home, context)?;
        let with_further = |it: &Arc<TestSuite>| {
            Vec::from_iter(
                [Arc::clone(it)]
                    .into_iter()
                    .chain(it.further().map(Arc::new)),
            )
        };
        let suites = Vec::from_iter(suites.iter().flat_map(with_further));
        if suites.is_empty() {
            let error = Error::new(
                format!("no tests run for `{home}`"),
                "Name a --test-command.",
            );
            return Err(error.for_lack_of_tests());
        }
        let folder = context.settings.project.file_name().unwrap_or_default();
        Ok(Self {
            name: if home.is_empty() {
                folder.display().to_string()
            } else {
                home.clone()
            },
            home,
            suites,
            layout: Arc::clone(layout),
        })
    }

    fn prepare_suite<'a>(
        &'a self,
        suite: &'a TestSuite,
        mutants: &[&'a Mutant],
        context: &'a Context,
    ) -> Result<Box<dyn TestRunner + 'a>> {
        runner::prepare(
            suite,
            &self.home,
            mutants,
            context.with_settings(&suite.settings),
        )
    }
}

impl Package for NodePackage {
    fn name(&self) -> &str {
        &self.name
    }

    fn path(&self) -> &str {
        if self.home.is_empty() {
            "."
        } else {
            &self.home
        }
    }

    fn settings(&self) -> Vec<&Settings> {
        self.suites.iter().map(|it| &it.settings).collect()
    }

    fn suite(&self, context: &Context) -> Result<Suite> {
        let (own, project) = (&self.suites[0], &context.settings.project);
        let is_fast =
            own.command.runner.is_some() && context.settings.testing.engine == Engine::Auto;
        let homes = self.suites.iter().map(|it| &it.home).chain([&self.home]);
        let folders = homes.flat_map(|it| self.layout.with_dependencies(it));
        let further = self.suites[1..]
            .iter()
            .map(|it| format!("{}: {}", it.folder(), it.command.line));
        Ok(Suite {
            command: own.command.line.clone(),
            further_commands: further.collect(),
            engine: if is_fast {
                EngineKind::Fast
            } else {
                EngineKind::Plain
            },
            inputs: folders
                .map(|it| project.join(it).components().collect())
                .collect(),
            // Only a run needs the packages installed, and it says so.
            toolchain: own.toolchain(context).unwrap_or_default(),
        })
    }

    fn screen(&self, mutants: &[&Mutant], _: &Context) -> Result<Vec<Option<Verdict>>> {
        Ok(vec![None; mutants.len()])
    }

    fn is_tested_by(&self, path: &str) -> bool {
        self.suites
            .iter()
            .any(|it| Path::new(path).starts_with(&it.home))
    }

    fn test_file(&self, mutant: &Mutant, tests: &[String]) -> String {
        files::test_home(mutant.path(), tests, &self.suites[0].tests)
    }

    fn can_narrow_to(&self, part: &SuitePart) -> bool {
        self.suites.len() == 1 && part.names.is_empty() && !part.files.is_empty()
    }

    fn prepare<'a>(
        &'a self,
        mutants: &[&'a Mutant],
        context: &'a Context,
    ) -> Result<Box<dyn TestRunner + 'a>> {
        self.prepare_suite(&self.suites[0], mutants, context)
    }

    fn dependants(&self, _: &Context) -> Result<Vec<String>> {
        Ok(self.suites[1..]
            .iter()
            .map(|it| it.folder().to_owned())
            .collect())
    }

    fn prepare_dependant<'a>(
        &'a self,
        position: usize,
        mutants: &[&'a Mutant],
        context: &'a Context,
    ) -> Result<Box<dyn TestRunner + 'a>> {
        self.prepare_suite(&self.suites[position + 1], mutants, context)
    }
}
