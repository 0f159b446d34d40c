//! Detects, runs and imports other mutation tools. Yields the same `Report` as the engine.

mod catalog;
mod configs;
mod detect;
mod find;
mod formats;
mod import;
mod program;
mod run;
mod stacks;

pub use catalog::tool_name;
pub use configs::ForeignConfig;
pub use detect::detect;
pub use import::{ScopeFilter, combine, import, recheck};
pub use run::{ToolInvocation, advice_for, delegate};
pub use stacks::is_source;
