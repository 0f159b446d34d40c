//! Makes sure that a baseline has run the copy's sources, and neither the originals nor a build of them.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::Path;

use super::pool::{Worker, WorkerPool};
use crate::lang::typescript::project::files::is_script;
use crate::lang::words::lists;
use crate::model::{Error, Result};
use crate::scope;

const BUILD_FOLDERS: &str = "build cjs dist es esm lib out";

/// What the tests may have loaded in place of the mutated files. All are relative to the project folder.
#[derive(Default)]
pub struct Substitutes {
    built: BTreeSet<String>,
    /// Mutated files, as the user has them.
    originals: BTreeSet<String>,
}

/// The scripts that a build of the mutated package has left.
pub fn built_files(pool: &WorkerPool) -> Result<Vec<String>> {
    let (snapshot, context) = (pool.context.snapshot()?, &pool.context);
    let tracked = LazyCell::new(|| scope::tracked_files(&context.settings.project, &context.stop));
    let is_built = |path: &&str| {
        let folder = Path::new(path)
            .strip_prefix(pool.home)
            .ok()
            .and_then(|it| it.iter().next()?.to_str());
        folder
            .filter(|it| lists(BUILD_FOLDERS, it) && is_script(path))
            .is_some_and(|folder| {
                !pool
                    .sources
                    .keys()
                    .any(|it| Path::new(it).starts_with(Path::new(pool.home).join(folder)))
                    && (folder == "dist"
                        || tracked
                            .as_ref()
                            .is_some_and(|it| !it.contains(Path::new(path))))
            })
    };
    let files = snapshot
        .files()
        .filter_map(|it| it.strip_prefix(snapshot.project()).ok()?.to_str());
    Ok(files.filter(is_built).map(str::to_owned).collect())
}

impl Substitutes {
    /// Adds what one worker's tests have read. `built` are as `built_files` gives them.
    pub fn note(&mut self, pool: &WorkerPool, worker: &Worker, built: &[String]) {
        let outside = BTreeSet::from_iter(worker.confinement.files_read());
        let is_read = |path: &&&str| outside.contains(&pool.context.settings.project.join(path));
        self.originals
            .extend(pool.sources.keys().filter(is_read).map(|it| it.to_string()));
        self.built.extend(
            built
                .iter()
                .filter(|it| worker.copy.has_been_read(it))
                .cloned(),
        );
    }

    /// An error if one has been loaded instead of its source.
    pub fn refuse(&self, pool: &WorkerPool, is_loaded: impl Fn(&str) -> bool) -> Result<()> {
        if let Some(path) = self.originals.iter().find(|it| !is_loaded(it)) {
            return Err(Error::new(
                format!(
                    "the tests load your own {path}, and not fang's copy of it, so they would see no mutant"
                ),
                "Have them import it by a relative path or through the workspace, and not by an absolute path.",
            ));
        }
        let is_any_loaded = pool.sources.keys().any(|it| is_loaded(it));
        match self.built.first().zip(pool.sources.keys().next()) {
            Some((built, source)) if !is_any_loaded => Err(Error::new(
                format!(
                    "the tests load the built {built}, and not {source}, so they would see no mutant"
                ),
                "Point the tests at the source with an alias, or build it in the command, as in \
                 --test-command 'npm run build && npm test'.",
            )),
            _ => Ok(()),
        }
    }
}
