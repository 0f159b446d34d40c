//! The JSON documents.

use serde::Serialize;

use crate::model::{Check, Error, Result};

pub fn checks(checks: &[Check]) -> Result<String> {
    #[derive(Serialize)]
    struct Diagnosis<'a> {
        checks: &'a [Check],
    }
    document(&Diagnosis { checks })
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
