//! A digest of each edit and of the settings that it runs under.

use std::collections::HashMap;
use std::path::Path;

use crate::engine::plan::{Plan, PlannedPackage};
use crate::inputs::settings_key;
use crate::store::Key;

/// For each entry of the sample. A checkout may move from `root` and keep its keys.
pub fn of_sample(plan: &Plan, root: &Path) -> Vec<Key> {
    let packages = Vec::from_iter(plan.packages.iter().map(|it| of_package(it, root)));
    let mut sources = HashMap::new();
    let keys = plan.sample.iter().map(|entry| {
        let (mutant, span) = (&entry.mutant, entry.mutant.change.span);
        // The source counts even if no test has read it.
        let source = (sources.entry(mutant.path()))
            .or_insert_with(|| Key::from(blake3::hash(mutant.source.text.as_bytes())));
        let edit = (span.start, span.end, &mutant.change.replacement);
        Key::of(&(&packages[entry.package], mutant.path(), source, edit))
    });
    keys.collect()
}

/// One key for each suite that tests the package.
fn of_package(planned: &PlannedPackage, root: &Path) -> Vec<Key> {
    let suite = &planned.suite;
    let commands = (&suite.command, &suite.further_commands);
    let runner = (&suite.toolchain, suite.engine as u8, commands);
    let all = planned.package.settings().into_iter();
    all.map(|it| settings_key(it, &runner, root)).collect()
}
