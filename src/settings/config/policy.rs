//! For each key: whether it decides what passes, and which change of it lets more pass.

use std::path::Path;

pub use super::build::is_for_rustc;
use super::build::{builds_less, cargo_args, command_args, rustc_args};
use crate::model::CriticalPath;
use crate::settings::Options;
use crate::settings::resolve::{DEFAULT_COMPARE_SAMPLE, DEFAULT_MAX_MEMORY};

/// Whether going from the first options to the second can turn a failed gate into a passed one.
type Loosens = fn(&Options, &Options) -> bool;

/// `--base-config` takes these from the base.
#[rustfmt::skip]
const GATE_AND_SCOPE: &[(&str, Loosens)] = &[
    ("diff", |a, b| a.scope.diff != b.scope.diff),
    ("staged", |_, b| b.scope.staged),
    ("diff_file", |_, b| b.scope.diff_file.is_some()),
    ("all", |_, b| !b.scope.all),
    ("paths", |a, b| narrows(&a.scope.paths, &b.scope.paths, |a, b| lies_in(a, b))),
    ("region", |a, b| narrows(&a.scope.region, &b.scope.region, PartialEq::eq)),
    ("mutant", |_, b| !b.scope.mutant.is_empty()),
    ("survivors", |_, b| b.scope.survivors),
    ("exclude", |a, b| excludes_more(&a.filters.exclude, &b.filters.exclude)),
    ("operators", |a, b| narrows(&a.filters.operators, &b.filters.operators, PartialEq::eq)),
    ("lines", |a, b| narrows(&a.filters.lines, &b.filters.lines, PartialEq::eq)),
    // Turned on, it pads the score with code that is tested already.
    ("by_lines", |_, _| true),
    // Turned on, it pads the score with edits that break the tests themselves.
    ("mutate_tests", |_, _| true),
    ("no_filter", |a, b| gains(&b.filters.no_filter, &a.filters.no_filter)),
    ("skip_calls", |a, b| gains(&a.filters.skip_calls, &b.filters.skip_calls)),
    ("skip_keywords", |a, b| gains(&a.filters.skip_keywords, &b.filters.skip_keywords)),
    ("sample", |a, b| caps_lower(a.amount.sample, b.amount.sample)),
    ("compare_sample", |a, b| compare_sample(b) < compare_sample(a)),
    ("seed", |a, b| a.amount.seed.unwrap_or(0) != b.amount.seed.unwrap_or(0)),
    ("budget", |a, b| caps_lower(a.amount.budget, b.amount.budget)),
    ("shard", |_, b| b.amount.shard.is_some()),
    ("tool", |a, _| a.runner.tool.is_some()),
    // A mutant that runs out of time or memory counts as detected.
    ("timeout", |a, b| caps_lower(a.running.timeout, b.running.timeout)),
    ("max_memory", |a, b| caps_lower(memory_cap(a), memory_cap(b))),
    ("no_confirm", |_, b| b.running.no_confirm),
    ("allow_write", |a, b| gains(&a.disk.allow_write, &b.disk.allow_write)),
    ("package", |a, b| narrows(&a.cargo.package, &b.cargo.package, PartialEq::eq)),
    ("min_score", |a, b| b.gate.min_score < a.gate.min_score),
    ("target_score", |_, _| false),
    ("critical_path", |a, b| demands_less(&a.gate.critical_path, &b.gate.critical_path)),
    ("max_survivors", |a, b| caps_lower(b.gate.max_survivors, a.gate.max_survivors)),
    ("max_untested_changes", |a, b| caps_lower(b.gate.max_untested_changes, a.gate.max_untested_changes)),
    ("min_mutants", |a, b| b.gate.min_mutants.unwrap_or(0) > a.gate.min_mutants.unwrap_or(0)),
    ("advisory", |_, b| b.gate.advisory),
];

/// These must fit the change's code, so they come from it. Yet they can take code out of the
/// score: as not compiled, or as a test.
#[rustfmt::skip]
const LEAVING_CODE_OUT: &[(&str, Loosens)] = &[
    ("features", |a, b| !b.cargo.all_features && gains(&features(b), &features(a))),
    ("all_features", |_, b| !b.cargo.all_features),
    ("no_default_features", |_, b| b.cargo.no_default_features && !b.cargo.all_features),
    ("cargo_arg", |a, b| builds_less(a, b, cargo_args)),
    ("test_command", |a, b| builds_less(a, b, command_args)),
    ("env", |a, b| builds_less(a, b, rustc_args)),
    // A profile decides on `debug_assertions`.
    ("profile", |_, _| true),
    ("tests", |a, b| gains(&a.runner.tests, &b.runner.tests)),
];

pub fn is_gate_or_scope(key: &str) -> bool {
    GATE_AND_SCOPE.iter().any(|(known, _)| *known == key)
}

/// For a key whose value differs between the two.
pub fn loosens(key: &str, before: &Options, after: &Options) -> bool {
    let mut rules = GATE_AND_SCOPE.iter().chain(LEAVING_CODE_OUT);
    rules.any(|(known, loosens)| *known == key && loosens(before, after))
}

fn gains<T: PartialEq>(before: &[T], after: &[T]) -> bool {
    after.iter().any(|value| !before.contains(value))
}

/// For a list that stands for everything while it is empty.
fn narrows<T>(before: &[T], after: &[T], is_within: fn(&T, &T) -> bool) -> bool {
    let is_kept = |old| after.iter().any(|new| is_within(old, new));
    !after.is_empty() && (before.is_empty() || !before.iter().all(is_kept))
}

fn lies_in(path: &str, folder: &str) -> bool {
    Path::new(".")
        .join(path)
        .starts_with(Path::new(".").join(folder))
}

/// `None` is no cap.
fn caps_lower<T: PartialOrd>(before: Option<T>, after: Option<T>) -> bool {
    after.is_some_and(|after| before.is_none_or(|before| after < before))
}

fn compare_sample(options: &Options) -> usize {
    (options.amount.compare_sample).unwrap_or(DEFAULT_COMPARE_SAMPLE)
}

fn memory_cap(options: &Options) -> Option<u64> {
    Some(options.running.max_memory.unwrap_or(DEFAULT_MAX_MEMORY).0).filter(|&cap| cap > 0)
}

/// A glob that starts with `!` takes files back in, unless a later one matches them.
fn excludes_more(before: &[String], after: &[String]) -> bool {
    let takes_back = |glob: &String| glob.starts_with('!');
    let is_new = |glob: &String| !takes_back(glob) && !before.contains(glob);
    let is_weakened = |(index, glob): (usize, &String)| {
        let place = after.iter().rposition(|it| it == glob);
        let overrides = |it: &String| !takes_back(it) && !before[index..].contains(it);
        takes_back(glob) && place.is_none_or(|place| after[place..].iter().any(overrides))
    };
    after.iter().any(is_new) || (!after.is_empty() && before.iter().enumerate().any(is_weakened))
}

fn demands_less(before: &[CriticalPath], after: &[CriticalPath]) -> bool {
    let is_kept = |old: &CriticalPath| {
        let mut binding = after.iter().filter(|new| !new.warn_only);
        binding.any(|new| new.glob == old.glob && new.min_score >= old.min_score)
    };
    !before.iter().filter(|old| !old.warn_only).all(is_kept)
}

fn features(options: &Options) -> Vec<&str> {
    let lists = options.cargo.features.iter();
    let names = lists.flat_map(|list| list.split([',', ' ']));
    names.filter(|name| !name.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Config;
    use crate::settings::config::keys;

    /// A new option fails this until somebody decides where it belongs.
    #[test]
    fn every_other_key_says_how_tests_run_or_where_results_go() {
        let command = keys::command();
        let all = command.get_arguments().map(|it| it.get_id().as_str());
        let (gating, others): (Vec<_>, Vec<_>) = all.partition(|key| is_gate_or_scope(key));
        assert_eq!(gating.len(), GATE_AND_SCOPE.len());
        assert_eq!(
            others.join(" "),
            "tests test_command working_dir skip_test test_arg python engine jobs baseline_timeout \
             no_cache clear_cache cache_env env worker_setup worker_teardown work_dir copy_exclude \
             features all_features no_default_features test_package profile cargo_arg no_doctests \
             json no_color ascii json_out report no_report open badge markdown survivors_json \
             stryker_json sarif github_annotations limit quiet verbose"
        );
    }

    fn options(key: &str, value: &str) -> Options {
        let text = format!(r#"{{"{key}": {value}}}"#);
        Config::parse(&[(Path::new("a.json"), text)])
            .unwrap()
            .options
    }

    #[test]
    fn a_build_setting_counts_only_if_it_bears_on_a_cfg() {
        for (key, value, counts) in [
            ("cargo_arg", r#""--release""#, true),
            ("cargo_arg", r#"["--target", "wasm32-wasip1"]"#, true),
            ("cargo_arg", r#""--target-dir=out""#, false),
            ("test_command", r#""RUSTFLAGS='--cfg x' cargo test""#, true),
            ("test_command", r#""cargo nextest run --locked""#, false),
            ("test_command", r#""pytest -r a --profile x""#, false),
            ("env", r#""RUSTFLAGS=--cfg=x""#, true),
            ("env", r#"["RUSTFLAGS=-Dwarnings", "A=--cfg=x"]"#, false),
        ] {
            let (before, after) = (Options::default(), options(key, value));
            assert_eq!(loosens(key, &before, &after), counts, "{value}");
        }
    }

    #[test]
    fn a_key_loosens_in_one_direction_only() {
        for (key, strict, loose) in [
            ("staged", "false", "true"),
            ("diff_file", "null", r#""a.patch""#),
            ("all", "true", "false"),
            ("paths", "null", r#""src""#),
            ("paths", r#""./src/""#, r#""src/a""#),
            ("paths", r#"".""#, r#""src""#),
            ("region", "null", r#""a.py:1-2""#),
            ("mutant", "null", r#""3f""#),
            ("survivors", "false", "true"),
            ("exclude", r#"["a"]"#, r#"["a", "b"]"#),
            ("exclude", "null", r#"["a", "!a/b"]"#),
            ("exclude", r#"["*.py", "!b.py"]"#, r#"["*.py"]"#),
            ("exclude", r#"["*.py", "!b.py"]"#, r#"["!b.py", "*.py"]"#),
            ("operators", r#""call,body""#, r#"["body"]"#),
            ("lines", "null", "3"),
            ("no_filter", r#""logging""#, "null"),
            ("skip_calls", "null", r#""*""#),
            ("skip_keywords", "null", r#""key""#),
            ("sample", "9", "8"),
            ("compare_sample", "null", "0"),
            ("max_untested_changes", "0", "null"),
            ("budget", "null", r#""1m""#),
            ("shard", "null", r#""1/9""#),
            ("tool", r#""auto""#, "null"),
            ("timeout", r#""1m""#, "5"),
            ("max_memory", "null", r#""1G""#),
            ("max_memory", "0", "null"),
            ("no_confirm", "false", "true"),
            ("allow_write", "null", r#""~/""#),
            ("package", r#"["a", "b"]"#, r#""a""#),
            ("min_score", "80", "79.5"),
            ("min_score", "80", "null"),
            ("critical_path", r#""a=90""#, r#""a=80""#),
            ("critical_path", r#""a=90""#, r#""a=90:warn""#),
            ("max_survivors", "1", "2"),
            ("max_survivors", "1", "null"),
            ("min_mutants", "null", "5"),
            ("advisory", "false", "true"),
            ("features", r#""a,b""#, r#"["a"]"#),
            ("all_features", "true", "null"),
            ("no_default_features", "null", "true"),
            ("cargo_arg", r#""--locked""#, r#""--no-default-features""#),
            ("cargo_arg", r#"["-F", "a,b"]"#, r#""--features=a""#),
            ("cargo_arg", r#""--all-features""#, r#""-Fa""#),
            (
                "test_command",
                "null",
                r#""cargo test --no-default-features""#,
            ),
            (
                "test_command",
                r#""cargo t --features 'a b'""#,
                r#""cargo t -F b""#,
            ),
        ] {
            let case = format!("{key}: {strict} and {loose}");
            let (strict, loose) = (options(key, strict), options(key, loose));
            assert!(loosens(key, &strict, &loose), "{case}");
            assert!(!loosens(key, &loose, &strict), "{case}");
        }
    }
}
