//! What pytest's own configuration says of where the tests are.

use globset::{Glob, GlobMatcher};
use toml::Value;

use crate::lang::text::{ini_section, text_of};

/// In pytest's order, each with the tables that may hold its settings.
const FILES: &[(&str, &[&str])] = &[
    ("pytest.toml", &["pytest"]),
    (".pytest.toml", &["pytest"]),
    ("pytest.ini", &["pytest"]),
    (".pytest.ini", &["pytest"]),
    (
        "pyproject.toml",
        &["tool.pytest.ini_options", "tool.pytest"],
    ),
    ("tox.ini", &["pytest"]),
    ("setup.cfg", &["tool:pytest"]),
];

/// Paths are relative to the folder of the config.
#[derive(Default)]
pub struct PytestConfig {
    pub test_paths: Vec<String>,
    pub python_path: Vec<String>,
    /// Empty for pytest's default.
    files: Vec<GlobMatcher>,
    functions: Vec<String>,
}

impl PytestConfig {
    /// `read` takes the name of a file in one folder. A faulty config is pytest's to judge.
    pub fn find(read: impl Fn(&str) -> Option<Vec<u8>>) -> Option<Self> {
        FILES.iter().find_map(|(name, tables)| {
            let bytes = read(name)?;
            let text = text_of(&bytes);
            let table = match name.ends_with(".toml") {
                true => {
                    let root = Value::Table(text.parse().ok()?);
                    let find = |path: &&str| path.split('.').try_fold(&root, |it, key| it.get(key));
                    tables.iter().find_map(find)?.clone()
                }
                false => ini_section(&text, tables[0])?.into(),
            };
            Some(Self::of(&table))
        })
    }

    fn of(table: &Value) -> Self {
        let words = |key: &str| match table.get(key) {
            Some(Value::String(line)) => shlex::split(line).unwrap_or_default(),
            Some(Value::Array(all)) => {
                Vec::from_iter(all.iter().filter_map(Value::as_str).map(str::to_owned))
            }
            _ => Vec::new(),
        };
        let paths = |key| {
            let plain = |it: &String| it.trim_start_matches("./").trim_end_matches('/').to_owned();
            words(key).iter().map(plain).collect()
        };
        let files = words("python_files");
        Self {
            test_paths: paths("testpaths"),
            python_path: paths("pythonpath"),
            files: files.iter().filter_map(|it| file_pattern(it)).collect(),
            functions: words("python_functions"),
        }
    }

    pub fn sets_file_patterns(&self) -> bool {
        !self.files.is_empty()
    }

    /// Whether `python_files` is set, and matches.
    pub fn names_file(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        self.files
            .iter()
            .any(|it| match it.glob().glob().contains('/') {
                true => it.is_match(path),
                false => it.is_match(name),
            })
    }

    /// An entry of `python_functions` is a prefix or a glob.
    pub fn names_function(&self, name: &str) -> bool {
        let fits = |it: &String| name.starts_with(it) || is_match(it, name);
        self.functions.iter().any(fits) || (self.functions.is_empty() && name.starts_with("test"))
    }

    /// The folders and files of `testpaths` that hold `path`.
    pub fn test_paths_of<'a>(&self, path: &'a str) -> impl Iterator<Item = &'a str> {
        let ends = path.match_indices('/').map(|(end, _)| &path[..end]);
        let is_listed = |it: &&str| self.test_paths.iter().any(|entry| is_match(entry, it));
        ends.chain([path]).filter(is_listed)
    }

    /// Whether a bare `pytest` looks for tests there.
    pub fn searches(&self, path: &str) -> bool {
        self.test_paths.is_empty()
            || self.test_paths.iter().any(|it| matches!(&**it, "." | ""))
            || self.test_paths_of(path).next().is_some()
    }
}

/// One with a folder in it matches the end of a path.
fn file_pattern(pattern: &str) -> Option<GlobMatcher> {
    let start = if pattern.contains('/') { "**/" } else { "" };
    Some(
        Glob::new(&format!("{start}{pattern}"))
            .ok()?
            .compile_matcher(),
    )
}

fn is_match(pattern: &str, text: &str) -> bool {
    match pattern.contains(['*', '?', '[']) {
        true => {
            let glob = globset::GlobBuilder::new(pattern)
                .literal_separator(true)
                .build();
            glob.is_ok_and(|it| it.compile_matcher().is_match(text))
        }
        false => pattern == text,
    }
}
