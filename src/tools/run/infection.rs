//! Infection: its git mode where that sees the same diff, and a JSON log through its config.

use std::fs;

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
const MUTATES_ONLY_COVERED_SINCE: (u32, u32) = (0, 31);
const TAKES_PATHS_SINCE: (u32, u32) = (0, 34);

fn run(job: &mut ToolRun) -> Result<Option<Ran>> {
    ask_for_the_json_log(job)?;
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
    Ok(Some(ran))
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
fn ask_for_the_json_log(job: &ToolRun) -> Result<()> {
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
    // It may be a link to one of the user's files.
    let written =
        fs::remove_file(&config).and_then(|()| fs::write(&config, Value::from(keys).to_string()));
    written.or_cannot("write", &config)
}
