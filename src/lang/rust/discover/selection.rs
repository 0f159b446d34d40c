//! The arguments that have cargo, or nextest, test some members of a workspace.

use std::collections::BTreeSet;
use std::path::Path;

use cargo_metadata::{Package, Target};

use super::call::{self, Call};
use super::workspace::{Workspace, folder_of};
use crate::lang::command_line::quoted;
use crate::settings::{CargoSettings, Settings};

const NEXTEST_CONFIG: &str = ".config/nextest.toml";

#[derive(Clone, Debug)]
pub struct Selection(Call);

impl Workspace {
    /// A test command selects its own packages, since which are built together decides features.
    pub fn select(&self, members: &BTreeSet<usize>, settings: &Settings) -> Selection {
        let chosen: Vec<_> = members.iter().map(|&index| &self.members[index]).collect();
        let (cargo, testing) = (&settings.cargo, &settings.testing);
        let mut call = self.call.clone().unwrap_or_else(|| Call {
            build: self.package_flags(&chosen),
            nextest: (testing.command.is_none() && self.uses_nextest()).then(Vec::new),
            ..Call::default()
        });
        call.build.extend(self.feature_flags(&chosen, cargo));
        let args = Vec::from_iter(cargo.args.iter().map(String::as_str));
        call.build.extend(call::without(&args, call::OUTPUT_FLAGS));
        call.profile = cargo.profile.clone().or(call.profile);
        call.targets.extend(targets_under(&chosen, settings));
        if cargo.no_doctests && call.targets.is_empty() {
            call.targets.push("--tests".to_owned());
        }
        let args = Vec::from_iter(testing.args.iter().map(String::as_str));
        call.harness.extend(call::without_idle_flags(&args));
        let skips = testing.skip.iter();
        call.harness
            .extend(skips.flat_map(|it| ["--skip".to_owned(), it.clone()]));
        Selection(call)
    }

    /// The part of a selection that decides features, and differs between members.
    pub fn choice_of_crates(&self, members: &BTreeSet<usize>, settings: &Settings) -> Vec<String> {
        let chosen: Vec<_> = members.iter().map(|&index| &self.members[index]).collect();
        match self.call {
            Some(_) => Vec::new(),
            None => [
                self.package_flags(&chosen),
                self.feature_flags(&chosen, &settings.cargo),
            ]
            .concat(),
        }
    }

    fn package_flags(&self, chosen: &[&Package]) -> Vec<String> {
        let named = chosen.iter().filter(|_| self.members.len() > 1);
        let flag = |it: &&Package| ["-p".to_owned(), format!("{}@{}", it.name, it.version)];
        named.flat_map(flag).collect()
    }

    fn uses_nextest(&self) -> bool {
        self.root.join(NEXTEST_CONFIG).is_file() && which::which("cargo-nextest").is_ok()
    }

    fn feature_flags(&self, chosen: &[&Package], cargo: &CargoSettings) -> Vec<String> {
        // Cargo refuses a feature that only other members have, and should refuse an unknown one.
        let applies = |feature: &&String| {
            chosen.iter().any(|member| has_feature(member, feature))
                || !self
                    .members
                    .iter()
                    .any(|member| has_feature(member, feature))
        };
        let features = cargo.features.iter().filter(applies);
        let switches = [
            cargo.all_features.then_some("--all-features"),
            cargo.no_default_features.then_some("--no-default-features"),
        ];
        features
            .flat_map(|feature| ["--features", feature])
            .chain(switches.into_iter().flatten())
            .map(str::to_owned)
            .collect()
    }
}

impl Selection {
    pub fn is_nextest(&self) -> bool {
        self.0.nextest.is_some()
    }

    /// Empty for all the tests.
    pub fn targets(&self) -> &[String] {
        &self.0.targets
    }

    /// The arguments of `cargo build`.
    pub fn package_args(&self) -> Vec<String> {
        self.with_profile("--profile")
    }

    /// Cargo's arguments to build the tests of these targets.
    pub fn build_args(&self, targets: &[String]) -> Vec<String> {
        let command = ["test", "--no-run"].map(str::to_owned);
        [&command[..], &self.package_args(), targets].concat()
    }

    /// Cargo's arguments to run the tests. `flags` are known to both runners.
    pub fn run_args(&self, targets: &[String], flags: &[&str]) -> Vec<String> {
        let (command, build): (&[_], _) = match &self.0.nextest {
            Some(own) => (
                &["nextest", "run", "--no-tests=pass"],
                [self.with_profile("--cargo-profile"), own.clone()].concat(),
            ),
            None => (&["test"], self.package_args()),
        };
        let mut args = Vec::from_iter(command.iter().chain(flags).map(|&it| it.to_owned()));
        args.extend([&build[..], targets].concat());
        if !self.0.harness.is_empty() {
            args.push("--".to_owned());
            args.extend(self.0.harness.iter().cloned());
        }
        args
    }

    /// As a user would type it.
    pub fn command(&self) -> String {
        let args = self.run_args(self.targets(), &[]);
        let typed = args.iter().filter(|arg| *arg != "--no-tests=pass");
        let without_versions = typed.map(|arg| arg.split('@').next().unwrap_or(arg));
        quoted(["cargo"].into_iter().chain(without_versions))
    }

    fn with_profile(&self, flag: &str) -> Vec<String> {
        let profile = self.0.profile.iter();
        let profile = profile.flat_map(|name| [flag.to_owned(), name.clone()]);
        self.0.build.iter().cloned().chain(profile).collect()
    }
}

fn has_feature(member: &Package, feature: &str) -> bool {
    match feature.split_once('/') {
        Some((package, _)) => {
            let mut dependencies = member.dependencies.iter();
            member.name == package
                || dependencies.any(|it| it.rename.as_ref().unwrap_or(&it.name) == package)
        }
        None => member.features.contains_key(feature),
    }
}

/// The targets whose root files `--tests` covers.
fn targets_under(members: &[&Package], settings: &Settings) -> Vec<String> {
    let paths = settings
        .testing
        .tests
        .iter()
        .map(|it| settings.project.join(it));
    let paths: Vec<_> = paths.collect();
    let is_covered = |path: &Path| paths.iter().any(|wanted| path.starts_with(wanted));
    if members.iter().all(|member| is_covered(folder_of(member))) {
        return Vec::new();
    }
    let targets = members.iter().flat_map(|member| &member.targets);
    let covered = targets.filter(|it| it.test && is_covered(it.src_path.as_std_path()));
    covered
        .map(flag_of)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

/// The flag that has cargo test this target alone.
pub fn flag_of(target: &Target) -> String {
    match target {
        _ if target.is_test() => format!("--test={}", target.name),
        _ if target.is_bin() => format!("--bin={}", target.name),
        _ if target.is_example() => format!("--example={}", target.name),
        _ if target.is_bench() => format!("--bench={}", target.name),
        _ => "--lib".to_owned(),
    }
}
