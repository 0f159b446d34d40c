//! A digest of each edit and of the settings that it runs under.

use std::collections::HashMap;
use std::path::Path;

use blake3::{Hash, Hasher};

use super::digest::add;
use super::variables;
use crate::engine::plan::{Plan, PlannedPackage};
use crate::lang::Suite;
use crate::settings::Settings;
use crate::store::Key;

/// For each entry of the sample. A checkout may move from `root` and keep its keys.
pub fn of_sample(plan: &Plan, root: &Path) -> Vec<Key> {
    let packages = Vec::from_iter(plan.packages.iter().map(|it| of_package(it, root)));
    let mut sources = HashMap::new();
    let keys = plan.sample.iter().map(|entry| {
        let (mutant, span) = (&entry.mutant, entry.mutant.change.span);
        // No test may have read it.
        let source = (sources.entry(mutant.path()))
            .or_insert_with(|| blake3::hash(mutant.source.text.as_bytes()));
        let place = format!("{} {source} {}-{}", mutant.path(), span.start, span.end);
        let mut hasher = Hasher::new_keyed(packages[entry.package].as_bytes());
        add(&mut hasher, place.as_bytes());
        add(&mut hasher, mutant.change.replacement.as_bytes());
        hasher.finalize().into()
    });
    keys.collect()
}

fn of_package(planned: &PlannedPackage, root: &Path) -> Hash {
    let all = planned.package.settings().into_iter();
    let mut text = String::from_iter(all.map(|it| conditions(&planned.suite, it)));
    let home = dirs::home_dir().unwrap_or_default();
    for (folder, name) in [(root, "\0root"), (&home, "\0home")] {
        if folder.parent().is_some() {
            text = text.replace(&*folder.to_string_lossy(), name);
        }
    }
    blake3::hash(text.as_bytes())
}

fn conditions(suite: &Suite, settings: &Settings) -> String {
    let (testing, cargo) = (&settings.testing, &settings.cargo);
    let variables = variables::steady(&settings.cache.env);
    let tool = (
        env!("CARGO_PKG_VERSION"),
        &suite.toolchain,
        suite.engine,
        &suite.command,
        &suite.further_commands,
    );
    let limits = (testing.timeout, testing.max_memory, &testing.tests);
    let features = (
        &cargo.features,
        cargo.all_features,
        cargo.no_default_features,
    );
    let build = (
        &cargo.test_packages,
        &cargo.profile,
        &cargo.args,
        cargo.no_doctests,
    );
    let (env, hooks) = (&settings.services.env, &settings.services.hooks);
    let suite = (
        &testing.command,
        &testing.skip,
        &testing.args,
        &testing.working_dir,
    );
    let writable = &settings.disk.allow_write;
    let suite = (suite, env, &hooks.setup, &hooks.teardown, writable);
    format!("{tool:?} {limits:?} {features:?} {build:?} {suite:?} {variables:?}")
}
