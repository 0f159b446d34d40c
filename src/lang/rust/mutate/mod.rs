//! Finds Rust mutants. Pure.
