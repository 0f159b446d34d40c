//! Mutation testing for the code you just changed.
//!
//! The supported interface is the `fang` command. Each module below may import only from those
//! declared before it; `docs/architecture.md` has the map.

mod model;

mod score;

mod settings;

mod sandbox;

mod scope;

mod store;

mod lang;

mod engine;

mod report;

mod cli;

pub use cli::main;
