//! Turns the configs of cargo-mutants, mutmut, Cosmic Ray and StrykerJS into fang's keys.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::lang::{LANGUAGES, ini_section, text_of};
use crate::model::Problem;
use crate::settings::{CONFIG_FILE, Config, Settings};

const CARGO_MUTANTS: &str = ".cargo/mutants.toml";
/// In fang these hold for every language of the project.
const FOR_ALL_LANGUAGES: &[&str] = &["paths", "test_arg", "test_command", "tests"];

/// Another tool's settings, by their keys.
type Keys = BTreeMap<String, Value>;
/// Gives fang's key and value for one of those keys, if it has a meaning here.
type Translate = fn(&str, &Keys, &Path) -> Option<(&'static str, Value)>;

pub struct ForeignConfig {
    pub tool: &'static str,
    /// Relative to the project folder.
    pub file: String,
    /// Each as its own key, fang's key and the value for that.
    pub carried: Vec<(String, &'static str, Value)>,
    /// The keys that have no meaning in fang.
    pub left: Vec<String>,
}

impl ForeignConfig {
    /// Those at the top of the project. A file that does not parse is its own tool's to judge.
    pub fn find(project: &Path) -> Vec<Self> {
        let read = |name: &str| Some(text_of(&fs::read(project.join(name)).ok()?).into_owned());
        let table = |name: &str, path: &[&str]| {
            let root: toml::Value = toml::from_str(&read(name)?).ok()?;
            let table = path.iter().try_fold(&root, |it, key| it.get(key))?;
            Some((name.to_owned(), serde_json::from_value(json!(table)).ok()?))
        };
        let in_setup = || {
            let keys = ini_section(&read("setup.cfg")?, "mutmut")?.into_iter();
            Some((
                "setup.cfg".to_owned(),
                keys.map(|(key, it)| (key, it.into())).collect(),
            ))
        };
        let names = fs::read_dir(project).into_iter().flatten().flatten();
        let mut names = Vec::from_iter(names.filter_map(|it| it.file_name().into_string().ok()));
        names.retain(|it| it.ends_with(".toml"));
        names.sort();
        let found: [(_, Option<(String, Keys)>, Translate); 4] = [
            ("stryker", stryker_keys(read), stryker),
            ("cargo-mutants", table(CARGO_MUTANTS, &[]), cargo_mutants),
            (
                "mutmut",
                table("pyproject.toml", &["tool", "mutmut"]).or_else(in_setup),
                mutmut,
            ),
            (
                "cosmic-ray",
                names.iter().find_map(|it| table(it, &["cosmic-ray"])),
                cosmic_ray,
            ),
        ];
        let config = |(tool, found, translate): (_, Option<(String, Keys)>, Translate)| {
            let (file, keys) = found?;
            Some(Self::of(tool, file, &keys, translate, project))
        };
        found.into_iter().filter_map(config).collect()
    }

    fn of(
        tool: &'static str,
        file: String,
        keys: &Keys,
        translate: Translate,
        project: &Path,
    ) -> Self {
        let has = |name: &&str| project.join(name).exists();
        let languages = LANGUAGES.iter().filter(|it| it.manifests().iter().any(has));
        let is_mixed = languages.count() > 1;
        let is_usable = |(key, value): &(&str, Value)| {
            let config = json!({*key: value}).to_string();
            Config::is_in(Path::new(CONFIG_FILE), config.as_bytes())
                && !(is_mixed && FOR_ALL_LANGUAGES.contains(key))
        };
        let (mut carried, mut left) = (Vec::new(), Vec::new());
        let says_something =
            |it: &Value| *it != json!([]) && *it != json!("") && *it != json!(false);
        for (key, _) in keys.iter().filter(|(_, it)| says_something(it)) {
            match translate(key, keys, project).filter(is_usable) {
                Some((own, value)) => carried.push((key.clone(), own, value)),
                None => left.push(key.clone()),
            }
        }
        Self {
            tool,
            file,
            carried,
            left,
        }
    }

    /// For a project that has settings for other tools and none for fang.
    pub fn unheeded(settings: &Settings) -> Vec<Problem> {
        if !settings.overrides.config.paths.is_empty() {
            return Vec::new();
        }
        let running = settings.testing.tool.and_then(|it| it.name());
        let found = Self::find(&settings.project).into_iter();
        let found = found.filter(|it| !it.carried.is_empty() && running != Some(it.tool));
        let warning = |it: Self| {
            let keys = Vec::from_iter(it.carried.iter().map(|(key, ..)| key.as_str())).join(", ");
            Problem {
                cause: format!(
                    "fang does not read {}, where {} has {keys}",
                    it.file, it.tool
                ),
                next_step: "Run `fang init` to carry those settings over.".to_owned(),
                output: None,
                lacks_tests: false,
            }
        };
        found.map(warning).collect()
    }
}

fn cargo_mutants(key: &str, keys: &Keys, project: &Path) -> Option<(&'static str, Value)> {
    let value = &keys[key];
    let same = [
        "all_features",
        "no_default_features",
        "profile",
        "skip_calls",
        "test_package",
    ];
    Some(match key {
        // Its globs are those of `.gitignore`, as fang's are.
        "exclude_globs" => ("exclude", value.clone()),
        "examine_globs" => ("paths", paths(&list(value), project)?),
        "features" => (
            "features",
            json!(Vec::from_iter(
                list(value)
                    .join(",")
                    .split([',', ' '])
                    .filter(|it| !it.is_empty())
            )),
        ),
        "additional_cargo_args" => ("cargo_arg", value.clone()),
        "additional_cargo_test_args" | "test_tool" | "test_workspace" => {
            let is_nextest = keys.get("test_tool").is_some_and(|it| it == "nextest");
            let mut words = vec!["cargo"];
            words.extend(if is_nextest {
                &["nextest", "run"][..]
            } else {
                &["test"]
            });
            // A test command selects its own packages, and only those that use a mutant's run for it.
            words.push("--workspace");
            let args = keys
                .get("additional_cargo_test_args")
                .map(list)
                .unwrap_or_default();
            words.extend(
                args.iter()
                    .map(String::as_str)
                    .filter(|it| *it != "--workspace"),
            );
            ("test_command", shlex::try_join(words).ok()?.into())
        }
        _ => (same.into_iter().find(|it| *it == key)?, value.clone()),
    })
}

fn mutmut(key: &str, keys: &Keys, project: &Path) -> Option<(&'static str, Value)> {
    let value = &keys[key];
    // Version 2 separates these by commas.
    let parts = || {
        Vec::from_iter(
            list(value)
                .join(",")
                .split(',')
                .map(|it| it.trim().to_owned()),
        )
    };
    Some(match key {
        "only_mutate" => ("paths", paths(&list(value), project)?),
        "paths_to_mutate" | "source_paths" if !keys.contains_key("only_mutate") => {
            ("paths", paths(&parts(), project)?)
        }
        "do_not_mutate" => (
            "exclude",
            list(value).iter().map(|it| from_fnmatch(it)).collect(),
        ),
        "paths_to_exclude" => ("exclude", parts().into()),
        "tests_dir" if !keys.contains_key("runner") => ("tests", paths(&parts(), project)?),
        "pytest_add_cli_args" | "pytest_add_cli_args_test_selection" => {
            ("test_arg", list(value).into())
        }
        "runner" => ("test_command", value.clone()),
        _ => return None,
    })
}

fn cosmic_ray(key: &str, keys: &Keys, project: &Path) -> Option<(&'static str, Value)> {
    let value = &keys[key];
    let from_top = |it: &String| format!("/{}", it.trim_start_matches("./"));
    Some(match key {
        "module-path" => ("paths", paths(&list(value), project)?),
        "excluded-modules" => ("exclude", list(value).iter().map(from_top).collect()),
        "test-command" => ("test_command", value.clone()),
        _ => return None,
    })
}

/// With `mutate` split into what it chooses and what it leaves out, and the one threshold that gates.
fn stryker_keys(read: impl Fn(&str) -> Option<String>) -> Option<(String, Keys)> {
    let stems = [
        "stryker.conf",
        "stryker.config",
        ".stryker.conf",
        ".stryker.config",
    ];
    let mut names = stems
        .iter()
        .flat_map(|stem| ["json", "js", "mjs", "cjs"].map(|it| format!("{stem}.{it}")));
    let (name, text) = names.find_map(|name| Some((name.clone(), read(&name)?)))?;
    // No code runs here, so a script counts only where it spells out one plain object.
    let mut starts = text
        .match_indices('{')
        .map(|it| it.0)
        .filter(|&it| !text[..it].ends_with("@type "));
    let object = |start| {
        jsonc_parser::parse_to_serde_value::<Keys>(
            text.get(start..=text.rfind('}')?)?,
            &Default::default(),
        )
        .ok()
    };
    let mut keys = starts
        .next()
        .and_then(object)
        .unwrap_or_else(|| Keys::from([("the script".to_owned(), json!(true))]));
    keys.retain(|key, _| !key.starts_with(['$', '_']));
    let globs = keys.remove("mutate").as_ref().map(list).unwrap_or_default();
    let (left_out, chosen): (Vec<_>, Vec<_>) = globs.iter().partition(|it| it.starts_with('!'));
    let gate = keys
        .get("thresholds")
        .map(|it| it["break"].clone())
        .filter(Value::is_number);
    let gate = gate.inspect(|_| drop(keys.remove("thresholds")));
    keys.extend([
        ("mutate".to_owned(), json!(chosen)),
        ("mutate's exclusions".to_owned(), json!(left_out)),
    ]);
    keys.extend(gate.map(|it| ("thresholds.break".to_owned(), it)));
    Some((name, keys))
}

fn stryker(key: &str, keys: &Keys, project: &Path) -> Option<(&'static str, Value)> {
    let value = &keys[key];
    let folder = |glob: &String| {
        glob.split_once("/**/*.")
            .filter(|it| !it.1.contains('/'))
            .map_or(&**glob, |it| it.0)
            .to_owned()
    };
    // A line of `.gitignore` has no alternatives and no ranges of lines.
    let pattern = |glob: &String| {
        (!glob.contains(['(', '{', ':']))
            .then(|| format!("/{}", glob[1..].trim_start_matches("./")))
    };
    Some(match key {
        "mutate" => (
            "paths",
            paths(&Vec::from_iter(list(value).iter().map(folder)), project)?,
        ),
        "mutate's exclusions" => (
            "exclude",
            list(value).iter().map(pattern).collect::<Option<_>>()?,
        ),
        "thresholds.break" => ("min_score", value.clone()),
        "commandRunner" => ("test_command", value.get("command")?.clone()),
        _ => return None,
    })
}

/// In `setup.cfg`, a list has an entry on each line.
fn list(value: &Value) -> Vec<String> {
    let entries = value
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str);
    let entries = entries.chain(value.as_str().into_iter().flat_map(str::lines));
    Vec::from_iter(
        entries
            .map(str::trim)
            .filter(|it| !it.is_empty())
            .map(str::to_owned),
    )
}

/// `None` unless each glob is a file or a whole folder of the project.
fn paths(globs: &[String], project: &Path) -> Option<Value> {
    let path = |glob: &String| {
        let ends = ["/**/*.rs", "/**/*.py", "/**", "/*", "/"];
        let path = ends
            .iter()
            .find_map(|it| glob.strip_suffix(it))
            .unwrap_or(glob);
        let is_inside = !path.starts_with('/') && !path.contains("..");
        (is_inside && project.join(path).exists()).then(|| path.to_owned())
    };
    globs.iter().map(path).collect()
}

/// There a `*` matches slashes too.
fn from_fnmatch(pattern: &str) -> String {
    let part = |part: &str| match part {
        "*" | "**" => "**".to_owned(),
        _ if part.starts_with('*') => format!("**/{part}"),
        _ => part.to_owned(),
    };
    format!(
        "/{}",
        Vec::from_iter(pattern.split('/').map(part)).join("/")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(files: &[(&str, &str)], carried: Value, left: &[&str]) {
        let project = tempfile::tempdir().unwrap();
        for (path, text) in files.iter().chain(&[("src/a", ""), ("tests/a", "")]) {
            let path = project.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let found = ForeignConfig::find(project.path()).remove(0);
        let keys = found
            .carried
            .into_iter()
            .map(|(_, key, value)| (key, value));
        assert_eq!(Value::from_iter(keys), carried);
        assert_eq!(found.left, left);
    }

    #[test]
    fn cargo_mutants_keeps_its_scope_features_and_runner() {
        let config = "exclude_globs = ['gen.rs']\nexamine_globs = ['src/**/*.rs']\nfeatures = ['a b']\n\
            test_tool = 'nextest'\nadditional_cargo_test_args = ['--all-targets']\n\
            exclude_re = ['fmt']\ncap_lints = false\nprofile = 3";
        let carried = json!({"exclude": ["gen.rs"], "paths": ["src"], "features": ["a", "b"],
            "test_command": "cargo nextest run --workspace --all-targets"});
        check(
            &[(CARGO_MUTANTS, config)],
            carried,
            &["exclude_re", "profile"],
        );
    }

    #[test]
    fn mutmut_is_read_from_either_file() {
        let carried = json!({"paths": ["src"], "exclude": ["/**/gen/**", "/src/**/*_pb2.py"], "tests": ["tests"]});
        let toml = "[tool.mutmut]\nsource_paths = ['src/']\ntests_dir = ['tests']\n\
            do_not_mutate = ['*/gen/*', 'src/*_pb2.py']\nmax_stack_depth = 8";
        let ini = "[mutmut]\npaths_to_mutate=src/\ntests_dir=tests/\n\
            do_not_mutate=\n  */gen/*\n  src/*_pb2.py\nmax_stack_depth=8";
        for file in [("pyproject.toml", toml), ("setup.cfg", ini)] {
            check(&[file], carried.clone(), &["max_stack_depth"]);
        }
    }

    #[test]
    fn one_languages_command_and_paths_do_not_serve_a_project_with_two() {
        let config = "[cosmic-ray]\nmodule-path = 'src'\ntest-command = 'pytest -x'\n\
            excluded-modules = ['src/old.py']\ntimeout = 10.0";
        let files = [("cr.toml", config), ("setup.py", ""), ("Cargo.toml", "")];
        let carried =
            json!({"paths": ["src"], "exclude": ["/src/old.py"], "test_command": "pytest -x"});
        check(&files[..2], carried, &["timeout"]);
        let left = ["module-path", "test-command", "timeout"];
        check(&files, json!({"exclude": ["/src/old.py"]}), &left);
    }
}
