//! The tool that checks the set-up.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::engine;
use crate::mcp::call::Call;
use crate::model::{Check, Result};
use crate::settings::{self, Options};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("properties" = {}))]
pub struct NoArguments {}

#[derive(Serialize, JsonSchema)]
pub struct Diagnosis {
    checks: Vec<Check>,
}

pub fn doctor(call: &Call, _: NoArguments) -> Result<Diagnosis> {
    let (config, folders) = ((call.project.config)(), &call.project.folders);
    let (check, settings, _) = settings::diagnose(&Options::default(), config, folders)?;
    let mut checks = vec![check];
    checks.extend(engine::doctor(&settings, &call.stop));
    Ok(Diagnosis { checks })
}
