//! Lays the flags over the config file, and the config file over the defaults.

mod outputs;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use bytesize::ByteSize;

use super::nested::Overrides;
use super::options::ScopeOptions;
use super::paths::Origin;
use super::{
    ACCEPTED_FILE, Amount, CacheSettings, CargoSettings, Changes, Config, DiskSettings, Folders,
    Hooks, MutationSettings, Options, Presentation, Retest, ScopeSettings, Services, Settings,
    TestSettings, machine,
};
use crate::model::{Error, LineSet, Result};

pub const DEFAULT_MAX_MEMORY: ByteSize = ByteSize::gib(4);
pub const DEFAULT_COMPARE_SAMPLE: usize = 200;

pub fn resolve(
    flags: &Options,
    config: &Config,
    folders: &Folders,
) -> Result<(Settings, Presentation)> {
    let layers = Layers {
        flags,
        config: &config.options,
        folders,
    };
    let presentation = layers.presentation()?;
    let outputs = presentation.files.iter().map(|file| file.path.clone());
    let settings = Settings {
        project: folders.project.clone(),
        scope: layers.scope()?,
        mutation: layers.mutation(),
        amount: layers.amount(),
        testing: layers.testing()?,
        services: layers.services(),
        disk: layers.disk()?,
        cargo: layers.cargo(),
        cache: layers.cache(),
        gates: flags.gate.rules().over(config.options.gate.rules()),
        outputs: outputs
            .chain([folders.project.join(ACCEPTED_FILE)])
            .collect(),
        overrides: Overrides {
            flags: flags.clone(),
            config: config.clone(),
        },
    };
    Ok((settings, presentation))
}

struct Layers<'a> {
    flags: &'a Options,
    config: &'a Options,
    folders: &'a Folders,
}

impl Layers<'_> {
    fn scope(&self) -> Result<ScopeSettings> {
        let paths_of = |options: &Options, origin| -> Result<Vec<_>> {
            let paths = options.scope.paths.iter();
            paths
                .map(|path| self.folders.source_path(path, origin))
                .collect()
        };
        let paths = paths_of(self.flags, Origin::Flag)?;
        let config_paths = paths_of(self.config, Origin::Config)?;
        let (regions, origin) = self.list_with_origin(|o| &o.scope.region);
        let regions = regions
            .iter()
            .map(|it| self.folders.region_from(it, origin));
        let own = &self.flags.scope;
        let chosen = self
            .choice(own, Origin::Flag)
            .or_else(|| (!paths.is_empty() || !own.region.is_empty()).then(Default::default))
            .or_else(|| self.choice(&self.config.scope, Origin::Config));
        let (changes, retest) = chosen.unwrap_or((vec![Changes::SinceDefaultBranch], None));
        let mut scope = ScopeSettings {
            changes,
            paths,
            config_paths,
            regions: regions.collect::<Result<_>>()?,
            retest,
            exclude: self.list(|o| &o.filters.exclude),
            lines: None,
            by_lines: self.switch(|o| o.filters.by_lines),
        };
        let lists = [&scope.paths, &scope.region_paths(), &scope.config_paths];
        let named = lists.into_iter().find(|paths| !paths.is_empty());
        scope.lines = self.lines(named.map_or(&[], Vec::as_slice))?;
        Ok(scope)
    }

    /// `None` when `scope` leaves the choice to the next layer.
    fn choice(
        &self,
        scope: &ScopeOptions,
        origin: Origin,
    ) -> Option<(Vec<Changes>, Option<Retest>)> {
        let file = |path: &PathBuf| match path.to_str() {
            Some("-") => Changes::File(path.clone()),
            _ => Changes::File(self.folders.absolute(path, origin)),
        };
        let changes = [
            scope.diff.clone().map(Changes::Since),
            scope.staged.then_some(Changes::Staged),
            scope.diff_file.as_ref().map(file),
        ];
        let changes: Vec<_> = changes.into_iter().flatten().collect();
        let named = (!scope.mutant.is_empty()).then(|| Retest::Named(scope.mutant.clone()));
        let retest = named.or(scope.survivors.then_some(Retest::Survivors));
        (scope.all || !changes.is_empty() || retest.is_some()).then_some((changes, retest))
    }

    fn lines(&self, paths: &[String]) -> Result<Option<LineSet>> {
        let (ranges, origin) = self.list_with_origin(|o| &o.filters.lines);
        match paths {
            _ if ranges.is_empty() => Ok(None),
            [path] if self.folders.project.join(path).is_file() => {
                Ok(Some(ranges.iter().cloned().collect()))
            }
            _ => Err(Error::new(
                format!(
                    "{} needs exactly one file in --paths",
                    origin.spell("lines")
                ),
                "Name the file, as in --paths src/cart.py --lines 10-25.",
            )),
        }
    }

    fn mutation(&self) -> MutationSettings {
        MutationSettings {
            operators: self.list(|o| &o.filters.operators),
            disabled_filters: self.list(|o| &o.filters.no_filter),
            skip_calls: self.list(|o| &o.filters.skip_calls),
            skip_keywords: self.list(|o| &o.filters.skip_keywords),
            mutate_tests: self.switch(|o| o.filters.mutate_tests),
        }
    }

    fn amount(&self) -> Amount {
        Amount {
            sample: self.value(|o| o.amount.sample),
            compare_sample: (self.value(|o| o.amount.compare_sample))
                .unwrap_or(DEFAULT_COMPARE_SAMPLE),
            seed: self.value(|o| o.amount.seed).unwrap_or(0),
            budget: self.value(|o| o.amount.budget),
            shard: self.value(|o| o.amount.shard),
        }
    }

    fn testing(&self) -> Result<TestSettings> {
        let (tests, origin) = self.list_with_origin(|o| &o.runner.tests);
        let tests = tests
            .iter()
            .map(|test| self.folders.test_path(test, origin));
        let python = self.path(
            |o| &o.runner.python,
            |path| path.parent() == Some(Path::new("")),
        );
        let max_memory = self.value(|o| o.running.max_memory);
        Ok(TestSettings {
            jobs: self
                .value(|o| o.running.jobs)
                .unwrap_or_else(machine::default_jobs),
            engine: self.value(|o| o.runner.engine).unwrap_or_default(),
            tool: self.value(|o| o.runner.tool),
            tests: tests.collect::<Result<_>>()?,
            working_dir: self.working_dir()?,
            command: self.value(|o| o.runner.test_command.clone()),
            skip: self.list(|o| &o.runner.skip_test),
            args: self.list(|o| &o.runner.test_arg),
            python,
            timeout: self.value(|o| o.running.timeout),
            baseline_timeout: self.value(|o| o.running.baseline_timeout),
            max_memory: Some(max_memory.unwrap_or(DEFAULT_MAX_MEMORY).0).filter(|&cap| cap > 0),
            confirm: !self.switch(|o| o.running.no_confirm),
        })
    }

    fn working_dir(&self) -> Result<Option<PathBuf>> {
        let Some(named) = self.path(|o| &o.runner.working_dir, |_| false) else {
            let names_tests =
                |o: &Options| o.runner.test_command.is_some() || !o.runner.tests.is_empty();
            return Ok(self
                .switch(names_tests)
                .then(|| self.folders.project.clone()));
        };
        let folder = named.canonicalize().ok().filter(|it| it.is_dir());
        folder.map(Some).ok_or_else(|| {
            Error::new(
                format!("the working folder {} does not exist", named.display()),
                "Set `working_dir` to a folder, relative to the config file that has it.",
            )
        })
    }

    fn services(&self) -> Services {
        // Of two with one name, the later wins.
        let env = [&self.config.services.env[..], &self.flags.services.env].concat();
        Services {
            env: env.clone(),
            hooks: Hooks {
                setup: self.value(|o| o.services.worker_setup.clone()),
                teardown: self.value(|o| o.services.worker_teardown.clone()),
                folder: self.folders.project.clone(),
                env,
            },
        }
    }

    fn disk(&self) -> Result<DiskSettings> {
        let (writable, origin) = self.list_with_origin(|o| &o.disk.allow_write);
        let writable = writable.iter().map(|it| self.folders.expanded(it, origin));
        Ok(DiskSettings {
            work_dir: self.path(|o| &o.disk.work_dir, |_| false),
            copy_exclude: self.list(|o| &o.disk.copy_exclude),
            allow_write: writable.collect::<Result<_>>()?,
        })
    }

    fn cargo(&self) -> CargoSettings {
        let lists: Vec<_> = self.list(|o| &o.cargo.features);
        let features = lists.iter().flat_map(|list| list.split([',', ' ']));
        CargoSettings {
            packages: self.list(|o| &o.cargo.package),
            features: features
                .filter(|name| !name.is_empty())
                .map(str::to_owned)
                .collect(),
            all_features: self.switch(|o| o.cargo.all_features),
            no_default_features: self.switch(|o| o.cargo.no_default_features),
            test_packages: self.list(|o| &o.cargo.test_package),
            profile: self.value(|o| o.cargo.profile.clone()),
            args: self.list(|o| &o.cargo.cargo_arg),
            no_doctests: self.switch(|o| o.cargo.no_doctests),
        }
    }

    fn cache(&self) -> CacheSettings {
        CacheSettings {
            enabled: !self.switch(|o| o.running.no_cache),
            clear: self.switch(|o| o.running.clear_cache),
            env: self.list(|o| &o.running.cache_env),
        }
    }

    fn switch(&self, get: impl Fn(&Options) -> bool) -> bool {
        get(self.flags) || get(self.config)
    }

    fn value<T>(&self, get: impl Fn(&Options) -> Option<T>) -> Option<T> {
        get(self.flags).or_else(|| get(self.config))
    }

    /// Absolute, unless `is_name` says that the value stands for something other than a path.
    fn path(
        &self,
        get: impl Fn(&Options) -> &Option<PathBuf>,
        is_name: impl Fn(&Path) -> bool,
    ) -> Option<PathBuf> {
        let (path, origin) = match get(self.flags) {
            Some(path) => (path, Origin::Flag),
            None => (get(self.config).as_ref()?, Origin::Config),
        };
        Some(if is_name(path) {
            path.clone()
        } else {
            self.folders.absolute(path, origin)
        })
    }

    fn list<T: Clone, C: FromIterator<T>>(&self, get: impl Fn(&Options) -> &Vec<T>) -> C {
        self.list_with_origin(get).0.iter().cloned().collect()
    }

    fn list_with_origin<T>(&self, get: impl Fn(&Options) -> &Vec<T>) -> (&[T], Origin) {
        match get(self.flags).as_slice() {
            [] => (get(self.config), Origin::Config),
            given => (given, Origin::Flag),
        }
    }
}
