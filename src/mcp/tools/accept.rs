//! The tool that accepts a survivor, as `fang accept` does.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::mcp::call::{Call, argument};
use crate::model::{Acceptance, Result};
use crate::settings::{self, ACCEPTED_FILE};
use crate::store;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AcceptMutant {
    /// The `id` of a survivor of the last run.
    id: String,
    /// Why the edit cannot change behaviour, for a reviewer.
    reason: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Accepted {
    file: &'static str,
    entry: Acceptance,
    next_step: &'static str,
}

pub fn accept_mutant(call: &Call, arguments: AcceptMutant) -> Result<Accepted> {
    let id = argument("id", &arguments.id, settings::text)?;
    let reason = argument("reason", &arguments.reason, settings::text)?;
    let project = &call.project.folders.project;
    let entry = Acceptance::of(&store::last_run(project)?, &id, &reason)?;
    // The file may be a link that leads out of the project.
    call.path(ACCEPTED_FILE)?;
    store::update_accepted(project, |old| [vec![entry.clone()], old].concat())?;
    Ok(Accepted {
        file: ACCEPTED_FILE,
        entry,
        next_step: "Call fang_retest to update the score, and tell the user what you accepted.",
    })
}
