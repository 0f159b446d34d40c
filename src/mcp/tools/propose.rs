//! The tool that tests edits of the caller's.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::results::clipped;
use super::run::Budget;
use crate::engine::{self, Proposal};
use crate::mcp::call::Call;
use crate::model::{Error, Result, Status, Verdict};
use crate::settings::Options;

const MOST_EDITS: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TryMutant {
    /// A Python, Rust, TypeScript or JavaScript source, relative to the project.
    path: Option<String>,
    /// The code to replace, exactly as the file has it.
    original: Option<String>,
    /// The code to put there. It will be executed.
    replacement: Option<String>,
    /// The line on which `original` starts, if it occurs more than once.
    line: Option<u32>,
    /// Up to 50 edits. Each is tested by itself, and they share one run of the unedited tests.
    edits: Option<Vec<Edit>>,
    /// Run only these test files or folders. Other tests may notice an edit that survives.
    #[serde(default)]
    tests: Vec<String>,
    budget: Option<Budget>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Edit {
    path: String,
    original: String,
    replacement: String,
    line: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
pub struct Tried {
    /// For a call without `edits`.
    #[serde(flatten)]
    only: Option<TriedEdit>,
    /// In the order of `edits`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    results: Vec<TriedEdit>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    only_tests: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct TriedEdit {
    path: String,
    line: u32,
    /// `not_run` if the budget ran out first.
    status: Status,
    detected: bool,
    killed_by: Option<String>,
    /// The compiler's complaint, or the cause of a crash.
    detail: Option<String>,
}

pub fn try_mutant(call: &Call, arguments: TryMutant) -> Result<Tried> {
    let is_single = arguments.edits.is_none();
    let own = (arguments.path, arguments.original, arguments.replacement);
    let edits = match (own, arguments.line, arguments.edits) {
        ((Some(path), Some(original), Some(replacement)), line, None) => vec![Edit {
            path,
            original,
            replacement,
            line,
        }],
        ((None, None, None), None, Some(edits)) if (1..=MOST_EDITS).contains(&edits.len()) => edits,
        _ => {
            return Err(Error::new(
                "bad arguments for fang_try_mutant",
                format!(
                    "Give either `path`, `original` and `replacement`, or 1 to {MOST_EDITS} `edits`."
                ),
            ));
        }
    };
    let proposal = |edit: Edit| {
        Ok(Proposal {
            path: call.path(&edit.path)?,
            original: edit.original,
            replacement: edit.replacement,
            line: edit.line,
        })
    };
    let proposals: Vec<_> = edits.into_iter().map(proposal).collect::<Result<_>>()?;
    let only_tests = call.tests(&arguments.tests)?;
    let mut options = Options::default();
    options.runner.tests.clone_from(&only_tests);
    options.amount.budget = arguments.budget.map(Budget::parse).transpose()?;
    let (settings, _) = call.settings(options)?;
    let verdicts = engine::try_edits(&proposals, &settings, &call.stop, call.emit)?;
    let tried = proposals.into_iter().zip(verdicts);
    let mut results = Vec::from_iter(tried.map(|(proposal, (line, verdict))| {
        let verdict = verdict.as_ref();
        let status = verdict.map_or(Status::NotRun, Verdict::status);
        TriedEdit {
            path: proposal.path,
            line,
            status,
            detected: status.is_detected(),
            killed_by: verdict.and_then(Verdict::killer).map(str::to_owned),
            detail: (verdict.and_then(Verdict::detail)).map(|it| clipped(it.to_owned())),
        }
    }));
    Ok(Tried {
        only: results.pop_if(|_| is_single),
        results,
        only_tests,
    })
}
