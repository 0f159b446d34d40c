//! The tests of one package, and how to run them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::command::TestCommand;
use super::files::is_script;
use super::manifest::{self, Manifest};
use super::step::{RunnerCall, is_for_node, is_for_other_language};
use crate::lang::Context;
use crate::lang::text::read_text;
use crate::model::{Error, Result};
use crate::sandbox::Launch;
use crate::settings::Settings;

/// Beside one of these, a command or an argument for all languages is not meant for Node.
const OTHER_MANIFESTS: &str = "Cargo.toml Pipfile manage.py pyproject.toml pytest.ini requirements.txt setup.cfg setup.py tox.ini";
const TIME_TO_ANSWER: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct TestSuite {
    /// The package's folder, relative to the project's, which is empty.
    pub home: String,
    pub settings: Settings,
    /// Where the command runs.
    pub working_dir: PathBuf,
    pub command: TestCommand,
    /// Whether the user has named the command, which then stands for all packages.
    pub is_named: bool,
    /// Relative to the project folder.
    pub tests: Vec<String>,
}

impl TestSuite {
    /// `tests` lie in or below the package.
    pub fn find(
        home: &str,
        manifest: &Manifest,
        tests: Vec<String>,
        settings: Settings,
    ) -> Option<Self> {
        let (testing, folder) = (
            &settings.testing,
            settings
                .project
                .join(home)
                .components()
                .collect::<PathBuf>(),
        );
        let is_mixed = |folder: &Path| {
            !folder.join(manifest::NAME).exists()
                || OTHER_MANIFESTS
                    .split(' ')
                    .any(|it| folder.join(it).exists())
        };
        let configured_in = testing.working_dir.as_deref().unwrap_or(&settings.project);
        let is_meant = |line: &&String| {
            !is_for_other_language(line) && (is_for_node(line) || !is_mixed(configured_in))
        };
        let named = testing.command.as_ref().filter(is_meant);
        let working_dir = if named.is_some() {
            configured_in.to_owned()
        } else {
            folder.clone()
        };
        let is_own = |path: &&String| {
            is_script(path) || tests.iter().any(|it| Path::new(it).starts_with(path))
        };
        let chosen = testing
            .tests
            .iter()
            .filter(is_own)
            .map(|it| settings.project.join(it));
        let chosen =
            chosen.filter_map(|it| Some(it.strip_prefix(&working_dir).ok()?.display().to_string()));
        let args = testing
            .args
            .iter()
            .filter(|_| named.is_some() || !is_mixed(configured_in));
        let args = Vec::from_iter(chosen.chain(args.cloned()));
        let tsconfig = read_text(&working_dir.join("tsconfig.json")).unwrap_or_default();
        let tsconfig =
            jsonc_parser::parse_to_serde_value::<serde_json::Value>(&tsconfig, &Default::default());
        let only_checks = tsconfig.is_ok_and(|it| it["compilerOptions"]["noEmit"] == true);
        let command = match named {
            Some(line) => {
                let there = read_text(&working_dir.join(manifest::NAME))
                    .and_then(|it| Manifest::parse(&it).ok());
                let as_it_is = || TestCommand {
                    line: line.clone(),
                    ..TestCommand::default()
                };
                TestCommand::of(line, &there.unwrap_or_default().scripts, &args, only_checks)
                    .unwrap_or_else(as_it_is)
            }
            None => {
                let implied = implied_runner(manifest, &folder);
                let implied =
                    implied.and_then(|it| TestCommand::of(&it, &manifest.scripts, &args, false));
                let mut commands = manifest.test_commands(&args, only_checks).chain(implied);
                // Without a test file, the script is likelier to run another language's tests.
                commands.find(|it| it.runner.is_some() || !tests.is_empty())?
            }
        };
        Some(Self {
            home: home.to_owned(),
            is_named: named.is_some(),
            working_dir,
            command,
            tests,
            settings,
        })
    }

    /// One for each further call of a runner in its command.
    pub fn further(&self) -> impl Iterator<Item = Self> {
        let calls = self.command.further.iter().cloned();
        calls.map(|it| Self {
            command: it.into(),
            ..self.clone()
        })
    }

    pub fn folder(&self) -> &str {
        if self.home.is_empty() {
            "."
        } else {
            &self.home
        }
    }

    /// The real folder of the runner's package. `None` under Yarn's Plug'n'Play, which has none.
    pub fn runner_package(&self, call: &RunnerCall) -> Result<Option<PathBuf>> {
        let (name, above) = (call.kind.name(), || self.working_dir.ancestors());
        let found = above().find_map(|it| it.join("node_modules").join(name).canonicalize().ok());
        if found.is_some() || above().any(|it| it.join(".pnp.cjs").exists()) {
            return Ok(found);
        }
        Err(Error::new(
            format!(
                "the tests of `{}` need {name}, which is not installed",
                self.folder()
            ),
            "Install the project's packages, as with `npm ci`. To leave its scripts out, use --exclude.",
        ))
    }

    /// As `Suite::toolchain`.
    pub fn toolchain(&self, context: &Context) -> Result<String> {
        let node = Launch::new("node").arg("--version").cwd(&self.working_dir);
        let node = node.run(Some(TIME_TO_ANSWER), &context.stop)?.output();
        let mut toolchain = format!("node {}", node.trim());
        if let Some(call) = &self.command.runner
            && let Some(package) = self.runner_package(call)?
        {
            let manifest = read_text(&package.join(manifest::NAME)).unwrap_or_default();
            let manifest: serde_json::Value = serde_json::from_str(&manifest).unwrap_or_default();
            toolchain += &format!(
                ", {} {}",
                call.kind.name(),
                manifest["version"].as_str().unwrap_or_default()
            );
        }
        Ok(toolchain)
    }
}

/// For a package without a script that runs its own tests.
fn implied_runner(manifest: &Manifest, folder: &Path) -> Option<String> {
    let has_config = |runner: &str| {
        let mut extensions = ["cjs", "cts", "js", "json", "mjs", "mts", "ts"].iter();
        extensions.any(|it| folder.join(format!("{runner}.config.{it}")).exists())
            || (runner == "jest" && manifest.configures_jest)
    };
    let is_needed = |runner: &str| manifest.dependencies.iter().any(|it| it == runner);
    let runners = || ["vitest", "jest"].into_iter();
    (runners()
        .find(|it| has_config(it))
        .or_else(|| runners().find(|it| is_needed(it))))
    .map(str::to_owned)
}
