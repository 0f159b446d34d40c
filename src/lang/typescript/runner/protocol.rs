//! The messages between fang and a host. `runtime/protocol.d.ts` describes each field.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::lang::typescript::project::RunnerKind;
use crate::runner::Cost;

/// In `Run::active`, in place of a mutant's number.
pub const OBSERVE: isize = -1;

#[derive(Serialize)]
pub struct Setup<'a> {
    pub runner: RunnerKind,
    pub package: &'a Path,
    pub args: &'a [String],
    pub cache: &'a Path,
    pub temp: &'a Path,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TestFile {
    pub path: String,
    pub project: String,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HostedSuite {
    pub files: Vec<TestFile>,
    pub serial: bool,
    pub tears_down: bool,
    pub types: Option<Types>,
}

#[derive(Clone, Deserialize)]
pub struct Types {
    pub tsconfig: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Request<'a> {
    Run(&'a Run<'a>),
    Check {
        tsconfig: Option<&'a str>,
        originals: BTreeMap<PathBuf, &'a str>,
        edit: EditedFile,
    },
    Forget(()),
}

#[derive(Serialize)]
pub struct EditedFile {
    pub path: PathBuf,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Reuse {
    AsItIs,
    Renewed,
    AsNew,
    Never,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Run<'a> {
    pub file: &'a TestFile,
    pub tests: Option<Vec<usize>>,
    pub skip: &'a [String],
    pub left_out: Vec<&'a str>,
    pub active: &'a [(usize, isize)],
    pub reuse: Reuse,
    pub record: bool,
    pub hit_limit: Option<u64>,
    pub cpu_limit: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Response {
    Ready(HostedSuite),
    Broken(String),
    Result(Box<FileResult>),
    Finding(Option<TypeFinding>),
    Forgotten(()),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Status {
    Passed,
    Failed,
    Runaway,
    #[default]
    Crashed,
    Unsure,
    /// The host did not answer in time.
    #[serde(skip)]
    TimedOut,
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TypeFinding {
    pub errors: Vec<String>,
    keeps_types: bool,
}

impl TypeFinding {
    pub fn is_clean(&self) -> bool {
        self.keeps_types && self.errors.is_empty()
    }
}

#[derive(Default, Deserialize)]
pub struct FileResult {
    pub status: Status,
    pub failed: Option<usize>,
    pub error: String,
    pub count: usize,
    pub rest: Step,
    pub tests: Vec<TestRecord>,
    pub observations: Vec<Observation>,
}

#[derive(Default, Deserialize)]
pub struct Step {
    wall: f64,
    cpu: f64,
    hits: u64,
    pub sites: Vec<usize>,
}

impl Step {
    pub fn cost(&self) -> Cost {
        let time = |seconds| Duration::try_from_secs_f64(seconds).unwrap_or_default();
        Cost {
            wall: time(self.wall),
            cpu: time(self.cpu),
            hits: Some(self.hits),
        }
    }
}

#[derive(Deserialize)]
pub struct TestRecord {
    pub name: String,
    pub state: TestState,
    #[serde(flatten)]
    pub step: Step,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum TestState {
    Absent,
    Skipped,
    Ran,
}

#[derive(Deserialize)]
pub struct Observation {
    pub site: usize,
    pub mutant: usize,
    pub evaluations: u64,
    pub tests: Vec<usize>,
    pub difference: Option<(Option<String>, Option<String>)>,
    pub closest: Option<(String, String)>,
    pub distance: f64,
}
