//! The tool that tests an edit of the caller's.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::measure::Budget;
use super::results::clipped;
use crate::engine::{self, Proposal};
use crate::mcp::call::Call;
use crate::model::{Result, Status};
use crate::settings::Options;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TryMutant {
    /// A Python, Rust, TypeScript or JavaScript source, relative to the project.
    path: String,
    /// The code to replace, exactly as the file has it.
    original: String,
    /// The code to put there. It will be executed.
    replacement: String,
    /// The line on which `original` starts. Needed only if it occurs more than once.
    line: Option<u32>,
    budget: Option<Budget>,
}

#[derive(Serialize, JsonSchema)]
pub struct Tried {
    path: String,
    line: u32,
    /// `survived` if the whole suite passes with the edit, and `unviable` if it does not compile.
    status: Status,
    /// Whether the tests notice the edit.
    detected: bool,
    killed_by: Option<String>,
    /// The compiler's complaint, or the cause of a crash.
    detail: Option<String>,
}

pub fn try_mutant(call: &Call, arguments: TryMutant) -> Result<Tried> {
    let proposal = Proposal {
        path: call.path(&arguments.path)?,
        original: arguments.original,
        replacement: arguments.replacement,
        line: arguments.line,
    };
    let mut options = Options::default();
    options.amount.budget = arguments.budget.map(Budget::parse).transpose()?;
    let (settings, _) = call.settings(options)?;
    let (line, verdict) = engine::try_edit(&proposal, &settings, &call.stop, call.emit)?;
    Ok(Tried {
        path: proposal.path,
        line,
        status: verdict.status(),
        detected: verdict.status().is_detected(),
        killed_by: verdict.killer().map(str::to_owned),
        detail: verdict.detail().map(str::to_owned).map(clipped),
    })
}
