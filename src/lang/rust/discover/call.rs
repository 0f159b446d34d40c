//! Reads a `--test-command`, to see whether it is a call of `cargo test` or nextest.

use crate::lang::command_line;

/// Flags that end in `=` take a value.
const BUILD_FLAGS: &[&str] = &[
    "--all",
    "--all-features",
    "--exclude=",
    "--features=",
    "--frozen",
    "--locked",
    "--no-default-features",
    "--offline",
    "--package=",
    "--release",
    "--workspace",
    "-F=",
    "-p=",
    "-r",
];
const TARGET_FLAGS: &[&str] = &[
    "--all-targets",
    "--bench=",
    "--benches",
    "--bin=",
    "--bins",
    "--example=",
    "--examples",
    "--lib",
    "--test=",
    "--tests",
];
const NEXTEST_FLAGS: &[&str] = &[
    "--config-file=",
    "--filter-expr=",
    "--filterset=",
    "--ignore-default-filter",
    "--profile=",
    "--run-ignored=",
    "-E=",
    "-P=",
];
/// These flags change what is printed or how soon a run ends, and no verdict.
const IDLE_FLAGS: &[&str] = &[
    "--color=",
    "--fail-fast",
    "--failure-output=",
    "--final-status-level=",
    "--format=",
    "--jobs=",
    "--no-capture",
    "--no-fail-fast",
    "--no-tests=",
    "--nocapture",
    "--quiet",
    "--retries=",
    "--show-output",
    "--status-level=",
    "--success-output=",
    "--verbose",
    "-j=",
    "-q",
    "-v",
    "-vv",
];

/// With these, cargo does not print what fang reads.
pub const OUTPUT_FLAGS: &[&str] = &["--color=", "--quiet", "--verbose", "-q", "-v", "-vv"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Call {
    /// Packages and features.
    pub build: Vec<String>,
    pub profile: Option<String>,
    pub targets: Vec<String>,
    /// Nextest's own arguments, if it runs the tests.
    pub nextest: Option<Vec<String>>,
    /// Filters, and whatever else the test programs get.
    pub harness: Vec<String>,
}

/// `None` for anything that fang does not know the effect of.
pub fn parse(line: &str) -> Option<Call> {
    let words = command_line::words(line)?;
    let words = Vec::from_iter(words.iter().map(String::as_str));
    let mut call = Call::default();
    let (mut rest, profile_flag) = match words.as_slice() {
        ["cargo", "test" | "t", rest @ ..] => (rest, "--profile="),
        ["cargo", "nextest", "run" | "r", rest @ ..] => {
            call.nextest = Some(Vec::new());
            (rest, "--cargo-profile=")
        }
        _ => return None,
    };
    while let [word, after @ ..] = rest {
        if *word == "--" {
            call.harness.extend(without_idle_flags(after));
            break;
        } else if !word.starts_with('-') {
            call.harness.push((*word).to_owned());
            rest = after;
        } else if let Some(flag) = take(&mut rest, &[profile_flag]) {
            call.profile = flag.last()?.rsplit('=').next().map(str::to_owned);
        } else if let Some(flag) = take(&mut rest, BUILD_FLAGS) {
            call.build.extend(flag);
        } else if let Some(flag) = take(&mut rest, TARGET_FLAGS) {
            call.targets.extend(flag);
        } else if take(&mut rest, IDLE_FLAGS).is_none() {
            call.nextest
                .as_mut()?
                .extend(take(&mut rest, NEXTEST_FLAGS)?);
        }
    }
    Some(call)
}

/// Fang reads the harness's usual output.
pub fn without_idle_flags(words: &[&str]) -> Vec<String> {
    without(words, IDLE_FLAGS)
}

pub fn without(mut words: &[&str], flags: &[&str]) -> Vec<String> {
    let mut kept = Vec::new();
    while let [word, after @ ..] = words {
        if take(&mut words, flags).is_none() {
            kept.push((*word).to_owned());
            words = after;
        }
    }
    kept
}

/// Takes one of `flags` off the front, with its value.
fn take(words: &mut &[&str], flags: &[&str]) -> Option<Vec<String>> {
    let first = *words.first()?;
    let length = flags.iter().find_map(|flag| match flag.strip_suffix('=') {
        Some(name) if name == first => Some(2),
        Some(_) => first.starts_with(flag).then_some(1),
        None => (*flag == first).then_some(1),
    })?;
    let taken = words.split_off(..length)?;
    Some(taken.iter().map(|&word| word.to_owned()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split_whitespace().map(str::to_owned).collect()
    }

    #[test]
    fn each_argument_goes_where_it_has_its_effect() {
        let line =
            "cargo test -q -p a --features=x --profile ci --lib parse -- --nocapture --ignored";
        let expected = Call {
            build: words("-p a --features=x"),
            profile: Some("ci".into()),
            targets: words("--lib"),
            nextest: None,
            harness: words("parse --ignored"),
        };
        assert_eq!(parse(line), Some(expected));
    }

    #[test]
    fn nextest_has_a_profile_of_its_own() {
        let call = parse("cargo nextest run --profile ci --cargo-profile=quick -E all").unwrap();
        assert_eq!(call.nextest, Some(words("--profile ci -E all")));
        assert_eq!(call.profile.as_deref(), Some("quick"));
    }

    #[test]
    fn anything_else_is_left_to_the_shell() {
        for line in [
            "cargo test && cargo clippy",
            "cargo +nightly test",
            "cargo test --target wasm32-wasip1",
            "cargo test -E all",
            "cargo test -p",
            "A=1 cargo test",
        ] {
            assert_eq!(parse(line), None, "{line}");
        }
    }
}
