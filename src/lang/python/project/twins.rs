//! Recognises what a build has made of a source, which tests may import in its place.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::Environment;
use super::pytest_config::PytestConfig;
use crate::model::Error;

const BUILD_FOLDERS: &[&str] = &["_build", "_skbuild", "build", "builddir", "dist", "out"];

/// Whether `file` would give the module of `source`, and is compiled or lies in a build folder of
/// the project at `root`. All paths are absolute.
pub fn is_built_from(file: &Path, source: &Path, root: &Path) -> bool {
    let Some(end) = end_after_module(file, source) else {
        return false;
    };
    let is_compiled = end == "pyc" || end.ends_with("so");
    if file.parent() == source.parent() {
        return is_compiled;
    }
    let inner = import_path(source);
    let is_in_build = |path: &Path| {
        let mut folders = path.strip_prefix(root).into_iter().flatten();
        folders.any(|it| BUILD_FOLDERS.iter().any(|name| it == *name))
    };
    // Outside the project, a lone name may as well be the standard library's.
    let is_in_package = inner.parent() != Some(Path::new(""));
    let is_built = match is_in_build(file) && !is_in_build(source) {
        true => is_compiled || end == "py",
        false => is_compiled && is_in_package,
    };
    is_built
        && file
            .with_file_name(source.file_name().unwrap_or_default())
            .ends_with(inner)
}

/// The first of `sources` that has a twin ahead of it, as far as that shows without running a test.
pub fn foresee(sources: &[String], environment: &Environment, project: &Path) -> Option<Error> {
    let folder = &environment.folder;
    let config = PytestConfig::find(|name| std::fs::read(folder.join(name)).ok());
    let configured = config.unwrap_or_default().python_path.into_iter();
    let own = environment.interpreter.search_path.iter().cloned();
    let roots = configured.map(|it| folder.join(it).components().collect());
    let roots = Vec::<PathBuf>::from_iter(roots.chain(own.filter(|it| it.starts_with(project))));
    let mut listings = HashMap::<PathBuf, Vec<PathBuf>>::new();
    sources.iter().find_map(|path| {
        let source = project.join(path);
        let inner = import_path(&source);
        let ahead = roots.iter().map(|it| it.join(inner));
        // Python takes a source before the bytecode beside it.
        let is_twin = |it: &&PathBuf| {
            is_built_from(it, &source, project) && **it != source.with_extension("pyc")
        };
        let mut places = ahead.take_while(|it| *it != source).chain([source.clone()]);
        places.find_map(|place| {
            let files = listings
                .entry(place.parent()?.to_owned())
                .or_insert_with_key(|folder| {
                    folder
                        .read_dir()
                        .into_iter()
                        .flatten()
                        .flatten()
                        .map(|it| it.path())
                        .collect()
                });
            Some(shadows(files.iter().find(is_twin)?, path, project))
        })
    })
}

pub fn shadows(twin: &Path, source: &str, project: &Path) -> Error {
    let twin = twin.strip_prefix(project).unwrap_or(twin).display();
    Error::new(
        format!(
            "the tests import {twin}, which is built from {source}, so they cannot see an edit"
        ),
        format!(
            "Have them import the source: delete {twin}, or put the source's folder ahead of it on \
             the import path. To leave the file out, add --exclude '{source}'."
        ),
    )
}

/// Such as `abi3.so`, if the two files are named for the same module.
fn end_after_module<'a>(file: &'a Path, source: &Path) -> Option<&'a str> {
    let name = file.file_name()?.to_str()?;
    name.strip_prefix(source.file_stem()?.to_str()?)?
        .strip_prefix('.')
}

/// From the folder above its outermost package.
fn import_path(source: &Path) -> &Path {
    let mut above = source.ancestors().skip(1);
    let root = above.find(|it| !it.join("__init__.py").exists());
    root.and_then(|it| source.strip_prefix(it).ok())
        .unwrap_or(source)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_built_file_of_the_same_module_is_a_twin() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        std::fs::create_dir_all(root.join("src/pkg")).unwrap();
        std::fs::write(root.join("src/pkg/__init__.py"), "").unwrap();
        for (source, file, expected) in [
            ("src/pkg/a.py", "src/pkg/a.cpython-311-darwin.so", true),
            ("src/pkg/a.py", "build/lib/pkg/a.py", true),
            ("src/pkg/a.py", "/site-packages/pkg/a.abi3.so", true),
            ("src/math.py", "build/lib/math.py", true),
            ("src/pkg/a.py", "src/pkg/ab.so", false),
            ("src/pkg/a.py", "src/pkg/a.pyi", false),
            ("src/pkg/a.py", "build/lib/other/a.py", false),
            ("src/pkg/a.py", "examples/pkg/a.py", false),
            ("src/math.py", "/lib-dynload/math.cpython-311.so", false),
        ] {
            let found = is_built_from(&root.join(file), &root.join(source), root);
            assert_eq!(found, expected, "{file}");
        }
    }
}
