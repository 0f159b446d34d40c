//! What a language may use of the run that it serves.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::model::{Event, Result};
use crate::sandbox::{Scratch, Snapshot, Stop};
use crate::settings::Settings;

pub struct Context<'a> {
    pub settings: &'a Settings,
    pub stop: Stop,
    pub emit: &'a (dyn Fn(Event) + Sync),
    root: PathBuf,
    snapshot: OnceLock<Result<Arc<Snapshot>>>,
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
            root,
            snapshot: OnceLock::new(),
        }
    }

    /// The same run, to be ended by another stop.
    pub fn with_stop(&self, stop: Stop) -> Self {
        Self {
            stop,
            root: self.root.clone(),
            snapshot: self.snapshot.clone(),
            ..*self
        }
    }

    /// Taken on first use, so that a diff without sources costs nothing.
    pub fn snapshot(&self) -> Result<Arc<Snapshot>> {
        let take = || Snapshot::take(&self.root, &self.settings.project).map(Arc::new);
        self.snapshot.get_or_init(take).clone()
    }

    pub fn scratch(&self) -> Result<Scratch> {
        Scratch::create(&self.root)
    }

    pub fn notice(&self, text: impl Into<String>) {
        (self.emit)(Event::Notice(text.into()));
    }
}
