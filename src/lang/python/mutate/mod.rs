//! Finds Python mutants. Pure.
