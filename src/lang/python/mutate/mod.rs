//! Finds Python mutants. Pure.
//!
//! `walk` visits every node of the syntax tree as a `Position`. There `operators` propose edits,
//! `filters` decline them, and `site` says where a probe can tell that a test reached them.

mod code;
mod decode;
mod defaults;
#[cfg(test)]
mod examples;
mod filters;
mod functions;
mod items;
mod names;
mod operators;
mod parse;
mod position;
mod site;
mod summary;
mod syntax;
mod walk;

pub use decode::decode;
pub use filters::is_logging_call;
pub use functions::first_site_of;
pub use items::{count_tests, items};
pub use operators::is_query_link;
pub use parse::{parse, parse_leniently};
pub use position::span;
pub use summary::Summary;
pub use syntax::{blocks, dotted_name, last_name, without_await};

use crate::model::{Findings, Source};
use crate::settings::MutationSettings;

/// Why a file cannot be read as Python.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unparsable {
    pub line: Option<u32>,
    pub reason: String,
}

/// Every mutant of the whole file, whatever `settings.operators` says.
pub fn find_mutants(source: &Source, settings: &MutationSettings) -> Result<Findings, Unparsable> {
    let parsed = parse::parse(source)?;
    let code = code::Code::new(&source.text, parsed.tokens());
    Ok(walk::walk(parsed.syntax(), code, source, settings))
}
