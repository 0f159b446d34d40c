//! Mutation testing for the code you just changed.
//!
//! The supported interface is the `fang` command. Each module below may import only from those
//! declared before it; `docs/internals/architecture.md` has the map.

#[cfg(test)]
mod layering;

#[cfg(test)]
mod seeded;

mod model;

mod credentials;

mod score;

mod settings;

mod sandbox;

mod scope;

mod secrets;

mod store;

mod runner;

mod lang;

mod inputs;

mod tools;

mod engine;

mod report;

mod mcp;

mod cli;

#[cfg(any(test, fuzzing))]
pub mod fuzz;

pub use cli::main;
