//! Plain data that every other module shares. Nothing here touches a disk, clock or process.

mod acceptance;
mod counts;
mod detection;
mod diagnosis;
mod effects;
mod error;
mod event;
mod evidence;
#[cfg(test)]
pub mod example;
mod exemption;
mod filter;
mod gate;
mod history;
mod import;
mod lines;
mod mutant;
mod operator;
mod outline;
mod region;
mod report;
mod source;
mod tree;
mod verdict;

pub use acceptance::{Acceptance, Anchor};
pub use counts::Counts;
pub use detection::{Confidence, DetectedLanguage, DetectedTool, Detection, Recommendation};
pub use diagnosis::{Check, Diagnosis, Health};
pub use effects::Effects;
pub use error::{Error, IoContext, Problem, Result};
pub use event::{Event, Phase};
pub use evidence::{Difference, Evidence, Explanation, Never, Rewrite, Untaken};
pub use exemption::{Exemption, ExemptionKind, SkipMark};
pub use filter::Filter;
pub use gate::{CriticalPath, Gate, GateName, GateRules, PackageGate};
pub use history::{KeptRun, LoopAdvice, RetestReport, RunKind, RunSummary, Standing};
pub use import::{Import, Mutator, Origin, OwnScore};
pub use lines::{LineSet, line_range};
pub use mutant::{Candidate, Declined, Findings, Mutant, MutantId, Site};
pub use operator::Operator;
pub use outline::{Extent, Item, likeness, suggestion};
pub use region::{Level, Region};
pub use report::*;
pub use source::{Edit, Encoding, Source, Span};
pub use tree::TreeDigest;
pub use verdict::{Status, Verdict};
