//! Config files as people write and save them.

use std::time::Duration;

use super::*;
use crate::model::{Error, Operator};

fn read(bytes: impl AsRef<[u8]>) -> Options {
    let config = Config::parse(&[(Path::new(CONFIG_FILE), bytes)]);
    config.unwrap().options
}

#[track_caller]
fn check_error(bytes: impl AsRef<[u8]>, expected: &str) {
    let config = Config::parse(&[(Path::new(CONFIG_FILE), bytes)]);
    let Err(Error::Problem(problem)) = config else {
        panic!("accepted: {config:?}");
    };
    let message = format!("{}. {}", problem.cause, problem.next_step);
    assert!(message.contains(expected), "{message}");
}

#[test]
fn keys_are_flags_in_snake_case() {
    let options = read(
        r#"{"$schema": "x", "version": 1, "min_score": 72.5, "budget": "5m", "timeout": 1.5,
            "no_cache": true, "advisory": false, "sample": null, "test_command": "--odd = x",
            "operators": ["call", "boolean,return"]}"#,
    );
    assert_eq!(options.gate.min_score, Some(72.5));
    assert_eq!(options.amount.budget, Some(Duration::from_secs(300)));
    assert_eq!(options.running.timeout, Some(Duration::from_millis(1500)));
    assert!(options.running.no_cache && !options.gate.advisory);
    assert_eq!(options.amount.sample, None);
    assert_eq!(options.runner.test_command.unwrap(), "--odd = x");
    let operators = [Operator::Call, Operator::Boolean, Operator::Return];
    assert_eq!(options.filters.operators, operators);
}

#[test]
fn a_list_key_takes_a_single_string() {
    assert_eq!(
        read(r#"{"exclude": "*.{a,b}"}"#).filters.exclude,
        ["*.{a,b}"]
    );
}

#[test]
fn variables_may_be_an_object_of_strings() {
    let variables = read(r#"{"env": {"URL": "a=b", "PORT": 80}}"#).services.env;
    let expected = [("URL", "a=b"), ("PORT", "80")].map(|(k, v)| (k.to_owned(), v.to_owned()));
    assert_eq!(variables, expected);
    for wrong in [r#"{"A": null}"#, r#"{"A": "\u0000"}"#, r#"{"A=B": ""}"#] {
        check_error(format!(r#"{{"env": {wrong}}}"#), "the variable `A");
    }
}

#[test]
fn a_whole_number_may_have_a_point() {
    assert_eq!(
        read(r#"{"version": 1.0, "jobs": 20.00}"#).running.jobs,
        Some(20)
    );
    check_error(r#"{"jobs": 2.05}"#, "expected a whole number");
}

#[test]
fn stray_spaces_are_dropped_or_named() {
    let options = read(r#"{"skip_calls": " audit.*, trace "}"#);
    assert_eq!(options.filters.skip_calls, ["audit.*", "trace"]);
    check_error("{\"test_command\": \"pytest\u{a0}-x\"}", "no-break space");
}

#[test]
fn every_way_of_saving_gives_the_same_settings() {
    let text = "{\n  // Café\n  \"exclude\": [\"é\",], /* done */\n}\n";
    let utf16 = |mark: &str, order: fn(u16) -> [u8; 2]| -> Vec<u8> {
        let units = mark.encode_utf16().chain(text.encode_utf16());
        units.flat_map(order).collect()
    };
    for bytes in [
        text.as_bytes().to_vec(),
        format!("\u{feff}{text}").into_bytes(),
        text.replace('\n', "\r\n").into_bytes(),
        text.replace('\n', "\r").into_bytes(),
        utf16("\u{feff}", u16::to_le_bytes),
        utf16("\u{feff}", u16::to_be_bytes),
    ] {
        assert_eq!(read(bytes).filters.exclude, ["é"]);
    }
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        check_error(utf16("", order), "nor UTF-16 with a byte order mark");
    }
}

#[test]
fn an_empty_file_sets_nothing() {
    for text in ["", " \n", "\u{feff}", "// later\n", "{}"] {
        assert_eq!(
            format!("{:?}", read(text)),
            format!("{:?}", Options::default())
        );
    }
}

#[test]
fn an_unknown_key_names_the_nearest() {
    check_error(
        "{\n  \"min_scor\": 1}",
        ".fang.json:2:3: unknown key `min_scor`",
    );
    for key in ["min_scor", "minScore", "--min-score"] {
        check_error(format!(r#"{{"{key}": 1}}"#), "nearest key is `min_score`");
    }
    check_error(r#"{"project": "."}"#, "only as a flag");
}

#[test]
fn a_repeated_or_contradicted_key_is_refused() {
    check_error(r#"{"jobs": 1, "jobs": 2}"#, "1:13: duplicate key `jobs`");
    check_error(r#"{"quiet": true, "verbose": true}"#, "cannot be used with");
}

#[test]
fn a_wrong_type_says_what_was_expected() {
    check_error(
        r#"{"jobs": "4"}"#,
        r#"1:10: `jobs` cannot be "4": expected a number"#,
    );
    check_error(r#"{"all": "yes"}"#, "expected true or false");
    check_error(r#"{"diff": ["a"]}"#, "cannot be a list: expected a string.");
    check_error(r#"{"paths": ["é", 3]}"#, "1:17: `paths` cannot be 3");
    check_error("[1]", "expected an object, found a list");
}

#[test]
fn a_value_out_of_range_says_what_was_expected() {
    check_error(r#"{"jobs": 0}"#, "from 1 to 1024");
    check_error(r#"{"min_score": 101}"#, "1:15: `min_score` cannot be 101");
    check_error(r#"{"budget": -5}"#, "above zero");
    check_error(r#"{"engine": "fast"}"#, "one of auto, plain");
    check_error(r#"{"python": ""}"#, "expected a path");
}

#[test]
fn a_newer_version_is_reported_before_its_unknown_keys() {
    check_error(r#"{"novel": 1, "version": 2}"#, "version 2 is newer");
    check_error(r#"{"version": "one"}"#, "`version` cannot be");
}

#[test]
fn broken_text_is_located() {
    check_error("{\r\n\"jobs\": 1\r\n\"seed\": 2}", "invalid JSON");
    check_error(r#"{"min_score": NaN}"#, ".fang.json:1:15: invalid JSON");
    check_error("[".repeat(100_000), "invalid JSON");
    check_error(b"{\"diff\": \"caf\xE9\"}", "Save it as UTF-8");
}

fn load(files: &[(&str, &str)]) -> Result<Config> {
    let root = tempfile::TempDir::new().unwrap();
    for (name, text) in files {
        fs::write(root.path().join(name), text).unwrap();
    }
    Config::load(&Folders::new(Path::new("."), root.path()).unwrap(), None)
}

#[test]
fn each_key_comes_from_the_first_file_or_table_that_sets_it() {
    let cargo = "[workspace.metadata.fang]\nseed = 9\njobs = 1_0\n[package.metadata.fang]\nseed = 3\nsample = 9";
    let config = load(&[
        (
            CONFIG_FILE,
            r#"{"min_score": 70, "advisory": false, "sample": null}"#,
        ),
        (
            "pyproject.toml",
            "[tool.fang]\nmin-score = 9\nadvisory = true\nsample = 2\nexclude = ['a']",
        ),
        ("Cargo.toml", cargo),
    ]);
    let Options {
        gate,
        amount,
        running,
        filters,
        ..
    } = config.unwrap().options;
    assert_eq!((gate.min_score, gate.advisory), (Some(70.0), false));
    assert_eq!(
        (amount.sample, amount.seed, running.jobs),
        (Some(2), Some(3), Some(10))
    );
    assert_eq!(filters.exclude, ["a"]);
}

#[test]
fn a_mistake_in_a_manifest_is_located_unless_it_is_none_of_fangs() {
    for (text, expected) in [
        (
            "[tool.fang]\nmin_scor = 1",
            "pyproject.toml:2:1: unknown key `min_scor`",
        ),
        (
            "[tool.fang]\njobs = '2'",
            "pyproject.toml:2:8: `jobs` cannot be '2'",
        ),
        (
            "[tool.fang]\nno-cache = true\nno_cache = true",
            "duplicate key `no_cache`",
        ),
        ("[tool.fang]\njobs =", "invalid TOML"),
        ("tool.fang = 1", "expected an object, found 1"),
    ] {
        let error = load(&[("pyproject.toml", text)]).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    for text in ["[broken", "[project]\nname = 'fang'"] {
        assert!(load(&[("pyproject.toml", text)]).unwrap().paths.is_empty());
    }
}
