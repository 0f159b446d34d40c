//! The JSON documents.

use serde::Serialize;

use crate::model::{Error, LoopAdvice, Result, RunSummary};

pub fn history(runs: &[RunSummary], advice: Option<&LoopAdvice>) -> Result<String> {
    #[derive(Serialize)]
    struct History<'a> {
        schema_version: u32,
        runs: &'a [RunSummary],
        advice: Option<&'a LoopAdvice>,
    }
    document(&History {
        schema_version: 1,
        runs,
        advice,
    })
}

pub fn document(value: &impl Serialize) -> Result<String> {
    let text = serde_json::to_string_pretty(value).map_err(|error| {
        Error::new(
            format!("cannot put the report into JSON: {error}"),
            "This is a bug in fang; please report it.",
        )
    })?;
    Ok(text + "\n")
}
