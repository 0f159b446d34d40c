//! One Python package behind the language seam.

use std::path::Path;

use super::outline::Outlines;
use super::project::file_names::is_pytest_module;
use super::project::layout::{Layout, PackageFolders};
use super::project::{Environment, TestHomes, TestSuite, Variants, dependants};
use super::{runner, screen};
use crate::lang::{Context, DiscoveredPackage, Package, Suite};
use crate::model::{Findings, Mutant, Result, SkipKind, Skipped, Source, Verdict};
use crate::runner::{EngineKind, PartialSuite, SuitePart, TestRunner};
use crate::settings::{Engine, Settings};

pub struct PythonPackage {
    name: String,
    path: String,
    /// For a package without tests, those of its first dependant.
    own: TestSuite,
    /// Its tests that need another runner, and those of the packages that may run its code.
    dependants: Vec<TestSuite>,
    outlines: Outlines,
    test_homes: TestHomes,
    folders: PackageFolders,
}

impl PythonPackage {
    /// Files that the project's own interpreter does not compile go to `skipped`.
    pub fn discover(
        layout: &Layout,
        path: String,
        mut files: Vec<(Source, Findings)>,
        context: &Context,
        skipped: &mut Vec<Skipped>,
    ) -> Result<DiscoveredPackage> {
        let sources: Vec<_> = files
            .iter()
            .map(|(source, _)| source.path.clone())
            .collect();
        let suite_of = |package: &String| TestSuite::find(layout, package, &sources, context);
        let dependants = dependants::of(&path, &sources, layout, &context.settings.project);
        let mut dependants = dependants
            .iter()
            .map(suite_of)
            .collect::<Result<Vec<_>>>()?;
        dependants.retain(TestSuite::has_tests);
        let mut own = suite_of(&path)?;
        if !own.has_tests() && !dependants.is_empty() {
            own = dependants.remove(0);
        }
        let apart = |it: TestSuite| it.without_inner_packages(layout);
        let dependants = own
            .second(context)
            .into_iter()
            .chain(dependants.into_iter().map(apart));
        let dependants = Vec::from_iter(dependants);
        if let Ok(Environment { interpreter, .. }) = own.environment() {
            let texts = Vec::from_iter(files.iter().map(|it| Variants::unedited(&it.0.text)));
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
            path,
            test_homes: TestHomes::among(&own.files),
            folders: layout.package_folders(),
            own,
            dependants,
            outlines: Outlines::default(),
        });
        Ok(DiscoveredPackage { package, files })
    }

    fn suites(&self) -> impl Iterator<Item = &TestSuite> {
        std::iter::once(&self.own).chain(&self.dependants)
    }
}

impl PythonPackage {
    fn prepare_suite<'a>(
        &'a self,
        suite: &'a TestSuite,
        mutants: &[&'a Mutant],
        context: &'a Context,
    ) -> Result<Box<dyn TestRunner + 'a>> {
        let (environment, command) = (suite.environment()?, suite.command(context)?);
        let context = context.with_settings(&suite.settings);
        runner::prepare(environment, command, &self.outlines, mutants, context)
    }
}

impl Package for PythonPackage {
    fn name(&self) -> &str {
        &self.name
    }

    fn path(&self) -> &str {
        &self.path
    }

    fn settings(&self) -> Vec<&Settings> {
        self.suites().map(|suite| &suite.settings).collect()
    }

    fn suite(&self, context: &Context) -> Result<Suite> {
        let command = self.own.command(context)?;
        let environments = Vec::from_iter(self.suites().flat_map(TestSuite::environment));
        let identity = |each: &&Environment| each.interpreter.identity();
        let is_fast = command.runner.is_some() && context.settings.testing.engine == Engine::Auto;
        let describe =
            |it: &TestSuite| Some(format!("{}: {}", it.path, it.command(context).ok()?.line));
        Ok(Suite {
            command: command.line.clone(),
            further_commands: self.dependants.iter().filter_map(describe).collect(),
            engine: if is_fast {
                EngineKind::Fast
            } else {
                EngineKind::Plain
            },
            inputs: (environments.iter())
                .flat_map(|each| each.inputs.iter().cloned())
                .chain([context
                    .settings
                    .project
                    .join(&self.path)
                    .components()
                    .collect()])
                .collect(),
            toolchain: Vec::from_iter(environments.iter().map(identity)).join(", "),
        })
    }

    fn screen(&self, mutants: &[&Mutant], context: &Context) -> Result<Vec<Option<Verdict>>> {
        let interpreter = &self.own.environment()?.interpreter;
        screen::screen(mutants, &self.outlines, interpreter, &context.stop)
    }

    /// A `conftest.py` or a config serves the folders below it too.
    fn is_tested_by(&self, path: &str) -> bool {
        let (package, folder) = (self.folders.package_of(path), Path::new(path).parent());
        self.suites().filter(|it| it.has_tests()).any(|suite| {
            let is_above = folder.is_some_and(|it| Path::new(&suite.path).starts_with(it));
            suite.path == package || (is_above && !is_pytest_module(path))
        })
    }

    fn test_file(&self, mutant: &Mutant, tests: &[String]) -> String {
        let file = self.test_homes.choose(mutant.path(), tests);
        match self.own.path.as_str() {
            "." => file,
            folder => format!("{folder}/{file}"),
        }
    }

    fn can_narrow_to(&self, _: &SuitePart) -> bool {
        self.dependants.is_empty()
    }

    fn can_prepare_partly(&self) -> bool {
        self.dependants.is_empty()
    }

    fn prepare_partly<'a>(
        &'a self,
        mutants: &[&'a Mutant],
        tests: &[String],
        context: &'a Context,
    ) -> Result<Option<Box<dyn PartialSuite<'a> + 'a>>> {
        let (environment, command) = (self.own.environment()?, self.own.command(context)?);
        let context = context.with_settings(&self.own.settings);
        runner::prepare_partly(
            environment,
            command,
            &self.outlines,
            mutants,
            tests,
            context,
        )
    }

    fn prepare<'a>(
        &'a self,
        mutants: &[&'a Mutant],
        context: &'a Context,
    ) -> Result<Box<dyn TestRunner + 'a>> {
        self.prepare_suite(&self.own, mutants, context)
    }

    fn dependants(&self, _: &Context) -> Result<Vec<String>> {
        Ok(self.dependants.iter().map(|it| it.path.clone()).collect())
    }

    fn prepare_dependant<'a>(
        &'a self,
        position: usize,
        mutants: &[&'a Mutant],
        context: &'a Context,
    ) -> Result<Box<dyn TestRunner + 'a>> {
        self.prepare_suite(&self.dependants[position], mutants, context)
    }
}
