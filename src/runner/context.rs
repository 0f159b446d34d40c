//! What a language may use of the run that it serves.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::IdleProcesses;
use crate::model::{Event, Result};
use crate::sandbox::{Kept, Scratch, Snapshot, Stop, WritePolicy};
use crate::scope;
use crate::settings::Settings;
use crate::store::Cache;

/// Far above any hand-written source. A syntax tree takes many times its file's size.
const LARGEST_SOURCE_MIB: u64 = 8;

pub struct Context<'a> {
    pub settings: &'a Settings,
    pub stop: Stop,
    pub emit: &'a (dyn Fn(Event) + Sync),
    pub writes: Arc<WritePolicy>,
    pub idle: Arc<IdleProcesses>,
    /// If set, it stands for the suite. Only for packages that heed it.
    pub part: Option<&'a SuitePart>,
    /// Set if the snapshot is of the project before a change: the names that the changed files and
    /// their definitions had. Unlike other text that the change removes, test ids may show them.
    pub names_at_base: Option<&'a str>,
    root: PathBuf,
    snapshot: Arc<OnceLock<Result<Arc<Snapshot>>>>,
    is_cache_tracked: Arc<OnceLock<bool>>,
}

/// The tests that meet both conditions. An empty one holds for all.
#[derive(Default)]
pub struct SuitePart {
    /// Relative to the root.
    pub files: Vec<PathBuf>,
    /// A test's name must hold one. A runner may take further tests.
    pub names: Vec<String>,
    /// One test in so many is taken whatever its name.
    pub one_in: Option<usize>,
}

impl<'a> Context<'a> {
    /// `root` is the folder that copies are made of.
    pub fn new(
        settings: &'a Settings,
        root: PathBuf,
        stop: Stop,
        emit: &'a (dyn Fn(Event) + Sync),
    ) -> Self {
        Self {
            settings,
            stop,
            emit,
            writes: Arc::new(WritePolicy::new(&root, &settings.disk.allow_write)),
            idle: Arc::default(),
            part: None,
            root,
            snapshot: Arc::default(),
            is_cache_tracked: Arc::default(),
            names_at_base: None,
        }
    }

    /// The same run, to be ended by another stop.
    pub fn with_stop(&self, stop: Stop) -> Self {
        Self {
            stop,
            writes: Arc::clone(&self.writes),
            idle: Arc::clone(&self.idle),
            root: self.root.clone(),
            snapshot: self.snapshot.clone(),
            is_cache_tracked: self.is_cache_tracked.clone(),
            ..*self
        }
    }

    /// The same run, for a package with settings of its own.
    pub fn with_settings(&self, settings: &'a Settings) -> Self {
        Self {
            settings,
            ..self.with_stop(self.stop.clone())
        }
    }

    /// The same run, on a part of the suite.
    pub fn with_part(&self, part: &'a SuitePart) -> Self {
        Self {
            part: Some(part),
            ..self.with_stop(self.stop.clone())
        }
    }

    /// The same run, with its events going elsewhere.
    pub fn with_emit(&self, emit: &'a (dyn Fn(Event) + Sync)) -> Self {
        Self {
            emit,
            ..self.with_stop(self.stop.clone())
        }
    }

    /// The same run, on the project as it was before a change.
    pub fn at_base(&self, snapshot: Snapshot, names: &'a str) -> Self {
        Self {
            snapshot: Arc::new(OnceLock::from(Ok(Arc::new(snapshot)))),
            names_at_base: Some(names),
            ..self.with_stop(self.stop.clone())
        }
    }

    /// Where to read the content of an absolute path.
    pub fn source_of(&self, path: &Path) -> PathBuf {
        match (self.snapshot.get(), path.strip_prefix(&self.root)) {
            (Some(Ok(snapshot)), Ok(relative)) => snapshot.source_of(relative),
            _ => path.to_owned(),
        }
    }

    /// Taken on first use, so that a diff without sources costs nothing.
    pub fn snapshot(&self) -> Result<Arc<Snapshot>> {
        let take = || self.snapshot_of(&self.root);
        self.snapshot.get_or_init(take).clone()
    }

    pub fn snapshot_of(&self, root: &Path) -> Result<Arc<Snapshot>> {
        let settings = self.settings;
        Snapshot::take(root, &settings.project, &settings.disk.copy_exclude).map(Arc::new)
    }

    /// The bytes of a file, named relative to the project folder, or the reason to skip it.
    pub fn read_source(&self, path: &str) -> std::result::Result<Vec<u8>, String> {
        let path = self.source_of(&self.settings.project.join(path));
        if path
            .metadata()
            .is_ok_and(|file| file.len() > LARGEST_SOURCE_MIB << 20)
        {
            return Err(format!(
                "is larger than the limit of {LARGEST_SOURCE_MIB} MiB"
            ));
        }
        std::fs::read(path).map_err(|error| format!("cannot be read: {error}"))
    }

    /// Whoever commits a cache can make it say anything, and a part of a suite does not speak for all.
    pub fn uses_cache(&self) -> bool {
        let is_tracked = || {
            let tracked = scope::tracked_files(&self.settings.project, &self.stop);
            let is_tracked = tracked.iter().flatten().any(|file| Cache::rests_on(file));
            if is_tracked {
                self.notice(
                    "Git tracks the cache in .fang, so anyone may have edited it, and it is not \
                     used. Take it out with `git rm -r --cached .fang`.",
                );
            }
            is_tracked
        };
        self.settings.cache.enabled
            && self.part.is_none()
            && self.names_at_base.is_none()
            && !*self.is_cache_tracked.get_or_init(is_tracked)
    }

    pub fn scratch(&self) -> Result<Scratch> {
        Scratch::create(&self.root, self.settings.disk.work_dir.as_deref())
    }

    /// A scratch folder with room for a copy for each worker, unless those go into `kept`.
    pub fn scratch_beside(&self, kept: Option<&Kept>) -> Result<Scratch> {
        let scratch = self.scratch()?;
        if kept.is_none() {
            let copies = self.settings.testing.jobs as u64;
            scratch.has_room_for(self.snapshot()?.bytes().saturating_mul(copies))?;
        }
        Ok(scratch)
    }

    pub fn notice(&self, text: impl Into<String>) {
        (self.emit)(Event::Notice(text.into()));
    }
}
