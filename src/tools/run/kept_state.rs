//! Keeps a tool's incremental file between runs, for as long as fang would keep its own verdicts.

use serde::Serialize;

use super::ToolRun;
use crate::inputs::{self, Digester, Files};
use crate::model::Result;
use crate::secrets::Secrets;
use crate::store::{self, Inputs, Key, ToolState};

pub struct KeptState {
    key: Key,
    files: Files,
}

impl KeptState {
    /// `invocation` holds all that tells this run of the tool from another. `None` if the cache is
    /// off, or if this system does not show which files the tests read.
    pub fn open(job: &ToolRun, invocation: &impl Serialize) -> Result<Option<Self>> {
        let (context, settings) = (job.context, job.settings());
        if !context.uses_cache() || !context.writes.limits().shows_reads() {
            return Ok(None);
        }
        let snapshot = context.snapshot()?;
        let outputs = inputs::outputs(&snapshot, settings);
        Ok(Some(Self {
            key: inputs::settings_key(settings, invocation, snapshot.root()),
            files: Files::new(snapshot, Digester::load(&settings.project), outputs.iter()),
        }))
    }

    /// The text that an earlier run kept, if nothing that it depends on has changed.
    pub fn load(&self, job: &ToolRun) -> Option<String> {
        let settings = job.settings();
        let state = store::tool_state(&settings.project).filter(|_| !settings.cache.clear)?;
        (state.key == self.key && state.digest == self.digest(&state.inputs)).then_some(state.text)
    }

    /// For a run that began without any state, and whose reads were noted.
    pub fn save(self, job: &ToolRun, text: String) {
        let (settings, inputs) = (job.settings(), self.files.inputs(&job.files_read()));
        let changed = self.files.changed_meanwhile(&inputs, &job.context.writes);
        // The text holds the tests' names and failures, which the tool needs unmasked.
        if changed.is_some() || Secrets::new(settings).are_in(&text) {
            return;
        }
        let state = ToolState {
            digest: self.digest(&inputs),
            key: self.key,
            inputs,
            text,
        };
        store::keep_tool_state(&settings.project, &state);
        self.files.digester.save(&settings.project);
    }

    fn digest(&self, inputs: &Inputs) -> Key {
        let root = self.files.snapshot.root().to_owned();
        self.files.digest(inputs, &[root])
    }
}
