//! Cache keys: a digest of all that a verdict depends on, holding no path of this machine.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::File;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use blake3::{Hash, Hasher};
use rayon::prelude::*;

use super::digest::{self, add};
use super::plan::{Entry, Plan, PlannedPackage};
use crate::lang::{Context, LANGUAGES, Suite};
use crate::model::Result;
use crate::sandbox::Snapshot;
use crate::settings::Settings;
use crate::store::{Cache, Key, Notes};

pub struct Keys {
    /// By position in the plan.
    packages: Vec<Hash>,
    /// Likewise, whether each of the snapshot's files counts.
    inputs: Vec<Vec<bool>>,
    /// For later runs to make the same keys.
    pub notes: Notes,
    /// By position in the plan, as the run began.
    conditions: Vec<String>,
    snapshot: Arc<Snapshot>,
}

impl Keys {
    pub fn of(plan: &Plan, cache: &Cache, context: &Context) -> Result<Self> {
        Self::under(
            plan.packages.iter().map(conditions).collect(),
            plan,
            cache,
            context,
        )
    }

    /// The keys once the run has shown what its tests read.
    pub fn after(self, plan: &Plan, cache: &Cache, context: &Context) -> Result<Self> {
        let files = Vec::from_iter(self.snapshot.files());
        let is_input = |file: &PathBuf, position: usize| {
            let relative = file.strip_prefix(self.snapshot.root()).ok();
            let index = relative.and_then(|relative| files.binary_search(&relative).ok());
            index.is_some_and(|index| self.inputs[position][index])
        };
        let mut packages = plan.packages.iter().enumerate();
        if packages.all(|(at, package)| package.files_read.iter().all(|file| is_input(file, at))) {
            return Ok(self);
        }
        Self::under(self.conditions, plan, cache, context)
    }

    fn under(
        conditions: Vec<String>,
        plan: &Plan,
        cache: &Cache,
        context: &Context,
    ) -> Result<Self> {
        let snapshot = context.snapshot()?;
        let outputs = outputs(&snapshot, context.settings);
        let left_out: HashSet<_> = outputs
            .iter()
            .chain(&cache.notes().outputs)
            .map(|output| {
                let in_root = context.settings.project.join(output);
                in_root
                    .strip_prefix(snapshot.root())
                    .unwrap_or(&in_root)
                    .to_owned()
            })
            .collect();
        let is_manifest = |file: &&Path| {
            let mut names = LANGUAGES.iter().flat_map(|language| language.manifests());
            (file.file_name()).is_some_and(|own| names.any(|name| own == *name))
        };
        let package_folders: BTreeSet<_> = snapshot
            .files()
            .filter(is_manifest)
            .filter_map(Path::parent)
            .collect();
        let mut neighbours = cache.notes().neighbours.clone();
        let inputs_of = |package: &PlannedPackage| -> Vec<bool> {
            let in_root =
                |path: &PathBuf| Some(path.strip_prefix(snapshot.root()).ok()?.to_owned());
            let own = Vec::from_iter(package.suite.inputs.iter().filter_map(in_root));
            let own = Vec::from_iter(own.iter().map(PathBuf::as_path));
            let neighbours = neighbours
                .entry(package.package.path().to_owned())
                .or_default();
            for file in package.files_read.iter().filter_map(in_root) {
                let holder = file
                    .ancestors()
                    .find(|above| package_folders.contains(above));
                if file == Path::new("") || !is_input(&file, &own, &package_folders) {
                    neighbours.insert(holder.unwrap_or(&file).to_owned());
                }
            }
            let folders = own
                .into_iter()
                .chain(neighbours.iter().map(PathBuf::as_path));
            let folders = Vec::from_iter(folders);
            let counts =
                |file| is_input(file, &folders, &package_folders) && !left_out.contains(file);
            snapshot.files().map(counts).collect()
        };
        let inputs: Vec<_> = plan.packages.iter().map(inputs_of).collect();
        let digests = digest::of_files(&snapshot, &of_any(&inputs), &context.settings.project);
        let package_key = |(conditions, inputs): (&String, &Vec<bool>)| {
            let mut hasher = Hasher::new();
            add(&mut hasher, conditions.as_bytes());
            for ((file, digest), counts) in snapshot.files().zip(&digests).zip(inputs) {
                if let (Some(digest), true) = (digest, counts) {
                    add(&mut hasher, file.as_os_str().as_encoded_bytes());
                    hasher.update(digest.as_bytes());
                }
            }
            hasher.finalize()
        };
        Ok(Self {
            packages: conditions.iter().zip(&inputs).map(package_key).collect(),
            inputs,
            notes: Notes {
                outputs,
                neighbours,
            },
            conditions,
            snapshot: Arc::clone(&snapshot),
        })
    }

    pub fn of_mutant(&self, entry: &Entry) -> Key {
        let (mutant, span) = (&entry.mutant, entry.mutant.change.span);
        let mut hasher = Hasher::new_keyed(self.packages[entry.package].as_bytes());
        add(
            &mut hasher,
            format!("{}:{}-{}", mutant.path(), span.start, span.end).as_bytes(),
        );
        add(&mut hasher, mutant.change.replacement.as_bytes());
        hasher.finalize().into()
    }

    /// If so, a copy may hold other content than the keys stand for.
    pub fn inputs_have_changed(&self) -> bool {
        let files = Vec::from_iter(self.snapshot.files().zip(of_any(&self.inputs)));
        (files.par_iter()).any(|&(file, counts)| counts && self.snapshot.has_changed(file))
    }
}

/// Whether each file counts for any package.
fn of_any(inputs: &[Vec<bool>]) -> Vec<bool> {
    let files = 0..inputs.first().map_or(0, Vec::len);
    (files.map(|file| inputs.iter().any(|package| package[file]))).collect()
}

/// A file counts if it is in one of `folders`, or shared: in no package that stands beside them.
fn is_input(file: &Path, folders: &[&Path], package_folders: &BTreeSet<&Path>) -> bool {
    let is_beside = |package: &Path| !folders.iter().any(|folder| folder.starts_with(package));
    folders.iter().any(|folder| file.starts_with(folder))
        || !file
            .ancestors()
            .any(|above| package_folders.contains(above) && is_beside(above))
}

/// Everything but files.
fn conditions(planned: &PlannedPackage) -> String {
    let all = planned.package.settings().into_iter();
    all.map(|it| conditions_under(&planned.suite, it)).collect()
}

fn conditions_under(suite: &Suite, settings: &Settings) -> String {
    let (testing, cargo) = (&settings.testing, &settings.cargo);
    let names = suite
        .env
        .iter()
        .copied()
        .chain(settings.cache.env.iter().map(String::as_str));
    let variables: BTreeMap<_, _> = names.map(|name| (name, std::env::var_os(name))).collect();
    let tool = (
        env!("CARGO_PKG_VERSION"),
        &suite.toolchain,
        suite.engine,
        &suite.command,
    );
    let limits = (testing.timeout, testing.max_memory, &testing.tests);
    let features = (
        &cargo.features,
        cargo.all_features,
        cargo.no_default_features,
    );
    let build = (
        &cargo.test_packages,
        &cargo.profile,
        &cargo.args,
        cargo.no_doctests,
    );
    let (env, hooks) = (&settings.services.env, &settings.services.hooks);
    let folder = testing.working_dir.as_ref();
    let folder = folder.map(|it| pathdiff::diff_paths(it, &settings.project));
    let suite = (&testing.command, &testing.skip, &testing.args, folder);
    let suite = (suite, env, &hooks.setup, &hooks.teardown);
    format!("{tool:?} {limits:?} {features:?} {build:?} {suite:?} {variables:?}")
}

/// The files that were asked for, and any that standard output or error is redirected to.
fn outputs(snapshot: &Snapshot, settings: &Settings) -> BTreeSet<PathBuf> {
    let streams = [
        std::io::stdout().as_fd().try_clone_to_owned(),
        std::io::stderr().as_fd().try_clone_to_owned(),
    ];
    let streams = streams
        .into_iter()
        .filter_map(|stream| File::from(stream.ok()?).metadata().ok());
    let streams: Vec<_> = streams.filter(|it| it.is_file()).collect();
    let files = streams.iter().flat_map(|it| snapshot.paths_of(it));
    let outputs = files.chain(settings.outputs.iter().cloned());
    let outputs = outputs.filter(|output| output.starts_with(snapshot.root()));
    outputs
        .map(|output| {
            output
                .strip_prefix(&settings.project)
                .unwrap_or(&output)
                .to_owned()
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn own_and_shared_files_count_and_other_packages_do_not() {
        let packages = BTreeSet::from(["", "api", "api/plugin", "web"].map(Path::new));
        let counts = |file: &str| is_input(Path::new(file), &[Path::new("api")], &packages);
        for file in [
            "api/app.py",
            "api/plugin/x.py",
            "uv.lock",
            "data/rates.json",
        ] {
            assert!(counts(file), "{file}");
        }
        assert!(!counts("web/app.py"));
    }
}
