//! Secrets that must reach no output.
