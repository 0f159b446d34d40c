//! Plain data that every other module shares. Nothing here touches a disk, clock or process.

mod acceptance;
mod diagnosis;
mod error;
mod event;
mod evidence;
mod filter;
mod gate;
mod history;
mod lines;
mod mutant;
mod operator;
mod outline;
mod region;
mod report;
mod source;
mod verdict;

pub use acceptance::{Acceptance, Anchor};
pub use diagnosis::{Check, Health};
pub use error::{Error, IoContext, Problem, Result};
pub use event::{Event, Phase};
pub use evidence::{Difference, Evidence, Explanation, Never, Rewrite, Untaken};
pub use filter::Filter;
pub use gate::{CriticalPath, Gate, GateName, GateRules, PackageGate};
pub use history::{KeptRun, LoopAdvice, RetestReport, RunKind, RunSummary, Standing};
pub use lines::{LineSet, line_range};
pub use mutant::{Candidate, Declined, Findings, Mutant, MutantId, Site};
pub use operator::Operator;
pub use outline::{Extent, Item, likeness, suggestion};
pub use region::{Level, Region};
pub use report::*;
pub use source::{Edit, Encoding, Source, Span};
pub use verdict::{Status, Verdict};
