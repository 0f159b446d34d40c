//! A test that its own suite has left out.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SkippedTest {
    /// As its runner spells it. It may be a whole class or file.
    pub name: String,
    /// Empty where none is given.
    pub reason: String,
}
