//! Makes sure that a baseline has run the copy's sources, and neither the originals nor a build of them.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::Path;

use super::pool::{Worker, WorkerPool};
use crate::lang::typescript::project::files::{is_script, is_test};
use crate::lang::words::lists;
use crate::model::{Error, Result};
use crate::scope;

const BUILD_FOLDERS: &str = "build cjs dist es esm lib out";

/// What the tests may have loaded in place of the mutated files. All are relative to the project folder.
#[derive(Default)]
pub struct Substitutes {
    /// The scripts that a build of the mutated package has left, and if there are any, its other sources.
    built: Vec<String>,
    others: Vec<String>,
    loaded_build: Option<String>,
    has_loaded_other: bool,
    /// Mutated files that were read as the user has them.
    originals: BTreeSet<String>,
}

impl Substitutes {
    pub fn of(pool: &WorkerPool) -> Result<Self> {
        let (snapshot, context) = (pool.context.snapshot()?, &pool.context);
        let tracked =
            LazyCell::new(|| scope::tracked_files(&context.settings.project, &context.stop));
        let folder_of = |path: &str| {
            Some(
                Path::new(path)
                    .strip_prefix(pool.home)
                    .ok()?
                    .iter()
                    .next()?
                    .to_str()?
                    .to_owned(),
            )
        };
        let mutated = BTreeSet::from_iter(pool.sources.keys().filter_map(|it| folder_of(it)));
        let files = snapshot.project_files();
        let mut found = Self::default();
        for (path, folder) in files
            .filter(|it| is_script(it))
            .filter_map(|it| Some((it, folder_of(it)?)))
        {
            let is_untracked = || {
                tracked
                    .as_ref()
                    .is_some_and(|it| !it.contains(Path::new(path)))
            };
            if mutated.contains(&folder) {
                found.others.extend(
                    (!is_test(path) && !pool.sources.contains_key(path)).then(|| path.to_owned()),
                );
            } else if lists(BUILD_FOLDERS, &folder) && (folder == "dist" || is_untracked()) {
                found.built.push(path.to_owned());
            }
        }
        found.others.retain(|_| !found.built.is_empty());
        Ok(found)
    }

    /// Jest reads every script as it starts, to map the project.
    pub fn forget_reads(&self, worker: &mut Worker) -> Result<()> {
        self.built
            .iter()
            .chain(&self.others)
            .try_for_each(|it| worker.copy.renew(it))
    }

    /// Adds what one worker's tests have read.
    pub fn note(&mut self, pool: &WorkerPool, worker: &Worker) {
        let outside = BTreeSet::from_iter(worker.confinement.files_read());
        let is_read = |path: &&&str| outside.contains(&pool.context.settings.project.join(path));
        self.originals
            .extend(pool.sources.keys().filter(is_read).map(|it| it.to_string()));
        let loaded_build = self.built.iter().find(|it| worker.copy.has_been_read(it));
        self.loaded_build = loaded_build.cloned().or(self.loaded_build.take());
        self.has_loaded_other |= self.others.iter().any(|it| worker.copy.has_been_read(it));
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
        let is_any_loaded = self.has_loaded_other || pool.sources.keys().any(|it| is_loaded(it));
        match self.loaded_build.as_ref().zip(pool.sources.keys().next()) {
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
