//! Recognises a package's benchmark scripts, which no test is meant to run.

use std::path::Path;

use super::words::lists;

pub const BENCHMARK: &str = "a benchmark script";
const FOLDERS: &str = "bench benches benchmark benchmarks";

/// Whether `path` lies in such a folder at the top of the project, or beside one of `manifests`.
/// Deeper down, or as a Python package, the folder may be a part of the product.
pub fn is_benchmark(project: &Path, path: &str, manifests: &[&str]) -> bool {
    let is_at_top = |parent: &Path| {
        parent == Path::new("")
            || (manifests.iter()).any(|it| project.join(parent).join(it).exists())
    };
    Path::new(path).ancestors().skip(1).any(|folder| {
        (folder.file_name()).is_some_and(|it| lists(FOLDERS, &it.to_string_lossy()))
            && folder.parent().is_some_and(is_at_top)
            && !project.join(folder).join("__init__.py").exists()
    })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn only_a_folder_of_scripts_at_the_top_of_a_package_holds_benchmarks() {
        let project = tempfile::tempdir().unwrap();
        for file in ["lib/setup.py", "benchmarks/__init__.py"] {
            let file = project.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        let check = |path| is_benchmark(project.path(), path, &["setup.py"]);
        assert!(check("benchmark/run.py") && check("lib/bench/cases/run.py"));
        assert!(!check("app/bench/run.py") && !check("benchmarks/views.py") && !check("bench.py"));
    }
}
