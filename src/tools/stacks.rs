//! Languages by their files, and the tool for each.

use std::path::Path;

use crate::lang;
use crate::model::Result;
use crate::sandbox::Stop;
use crate::scope;
use crate::settings::{ScopeSettings, Settings};

/// Other people's code, and what builds and tools write, even where it is committed.
const VENDORED: &[&str] = &[
    ".stryker-tmp",
    ".yarn",
    "Godeps",
    "bower_components",
    "mutants.out.old",
    "third-party",
    "third_party",
    "vendor",
    "vendored",
];

pub struct Stack {
    pub name: &'static str,
    extensions: &'static [&'static str],
    /// Ends of file names.
    manifests: &'static [&'static str],
    /// The one that `--tool auto` takes.
    pub tool: Option<&'static str>,
}

const fn stack(
    name: &'static str,
    extensions: &'static [&'static str],
    manifests: &'static [&'static str],
    tool: Option<&'static str>,
) -> Stack {
    Stack {
        name,
        extensions,
        manifests,
        tool,
    }
}

#[rustfmt::skip]
pub const STACKS: &[Stack] = &[
    stack("python", &["py"], &["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"], None),
    stack("rust", &["rs"], &["Cargo.toml"], None),
    stack("typescript", &["ts", "tsx", "mts", "cts"], &["tsconfig.json"], Some("stryker")),
    stack("javascript", &["js", "jsx", "mjs", "cjs", "vue", "svelte"], &["package.json"], Some("stryker")),
    stack("php", &["php"], &["composer.json"], Some("infection")),
    stack("go", &["go"], &["go.mod"], Some("go-mutesting")),
    stack("java", &["java"], &["pom.xml", "build.gradle"], Some("pit")),
    stack("kotlin", &["kt"], &["build.gradle.kts"], Some("pit")),
    stack("csharp", &["cs"], &[".csproj", ".sln"], Some("stryker.net")),
    stack("scala", &["scala"], &["build.sbt"], Some("stryker4s")),
    stack("ruby", &["rb"], &["Gemfile"], None),
    stack("swift", &["swift"], &["Package.swift"], None),
    stack("c", &["c"], &[], None),
    stack("c++", &["cc", "cpp", "cxx"], &[], None),
];

impl Stack {
    pub fn of(path: &str) -> Option<&'static Self> {
        let extension = Path::new(path).extension()?.to_str()?;
        let mut stacks = STACKS.iter().filter(|_| !path.ends_with(".min.js"));
        stacks.find(|stack| stack.extensions.contains(&extension))
    }

    pub fn has_engine(&self) -> bool {
        lang::of(&format!(".{}", self.extensions[0])).is_some()
    }

    pub fn has_manifest(&self, path: &str) -> bool {
        self.manifests.iter().any(|name| path.ends_with(name))
    }
}

/// Whether the file is code in any language.
pub fn is_source(path: &str) -> bool {
    Stack::of(path).is_some()
}

pub fn is_vendored(path: &Path) -> bool {
    path.iter()
        .any(|part| VENDORED.iter().any(|name| part == *name))
}

/// The files that git does not ignore, without vendored ones and mutmut's copies.
pub fn own_files(settings: &Settings, stop: &Stop) -> Result<Vec<String>> {
    let everything = Settings {
        scope: ScopeSettings::default(),
        ..settings.clone()
    };
    let files = scope::resolve(&everything, stop)?.files.into_iter();
    let mut files = Vec::from_iter(files.map(|file| file.path));
    let stats = files
        .iter()
        .filter_map(|it| it.strip_suffix("mutmut-stats.json"));
    let copies = Vec::from_iter(stats.filter(|it| !it.is_empty()).map(str::to_owned));
    files.retain(|path| {
        !is_vendored(Path::new(path)) && !copies.iter().any(|it| path.starts_with(it))
    });
    Ok(files)
}
