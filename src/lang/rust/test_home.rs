//! The file in which a new test of a Rust source belongs.

use std::fs;
use std::path::{Path, PathBuf};

use super::cfg::Cfg;
use super::discover::Workspace;
use super::syntax::with_file;
use crate::model::Source;

/// The source itself, unless it holds no tests and its package has them elsewhere.
pub fn choose(
    workspace: &Workspace,
    member: usize,
    source: &Source,
    reaching: &[String],
) -> String {
    if source.text.contains("#[test]") {
        return source.path.clone();
    }
    let targets = workspace.members[member].targets.iter();
    let optional = (targets.clone()).filter(|it| !it.required_features.is_empty());
    let optional = Vec::from_iter(optional.map(|it| it.src_path.as_std_path()));
    let roots = Vec::from_iter(targets.map(|it| (it.src_path.as_std_path(), it.is_test())));
    let file = elsewhere(
        &workspace.settings.project.join(&source.path),
        &roots,
        &optional,
        reaching,
    );
    file.and_then(|file| workspace.shown(&file))
        .unwrap_or_else(|| source.path.clone())
}

/// `roots` are the crates' root files, each with whether it is an integration test. Cargo
/// builds those in `optional` only with certain features.
fn elsewhere(
    source: &Path,
    roots: &[(&Path, bool)],
    optional: &[&Path],
    reaching: &[String],
) -> Option<PathBuf> {
    let with_a_reaching_test = reaching.iter().find_map(|test| {
        let (module, name) = test.rsplit_once("::").unwrap_or(("", test));
        let defines = |file: &PathBuf| {
            fs::read_to_string(file).is_ok_and(|text| text.contains(&format!("fn {name}(")))
        };
        let module = module.replace("::", "/");
        let files_below = |&(root, is_test): &(&Path, bool)| {
            let files = files_of_module(&root.with_file_name(&module));
            files.into_iter().chain(is_test.then(|| root.to_owned()))
        };
        roots.iter().flat_map(files_below).find(defines)
    });
    let beside = || {
        let modules = [
            source.with_extension("").join("tests"),
            source.with_file_name("tests"),
        ];
        modules
            .iter()
            .flat_map(|it| files_of_module(it))
            .find(|file| file.is_file())
    };
    let integration = || {
        let stem = source.file_stem()?.to_string_lossy();
        let is_namesake = |file: &&Path| {
            file.file_stem()
                .is_some_and(|it| it.to_string_lossy().contains(&*stem))
        };
        let files = roots
            .iter()
            .filter(|(_, is_test)| *is_test)
            .map(|(root, _)| *root)
            .filter(|it| is_namesake(it) || !(optional.contains(it) || is_conditional(it)));
        files.rev().max_by_key(is_namesake).map(Path::to_owned)
    };
    with_a_reaching_test.or_else(beside).or_else(integration)
}

/// Whether a `#![cfg]` may keep a test in this file from running.
fn is_conditional(file: &Path) -> bool {
    let text = fs::read_to_string(file).unwrap_or_default();
    let plain_tests = ["test".to_owned()].into();
    text.contains("#![cfg(")
        && with_file(&text, |it| Cfg::of(&it.attrs))
            .is_ok_and(|it| !it.holds(&plain_tests) && it.holds_on_this_system() != Some(true))
}

fn files_of_module(folder: &Path) -> [PathBuf; 2] {
    [folder.with_extension("rs"), folder.join("mod.rs")]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_test_goes_beside_those_that_run_the_code_or_else_near_its_file() {
        let folder = tempfile::tempdir().unwrap();
        let at = |path: &str| folder.path().join(path);
        for (path, text) in [
            ("src/a/tests/mod.rs", ""),
            ("src/a/tests/deep.rs", "fn unit() {}"),
            ("tests/all.rs", ""),
            ("tests/cart.rs", "fn outer() {}"),
        ] {
            fs::create_dir_all(at(path).parent().unwrap()).unwrap();
            fs::write(at(path), text).unwrap();
        }
        let files = ["src/lib.rs", "tests/all.rs", "tests/cart.rs"].map(at);
        let roots = [(&*files[0], false), (&*files[1], true), (&*files[2], true)];
        for (source, test, expected) in [
            ("src/b.rs", "a::tests::deep::unit", "src/a/tests/deep.rs"),
            ("src/a/x.rs", "outer", "tests/cart.rs"),
            ("src/a/x.rs", "gone", "src/a/tests/mod.rs"),
            ("src/a.rs", "gone", "src/a/tests/mod.rs"),
            ("src/cart.rs", "gone", "tests/cart.rs"),
            ("src/b.rs", "gone", "tests/all.rs"),
        ] {
            let found = elsewhere(&at(source), &roots, &[], &[test.to_owned()]);
            assert_eq!(found, Some(at(expected)), "{source} {test}");
        }
    }

    #[test]
    fn a_file_that_needs_a_feature_takes_only_the_tests_of_its_namesake() {
        let folder = tempfile::tempdir().unwrap();
        let files = ["json.rs", "serde.rs", "usual.rs"].map(|it| folder.path().join(it));
        fs::write(&files[1], "#![cfg(feature = \"serde\")]").unwrap();
        fs::write(&files[2], "#![cfg(not(miri))]").unwrap();
        let roots = files.each_ref().map(|it| (&**it, true));
        let home =
            |source: &str, roots| elsewhere(&folder.path().join(source), roots, &[&files[0]], &[]);
        assert_eq!(home("src/lib.rs", &roots).as_ref(), Some(&files[2]));
        assert_eq!(home("src/serde.rs", &roots).as_ref(), Some(&files[1]));
        assert_eq!(home("src/lib.rs", &roots[..2]), None);
    }
}
