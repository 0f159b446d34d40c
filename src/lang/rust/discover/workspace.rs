//! A workspace as `cargo metadata` describes it, and the cargo arguments that test parts of it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use cargo_metadata::{Dependency, DependencyKind, Metadata, Package, Target};

use super::MANIFEST;
use super::inputs::{included_from_outside, paths_in_manifest};
use crate::lang::Context;
use crate::lang::rust::build::run_tool;
use crate::model::{Error, Result};
use crate::sandbox::Launch;
use crate::settings::Settings;

pub struct Workspace {
    pub root: PathBuf,
    pub members: Vec<Package>,
    project: PathBuf,
    /// Folders that stand in for packages of a registry or a repository.
    patches: Vec<PathBuf>,
    /// For each member, the Rust files outside its folder that it names, as `#[path]` does.
    borrowed: OnceLock<Vec<Vec<PathBuf>>>,
}

/// What to tell cargo, after its subcommand.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub packages_and_features: Vec<String>,
    /// Empty for all the tests.
    pub targets: Vec<String>,
}

pub fn folder_of(member: &Package) -> &Path {
    let manifest = member.manifest_path.as_std_path();
    manifest.parent().unwrap_or(manifest)
}

impl Workspace {
    pub fn load(manifest: &Path, context: &Context) -> Result<Self> {
        // Without `--no-deps`, cargo would write a lock file into the user's project.
        let launch = Launch::new("cargo")
            .args([
                "metadata",
                "--no-deps",
                "--format-version=1",
                "--manifest-path",
            ])
            .arg(manifest)
            .cwd(manifest.parent().unwrap_or(manifest))
            .keep_all_stdout();
        let finished = run_tool(&launch, context)?;
        let metadata: Metadata = serde_json::from_slice(&finished.stdout).map_err(|_| {
            let shown = manifest
                .strip_prefix(&context.settings.project)
                .unwrap_or(manifest);
            Error::new(
                format!("cargo cannot read {}", shown.display()),
                "Mend the manifest, or leave its folder out with --exclude.",
            )
            .with_output(String::from_utf8_lossy(&finished.stderr))
        })?;
        Ok(Self {
            patches: paths_in_manifest(
                metadata.workspace_root.as_std_path(),
                &["patch", "replace"],
            ),
            root: metadata.workspace_root.into(),
            members: metadata.packages,
            project: context.settings.project.clone(),
            borrowed: OnceLock::new(),
        })
    }

    pub fn includes(&self, folder: &Path) -> bool {
        self.root == folder || self.members.iter().any(|it| folder_of(it) == folder)
    }

    pub fn folder(&self, member: usize) -> &Path {
        folder_of(&self.members[member])
    }

    /// The member's folder as reports name it.
    pub fn shown_path(&self, member: usize) -> String {
        self.shown(self.folder(member))
            .unwrap_or_else(|| ".".to_owned())
    }

    /// `None` unless the path is below the project folder.
    pub fn shown(&self, path: &Path) -> Option<String> {
        let inner = path.strip_prefix(&self.project).ok()?.to_string_lossy();
        (!inner.is_empty()).then(|| inner.into())
    }

    /// The member, and every member whose tests can run its code.
    pub fn testers_of(&self, member: usize) -> BTreeSet<usize> {
        let mut pending = Vec::from_iter(self.borrowers_of(member).chain([member]));
        let mut testers = BTreeSet::from_iter(pending.iter().copied());
        let mut linked = testers.clone();
        while let Some(used) = pending.pop() {
            for (user, package) in self.members.iter().enumerate() {
                for dependency in &package.dependencies {
                    if !self.resolves_to(dependency, used) {
                        continue;
                    }
                    testers.insert(user);
                    // A dev-dependency does not reach those who depend on its user.
                    if dependency.kind != DependencyKind::Development && linked.insert(user) {
                        pending.push(user);
                    }
                }
            }
        }
        testers
    }

    /// The members that compile a file of this one as their own.
    fn borrowers_of(&self, member: usize) -> impl Iterator<Item = usize> {
        let sources = |user: &Package| {
            let mut files = included_from_outside(folder_of(user));
            files.retain(|file| file.extension().is_some_and(|end| end == "rs"));
            files
        };
        let borrowed = (self.borrowed).get_or_init(|| self.members.iter().map(sources).collect());
        let is_own = move |file: &PathBuf| {
            let holders = self.members.iter().map(folder_of);
            holders.filter(|it| file.starts_with(it)).max() == Some(self.folder(member))
        };
        (0..borrowed.len()).filter(move |&user| borrowed[user].iter().any(is_own))
    }

    /// The packages around this workspace that depend on the member by path. Without a
    /// `[workspace]` table, cargo keeps them apart.
    pub fn outer_users_of(&self, member: usize, context: &Context) -> Result<Vec<(Self, usize)>> {
        let mut users = Vec::new();
        let above = self.root.ancestors().skip(1);
        for folder in above.take_while(|it| it.starts_with(&self.project)) {
            let tables = [
                "dependencies",
                "dev-dependencies",
                "build-dependencies",
                "target",
            ];
            if paths_in_manifest(folder, &tables)
                .iter()
                .any(|it| it == self.folder(member))
            {
                let outer = Self::load(&folder.join(MANIFEST), context)?;
                let user = outer.members.iter().position(|it| folder_of(it) == folder);
                users.extend(user.map(|user| (outer, user)));
            }
        }
        Ok(users)
    }

    fn resolves_to(&self, dependency: &Dependency, member: usize) -> bool {
        let folder = self.folder(member);
        match &dependency.path {
            Some(path) => path == folder,
            None => {
                self.members[member].name == dependency.name
                    && self.patches.iter().any(|it| it == folder)
            }
        }
    }

    pub fn select(&self, members: &BTreeSet<usize>, settings: &Settings) -> Selection {
        let chosen: Vec<_> = members.iter().map(|&index| &self.members[index]).collect();
        let mut args = Vec::new();
        for member in chosen.iter().filter(|_| self.members.len() > 1) {
            args.extend([
                "-p".to_owned(),
                format!("{}@{}", member.name, member.version),
            ]);
        }
        let cargo = &settings.cargo;
        let features = cargo
            .features
            .iter()
            .flat_map(|list| list.split([',', ' ']));
        // Cargo refuses a feature that only other members have, and should refuse an unknown one.
        let applies = |feature: &&str| {
            chosen.iter().any(|member| has_feature(member, feature))
                || !self
                    .members
                    .iter()
                    .any(|member| has_feature(member, feature))
        };
        for feature in features.filter(|it| !it.is_empty()).filter(applies) {
            args.extend(["--features".to_owned(), feature.to_owned()]);
        }
        args.extend(cargo.all_features.then(|| "--all-features".to_owned()));
        args.extend(
            cargo
                .no_default_features
                .then(|| "--no-default-features".to_owned()),
        );
        Selection {
            packages_and_features: args,
            targets: targets_under(&chosen, settings),
        }
    }
}

fn has_feature(member: &Package, feature: &str) -> bool {
    match feature.split_once('/') {
        Some((package, _)) => {
            let mut dependencies = member.dependencies.iter();
            member.name == package
                || dependencies.any(|it| it.rename.as_ref().unwrap_or(&it.name) == package)
        }
        None => member.features.contains_key(feature),
    }
}

/// The targets whose root files `--tests` covers.
fn targets_under(members: &[&Package], settings: &Settings) -> Vec<String> {
    let paths = settings
        .testing
        .tests
        .iter()
        .map(|it| settings.project.join(it));
    let paths: Vec<_> = paths.collect();
    let is_covered = |path: &Path| paths.iter().any(|wanted| path.starts_with(wanted));
    if members.iter().all(|member| is_covered(folder_of(member))) {
        return Vec::new();
    }
    let targets = members.iter().flat_map(|member| &member.targets);
    let covered = targets.filter(|it| it.test && is_covered(it.src_path.as_std_path()));
    covered
        .map(flag_of)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

/// What has cargo test this target alone.
pub fn flag_of(target: &Target) -> String {
    match target {
        _ if target.is_test() => format!("--test={}", target.name),
        _ if target.is_bin() => format!("--bin={}", target.name),
        _ if target.is_example() => format!("--example={}", target.name),
        _ if target.is_bench() => format!("--bench={}", target.name),
        _ => "--lib".to_owned(),
    }
}

impl Selection {
    /// As a user would type it.
    pub fn command(&self) -> String {
        let args = self.packages_and_features.iter().chain(&self.targets);
        let without_versions = args.map(|arg| arg.split('@').next().unwrap_or(arg));
        let words: Vec<_> = ["cargo", "test"]
            .into_iter()
            .chain(without_versions)
            .collect();
        words.join(" ")
    }
}
