//! The languages and mutation tools that a project has.

use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Detection {
    pub primary_language: Option<String>,
    pub secondary_languages: Vec<String>,
    /// The largest first.
    pub languages: Vec<DetectedLanguage>,
    /// Other mutation tools that are configured, are installed or have left results.
    pub tools: Vec<DetectedTool>,
    /// Null without a source in any language that fang knows of.
    pub recommendation: Option<Recommendation>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct DetectedLanguage {
    pub name: String,
    pub files: usize,
    pub manifests: Vec<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct DetectedTool {
    pub name: String,
    pub version: Option<String>,
    pub configured: bool,
    pub installed: bool,
    /// What `fang import` would read.
    pub results: Vec<String>,
    pub evidence: Vec<String>,
    /// That the project uses this tool.
    pub confidence: Confidence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Confidence {
    /// It is only installed.
    Low,
    /// It is configured, or has left results.
    Medium,
    /// Two of the three hold.
    High,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Recommendation {
    /// `fang` for its own engine.
    pub tool: String,
    pub command: String,
    pub reason: String,
}
