//! What a report says of results that another tool produced.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Counts, Error, Operator};

/// One file of another tool's results.
#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Import {
    pub tool: String,
    pub version: Option<String>,
    /// The file that was read, or the command that fang ran.
    pub source: String,
    /// Over all that the tool ran, before any filter of fang's.
    pub own_score: Option<OwnScore>,
    /// Mutants that the tool counted and did not list. They are part of the report's `counts`.
    pub unlisted: Counts,
    /// Why these results can give no score.
    pub no_score: Option<String>,
    /// Files whose text is no longer what the tool mutated.
    pub changed_files: Vec<String>,
    /// Files that the project does not have.
    pub missing_files: Vec<String>,
    /// Files that were written after these results, which do not hold their text.
    #[serde(default)]
    pub newer_files: Vec<String>,
    /// Only while they are read: the file of results, unless it is a pipe.
    #[serde(skip)]
    pub path: Option<PathBuf>,
    /// Only while they are read: each source that only its time can vouch for, and the file with
    /// its results.
    #[serde(skip)]
    pub unproven: BTreeMap<String, PathBuf>,
}

impl Import {
    /// A sentence for each way in which the project is not what the tool mutated.
    pub fn troubles(&self) -> impl Iterator<Item = String> {
        let tool = &self.tool;
        let troubles = [
            (
                &self.changed_files,
                format!("The code has changed since {tool} ran"),
                "Run it again",
            ),
            (
                &self.newer_files,
                format!("The code is newer than the results of {tool}"),
                "Run it again",
            ),
            (
                &self.missing_files,
                format!("The project lacks files that {tool} mutated"),
                "Check --project",
            ),
        ];
        let troubles = troubles.into_iter().filter(|(files, ..)| !files.is_empty());
        troubles.map(|(files, trouble, remedy)| format!("{trouble}: {}. {remedy}.", some_of(files)))
    }

    /// Why no gate may rest on these results, if they are older than their sources.
    pub fn staleness(&self) -> Option<Error> {
        let (tool, source) = (&self.tool, &self.source);
        let changed = self.changed_files.first().map(|file| {
            Error::new(
                format!("the gate cannot vouch for {file}: it has changed since {tool} ran"),
                format!("Run {tool} on the current code, and import those results."),
            )
        });
        changed.or_else(|| {
            let file = self.newer_files.first()?;
            Some(Error::new(
                format!(
                    "the gate cannot vouch for {file}: it is newer than the results in {source}"
                ),
                format!(
                    "Run {tool} again. If the results are of this very code, and only a checkout \
                     or a copy came after them, `touch` their files."
                ),
            ))
        })
    }
}

/// Such as `a.py and 2 more`.
pub fn some_of(files: &[String]) -> String {
    match files {
        [first, _, ..] => format!("{first} and {} more", files.len() - 1),
        _ => files.concat(),
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct OwnScore {
    /// What the tool calls it, such as `MSI` or `survival rate`.
    pub name: String,
    /// In percent.
    pub value: f64,
}

/// Where an imported mutant comes from.
#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Origin {
    pub tool: String,
    /// The tool's own name for it.
    pub id: Option<String>,
    /// The edit in words.
    pub description: Option<String>,
}

/// One of fang's operators, or what another tool calls its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(untagged)]
pub enum Mutator {
    Own(Operator),
    Imported(String),
}

impl Mutator {
    pub fn name(&self) -> &str {
        match self {
            Self::Own(operator) => operator.name(),
            Self::Imported(name) => name,
        }
    }
}
