//! What another tool has saved for its next run, with what that state depends on.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::folder::{self, Locked};
use super::{Inputs, Key};

pub const FILE: &str = "tool-state";

#[derive(Serialize, Deserialize)]
pub struct ToolState {
    /// Of the tool, its arguments, the settings and the environment.
    pub key: Key,
    pub inputs: Inputs,
    /// The digest that `inputs` had when the tool ran.
    pub digest: Key,
    /// The tool's own file.
    pub text: String,
}

/// `None` if the file is missing or damaged.
pub fn tool_state(project: &Path) -> Option<ToolState> {
    serde_json::from_slice(&std::fs::read(folder::locate(project, FILE)).ok()?).ok()
}

/// A failure only costs the next run some time.
pub fn keep_tool_state(project: &Path, state: &ToolState) {
    if let Ok(bytes) = serde_json::to_vec(state) {
        let _ = Locked::open(project).and_then(|folder| folder.write(FILE, &bytes));
    }
}
