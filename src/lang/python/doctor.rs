//! What `fang doctor` says of a project's Python packages.

use super::project::layout::Layout;
use super::project::{TestFiles, TestSuite, twins};
use crate::lang::Context;
use crate::model::{Check, Health};

pub fn diagnose(context: &Context) -> Vec<Check> {
    let layout = match context.snapshot() {
        Ok(snapshot) => Layout::of(&snapshot, &TestFiles::of(context), context.settings),
        Err(error) => return vec![Check::failed("python", Health::Broken, &error)],
    };
    let mut checks = Vec::new();
    for (package, sources) in layout.packages() {
        let subject = |what: &str| match package.as_str() {
            "." => what.to_owned(),
            package => format!("{what} ({package})"),
        };
        let suite = TestSuite::find(&layout, &package, &sources, context);
        let suite = suite.as_ref().map_err(Clone::clone);
        let (suite, environment) = match suite.and_then(|it| Ok((it, it.environment()?))) {
            Ok(found) => found,
            Err(error) => {
                checks.push(Check::failed(&subject("python"), Health::Broken, &error));
                continue;
            }
        };
        let python = &environment.interpreter;
        let detail = format!("{} at {}", python.version(), python.executable.display());
        checks.push(Check::ok(&subject("python"), detail));
        checks.push(match suite.command(context) {
            Ok(command) => {
                let engine = if command.runner.is_some() {
                    "fast"
                } else {
                    "plain"
                };
                let second = suite.second(context);
                let second = second.iter().flat_map(|it| it.command(context));
                let lines = Vec::from_iter([command].into_iter().chain(second).map(|it| &*it.line));
                let detail = format!("{} ({engine} engine)", lines.join(", then "));
                Check::ok(&subject("tests"), detail)
            }
            Err(error) => Check::failed(&subject("tests"), Health::Broken, &error),
        });
        let twin = twins::foresee(&sources, environment, &context.settings.project);
        checks.extend(twin.map(|it| Check::failed(&subject("imports"), Health::Warning, &it)));
    }
    checks
}
