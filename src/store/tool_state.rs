//! What another tool has saved for its next run, valid under one key.

use std::path::Path;

use super::folder::{self, Locked};

pub const FILE: &str = "tool-state";

pub fn tool_state(project: &Path, key: &str) -> Option<Vec<u8>> {
    let kept = std::fs::read(folder::locate(project, FILE)).ok()?;
    kept.strip_prefix(header(key).as_bytes())
        .map(<[u8]>::to_vec)
}

/// A failure only costs the next run some time.
pub fn keep_tool_state(project: &Path, key: &str, state: &[u8]) {
    let bytes = [header(key).as_bytes(), state].concat();
    let _ = Locked::open(project).and_then(|folder| folder.write(FILE, &bytes));
}

fn header(key: &str) -> String {
    format!("fang {} {key}\n", env!("CARGO_PKG_VERSION"))
}
