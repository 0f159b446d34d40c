//! Flags and the config file become one validated value.

mod config;
mod doctor;
mod loosening;
mod machine;
mod nested;
mod options;
mod paths;
mod presentation;
mod resolve;
mod resolved;
mod values;

pub use config::{
    ACCEPTED_FILE, BaseConfig, CONFIG_FILE, CONFIG_FILES, Config, key as config_key,
    without_private_value,
};
#[cfg(test)]
pub use config::{policy::is_gate_or_scope, schema::schema as config_schema};
pub use doctor::diagnose;
pub use loosening::{Before, Loosening, loosenings};
pub use nested::Nested;
pub use options::{DisplayOptions, GateOptions, Options, OutputOptions, RunnerOptions};
pub use paths::Folders;
pub use presentation::{Format, OutputPath, Presentation, Verbosity};
pub use resolve::resolve;
pub use resolved::*;
pub use values::{duration, text};
