//! Finds the other packages of a project whose tests may run a package's code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::layout::Layout;

/// Those with tests that import `package`, directly or through others. Going by names alone may
/// find too many, which costs only time.
pub fn of(package: &str, layout: &Layout, project: &Path) -> Vec<String> {
    let files = layout.files_by_package();
    let mut unvisited: BTreeMap<_, _> = files
        .iter()
        .filter(|(other, _)| *other != package)
        .map(|(other, files)| (other, imported_names(files, project)))
        .collect();
    let mut found = vec![package.to_owned()];
    let mut next = 0;
    while let Some(imported) = found.get(next) {
        let names = importable_names(imported, &layout.sources_of(imported));
        let importers = unvisited.extract_if(.., |_, imports| !imports.is_disjoint(&names));
        found.extend(Vec::from_iter(importers.map(|(other, _)| other.clone())));
        next += 1;
    }
    found.remove(0);
    found.retain(|other| !layout.tests_of(other).is_empty());
    found
}

/// What an import of one of `sources` starts with, from the package's folder or from above it.
fn importable_names(package: &str, sources: &[String]) -> BTreeSet<String> {
    let first_name = |path: &str| {
        let first = path.split('/').next().unwrap_or_default();
        first.trim_end_matches(".py").to_owned()
    };
    let names = sources.iter().flat_map(|source| {
        let inside = source
            .strip_prefix(&format!("{package}/"))
            .unwrap_or(source);
        [source, inside, inside.trim_start_matches("src/")].map(first_name)
    });
    names
        .filter(|name| name != "src" && name != "setup")
        .collect()
}

fn imported_names(files: &[String], project: &Path) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for file in files {
        let bytes = std::fs::read(project.join(file)).unwrap_or_default();
        names.extend(
            String::from_utf8_lossy(&bytes)
                .lines()
                .flat_map(imported_by),
        );
    }
    names
}

fn imported_by(line: &str) -> Vec<String> {
    let line = line.trim_start_matches('\u{feff}').trim_start();
    let modules = match (line.strip_prefix("from "), line.strip_prefix("import ")) {
        (Some(rest), _) => vec![rest],
        (_, Some(rest)) => rest.split(',').collect(),
        _ => Vec::new(),
    };
    let top = |module: &str| {
        let mut words = module
            .trim()
            .split(|c: char| !c.is_alphanumeric() && c != '_');
        words.next().unwrap_or_default().to_owned()
    };
    modules.into_iter().map(top).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_import_gives_its_top_level_name() {
        assert_eq!(imported_by("    from api.v1 import a, b"), ["api"]);
        assert_eq!(
            imported_by("import os.path as p, api  # why"),
            ["os", "api"]
        );
        assert!(imported_by("important = 1").is_empty());
    }
}
