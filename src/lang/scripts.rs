//! Recognises a package's benchmark and example scripts, which no test is meant to run.

use std::collections::HashSet;
use std::path::Path;
use std::sync::OnceLock;

use regex::bytes::Regex;

use super::Context;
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

/// Such folders are a part of the product after all if its code imports them.
pub struct ImportedFolders<'a> {
    context: &'a Context<'a>,
    /// Whether a file is in the language, and no test.
    is_source: &'a (dyn Fn(&str) -> bool + Sync),
    names: OnceLock<HashSet<Vec<u8>>>,
}

impl<'a> ImportedFolders<'a> {
    pub fn new(context: &'a Context, is_source: &'a (dyn Fn(&str) -> bool + Sync)) -> Self {
        Self {
            context,
            is_source,
            names: OnceLock::new(),
        }
    }

    /// Whether they outweigh this reason to leave `path` alone.
    pub fn overrule(&self, reason: &str, path: &str) -> bool {
        let is_imported = |it: &str| {
            self.names
                .get_or_init(|| self.find())
                .contains(it.as_bytes())
        };
        reason == SIDE_SCRIPT && path.split('/').any(is_imported)
    }

    fn find(&self) -> HashSet<Vec<u8>> {
        let names = FOLDERS.replace(' ', "|");
        let in_python = format!(r"^\s*(?:from|import) ({names})(?:\.| import|\s*$)");
        let in_scripts = format!(r#"(?:from |import\(|require\()['"]\.[\w./-]*/({names})['"/]"#);
        let import = Regex::new(&format!("(?m-u){in_python}|{in_scripts}")).expect("it is fixed");
        let Ok(snapshot) = self.context.snapshot() else {
            return HashSet::new();
        };
        let paths = snapshot.project_files();
        let is_outside = |path: &&str| !path.split('/').any(|it| lists(FOLDERS, it));
        let mut found = HashSet::new();
        for path in paths.filter(is_outside).filter(|it| (self.is_source)(it)) {
            let text = self.context.read_source(path).unwrap_or_default();
            found.extend(
                import
                    .captures_iter(&text)
                    .map(|it| it.extract::<1>().1[0].to_vec()),
            );
        }
        found
    }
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
