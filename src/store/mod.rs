//! What fang keeps in the project's `.fang/` folder.

mod accepted;
mod cache;
mod folder;
mod last_run;

pub use accepted::{accepted, accepted_text};
pub use cache::{Cache, Key, Known, Notes};
pub use last_run::{keep_html, keep_run, last_run, read_report};
