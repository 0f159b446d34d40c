//! Flags and the config file become one validated value.

mod resolved;

pub use resolved::*;
