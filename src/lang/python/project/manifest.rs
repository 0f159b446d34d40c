//! The names in a `pyproject.toml`: the package's own, its commands, and those that it depends on.

use std::collections::BTreeSet;
use std::path::Path;

use toml::{Table, Value};

use crate::lang::text::read_text;

/// Tables that hold requirements, as strings at any depth.
const LISTS: &[&str] = &[
    "project.dependencies",
    "project.optional-dependencies",
    "dependency-groups",
    "tool.uv.dev-dependencies",
];
/// Tables whose keys are names.
const POETRY_TABLES: &[&str] = &["dependencies", "dev-dependencies"];

/// Names are normalised, as package indexes compare them.
#[derive(Default)]
pub struct Manifest {
    pub name: Option<String>,
    pub requirements: BTreeSet<String>,
    /// The commands that it installs, as they are spelt.
    pub scripts: Vec<String>,
}

impl Manifest {
    /// A manifest that cannot be read is its own tool's to judge, and names nothing here.
    pub fn read(folder: &Path) -> Self {
        Self::parse(&read_text(&folder.join("pyproject.toml")).unwrap_or_default())
    }

    fn parse(text: &str) -> Self {
        let root = Value::Table(text.parse().unwrap_or_default());
        let find = |path: &str| path.split('.').try_fold(&root, |table, key| table.get(key));
        let mut requirements = BTreeSet::new();
        let mut pending = Vec::from_iter(LISTS.iter().copied().filter_map(find));
        while let Some(value) = pending.pop() {
            requirements.extend(value.as_str().map(name_in));
            pending.extend(value.as_array().into_iter().flatten());
            pending.extend(value.as_table().into_iter().flat_map(Table::values));
        }
        let groups = find("tool.poetry.group").and_then(Value::as_table);
        let groups = groups.into_iter().flat_map(Table::values);
        for group in groups.chain(find("tool.poetry")) {
            let tables = POETRY_TABLES
                .iter()
                .filter_map(|it| group.get(it)?.as_table());
            requirements.extend(tables.flat_map(Table::keys).map(|name| name_in(name)));
        }
        let name = find("project.name").or_else(|| find("tool.poetry.name"));
        let scripts = ["project.scripts", "tool.poetry.scripts"].map(|it| find(it)?.as_table());
        Self {
            scripts: scripts
                .into_iter()
                .flatten()
                .flat_map(Table::keys)
                .cloned()
                .collect(),
            name: name.and_then(Value::as_str).map(name_in),
            requirements,
        }
    }
}

fn name_in(requirement: &str) -> String {
    let is_in_name = |c: &char| c.is_ascii_alphanumeric() || "-_.".contains(*c);
    let name = String::from_iter(requirement.trim().chars().take_while(is_in_name));
    name.to_lowercase().replace(['_', '.'], "-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_come_from_the_standard_tables_and_from_poetrys() {
        let manifest = Manifest::parse(
            "[project]\nname = 'My_Api'\ndependencies = ['core[fast]>=1']\n\
             [dependency-groups]\ndev = ['test.kit @ file:../kit']\n\
             [tool.poetry.group.dev.dependencies]\nmocks = { path = '../mocks' }",
        );
        assert_eq!(manifest.name.unwrap(), "my-api");
        assert_eq!(
            Vec::from_iter(manifest.requirements),
            ["core", "mocks", "test-kit"]
        );
    }
}
