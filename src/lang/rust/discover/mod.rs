//! Finds the package and the place in its module tree of each file, and then the file's mutants.

mod call;
mod inputs;
mod mentions;
mod modules;
mod selection;
mod workspace;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

pub use inputs::{cargo_configs, cargo_home, digest_outside, inputs_of};
pub use selection::{Selection, flag_of};
pub use workspace::Workspace;

use super::cfg::Cfg;
use super::mutate::{self, Declarations, Found};
use crate::lang::Context;
use crate::model::{Encoding, Error, Result, SkipKind, Skipped, Source};
use crate::sandbox::push_folded;
use crate::scope::ScopedFile;
use modules::ModuleTree;

pub const MANIFEST: &str = "Cargo.toml";
const TEST_FOLDERS: [&str; 3] = ["tests", "benches", "examples"];

pub struct SortedWorkspace {
    pub workspace: Workspace,
    /// By index of the member.
    pub files: BTreeMap<usize, Vec<(Source, Found)>>,
    trees: HashMap<usize, ModuleTree>,
}

/// Why a file gives no mutants.
struct Skip(SkipKind, Option<u32>, String);

fn skip(kind: SkipKind, reason: &str) -> Skip {
    Skip(kind, None, reason.to_owned())
}

pub fn sort_into_packages(
    files: &[ScopedFile],
    context: &Context,
) -> Result<(Vec<SortedWorkspace>, Vec<Skipped>)> {
    let (mut workspaces, mut skipped) = (Vec::new(), Vec::new());
    for file in files {
        context.stop.check()?;
        if let Err(Skip(kind, line, reason)) = sort_file(file, &mut workspaces, context)? {
            let path = file.path.clone();
            skipped.push(Skipped {
                path,
                line,
                kind,
                reason,
            });
        }
    }
    let members = || {
        workspaces
            .iter()
            .flat_map(|sorted| &sorted.workspace.members)
    };
    let cargo = &context.settings.cargo;
    let mut wanted = cargo.packages.iter().chain(&cargo.test_packages);
    if let Some(unknown) = wanted.find(|name| members().all(|member| member.name != **name))
        && !workspaces.is_empty()
    {
        let names: Vec<_> = members().map(|member| member.name.as_str()).collect();
        return Err(Error::new(
            format!("there is no Cargo package `{unknown}` where the files in scope are"),
            format!(
                "Give --package or --test-package one of: {}.",
                names.join(", ")
            ),
        ));
    }
    Ok((workspaces, skipped))
}

fn sort_file(
    file: &ScopedFile,
    workspaces: &mut Vec<SortedWorkspace>,
    context: &Context,
) -> Result<std::result::Result<(), Skip>> {
    let project = &context.settings.project;
    let path = project.join(&file.path);
    let with_tests = context.settings.mutation.mutate_tests;
    let has_manifest = |folder: &&Path| folder.join(MANIFEST).is_file();
    let mut packages = path.ancestors().skip(1).filter(has_manifest);
    let Some(nearest) = packages.next() else {
        return Ok(Err(skip(SkipKind::Excluded, "in no Cargo package")));
    };
    let holds_as_test = |outer: &Path| {
        let mut folders = TEST_FOLDERS.iter().map(|name| outer.join(name));
        outer.starts_with(project) && folders.any(|folder| path.starts_with(folder))
    };
    // Fixtures and examples have manifests of their own, which need not even be valid.
    if !file.named && packages.any(holds_as_test) {
        return Ok(Err(skip(SkipKind::Test, "in a test fixture or an example")));
    }
    let known = workspaces
        .iter()
        .position(|it| it.workspace.includes(nearest));
    let index = known.unwrap_or(workspaces.len());
    if known.is_none() {
        workspaces.push(SortedWorkspace {
            workspace: Workspace::load(&nearest.join(MANIFEST), context)?,
            files: BTreeMap::new(),
            trees: HashMap::new(),
        });
    }
    let sorted = &mut workspaces[index];
    let Some((member, cfg)) = sorted.locate(&path, nearest, context) else {
        return Ok(Err(match holds_as_test(nearest) {
            true => skip(SkipKind::Test, "test, bench or example code"),
            false => sorted.trees.values().find_map(ModuleTree::gap).map_or_else(
                || skip(SkipKind::Excluded, "in no crate's module tree"),
                |gap| skip(SkipKind::Unparsable, &gap),
            ),
        }));
    };
    let Some(cfg) = cfg else {
        return Ok(Err(skip(
            SkipKind::Test,
            "a bench, example or build script",
        )));
    };
    let metadata = &sorted.workspace.members[member].metadata;
    if metadata["cargo-fuzz"] == true && !file.named {
        return Ok(Err(skip(SkipKind::Test, "a fuzz target")));
    }
    if cfg.is_test_only() && !with_tests && !file.named {
        return Ok(Err(skip(SkipKind::Test, Skipped::TEST_CODE)));
    }
    let wanted = &context.settings.cargo.packages;
    let name = &sorted.workspace.members[member].name;
    if !wanted.is_empty() && wanted.iter().all(|wanted| name != wanted) {
        return Ok(Err(skip(
            SkipKind::Excluded,
            "in a package that --package leaves out",
        )));
    }
    let tree = &sorted.trees[&member];
    let mut mutated = mutate_file(file, &cfg, &tree.declarations, context);
    if let (Ok((_, found)), true) = (&mut mutated, tree.is_included(&path)) {
        found.switch_no_constants();
    }
    Ok(mutated.map(|mutated| sorted.files.entry(member).or_default().push(mutated)))
}

impl SortedWorkspace {
    /// The member that compiles the file, and under which condition; `None` for support code.
    fn locate(
        &mut self,
        file: &Path,
        nearest: &Path,
        context: &Context,
    ) -> Option<(usize, Option<Cfg>)> {
        let mut members: Vec<_> = self.workspace.members.iter().enumerate().collect();
        members.sort_by_key(|(_, member)| workspace::folder_of(member) != nearest);
        members.into_iter().find_map(|(index, member)| {
            let tree = self
                .trees
                .entry(index)
                .or_insert_with(|| ModuleTree::of(member, context));
            Some((index, tree.place_of(file)?))
        })
    }
}

fn mutate_file(
    file: &ScopedFile,
    module_cfg: &Cfg,
    package: &Declarations,
    context: &Context,
) -> std::result::Result<(Source, Found), Skip> {
    let unreadable = |reason: &str| skip(SkipKind::Unparsable, reason);
    let bytes = context
        .read_source(&file.path)
        .map_err(|reason| unreadable(&reason))?;
    let source = Source::decode(&file.path, &bytes, Encoding::utf8_of(&bytes));
    let source = source.ok_or_else(|| unreadable("is not UTF-8"))?;
    if !file.named && is_generated(&source.text) {
        return Err(skip(SkipKind::Excluded, "generated code"));
    }
    let settings = &context.settings.mutation;
    let with_tests = settings.mutate_tests || module_cfg.is_test_only();
    let mut found = mutate::find(&source, package, settings, with_tests)
        .map_err(|error| Skip(SkipKind::Unparsable, error.line, error.reason))?;
    for (_, placement) in found.proposals.iter_mut().chain(&mut found.functions) {
        placement.cfg = module_cfg.clone().and(placement.cfg.clone());
    }
    Ok((source, found))
}

/// As `Language::test_settings`, of a manifest.
pub fn test_settings(text: &str) -> String {
    let manifest: toml::Table = text.parse().unwrap_or_default();
    let keys = [
        ("package", "autotests"),
        ("lib", "test"),
        ("lib", "doctest"),
        ("lib", "harness"),
    ];
    let switches = keys.map(|(table, key)| manifest.get(table).and_then(|it| it.get(key)));
    let binaries = manifest
        .get("bin")
        .and_then(toml::Value::as_array)
        .into_iter()
        .flatten();
    let binaries = Vec::from_iter(binaries.filter_map(|it| it.get("test")));
    format!("{:?}", (switches, binaries, manifest.get("test")))
}

pub fn is_generated(text: &str) -> bool {
    let head = text.lines().take(5).map(str::to_lowercase);
    let mut comments = head.filter(|line| line.starts_with("//") || line.starts_with("/*"));
    let marks = ["@generated", "do not edit", "automatically generated by"];
    comments.any(|line| marks.iter().any(|mark| line.contains(mark)))
}

/// The manifests in the project that have no other above them.
pub fn outermost_manifests(context: &Context) -> Vec<PathBuf> {
    let own = context.settings.project.join(MANIFEST);
    if own.is_file() {
        return vec![own];
    }
    let walk = ignore::WalkBuilder::new(&context.settings.project)
        .max_depth(Some(3))
        .build();
    let manifests = walk.flatten().filter(|found| found.file_name() == MANIFEST);
    let mut folders: Vec<_> = manifests
        .filter_map(|it| Some(it.path().parent()?.to_owned()))
        .collect();
    let is_fixture = |folder: &PathBuf| {
        let inner = folder
            .strip_prefix(&context.settings.project)
            .unwrap_or(folder);
        inner
            .iter()
            .any(|part| TEST_FOLDERS.iter().any(|name| part == *name))
    };
    folders.retain(|folder| !is_fixture(folder));
    folders.sort();
    folders.dedup_by(|inner, outer| inner.starts_with(outer));
    folders
        .into_iter()
        .map(|folder| folder.join(MANIFEST))
        .collect()
}

/// Resolves `.` and `..` without following links, as cargo does.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    path.components()
        .for_each(|it| push_folded(&mut normal, it));
    normal
}
