//! The tool that finds a project's languages and other mutation tools.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::mcp::call::{Call, argument};
use crate::model::{Detection, Result};
use crate::settings::Options;
use crate::tools;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Detect {
    /// A tool whose results are wanted, such as mutmut. The recommendation is then how to get them.
    tool: Option<String>,
}

pub fn detect(call: &Call, arguments: Detect) -> Result<Detection> {
    let wanted = arguments
        .tool
        .map(|name| argument("tool", &name, tools::tool_name));
    let (settings, _) = call.settings(Options::default())?;
    tools::detect(&settings, wanted.transpose()?.as_deref(), &call.stop)
}
