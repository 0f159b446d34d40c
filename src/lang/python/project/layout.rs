//! Which files are tests, which are left alone, and which package each belongs to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::TestFiles;
use super::file_names::{file_name, is_python, is_test};
use crate::lang::generated::{GENERATED, is_mark};
use crate::lang::python::mutate::Summary;
use crate::lang::scripts::{SIDE_SCRIPT, is_side_script};
use crate::lang::text::text_of;
use crate::model::{SkipKind, SkipMark, Source};
use crate::sandbox::Snapshot;
use crate::scope::ScopedFile;
use crate::settings::{CONFIG_FILE, Nested, Settings};

pub const MANIFESTS: &[&str] = &["pyproject.toml", "setup.py", "setup.cfg"];
const TOOL_SCRIPTS: &[&str] = &[
    "setup.py",
    "noxfile.py",
    "manage.py",
    "docs/conf.py",
    "docs/source/conf.py",
    "doc/conf.py",
    "doc/source/conf.py",
];
const MIGRATION_FOLDERS: &[&str] = &["alembic", "migrations", "versions"];
const MIGRATION: &str = "a database migration";

pub fn is_build_script(path: &str) -> bool {
    TOOL_SCRIPTS.iter().any(|it| Path::new(path).ends_with(it))
}

/// Why a file in scope is not mutated, if it is not.
pub fn left_alone(
    file: &ScopedFile,
    bytes: &[u8],
    tests: &TestFiles,
    settings: &Settings,
) -> Option<(SkipKind, &'static str)> {
    let path = Path::new(&file.path);
    let text = text_of(bytes);
    // A folder given to --tests may hold sources too, so only its files count when named.
    let is_named_test = settings.testing.tests.contains(&file.path);
    if file.named {
        None
    } else if tests.holds(&file.path) || is_named_test {
        let reason = "test code; --mutate-tests includes it";
        (!settings.mutation.mutate_tests).then_some((SkipKind::Test, reason))
    } else if is_migration(path, &text) {
        Some((SkipKind::Excluded, MIGRATION))
    } else if is_generated(&file.path, &text) {
        Some((SkipKind::Excluded, GENERATED))
    } else if is_side_script(&settings.project, &file.path, MANIFESTS) {
        Some((SkipKind::Excluded, SIDE_SCRIPT))
    } else {
        let is_module = settings
            .project
            .join(path)
            .with_file_name("__init__.py")
            .exists();
        (is_build_script(&file.path) && !is_module)
            .then_some((SkipKind::Excluded, "a build or tool script"))
    }
}

/// What the text of a file claims it to be. A migration among migrations needs no such claim.
pub fn skip_marks(Source { path, text, .. }: &Source) -> Vec<SkipMark> {
    let kind = if !is_python(path) {
        None
    } else if is_migration(Path::new(path), text) {
        let mut folders = path.split('/');
        (!folders.any(|it| MIGRATION_FOLDERS.contains(&it))).then_some(MIGRATION)
    } else {
        is_generated(path, text).then_some(GENERATED)
    };
    Vec::from_iter(kind.map(SkipMark::File))
}

fn is_migration(path: &Path, text: &str) -> bool {
    let has_line = |start: &str| text.lines().any(|line| line.starts_with(start));
    let is_django = has_line("class Migration(") && text.contains("django.db");
    let is_alembic_env =
        path.ends_with("env.py") && Summary::of(text).imports.contains("alembic.context");
    is_django || is_alembic_env || (has_line("down_revision") && has_line("revision"))
}

fn is_generated(path: &str, text: &str) -> bool {
    let lines = text.lines().map(str::trim);
    let mut opening_comments = lines.take_while(|line| line.is_empty() || line.starts_with('#'));
    path.ends_with("_pb2.py") || path.ends_with("_pb2_grpc.py") || opening_comments.any(is_mark)
}

/// The project's Python files. All paths are relative to the project folder.
pub struct Layout {
    sources: Vec<String>,
    tests: Vec<String>,
    /// Folders below the project's that have a manifest or a config.
    projects: BTreeSet<String>,
    /// The folders that have tests of their own, or whose config says how to test them.
    packages: BTreeSet<String>,
}

impl Layout {
    pub fn of(snapshot: &Snapshot, tests: &TestFiles, settings: &Settings) -> Self {
        let files = Vec::from_iter(snapshot.project_files());
        // Tests that the user names are run from the project folder, for all its sources.
        let mut layout = Self::of_files(&files, tests, settings.testing.working_dir.is_some());
        let may_configure = |(folder, name): &(&str, &str)| {
            [CONFIG_FILE, "pyproject.toml"].contains(name) && !is_test(folder)
        };
        let files = files.iter().filter_map(|path| path.rsplit_once('/'));
        for (folder, _) in files.filter(may_configure) {
            // A faulty config is an error once its package is affected.
            let is_configured =
                Nested::load(folder, settings).map_or(true, |it| it.sets_up_tests());
            if is_configured {
                layout.projects.insert(folder.to_owned());
                layout.packages.insert(folder.to_owned());
            }
        }
        layout
    }

    fn of_files(files: &[&str], known: &TestFiles, has_one_suite: bool) -> Self {
        let python = files
            .iter()
            .filter(|path| is_python(path))
            .map(|path| (*path).to_owned());
        let (tests, sources): (Vec<_>, Vec<_>) = python.partition(|path| known.holds(path));
        let modules = files
            .iter()
            .filter_map(|path| path.strip_suffix("/__init__.py"));
        let modules: BTreeSet<_> = modules.collect();
        let projects: BTreeSet<_> = files
            .iter()
            .filter_map(|path| path.rsplit_once('/'))
            .filter(|(folder, name)| MANIFESTS.contains(name) && !is_test(folder))
            .filter(|(folder, _)| !modules.contains(folder))
            .map(|(folder, _)| folder.to_owned())
            .collect();
        let has_own_suite = |folder: &&String| {
            let mut modules = tests.iter().filter(|it| file_name(it) != "__init__.py");
            !has_one_suite && modules.any(|test| Path::new(test).starts_with(folder))
        };
        Self {
            packages: projects.iter().filter(has_own_suite).cloned().collect(),
            sources,
            tests,
            projects,
        }
    }

    pub fn package_of(&self, path: &str) -> String {
        nearest(&self.packages, path)
    }

    pub fn package_folders(&self) -> PackageFolders {
        PackageFolders(self.packages.clone())
    }

    pub fn project_of(&self, path: &str) -> String {
        nearest(&self.projects, path)
    }

    pub fn has_several_packages(&self) -> bool {
        !self.packages.is_empty()
    }

    /// Each package with its sources.
    pub fn packages(&self) -> BTreeMap<String, Vec<String>> {
        let mut packages = BTreeMap::<_, Vec<_>>::new();
        for source in &self.sources {
            packages
                .entry(self.package_of(source))
                .or_default()
                .push(source.clone());
        }
        packages
    }

    /// Each folder that has a manifest or a config, with its sources and its tests.
    pub fn files_by_project(&self) -> BTreeMap<String, [Vec<String>; 2]> {
        let mut projects = BTreeMap::<_, [Vec<_>; 2]>::new();
        for (kind, files) in [&self.sources, &self.tests].into_iter().enumerate() {
            for file in files {
                projects.entry(self.project_of(file)).or_default()[kind].push(file.clone());
            }
        }
        projects
    }

    /// The packages inside this one, relative to its folder.
    pub fn packages_below(&self, package: &str) -> impl Iterator<Item = &str> {
        self.packages.iter().filter_map(move |it| match package {
            "." => Some(it.as_str()),
            _ => it.strip_prefix(package)?.strip_prefix('/'),
        })
    }

    /// Relative to the package's folder.
    pub fn tests_of(&self, package: &str) -> Vec<String> {
        let prefix = format!("{package}/");
        let own = self
            .tests
            .iter()
            .filter(|test| self.package_of(test) == package);
        own.map(|test| test.strip_prefix(&prefix).unwrap_or(test).to_owned())
            .collect()
    }
}

/// Of a layout, what tells the package of any path, also of one that is not there.
pub struct PackageFolders(BTreeSet<String>);

impl PackageFolders {
    pub fn package_of(&self, path: &str) -> String {
        nearest(&self.0, path)
    }
}

fn nearest(folders: &BTreeSet<String>, path: &str) -> String {
    let mut above = Path::new(path).ancestors().filter_map(Path::to_str);
    let nearest = above.find(|folder| folders.contains(*folder));
    nearest.unwrap_or(".").to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::LineSet;

    fn by_name() -> TestFiles<'static> {
        TestFiles::new(std::sync::Arc::new(|_| None))
    }

    fn reason(path: &str, text: &str, named: bool) -> Option<&'static str> {
        let file = ScopedFile {
            path: path.into(),
            lines: LineSet::all(),
            named,
        };
        let settings = Settings {
            project: "/nowhere".into(),
            ..Settings::default()
        };
        left_alone(&file, text.as_bytes(), &by_name(), &settings).map(|(_, reason)| reason)
    }

    #[test]
    fn tests_are_left_alone_unless_named() {
        for path in [
            "tests/helpers.py",
            "test_a.py",
            "a/b_test.py",
            "app/tests.py",
            "conftest.py",
        ] {
            assert!(reason(path, "", false).is_some(), "{path}");
            assert_eq!(reason(path, "", true), None);
        }
        assert_eq!(reason("app/testimonials.py", "", false), None);
    }

    #[test]
    fn migrations_are_known_by_their_content() {
        let django = "from django.db import migrations\nclass Migration(migrations.Migration): ...";
        let alembic = "revision = 'b'\ndown_revision = 'a'\n";
        assert_eq!(
            reason("a/migrations/0001.py", django, false),
            Some("a database migration")
        );
        assert_eq!(
            reason("db/versions/b.py", alembic, false),
            Some("a database migration")
        );
        assert_eq!(reason("birds/migrations/routes.py", "x = 1", false), None);
    }

    #[test]
    fn only_an_opening_comment_marks_generated_code() {
        assert_eq!(
            reason("a.py", "# Generated by a tool\nx = 1", false),
            Some("generated code")
        );
        assert_eq!(
            reason("a.py", "# Checks tokens generated by the server", false),
            None
        );
        assert_eq!(
            reason("a.py", "x = 1\n# ids are generated by the server", false),
            None
        );
    }

    #[test]
    fn a_nested_package_needs_a_manifest_and_tests() {
        let files = [
            "api/pyproject.toml",
            "api/app.py",
            "api/tests/test_app.py",
            "lib/pyproject.toml",
            "lib/util.py",
            "tests/test_util.py",
        ];
        let layout = Layout::of_files(&files, &by_name(), false);
        assert_eq!(layout.package_of("api/app.py"), "api");
        assert_eq!(layout.package_of("lib/util.py"), ".");
        assert_eq!(layout.tests_of("api"), ["tests/test_app.py"]);
        assert_eq!(layout.tests_of("."), ["tests/test_util.py"]);
        assert_eq!(
            Layout::of_files(&files, &by_name(), true).package_of("api/app.py"),
            "."
        );
    }
}
