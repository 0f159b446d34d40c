//! Recognises a package's benchmark and example scripts, which no test is meant to run.

use std::path::Path;

use super::words::lists;

pub const SIDE_SCRIPT: &str = "an example or a benchmark script";
const FOLDERS: &str = "bench benches benchmark benchmarks examples";

/// Whether `path` lies in such a folder at the top of the project, or beside one of `manifests`.
/// Deeper down, or as a package, the folder may be a part of the product.
pub fn is_side_script(project: &Path, path: &str, manifests: &[&str]) -> bool {
    let has = |folder: &Path, name: &str| project.join(folder).join(name).exists();
    let has_manifest = |folder: &Path| manifests.iter().any(|it| has(folder, it));
    let is_named = |folder: &Path| {
        (folder.file_name()).is_some_and(|it| lists(FOLDERS, &it.to_string_lossy()))
    };
    let is_top = |folder: &Path| folder == Path::new("") || has_manifest(folder);
    let folders = Path::new(path).ancestors().skip(1);
    folders.clone().any(is_named)
        && folders
            .take_while(|it| !has_manifest(it) && !has(it, "__init__.py"))
            .any(|it| is_named(it) && it.parent().is_some_and(is_top))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn only_a_folder_of_scripts_at_the_top_of_a_package_is_left_out() {
        let project = tempfile::tempdir().unwrap();
        for file in [
            "lib/setup.py",
            "benchmarks/app/__init__.py",
            "benches/setup.py",
            "examples/shop/setup.py",
        ] {
            let file = project.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        let check = |path| is_side_script(project.path(), path, &["setup.py"]);
        assert!(check("benchmark/run.py") && check("lib/bench/cases/run.py"));
        assert!(
            !check("app/bench/run.py") && !check("benchmarks/app/views.py") && !check("bench.py")
        );
        assert!(!check("benches/run.py"));
        assert!(check("examples/demo.py") && !check("examples/shop/cart.py"));
    }
}
