//! Infection: its git mode where that sees the same diff, and a JSON log through its config.

use std::fs;
use std::path::{Component, Path, PathBuf};

use globset::GlobBuilder;
use serde_json::{Map, Value, json};

use super::{Mode, Ran, Runner, ToolRun, lies_in};
use crate::model::{Error, IoContext, LineSet, Result};
use crate::settings::Changes;

pub const RUNNER: Runner = Runner {
    tool: "infection",
    manifests: &["composer.json"],
    needs_config: true,
    is_test: |path| {
        path.ends_with("Test.php") || lies_in(path, &["Tests", "spec", "test", "tests"])
    },
    run,
};

const LOG: &str = "infection-log.json";
/// With one of these and no log, Infection passes if `source.excludes` leaves it no file.
const NO_SOURCE: &[&str] = &[
    "Could not find any modified files in the configured sources",
    "No source file found for the filter",
];
const MUTATES_ONLY_COVERED_SINCE: (u32, u32) = (0, 31);
const TAKES_PATHS_SINCE: (u32, u32) = (0, 34);

fn run(job: &mut ToolRun) -> Result<Option<Ran>> {
    let config = ask_for_the_json_log(job)?;
    let is_source = source_test(&config);
    let others = job.files.extract_if(.., |(path, _)| !is_source(path));
    job.left_out.extend(others.map(|(path, _)| path));
    if job.files.is_empty() {
        return Ok(None);
    }
    let version = job.version().unwrap_or_default();
    let threads = format!("--threads={}", job.settings().testing.jobs);
    let mut args = vec![threads, "--no-interaction".into(), "--no-progress".into()];
    args.extend((version >= MUTATES_ONLY_COVERED_SINCE).then(|| "--with-uncovered".into()));
    args.extend((job.mode == Mode::DryRun).then(|| "--dry-run".into()));
    let paths = job.files.iter().map(|(path, _)| *path);
    match git_base(job) {
        Some(base) => args.extend(["--git-diff-lines".into(), format!("--git-diff-base={base}")]),
        None if version >= TAKES_PATHS_SINCE => args.extend(paths.map(|path| format!("./{path}"))),
        None => args.push(format!("--filter={}", Vec::from_iter(paths).join(","))),
    }
    // Infection looks only at added and modified files, which a renamed one must count among.
    let ran = job.run_tool(args, |launch| {
        launch.env("GIT_CONFIG_PARAMETERS", "'diff.renames=false'")
    })?;
    let output =
        Vec::from_iter(ran.finished.output().split_whitespace().map(str::to_owned)).join(" ");
    if ran.finished.succeeded() && NO_SOURCE.iter().any(|it| output.contains(it)) {
        job.left_out.extend(job.files.iter().map(|(path, _)| *path));
        return Ok(None);
    }
    Ok(Some(ran))
}

/// Whether a file lies in `source.directories`. Infection takes any other path for a test's.
fn source_test(config: &Value) -> impl Fn(&str) -> bool + use<> {
    let folders = config["source"]["directories"].as_array();
    // One that is absolute, or leads upwards, is for Infection to judge.
    let glob = |folder: &Value| {
        let parts = Path::new(folder.as_str()?).components();
        let parts = parts
            .filter(|it| *it != Component::CurDir)
            .map(|it| match it {
                Component::Normal(name) => Some(name),
                _ => None,
            });
        let pattern = parts.collect::<Option<PathBuf>>()?.join("**");
        let glob = GlobBuilder::new(pattern.to_str()?)
            .literal_separator(true)
            .build();
        Some(glob.ok()?.compile_matcher())
    };
    let globs = folders.and_then(|it| it.iter().map(glob).collect::<Option<Vec<_>>>());
    move |path| {
        globs
            .as_ref()
            .is_none_or(|it| it.iter().any(|glob| glob.is_match(path)))
    }
}

/// Infection's own diff misses untracked files, and needs the project at the repository's top.
fn git_base<'a>(job: &ToolRun<'a>) -> Option<&'a str> {
    let changes = &job.settings().scope.changes[..];
    let is_plain_diff = matches!(changes, [Changes::Since(_) | Changes::SinceDefaultBranch]);
    let has_whole_file = job.files.iter().any(|(_, lines)| **lines == LineSet::all());
    job.scope
        .base
        .as_deref()
        .filter(|_| is_plain_diff && job.is_at_top() && !has_whole_file)
}

/// No flag does this. The other logs go, since they may be uploads or lie outside the copy.
/// Gives the config.
fn ask_for_the_json_log(job: &ToolRun) -> Result<Value> {
    let config = job.config().ok_or_else(|| {
        Error::new(
            "Infection has no infection.json5 here",
            "Run `infection` once by itself, which writes that file.",
        )
    })?;
    let name = config.file_name().unwrap_or_default().display();
    let text = fs::read_to_string(&config).or_cannot("read", &config)?;
    let parsed = jsonc_parser::parse_to_serde_value(&text, &Default::default());
    let mut keys: Map<String, Value> = parsed
        .map_err(|error| Error::new(format!("{name} does not parse: {error}"), "Mend the file."))?;
    keys.insert("logs".to_owned(), json!({"json": LOG}));
    keys.remove("tmpDir");
    let keys = Value::from(keys);
    // It may be a link to one of the user's files.
    let written = fs::remove_file(&config).and_then(|()| fs::write(&config, keys.to_string()));
    written.or_cannot("write", &config).map(|()| keys)
}
