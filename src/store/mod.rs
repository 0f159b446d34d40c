//! What fang keeps in the project's `.fang/` folder.

mod cache;
mod folder;

pub use cache::{Cache, Key};
