//! What a shard says of the working tree that it tested.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Digests of the files that git tracks or does not ignore, without fang's own outputs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct TreeDigest {
    /// Shards of one run share it. The other fields only explain a difference.
    pub all: String,
    pub tracked: String,
    /// A short checksum for each untracked file. Null if there are more than 100.
    pub untracked: Option<BTreeMap<String, String>>,
}
