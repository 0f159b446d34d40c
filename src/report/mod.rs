//! Output formats. Each is a pure function from a `Report` to text.

#[cfg(test)]
mod example;
mod findings;
pub mod html;
pub mod json;
pub mod terminal;
mod words;
