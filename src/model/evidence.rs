//! What was seen of an undetected mutant when the tests ran under observation.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Explanation {
    pub evidence: Evidence,
    /// The tests that the evidence comes from, as their runner spells them, the most telling
    /// first. For `NotAsserted`, only those in which the value differed.
    pub tests: Vec<String>,
}

/// Values are short, of primitive types, and written as the language writes them. One that may be
/// a secret is described in words before it is stored or shown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Evidence {
    /// No test runs the code. `untaken` is known only where the code around it does run.
    Unreached { untaken: Option<Untaken> },
    /// The observed code gave the same with and without the edit, every time.
    NeverDiffered {
        observed: Rewrite,
        evaluations: u64,
        /// Its operands, as text and value, when it came closest to differing.
        closest: Vec<(String, String)>,
    },
    /// The edit made a difference, and no test failed.
    NotAsserted {
        observed: Rewrite,
        difference: Difference,
    },
    /// `reason` completes "fang cannot tell why: ...".
    Unknown { reason: String },
}

/// A piece of code that holds an edit, without it and with it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Rewrite {
    pub original: String,
    pub mutated: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Difference {
    /// A side is `None` where its value cannot be shown.
    Value {
        from: Option<String>,
        to: Option<String>,
    },
    /// The code ran, and with the edit it does not.
    Skipped,
}

/// The nearest condition that keeps the tests from some code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Untaken {
    pub line: u32,
    /// The code, such as `count > available`, `except KeyError` or `Some(item)`.
    pub condition: String,
    pub never: Never,
    /// For a pattern, the expression that it is matched with.
    pub subject: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Never {
    True,
    False,
    /// For a pattern, a handler or a loop's body.
    Entered,
    /// For a statement that always left its block, or raised.
    Passed,
}

impl Evidence {
    pub fn same_but_for_effects() -> Self {
        let reason = "the value was the same, but the edit also drops code that may have effects";
        Explanation::unknown(reason).evidence
    }
}

impl Explanation {
    /// Enough to name some, and to know that there are others.
    pub const MOST_TESTS: usize = 3;

    pub fn unknown(reason: &str) -> Self {
        Self {
            evidence: Evidence::Unknown {
                reason: reason.to_owned(),
            },
            tests: Vec::new(),
        }
    }
}
