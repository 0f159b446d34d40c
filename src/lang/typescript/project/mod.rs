//! Finds a project's packages, and how each is tested. Runs no test.

mod command;
pub mod files;
mod layout;
pub mod manifest;
mod suite;

pub use command::RunnerKind;
pub use layout::Layout;
pub use suite::TestSuite;
