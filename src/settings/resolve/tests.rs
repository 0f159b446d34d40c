//! Flags and config together, in a project whose `docs` folder is the current one.

use std::fs;

use clap::{Args, Command, FromArgMatches};
use tempfile::TempDir;

use super::*;
use crate::settings::{Format, Verbosity};

struct Project {
    folders: Folders,
    root: TempDir,
}

impl Project {
    fn new() -> Self {
        let root = TempDir::new().unwrap();
        for file in [
            "shop/src/a.py",
            "shop/src/b.py",
            "shop/docs/conf.py",
            "other/c.py",
        ] {
            let file = root.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        let folders = Folders::new(Path::new(".."), &root.path().join("shop/docs")).unwrap();
        Self { folders, root }
    }

    fn resolve(&self, flags: &str, config: &str) -> Result<(Settings, Presentation)> {
        let command = Options::augment_args(Command::new("fang")).no_binary_name(true);
        let matches = command.try_get_matches_from(shlex::split(flags).unwrap());
        let flags = Options::from_arg_matches(&matches.unwrap()).unwrap();
        let config = Config::parse(&[(Path::new("config"), config.as_bytes())])?;
        resolve(&flags, &config, &self.folders)
    }

    fn settings(&self, flags: &str, config: &str) -> Settings {
        self.resolve(flags, config).unwrap().0
    }

    #[track_caller]
    fn check_error(&self, flags: &str, config: &str, expected: &str) {
        let message = self.resolve(flags, config).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[track_caller]
fn check_changes(flags: &str, config: &str, expected: &[Changes]) {
    assert_eq!(
        Project::new().settings(flags, config).scope.changes,
        expected
    );
}

#[test]
fn defaults_confirm_cache_and_cap_memory() {
    let settings = Project::new().settings("", "");
    assert!(settings.testing.confirm && settings.cache.enabled && settings.testing.jobs >= 1);
    assert_eq!(settings.testing.max_memory, Some(4 << 30));
    let uncapped = Project::new().settings("--max-memory 0", r#"{"max_memory": "1G"}"#);
    assert_eq!(uncapped.testing.max_memory, None);
}

#[test]
fn flags_win_and_the_config_fills_in() {
    let config =
        r#"{"min_score": 60, "seed": 7, "exclude": ["a"], "quiet": true, "features": "x y,z"}"#;
    let flags = "--min-score 80 --exclude b --verbose";
    let (settings, presentation) = Project::new().resolve(flags, config).unwrap();
    assert_eq!(
        (settings.gates.min_score, settings.amount.seed),
        (Some(80.0), 7)
    );
    assert_eq!(settings.scope.exclude, ["b"]);
    assert_eq!(settings.cargo.features, ["x", "y", "z"]);
    assert_eq!(presentation.verbosity, Verbosity::Verbose);
}

#[test]
fn filters_and_config_paths_only_narrow_the_default_scope() {
    check_changes("", "", &[Changes::SinceDefaultBranch]);
    check_changes(
        "--exclude x",
        r#"{"paths": "src"}"#,
        &[Changes::SinceDefaultBranch],
    );
}

#[test]
fn a_scope_flag_replaces_the_scope_of_the_config() {
    let config = r#"{"diff": "develop"}"#;
    check_changes("", config, &[Changes::Since("develop".into())]);
    check_changes("--staged", config, &[Changes::Staged]);
    check_changes("--paths src", config, &[]);
    check_changes("--all", config, &[]);
    check_changes("", r#"{"all": true}"#, &[]);
}

#[test]
fn scope_flags_intersect() {
    let both = [Changes::Staged, Changes::File("-".into())];
    check_changes("--all --staged --diff-file - --paths src", "", &both);
}

#[test]
fn paths_are_found_from_the_project_then_from_the_current_folder() {
    let project = Project::new();
    std::os::unix::fs::symlink("shop", project.root.path().join("link")).unwrap();
    let absolute = project.root.path().join("link/src/b.py");
    let flags = format!(
        "--paths ./src/ --paths conf.py --paths ../src/a.py --paths . --paths '{}'",
        absolute.display()
    );
    let paths = project.settings(&flags, "").scope.paths;
    assert_eq!(paths, ["src", "docs/conf.py", "src/a.py", "", "src/b.py"]);
}

#[test]
fn a_path_that_is_missing_or_outside_is_refused() {
    let project = Project::new();
    project.check_error("--paths scr", "", "`scr`, which does not exist");
    project.check_error("--paths ../other/c.py", "", "outside the project");
    project.check_error("--tests ../other", "", "outside the project");
    project.check_error("", r#"{"paths": "conf.py"}"#, "`paths` in the config");
}

#[test]
fn test_ids_keep_what_follows_the_file() {
    let flags = "--tests conf.py::T::a[x/y] --tests tests.test_cart --tests parse::tests";
    let tests = Project::new().settings(flags, "").testing.tests;
    assert_eq!(
        tests,
        ["docs/conf.py::T::a[x/y]", "tests.test_cart", "parse::tests"]
    );
}

#[test]
fn lines_need_exactly_one_file() {
    let project = Project::new();
    let settings = project.settings("--paths src/a.py --lines 3-5,9", "");
    assert_eq!(settings.scope.lines.unwrap().ranges(), [3..=5, 9..=9]);
    for paths in ["", "--paths src", "--paths src/a.py --paths src/b.py"] {
        project.check_error(&format!("--lines 3 {paths}"), "", "exactly one file");
    }
}

#[test]
fn files_in_flags_start_at_the_current_folder_and_in_the_config_at_the_project() {
    let project = Project::new();
    let Folders {
        project: top,
        current,
    } = &project.folders;
    let config = r#"{"json_out": "out.json", "diff_file": "pr.diff"}"#;
    let settings = project.settings("--json-out ./out.json", config);
    assert_eq!(settings.outputs[..1], [current.join("out.json")]);
    assert_eq!(settings.scope.changes, [Changes::File(top.join("pr.diff"))]);
}

#[test]
fn the_interpreter_is_a_name_or_an_unresolved_path() {
    let project = Project::new();
    let link = project.folders.current.join("python");
    std::os::unix::fs::symlink("conf.py", &link).unwrap();
    let python = |flags| project.settings(flags, "").testing.python.unwrap();
    assert_eq!(python("--python ./python"), link);
    assert_eq!(python("--python python3.12"), Path::new("python3.12"));
}

#[test]
fn json_out_to_standard_output_means_json() {
    for flags in ["--json-out -", "--json-out /dev/stdout"] {
        let (settings, presentation) = Project::new().resolve(flags, "").unwrap();
        assert!(
            presentation.stdout == Some(Format::Json)
                && settings.outputs == [settings.project.join(ACCEPTED_FILE)]
        );
    }
}

#[test]
fn places_to_write_to_become_absolute() {
    let project = Project::new();
    let config = r#"{"allow_write": ["~/.cache/models", "~models", "/srv/data"]}"#;
    let expected = [
        dirs::home_dir().unwrap().join(".cache/models"),
        project.folders.project.join("~models"),
        "/srv/data".into(),
    ];
    assert_eq!(project.settings("", config).disk.allow_write, expected);
    let given = project
        .settings("--allow-write out", config)
        .disk
        .allow_write;
    assert_eq!(given, [project.folders.current.join("out")]);
}
