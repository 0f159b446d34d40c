//! Runs that a budget cuts short.
