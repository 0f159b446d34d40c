//! All that a report knows of one mutant.

use serde::Serialize;

use crate::model::{MutantReport, Report, Result};

const CONTEXT_LINES: usize = 3;

#[derive(Serialize, schemars::JsonSchema)]
pub struct MutantDetail {
    #[serde(flatten)]
    pub mutant: MutantReport,
    /// The edit and the lines around it, in the unified format. Empty if the edit is not known.
    pub diff: String,
    pub test_command: Option<String>,
}

impl MutantDetail {
    pub fn of(report: &Report, id: &str) -> Result<Self> {
        let mutant = report.require(id)?;
        let mut files = report.files.iter().chain(&report.lost_kill_files);
        let file = files.find(|file| file.path == mutant.path);
        let mut packages = report.packages.iter();
        let package = packages.find(|package| file.is_some_and(|file| package.holds(file)));
        Ok(Self {
            diff: diff(mutant, file.map_or("", |file| &file.source)),
            test_command: package.map(|package| package.test_command.clone()),
            mutant: mutant.clone(),
        })
    }
}

fn diff(mutant: &MutantReport, source: &str) -> String {
    if mutant.replacement.is_none() {
        return String::new();
    }
    let [old, new] = (mutant.texts())
        .map(|middle| format!("{}{middle}{}\n", mutant.line_prefix, mutant.line_suffix));
    let first = (mutant.first_line() as usize).saturating_sub(1);
    let start = first.saturating_sub(CONTEXT_LINES);
    let before = Vec::from_iter(source.lines().take(first).skip(start));
    let after = source.lines().skip(first + old.lines().count());
    let after = Vec::from_iter(after.take(CONTEXT_LINES));
    let range = |side: &str| {
        let count = before.len() + side.lines().count() + after.len();
        format!("{},{count}", start + 1)
    };
    let path = &mutant.path;
    let mut diff = format!(
        "--- a/{path}\n+++ b/{path}\n@@ -{} +{} @@\n",
        range(&old),
        range(&new)
    );
    let (old, new) = (old.lines().collect(), new.lines().collect());
    for (sign, lines) in [(' ', before), ('-', old), ('+', new), (' ', after)] {
        for line in lines {
            diff += &format!("{sign}{line}\n");
        }
    }
    diff
}
