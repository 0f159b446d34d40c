//! The tool that checks the set-up.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::engine;
use crate::mcp::call::Call;
use crate::model::{Diagnosis, Result};
use crate::secrets::Secrets;
use crate::settings::{self, Options};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("properties" = {}))]
pub struct NoArguments {}

pub fn doctor(call: &Call, _: NoArguments) -> Result<Diagnosis> {
    let (config, folders) = ((call.project.config)(), &call.project.folders);
    let (check, settings, _) = settings::diagnose(&Options::default(), config, folders)?;
    let mut diagnosis = engine::doctor(&settings, &call.stop);
    diagnosis.checks.insert(0, check);
    Secrets::new(&settings).mask_diagnosis(&mut diagnosis);
    Ok(diagnosis)
}
