//! Finds the other packages of a project whose tests may run a package's code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::layout::{Layout, is_test};
use super::manifest::Manifest;
use crate::lang::python::mutate::Summary;
use crate::lang::text::read_text;

/// The packages that import the code of `sources` or declare a dependency on it, directly or
/// through others. Going by names alone may find too many, which costs only time.
pub fn of(package: &str, sources: &[String], layout: &Layout, root: &Path) -> Vec<String> {
    if !layout.has_several_packages() {
        return Vec::new();
    }
    let files = layout.files_by_project();
    let mut pending = BTreeSet::from_iter(sources.iter().map(|it| layout.project_of(it)));
    let uses = |project: &str, files| {
        (
            imported_names(files, root),
            Manifest::read(&root.join(project)).requirements,
        )
    };
    let mut unvisited: BTreeMap<_, _> = (files.iter())
        .filter(|(project, _)| !pending.contains(*project))
        .map(|(project, files)| (project, uses(project, files)))
        .collect();
    let mut packages = BTreeSet::new();
    while let Some(used) = pending.pop_first() {
        let sources = files.get(&used).into_iter().flatten();
        let sources = Vec::from_iter(sources.filter(|it| !is_test(it)).cloned());
        let modules = importable_names(&Vec::from_iter(files.keys()), &sources);
        let name = Manifest::read(&root.join(&used)).name;
        let users = unvisited.extract_if(.., |_, (imports, requirements)| {
            !imports.is_disjoint(&modules) || name.iter().any(|it| requirements.contains(it))
        });
        pending.extend(users.map(|(user, _)| user.clone()));
        packages.insert(layout.package_of(&used));
    }
    packages.into_iter().filter(|it| it != package).collect()
}

/// The first names of the imports that lead to one of `sources`, from any of the `projects` around it.
fn importable_names(projects: &[&String], sources: &[String]) -> BTreeSet<String> {
    let first_name = |path: &str| {
        let first = path.split('/').next().unwrap_or_default();
        first.trim_end_matches(".py").to_owned()
    };
    let names = sources.iter().flat_map(|source| {
        let inside = projects
            .iter()
            .filter_map(|it| source.strip_prefix(*it)?.strip_prefix('/'));
        let paths = inside.chain([source.as_str()]);
        paths.map(|path| first_name(path.trim_start_matches("src/")))
    });
    names.filter(|name| name != "setup").collect()
}

fn imported_names(files: &[String], project: &Path) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for text in files.iter().filter_map(|it| read_text(&project.join(it))) {
        names.extend(Summary::of(&text).imported_packages().map(str::to_owned));
    }
    names
}
