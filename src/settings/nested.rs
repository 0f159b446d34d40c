//! The config files of folders inside the project. The nearest one wins, and flags over them all.

use std::path::Path;

use super::loosening::inherit_gates;
use super::paths::Origin;
use super::resolve::resolve;
use super::{Config, Folders, Hooks, Options, Settings};
use crate::model::{PackageGate, Result};

/// What says how a package is tested.
const TEST_KEYS: &[&str] = &[
    "all_features",
    "baseline_timeout",
    "cache_env",
    "cargo_arg",
    "engine",
    "env",
    "features",
    "max_memory",
    "no_default_features",
    "no_doctests",
    "profile",
    "python",
    "skip_test",
    "test_arg",
    "test_command",
    "tests",
    "timeout",
    "worker_setup",
    "worker_teardown",
    "working_dir",
];
const GATE_KEYS: &[&str] = &["max_survivors", "min_score"];

/// What the user said on top of every config file, and how those are read.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub flags: Options,
    /// The project's own.
    pub config: Config,
}

/// The config of one folder below the project's.
pub struct Nested {
    /// Relative to the project folder.
    pub folder: String,
    folders: Folders,
    pub(super) config: Config,
}

impl Nested {
    pub fn load(folder: &str, settings: &Settings) -> Result<Self> {
        let folders = Folders {
            project: settings.project.join(folder),
            current: settings.project.clone(),
        };
        let outer = &settings.overrides.config;
        let config =
            Config::load(&folders, None)?.gated_below(outer.base.as_ref(), &folders, |gates| {
                inherit_gates(folder, gates, settings)
            })?;
        Ok(Self {
            config: config.without(&outer.unset)?,
            folder: folder.to_owned(),
            folders,
        })
    }

    /// `folder` and those above it, from the outermost, without the project's own.
    pub fn folders_down_to(folder: &str) -> impl Iterator<Item = &str> {
        let above = folder.match_indices('/').map(|(end, _)| &folder[..end]);
        above.chain([folder]).filter(|it| !matches!(*it, "" | "."))
    }

    pub fn sets_up_tests(&self) -> bool {
        self.config.keys().any(|key| TEST_KEYS.contains(&key))
    }

    /// Whether the key counts in a folder below the project's.
    pub fn has_effect(key: &str) -> bool {
        TEST_KEYS.contains(&key) || GATE_KEYS.contains(&key)
    }

    /// Names the keys that have no effect from here.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        let idle = self.config.keys().filter(|key| !Self::has_effect(key));
        let idle = Vec::from_iter(idle).join("`, `");
        let idle = (!idle.is_empty()).then(|| {
            format!(
                "{} sets `{idle}`, which counts only when fang runs in that folder.",
                self.config.names()
            )
        });
        idle.into_iter().chain(self.config.base_notice())
    }

    pub fn gate(&self, settings: &Settings) -> Option<PackageGate> {
        let own = PackageGate {
            path: self.folder.clone(),
            min_score: self.config.options.gate.min_score,
            max_survivors: self.config.options.gate.max_survivors,
        };
        own.under(&settings.overrides.flags.gate.rules())
    }

    fn lay_over(&self, settings: &mut Settings) -> Result<()> {
        let foreign = self.config.keys().filter(|key| !TEST_KEYS.contains(key));
        let config = (self.config.clone()).without(&Vec::from_iter(foreign.map(str::to_owned)))?;
        let (own, _) = resolve(&Options::default(), &config, &self.folders)?;
        let (given, flags) = (&config.options, &settings.overrides.flags);
        macro_rules! take {
            ($($option:ident.$key:ident => $part:ident.$field:ident),* $(,)?) => {$(
                if config.keys().any(|key| key == stringify!($key)) && !is_set(&flags.$option.$key) {
                    settings.$part.$field = own.$part.$field.clone();
                }
            )*};
        }
        if is_set(&given.runner.test_command) && !is_set(&flags.runner.test_command) {
            // The outer config's choice of tests was made for its own command.
            settings.testing.args.clone_from(&flags.runner.test_arg);
            settings
                .testing
                .tests
                .retain(|_| is_set(&flags.runner.tests));
            if !is_set(&flags.runner.working_dir) {
                settings.testing.working_dir = own.testing.working_dir.clone();
            }
        }
        take!(
            runner.test_command => testing.command,
            runner.test_arg => testing.args,
            runner.skip_test => testing.skip,
            runner.python => testing.python,
            runner.engine => testing.engine,
            runner.working_dir => testing.working_dir,
            running.timeout => testing.timeout,
            running.baseline_timeout => testing.baseline_timeout,
            running.max_memory => testing.max_memory,
            cargo.features => cargo.features,
            cargo.all_features => cargo.all_features,
            cargo.no_default_features => cargo.no_default_features,
            cargo.profile => cargo.profile,
            cargo.cargo_arg => cargo.args,
            cargo.no_doctests => cargo.no_doctests,
        );
        if is_set(&given.runner.tests) && !is_set(&flags.runner.tests) {
            let tests = own.testing.tests.iter();
            settings.testing.tests = tests.map(|test| self.in_project(test)).collect();
        }
        let has_hooks = |options: &Options| {
            is_set(&options.services.worker_setup) || is_set(&options.services.worker_teardown)
        };
        let variables = own.services.env.iter().chain(&flags.services.env);
        settings.services.env.extend(variables.cloned());
        if has_hooks(given) && !has_hooks(flags) {
            let env = settings.services.env.clone();
            settings.services.hooks = Hooks {
                env,
                ..own.services.hooks
            };
        }
        settings.cache.env.extend(own.cache.env);
        Ok(())
    }

    /// What names no file is an id, which stays as it is.
    fn in_project(&self, test: &str) -> String {
        let path = Path::new(test.split("::").next().unwrap_or(test));
        match self.folders.absolute(path, Origin::Config).exists() {
            true => format!("{}/{test}", self.folder),
            false => test.to_owned(),
        }
    }
}

fn is_set<T: Default + PartialEq>(value: &T) -> bool {
    *value != T::default()
}

impl Settings {
    /// The settings for the tests of the package in `folder`, named relative to the project's.
    pub fn within(&self, folder: &str) -> Result<Self> {
        let mut settings = self.clone();
        for folder in Nested::folders_down_to(folder) {
            let nested = Nested::load(folder, self)?;
            if nested.sets_up_tests() {
                nested.lay_over(&mut settings)?;
            }
        }
        Ok(settings)
    }
}
