//! Reads from the arguments for cargo and rustc which code a build leaves out.

use std::collections::BTreeSet;

use crate::settings::Options;

/// Each takes a value, and can turn a `cfg` on or off.
const CFG_OPTIONS: &[&str] = &[
    "--cargo-profile",
    "--cfg",
    "--config",
    "--profile",
    "--target",
];

#[derive(Default)]
struct Build<'a> {
    features: BTreeSet<&'a str>,
    all_features: bool,
    no_default_features: bool,
    /// Options with their values. Any difference in them may leave code out.
    switches: BTreeSet<(&'a str, &'a str)>,
}

/// Whether the arguments of one key may compile less than they did.
pub fn builds_less(before: &Options, after: &Options, args: fn(&Options) -> Vec<String>) -> bool {
    let (old, new) = (args(before), args(after));
    let (old, new) = (Build::of(&old), Build::of(&new));
    let has_fewer_features = old.all_features
        || !old.features.is_subset(&new.features)
        || (new.no_default_features && !old.no_default_features);
    let has_all_features = new.all_features || after.cargo.all_features;
    old.switches != new.switches || (has_fewer_features && !has_all_features)
}

pub fn cargo_args(options: &Options) -> Vec<String> {
    split(&options.cargo.cargo_arg.join(" "))
}

/// Those of any other program mean something else.
pub fn command_args(options: &Options) -> Vec<String> {
    let command = options.runner.test_command.as_deref();
    split(
        command
            .filter(|it| it.contains("cargo"))
            .unwrap_or_default(),
    )
}

pub fn rustc_args(options: &Options) -> Vec<String> {
    let variables = options.services.env.iter();
    let flags = variables.filter(|(name, _)| is_for_rustc(name));
    flags.flat_map(|(_, value)| split(value)).collect()
}

pub fn is_for_rustc(variable: &str) -> bool {
    variable.ends_with("RUSTFLAGS")
}

/// Looks inside quotes too, since a command may be wrapped in `sh -c`.
fn split(line: &str) -> Vec<String> {
    let words = line.split(|it: char| it.is_whitespace() || "'\"=,;".contains(it));
    words
        .filter(|it| !it.is_empty())
        .map(str::to_owned)
        .collect()
}

impl<'a> Build<'a> {
    fn of(args: &'a [String]) -> Self {
        let (mut build, mut option) = (Self::default(), "");
        for arg in args.iter().map(String::as_str) {
            match arg {
                "--all-features" => build.all_features = true,
                "--no-default-features" => build.no_default_features = true,
                "--release" | "-r" => _ = build.switches.insert(("--profile", "release")),
                _ if arg.starts_with("-F") && arg != "-F" => _ = build.features.insert(&arg[2..]),
                _ if arg.starts_with(['-', '&', '|']) => {}
                _ if option == "--features" || option.starts_with("-F") => {
                    build.features.insert(arg);
                }
                _ if CFG_OPTIONS.contains(&option) => _ = build.switches.insert((option, arg)),
                _ => {}
            }
            if arg.starts_with(['-', '&', '|']) {
                option = arg;
            }
        }
        build
    }
}
