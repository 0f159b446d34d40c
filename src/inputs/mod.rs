//! Digests of what a test run depends on: files, environment variables and settings. Results that
//! are kept between runs, fang's own or another tool's, hold only while these are unchanged.

mod digest;
mod files;
mod settings;
pub mod variables;

pub use digest::Digester;
pub use files::{Files, outputs};
pub use settings::settings_key;
