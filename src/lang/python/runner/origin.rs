//! Proves that the tests load the copy. If they loaded anything else, every mutant would survive.

use std::fs;
use std::path::{Path, PathBuf};

use super::pool::WorkerPool;
use crate::lang::python::project::twins;
use crate::model::{Error, Result};
use crate::sandbox::ProjectCopy;

/// `modules` are the files that a baseline loaded.
pub fn prove(pool: &WorkerPool, copy: &ProjectCopy, modules: &[PathBuf]) -> Result<()> {
    for path in pool.sources.keys() {
        let original = pool.context.settings.project.join(path);
        let is_copy_loaded = modules.contains(&copy.locate(path));
        let is_original = |module: &Path| module.canonicalize().is_ok_and(|real| real == original);
        // An installed copy of the project has the same folder, name and content.
        let is_installed_twin = |module: &Path| {
            module.parent().and_then(Path::file_name) == original.parent().and_then(Path::file_name)
                && fs::read(module)
                    .is_ok_and(|bytes| fs::read(&original).is_ok_and(|ours| ours == bytes))
        };
        let outside = modules
            .iter()
            .filter(|module| !module.starts_with(copy.root()));
        let mut of_same_name = outside.filter(|module| module.file_name() == original.file_name());
        if let Some(rival) =
            of_same_name.find(|m| is_original(m) || (!is_copy_loaded && is_installed_twin(m)))
        {
            return Err(Error::new(
                format!(
                    "the tests import {} and not fang's copy of {path}",
                    rival.display()
                ),
                "Install the project with `pip install -e .`, and remove any absolute path to it \
                 from the tests and their configuration.",
            ));
        }
        let of_same_module = modules
            .iter()
            .filter(|module| !is_copy_loaded && module.file_prefix() == original.file_prefix());
        let in_project = |module: &PathBuf| match module.strip_prefix(copy.root()) {
            Ok(inner) => pool.original_root().join(inner),
            Err(_) => module.clone(),
        };
        let project = &pool.context.settings.project;
        let is_twin = |it: &PathBuf| twins::is_built_from(it, &original, project);
        if let Some(twin) = of_same_module.map(in_project).find(is_twin) {
            return Err(twins::shadows(&twin, path, project));
        }
    }
    Ok(())
}
