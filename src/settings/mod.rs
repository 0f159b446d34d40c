//! Flags and the config file become one validated value.

mod config;
mod options;
mod paths;
mod presentation;
mod resolve;
mod resolved;
mod values;

pub use config::{CONFIG_FILE, Config};
pub use options::{DisplayOptions, Options, RunnerOptions};
pub use paths::Folders;
pub use presentation::{Presentation, Verbosity};
pub use resolve::resolve;
pub use resolved::*;
