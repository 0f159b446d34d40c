//! What `fang doctor` says of a project's Python packages.

use super::project::Environment;
use super::project::layout::Layout;
use crate::lang::Context;
use crate::model::{Check, Health};

pub fn diagnose(context: &Context) -> Vec<Check> {
    let layout = match context.snapshot() {
        Ok(snapshot) => Layout::of(&snapshot, context.settings),
        Err(error) => return vec![Check::failed("python", Health::Broken, &error)],
    };
    let mut checks = Vec::new();
    for (package, sources) in layout.packages() {
        let subject = |what: &str| match package.as_str() {
            "." => what.to_owned(),
            package => format!("{what} ({package})"),
        };
        let environment = match Environment::find(&package, &sources, context) {
            Ok(environment) => environment,
            Err(error) => {
                checks.push(Check::failed(&subject("python"), Health::Broken, &error));
                continue;
            }
        };
        let python = &environment.interpreter;
        let detail = format!("{} at {}", python.version(), python.executable.display());
        checks.push(Check::ok(&subject("python"), detail));
        checks.push(
            match environment.test_command(&layout.tests_of(&package), context) {
                Ok(command) => {
                    let engine = if command.runner.is_some() {
                        "fast"
                    } else {
                        "plain"
                    };
                    Check::ok(
                        &subject("tests"),
                        format!("{} ({engine} engine)", command.line),
                    )
                }
                Err(error) => Check::failed(&subject("tests"), Health::Broken, &error),
            },
        );
    }
    checks
}
