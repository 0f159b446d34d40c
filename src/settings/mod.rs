//! Flags and the config file become one validated value.

mod config;
mod options;
mod paths;
mod presentation;
mod resolve;
mod resolved;
mod values;

pub use config::{CONFIG_FILE, Config};
pub use options::{DisplayOptions, GateOptions, Options, OutputOptions, RunnerOptions};
pub use paths::Folders;
pub use presentation::{Format, OutputPath, Presentation, Verbosity};
pub use resolve::resolve;
pub use resolved::*;
