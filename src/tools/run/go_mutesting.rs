//! go-mutesting: whole files, after a check that their tests pass, which it does not make itself.

use std::collections::BTreeSet;
use std::path::Path;

use super::tool_run::last_lines;
use super::{Mode, Ran, Runner, ToolRun, lies_in};
use crate::model::{Error, Result};

pub const RUNNER: Runner = Runner {
    tool: "go-mutesting",
    manifests: &["go.mod"],
    needs_config: false,
    is_test: |path| path.ends_with("_test.go") || lies_in(path, &["testdata"]),
    run,
};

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
    match ran.finished.succeeded() {
        true => Ok(Some(ran)),
        false => Err(ran.failure(RUNNER.tool)),
    }
}
