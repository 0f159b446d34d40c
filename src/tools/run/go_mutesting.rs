//! go-mutesting: whole files, after a check that their tests pass, which it does not make itself.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use serde_json::Value;

use super::tool_run::last_lines;
use super::{Mode, Ran, Runner, ToolRun, lies_in};
use crate::model::{Error, IoContext, Result};
use crate::tools::formats::build_failures;

pub const RUNNER: Runner = Runner {
    tool: "go-mutesting",
    manifests: &["go.mod"],
    needs_config: false,
    is_test: |path| path.ends_with("_test.go") || lies_in(path, &["testdata"]),
    run,
};

const REPORT: &str = "report.json";
/// The tool's default. A test run that takes longer counts as a kill.
const LEAST_SECONDS: u64 = 10;
const TIMES_THE_BASELINE: u32 = 3;

fn run(job: &mut ToolRun) -> Result<Option<Ran>> {
    let files = Vec::from_iter(job.files.iter().map(|(path, _)| format!("./{path}")));
    let packages = files
        .iter()
        .filter_map(|file| Some(file.rsplit_once('/')?.0));
    let packages = BTreeSet::from_iter(packages);
    let testing = &job.settings().testing;
    let test = job
        .launch(Path::new("go"))
        .args(["test", "-count=1"])
        .args(packages);
    let baseline = job.run(&test, testing.baseline_timeout)?;
    if !baseline.succeeded() {
        let error = Error::new(
            "the Go tests fail without any mutant",
            "Make `go test` pass first.",
        );
        return Err(error.with_output(last_lines(&baseline)));
    }
    if job.mode == Mode::DryRun {
        return Ok(None);
    }
    let worked_out = (baseline.wall * TIMES_THE_BASELINE)
        .as_secs()
        .max(LEAST_SECONDS);
    let seconds = testing.timeout.map_or(worked_out, |it| it.as_secs().max(1));
    // Only --debug prints the diff of a killed mutant, which is all that tells its line.
    let flags = ["--debug".to_owned(), format!("--exec-timeout={seconds}")];
    let ran = job.run_tool(flags.into_iter().chain(files).collect(), |launch| launch)?;
    if !ran.finished.succeeded() {
        return Err(ran.failure(RUNNER.tool));
    }
    note_build_failures(&job.folder.join(REPORT), &ran)?;
    Ok(Some(ran))
}

/// The report lacks the output of `go test`, and so lists a mutant that does not build as killed.
fn note_build_failures(file: &Path, ran: &Ran) -> Result<()> {
    let stdout = String::from_utf8_lossy(&ran.finished.stdout);
    let stdout = anstream::adapter::strip_str(&stdout).to_string();
    let failures = HashMap::<_, _>::from_iter(build_failures(&stdout));
    let read = || serde_json::from_slice::<Value>(&fs::read(file).ok()?).ok();
    let Some(mut report) = (!failures.is_empty()).then(read).flatten() else {
        return Ok(());
    };
    let killed = report.get_mut("killed").and_then(Value::as_array_mut);
    for output in killed
        .into_iter()
        .flatten()
        .filter_map(|it| it.get_mut("processOutput"))
    {
        if let Some(failure) = output.as_str().and_then(|it| failures.get(it.trim_end())) {
            *output = (*failure).into();
        }
    }
    // It may be a link to one of the user's files.
    let written = fs::remove_file(file).and_then(|()| fs::write(file, report.to_string()));
    written.or_cannot("write", file)
}
