//! Output formats. Each is a pure function from a `Report` to text.

pub mod json;
pub mod terminal;
