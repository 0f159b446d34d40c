//! Makes sure that a baseline has run the copy's sources, and neither the originals nor a build of them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::pool::{Worker, WorkerPool};
use crate::lang::typescript::project::files::is_script;
use crate::lang::words::lists;
use crate::model::{Error, Result};
use crate::scope;

const BUILD_FOLDERS: &str = "build cjs dist es esm lib out";

/// The user's files that one worker has read.
pub struct Reads {
    in_copy: BTreeSet<PathBuf>,
    outside: BTreeSet<PathBuf>,
}

impl Reads {
    pub fn of(worker: &Worker) -> Self {
        Self {
            in_copy: worker.copy.files_read().into_iter().collect(),
            outside: worker.confinement.files_read().into_iter().collect(),
        }
    }
}

pub fn prove(pool: &WorkerPool, reads: &[Reads]) -> Result<()> {
    let project = &pool.context.settings.project;
    let is_among = |files: &BTreeSet<PathBuf>, path: &str| files.contains(&project.join(path));
    let is_missed = |path: &&&str| !reads.iter().any(|it| is_among(&it.in_copy, path));
    let missed = Vec::from_iter(pool.sources.keys().filter(is_missed));
    if let Some(path) = missed
        .iter()
        .find(|path| reads.iter().any(|it| is_among(&it.outside, path)))
    {
        return Err(Error::new(
            format!(
                "the tests load your own {path}, and not fang's copy of it, so they would see no mutant"
            ),
            "Have them import it by a relative path or through the workspace, and not by an absolute path.",
        ));
    }
    let (package, mut tracked) = (project.join(pool.home), None);
    let mut is_built = |file: &&PathBuf| {
        let inner = file
            .strip_prefix(&package)
            .ok()
            .and_then(Path::to_str)
            .unwrap_or_default();
        let folder = inner.split_once('/').map_or("", |it| it.0);
        let mut is_tracked = || {
            let tracked =
                tracked.get_or_insert_with(|| scope::tracked_files(&package, &pool.context.stop));
            tracked
                .as_ref()
                .is_none_or(|it| it.contains(Path::new(inner)))
        };
        is_script(inner)
            && lists(BUILD_FOLDERS, folder)
            && !pool
                .sources
                .keys()
                .any(|it| project.join(it).starts_with(package.join(folder)))
            && (folder == "dist" || !is_tracked())
    };
    let built = reads
        .iter()
        .flat_map(|it| &it.in_copy)
        .find(|it| missed.len() == pool.sources.len() && is_built(it));
    let Some(built) = built else {
        return Ok(());
    };
    Err(Error::new(
        format!(
            "the tests load the built {}, and not {}, so they would see no mutant",
            built.strip_prefix(project).unwrap_or(built).display(),
            missed[0]
        ),
        "Point the tests at the source with an alias, or build it in the command, as in \
         --test-command 'npm run build && npm test'.",
    ))
}
