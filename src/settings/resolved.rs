//! The validated settings that the rest of fang reads.
//!
//! The groups that derive `Serialize` are hashed whole, so a new field joins the cache key, or the
//! id of an import's scope. `#[serde(skip)]` marks a field that cannot change a verdict.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Serialize, Serializer};

use super::nested::Overrides;
use crate::model::{Error, Filter, GateRules, LineSet, Operator, Region, Result};

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Absolute, with links resolved.
    pub project: PathBuf,
    pub scope: ScopeSettings,
    pub mutation: MutationSettings,
    pub amount: Amount,
    pub testing: TestSettings,
    pub services: Services,
    pub disk: DiskSettings,
    pub cargo: CargoSettings,
    pub cache: CacheSettings,
    pub gates: GateRules,
    /// Absolute paths of the files that fang writes for the user. They are not inputs of the cache.
    pub outputs: Vec<PathBuf>,
    pub overrides: Overrides,
}

/// Every part narrows the others.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ScopeSettings {
    /// Empty for `--all`, and for `--paths` alone.
    pub changes: Vec<Changes>,
    /// From `--paths`: relative to the project, with `/`, and empty for the project itself.
    pub paths: Vec<String>,
    /// From `paths` in the config, in the same form.
    pub config_paths: Vec<String>,
    /// Their paths are in the same form, but may name nothing.
    pub regions: Vec<Region>,
    pub retest: Option<Retest>,
    pub exclude: Vec<String>,
    pub lines: Option<LineSet>,
    /// A diff chooses all code on its lines, changed or not.
    #[serde(skip)]
    pub by_lines: bool,
}

impl ScopeSettings {
    /// The files of the regions.
    pub fn region_paths(&self) -> Vec<String> {
        let paths = BTreeSet::from_iter(self.regions.iter().map(|region| region.path.clone()));
        paths.into_iter().collect()
    }
}

/// Which mutants of the last run to test again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum Retest {
    Survivors,
    /// By their ids, or the starts of those.
    Named(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum Changes {
    SinceDefaultBranch,
    Since(String),
    Staged,
    /// A unified diff; `-` is standard input.
    File(#[serde(serialize_with = "lossy_path")] PathBuf),
}

#[derive(Clone, Debug, Default)]
pub struct MutationSettings {
    /// Empty for all of them.
    pub operators: BTreeSet<Operator>,
    pub disabled_filters: BTreeSet<Filter>,
    /// Dotted names, with `*` wildcards, of calls to leave alone.
    pub skip_calls: Vec<String>,
    pub skip_keywords: Vec<String>,
    pub mutate_tests: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Amount {
    pub sample: Option<usize>,
    /// The most mutants on which changed tests are compared with the base's.
    pub compare_sample: usize,
    pub seed: u64,
    pub budget: Option<Duration>,
    pub shard: Option<Shard>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 1 to `count`.
    pub index: usize,
    pub count: usize,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct TestSettings {
    /// At least 1.
    #[serde(skip)]
    pub jobs: usize,
    /// The cache key holds the engine that is chosen instead.
    #[serde(skip)]
    pub engine: Engine,
    #[serde(skip)]
    pub tool: Option<ToolChoice>,
    /// Test files, folders or ids, relative to the project.
    pub tests: Vec<String>,
    pub command: Option<String>,
    /// Absolute, with links resolved. Without it, each package's tests run in its own folder.
    #[serde(serialize_with = "lossy_paths")]
    pub working_dir: Option<PathBuf>,
    /// Parts of the names of tests to leave out.
    pub skip: Vec<String>,
    /// For the test runner.
    pub args: Vec<String>,
    /// An absolute path, or a bare name to look up on PATH. The cache key holds the interpreter's
    /// description instead.
    #[serde(skip)]
    pub python: Option<PathBuf>,
    /// Replaces the time limit that fang would work out for a mutant's tests.
    pub timeout: Option<Duration>,
    #[serde(skip)]
    pub baseline_timeout: Option<Duration>,
    /// Bytes for each test process; `None` lifts the cap.
    pub max_memory: Option<u64>,
    #[serde(skip)]
    pub confirm: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Engine {
    /// The fast engine wherever the test command allows it.
    #[default]
    Auto,
    /// A real edit and a fresh run of the whole suite for each mutant.
    Plain,
}

/// Another mutation tool to run.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, clap::ValueEnum, schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
pub enum ToolChoice {
    // Fang's own engines, and for each other language its tool.
    Auto,
    Stryker,
    Infection,
    GoMutesting,
    Mutmut,
}

impl ToolChoice {
    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Auto => None,
            Self::Stryker => Some("stryker"),
            Self::Infection => Some("infection"),
            Self::GoMutesting => Some("go-mutesting"),
            Self::Mutmut => Some("mutmut"),
        }
    }
}

/// What each worker's tests need around them. `{worker}` is yet to be filled in.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Services {
    pub env: Vec<(String, String)>,
    pub hooks: Hooks,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Hooks {
    pub setup: Option<String>,
    pub teardown: Option<String>,
    /// Where both run. Absolute.
    #[serde(serialize_with = "lossy_path")]
    pub folder: PathBuf,
    /// As their own config has it, whichever package needs them.
    pub env: Vec<(String, String)>,
}

impl Services {
    pub fn variables(&self, worker: usize) -> Vec<(String, String)> {
        filled(&self.env, worker)
    }
}

pub fn filled(env: &[(String, String)], worker: usize) -> Vec<(String, String)> {
    let fill = |(name, value): &(String, String)| (name.clone(), for_worker(value, worker));
    env.iter().map(fill).collect()
}

pub fn for_worker(template: &str, worker: usize) -> String {
    template.replace("{worker}", &worker.to_string())
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct DiskSettings {
    /// Absolute.
    #[serde(skip)]
    pub work_dir: Option<PathBuf>,
    /// Lines as in a `.gitignore` of the project folder.
    pub copy_exclude: Vec<String>,
    /// Further places at or below which mutants may write. Absolute, and they need not exist.
    #[serde(serialize_with = "lossy_paths")]
    pub allow_write: Vec<PathBuf>,
}

/// Whether `path` names a file or folder of the project, and can go on a runner's command line.
pub fn is_plain_test_path(project: &Path, path: &str) -> bool {
    // A runner reads these as an option, and as a file of options.
    let is_odd = |name: &str| name == ".." || name.starts_with(['-', '@']);
    !path.starts_with('/') && !path.split('/').any(is_odd) && project.join(path).exists()
}

impl Settings {
    /// As if `--tests` had named these, which a kept report gives relative to the project.
    pub fn with_tests(&self, tests: &[String]) -> Result<Self> {
        let is_plain =
            |test: &str| is_plain_test_path(&self.project, test.split("::").next().unwrap_or(test));
        if let Some(test) = tests.iter().find(|it| !is_plain(it)) {
            return Err(Error::new(
                format!(
                    "the last run was narrowed to {test:?}, which is no test file or folder of the project"
                ),
                "Measure again; a retest is not enough.",
            ));
        }
        let mut settings = self.clone();
        settings.testing.tests = tests.to_vec();
        settings.overrides.flags.runner.tests = tests.to_vec();
        (settings.testing.working_dir).get_or_insert_with(|| self.project.clone());
        Ok(settings)
    }

    /// All that only one language understands, for digests.
    pub fn of_languages(&self) -> &(impl Serialize + std::fmt::Debug) {
        &self.cargo
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct CargoSettings {
    #[serde(skip)]
    pub packages: Vec<String>,
    pub features: Vec<String>,
    pub all_features: bool,
    pub no_default_features: bool,
    pub test_packages: Vec<String>,
    pub profile: Option<String>,
    pub args: Vec<String>,
    pub no_doctests: bool,
}

#[derive(Clone, Debug, Default)]
pub struct CacheSettings {
    pub enabled: bool,
    pub clear: bool,
    /// Environment variables that affect verdicts, beyond those that fang knows.
    pub env: Vec<String>,
}

/// serde's own form of a path fails unless it is UTF-8.
fn lossy_path<S: Serializer>(path: &Path, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

fn lossy_paths<'a, S: Serializer>(
    paths: impl IntoIterator<Item = &'a PathBuf>,
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.into_iter().map(|it| it.to_string_lossy()))
}
