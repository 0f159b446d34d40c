//! Cache keys: a digest of all that a verdict depends on, holding no path of this machine.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use blake3::{Hash, Hasher};
use rayon::prelude::*;

use super::plan::{Entry, Plan, PlannedPackage};
use crate::lang::{Context, LANGUAGES, Suite};
use crate::model::Result;
use crate::sandbox::Snapshot;
use crate::settings::Settings;
use crate::store::{Cache, Key, Notes};

pub struct Keys {
    /// By position in the plan.
    packages: Vec<Hash>,
    /// Likewise, and relative to the snapshot's root.
    inputs: Vec<BTreeSet<PathBuf>>,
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
        let is_input = |file: &PathBuf, position: usize| {
            let relative = file.strip_prefix(self.snapshot.root());
            relative.is_ok_and(|relative| self.inputs[position].contains(relative))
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
        let left_out: BTreeSet<_> = outputs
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
            names.any(|name| file.ends_with(name))
        };
        let package_folders: BTreeSet<_> = snapshot
            .files()
            .filter(is_manifest)
            .filter_map(Path::parent)
            .collect();
        let mut neighbours = cache.notes().neighbours.clone();
        let inputs_of = |package: &PlannedPackage| -> BTreeSet<PathBuf> {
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
            let files = snapshot.files().filter(|file| !left_out.contains(*file));
            files
                .filter(|file| is_input(file, &folders, &package_folders))
                .map(Path::to_owned)
                .collect()
        };
        let inputs: Vec<_> = plan.packages.iter().map(inputs_of).collect();
        let all_inputs: BTreeSet<_> = inputs.iter().flatten().collect();
        let digests: BTreeMap<_, _> = all_inputs
            .par_iter()
            .map(|file| (*file, digest_through_links(&snapshot.root().join(file))))
            .collect();
        let package_key = |(conditions, inputs): (&String, &BTreeSet<PathBuf>)| {
            let mut hasher = Hasher::new();
            add(&mut hasher, conditions.as_bytes());
            for file in inputs {
                add(&mut hasher, file.as_os_str().as_encoded_bytes());
                hasher.update(digests[file].as_bytes());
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
        self.inputs
            .iter()
            .flatten()
            .any(|file| self.snapshot.has_changed(file))
    }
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

fn add(hasher: &mut Hasher, bytes: &[u8]) {
    hasher
        .update(&(bytes.len() as u64).to_le_bytes())
        .update(bytes);
}

/// A link to a folder stands for all that a copy of that folder would hold.
fn digest_through_links(path: &Path) -> Hash {
    let folder = path.is_dir().then(|| path.canonicalize().ok()).flatten();
    let folder = folder.filter(|it| !path.starts_with(it) && !Snapshot::is_installed(it));
    let Some(listing) = folder.and_then(|it| Snapshot::take(&it, &it, &[]).ok()) else {
        return digest(path);
    };
    let mut hasher = Hasher::new();
    for file in listing.files() {
        add(&mut hasher, file.as_os_str().as_encoded_bytes());
        hasher.update(digest(&listing.root().join(file)).as_bytes());
    }
    hasher.finalize()
}

/// Of a file's content, through any link. What cannot be read counts by where it points.
fn digest(path: &Path) -> Hash {
    let mut hasher = Hasher::new();
    let is_read = path.is_file()
        && File::open(path)
            .and_then(|file| hasher.update_reader(file).map(drop))
            .is_ok();
    if !is_read {
        hasher.update(
            fs::read_link(path)
                .unwrap_or_default()
                .as_os_str()
                .as_encoded_bytes(),
        );
    }
    hasher.finalize()
}

/// The files that were asked for, and any that standard output or error is redirected to.
fn outputs(snapshot: &Snapshot, settings: &Settings) -> BTreeSet<PathBuf> {
    let identity =
        |metadata: fs::Metadata| metadata.is_file().then(|| (metadata.dev(), metadata.ino()));
    let streams = [
        std::io::stdout().as_fd().try_clone_to_owned(),
        std::io::stderr().as_fd().try_clone_to_owned(),
    ];
    let streams = streams
        .into_iter()
        .filter_map(|stream| File::from(stream.ok()?).metadata().ok());
    let streams: Vec<_> = streams.filter_map(identity).collect();
    let is_stream = |path: &PathBuf| {
        path.metadata()
            .ok()
            .and_then(identity)
            .is_some_and(|id| streams.contains(&id))
    };
    let files = snapshot
        .files()
        .filter(|_| !streams.is_empty())
        .map(|file| snapshot.root().join(file));
    let outputs = files
        .filter(is_stream)
        .chain(settings.outputs.iter().cloned());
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
