//! What `fang doctor` says of a project's Node packages.

use super::project::Layout;
use crate::lang::Context;
use crate::model::{Check, Health, Result};

pub fn diagnose(context: &Context) -> Vec<Check> {
    checks(context).unwrap_or_else(|error| vec![Check::failed("node", Health::Broken, &error)])
}

fn checks(context: &Context) -> Result<Vec<Check>> {
    let (layout, mut checks) = (Layout::of(context)?, Vec::new());
    for home in layout.homes(context)? {
        let Some(suite) = layout.suite(&home, context)? else {
            continue;
        };
        let subject = match home.as_str() {
            "" => "node tests".to_owned(),
            home => format!("node tests ({home})"),
        };
        checks.push(match suite.toolchain(context) {
            Ok(toolchain) => {
                let engine = if suite.command.runner.is_some() {
                    "fast"
                } else {
                    "plain"
                };
                Check::ok(
                    &subject,
                    format!("{} ({engine} engine; {toolchain})", suite.command.line),
                )
            }
            // The project's other languages can still be measured.
            Err(error) => Check::failed(&subject, Health::Warning, &error),
        });
    }
    Ok(checks)
}
