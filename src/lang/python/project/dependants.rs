//! Finds the other packages of a project whose tests may run a package's code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use ruff_python_ast::token::TokenKind;
use ruff_text_size::Ranged;

use super::layout::{Layout, is_build_script};
use super::manifest::Manifest;
use crate::lang::python::mutate::{Summary, parse_leniently};
use crate::lang::text::read_text;

/// The packages that import, name or depend on the code of `sources`, directly or through others,
/// and then those above it or with nothing but tests. Their baselines show what they really run, so
/// finding too many costs only time.
pub fn of(package: &str, sources: &[String], layout: &Layout, root: &Path) -> Vec<String> {
    if !layout.has_several_packages() {
        return Vec::new();
    }
    let files = layout.files_by_project();
    let mut pending = BTreeSet::from_iter(sources.iter().map(|it| layout.project_of(it)));
    let uses = |project: &str, files| {
        (
            names_used(files, root),
            Manifest::read(&root.join(project)).requirements,
        )
    };
    let mut unvisited: BTreeMap<_, _> = (files.iter())
        .filter(|(project, _)| !pending.contains(*project))
        .map(|(project, files)| (project, uses(project, files)))
        .collect();
    let mut users = BTreeSet::new();
    while let Some(used) = pending.pop_first() {
        let sources = files.get(&used).map_or(&[][..], |[sources, _]| sources);
        let Manifest { name, scripts, .. } = Manifest::read(&root.join(&used));
        let mut names = importable_names(&Vec::from_iter(files.keys()), sources);
        names.extend(scripts);
        let found = unvisited.extract_if(.., |_, (named, requirements)| {
            !named.is_disjoint(&names) || name.iter().any(|it| requirements.contains(it))
        });
        pending.extend(found.map(|(user, _)| user.clone()));
        users.insert(layout.package_of(&used));
    }
    let may_run_it = |project: &&String| {
        let is_above = *project == "." || Path::new(package).starts_with(project);
        is_above || files[*project][0].iter().all(|it| is_build_script(it))
    };
    let others = unvisited.into_keys().filter(may_run_it);
    let others = &BTreeSet::from_iter(others.map(|it| layout.package_of(it))) - &users;
    let all = users.into_iter().chain(others);
    all.filter(|it| it != package).collect()
}

/// The first names of the imports and paths that lead to one of `sources`, from any of the
/// `projects` around it.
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

/// What the files import, and the words in the strings of the tests, which may name a module to
/// load or a script to start.
fn names_used([sources, tests]: &[Vec<String>; 2], project: &Path) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for (files, are_tests) in [(sources, false), (tests, true)] {
        for text in files.iter().filter_map(|it| read_text(&project.join(it))) {
            names.extend(Summary::of(&text).imported_packages().map(str::to_owned));
            names.extend(
                are_tests
                    .then(|| words_in_strings(&text))
                    .into_iter()
                    .flatten(),
            );
        }
    }
    names
}

/// Docstrings are prose, and would name every package.
fn words_in_strings(text: &str) -> Vec<String> {
    let parsed = parse_leniently(text);
    let tokens = parsed.iter().flat_map(|it| it.tokens().iter());
    let strings =
        tokens.filter(|it| matches!(it.kind(), TokenKind::String | TokenKind::FStringMiddle));
    let strings = strings.map(|it| &text[it.range()]);
    let is_between = |it: char| !it.is_alphanumeric() && it != '_' && it != '-';
    (strings.filter(|it| !it.ends_with("\"\"\"") && !it.ends_with("'''")))
        .flat_map(|it| it.split(is_between).map(str::to_owned))
        .collect()
}
