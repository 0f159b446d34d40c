//! What fang keeps in the project's `.fang/` folder.

mod accepted;
mod cache;
mod digests;
mod folder;
mod history;
mod last_run;
mod output_file;
mod suite_state;
mod tool_state;

pub use accepted::{accepted, update_accepted};
pub use cache::{Cache, CacheEntry, CacheUpdate, Inputs, Key, Known};
pub use digests::{Digests, digests, keep_digests};
pub use history::{history, keep_run, kept_run};
pub use last_run::{keep_html, last_run, parse_report, read_report};
pub use output_file::OutputFile;
pub use suite_state::{FileState, SuiteState};
pub use tool_state::{ToolState, keep_tool_state, tool_state};
