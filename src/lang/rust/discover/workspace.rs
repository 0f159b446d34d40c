//! A workspace as `cargo metadata` describes it, and the cargo arguments that test parts of it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cargo_metadata::{Dependency, DependencyKind, Metadata, Package};
use parking_lot::Mutex;

use super::call::{self, Call};
use super::mentions::Mentions;
use super::{MANIFEST, normalize};
use crate::lang::Context;
use crate::lang::rust::toolchain::run_tool;
use crate::model::{Error, Result};
use crate::sandbox::Launch;
use crate::settings::Settings;

pub struct Workspace {
    pub root: PathBuf,
    pub members: Vec<Package>,
    /// The members share one build, and so one set of settings.
    pub settings: Settings,
    /// The test command, if it is one that fang can drive.
    pub(super) call: Option<Call>,
    /// The test command, if only a shell can run it.
    pub shell_command: Option<String>,
    /// From `--test-package`.
    chosen_testers: BTreeSet<usize>,
    project: PathBuf,
    /// Folders that stand in for packages of a registry or a repository.
    patches: Vec<PathBuf>,
    /// By folder.
    mentions: Mutex<HashMap<PathBuf, Arc<Mentions>>>,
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
        let inner = metadata
            .workspace_root
            .strip_prefix(&context.settings.project);
        let settings = context
            .settings
            .within(inner.map_or("", |it| it.as_str()))?;
        let command = settings.testing.command.as_ref();
        // In a member's folder, the same words would select other packages.
        let is_at_root =
            (settings.testing.working_dir.iter()).all(|it| metadata.workspace_root == *it);
        let call = command
            .and_then(|it| call::parse(it))
            .filter(|_| is_at_root);
        let is_chosen = |&index: &usize| {
            let name = metadata.packages[index].name.to_string();
            settings.cargo.test_packages.contains(&name)
        };
        Ok(Self {
            shell_command: command.filter(|_| call.is_none()).cloned(),
            call,
            chosen_testers: (0..metadata.packages.len()).filter(is_chosen).collect(),
            patches: paths_in_manifest(
                metadata.workspace_root.as_std_path(),
                &["patch", "replace"],
            ),
            root: metadata.workspace_root.into(),
            members: metadata.packages,
            project: context.settings.project.clone(),
            mentions: Mutex::default(),
            settings,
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
        if !self.chosen_testers.is_empty() {
            return self.chosen_testers.clone();
        }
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
        let is_own = move |file: &PathBuf| {
            let holders = self.members.iter().map(folder_of);
            holders.filter(|it| file.starts_with(it)).max() == Some(self.folder(member))
        };
        let is_source = |file: &&PathBuf| file.extension().is_some_and(|end| end == "rs");
        (0..self.members.len()).filter(move |&user| {
            let mentions = self.mentions(self.folder(user));
            user != member && mentions.outside.iter().filter(is_source).any(is_own)
        })
    }

    pub fn mentions(&self, folder: &Path) -> Arc<Mentions> {
        let mut known = self.mentions.lock();
        let scan = || Arc::new(Mentions::in_sources_of(folder));
        Arc::clone(known.entry(folder.to_owned()).or_insert_with(scan))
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
}

pub fn paths_in_manifest(folder: &Path, tables: &[&str]) -> Vec<PathBuf> {
    let text = std::fs::read_to_string(folder.join(MANIFEST)).unwrap_or_default();
    let manifest: toml::Table = text.parse().unwrap_or_default();
    let mut pending: Vec<_> = tables
        .iter()
        .filter_map(|name| manifest.get(*name))
        .collect();
    let mut paths = Vec::new();
    while let Some(value) = pending.pop() {
        let path = value.get("path").and_then(toml::Value::as_str);
        paths.extend(path.map(|path| normalize(&folder.join(path))));
        pending.extend(value.as_table().into_iter().flat_map(toml::Table::values));
    }
    paths
}
