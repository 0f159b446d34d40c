//! The tools of the region model.

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::engine::regions;
use crate::mcp::call::Call;
use crate::model::{Level, Region, Result};
use crate::settings::Options;

const MOST_MATCHES: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ParseRegion {
    /// file:PATH, then any of ::class:NAME, ::func:NAME and ::lines:A-B in that order. A bare PATH
    /// is the file, and PATH:A-B its lines. Nested names are dotted.
    region: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Parsed {
    /// Written in full.
    region: String,
    level: Level,
    path: String,
    class: Option<String>,
    function: Option<String>,
    lines: Option<RangeInclusive<u32>>,
    /// The lines that it stands for in the source. Null if the file does not exist.
    resolved_lines: Option<Vec<RangeInclusive<u32>>>,
    /// The full region of each class or function that it names.
    matches: Vec<String>,
}

pub fn parse_region(call: &Call, arguments: ParseRegion) -> Result<Parsed> {
    let region = call.region(&arguments.region)?;
    let (settings, _) = call.settings(Options::default())?;
    let exists = settings.project.join(&region.path).exists();
    let extent = exists.then(|| regions::resolve(&region, &settings, &call.stop));
    let extent = extent.transpose()?;
    let matches = extent.iter().flat_map(|extent| &extent.matches);
    Ok(Parsed {
        region: region.to_string(),
        level: region.level(),
        path: region.path,
        class: region.class,
        function: region.function,
        lines: region.lines,
        matches: matches.take(MOST_MATCHES).map(Region::to_string).collect(),
        resolved_lines: extent.map(|extent| extent.lines.ranges().to_vec()),
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Relationship {
    /// A region, as fang_parse_region reads it.
    a: String,
    /// Another region.
    b: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Related {
    a: String,
    b: String,
    a_contains_b: bool,
    b_contains_a: bool,
    overlaps: bool,
    /// False if a file does not exist, so that the notation alone decided.
    resolved: bool,
}

pub fn relationship(call: &Call, arguments: Relationship) -> Result<Related> {
    let (a, b) = (call.region(&arguments.a)?, call.region(&arguments.b)?);
    let (settings, _) = call.settings(Options::default())?;
    let relation = regions::relate(&a, &b, &settings, &call.stop)?;
    Ok(Related {
        a: a.to_string(),
        b: b.to_string(),
        a_contains_b: relation.contains,
        b_contains_a: relation.is_within,
        overlaps: relation.overlaps,
        resolved: relation.is_resolved,
    })
}
