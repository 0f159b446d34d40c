//! Finds a project's packages, and how each is tested. Runs no test.

mod command;
pub mod files;
mod layout;
pub mod manifest;
mod step;
mod suite;

pub use layout::Layout;
pub use step::RunnerKind;
pub use suite::TestSuite;
