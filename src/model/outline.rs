//! The classes and functions of a file, and the part of it that a region stands for.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::{Error, LineSet, Region, Result, Source, Span};

const MOST_SUGGESTIONS: usize = 3;

/// A definition, under the name that the mutants in it carry.
#[derive(Clone, Debug)]
pub struct Item {
    pub region: Region,
    /// With its decorators or attributes.
    pub span: Span,
}

/// A region, resolved through the source.
#[derive(Clone, Debug)]
pub struct Extent {
    pub region: Region,
    pub lines: LineSet,
    /// The full names of the items that the region names.
    pub matches: Vec<Region>,
    /// Those and all within them, which tells apart two items on one line. `None` without a name.
    items: Option<HashSet<Region>>,
}

impl Extent {
    /// For a region without a name, in a file that is not read.
    pub fn of_lines(region: &Region) -> Self {
        Self {
            region: region.clone(),
            lines: region
                .lines
                .clone()
                .map_or_else(LineSet::all, |it| LineSet::from_iter([it])),
            matches: Vec::new(),
            items: None,
        }
    }

    /// `outline` is needed only for a region that has a name.
    pub fn of(region: &Region, source: &Source, outline: &[Item]) -> Result<Self> {
        let whole = 1..=*source.lines_of(Span::new(0, source.text.len())).end();
        let mut extent = Self {
            region: region.clone(),
            lines: LineSet::from_iter([whole]),
            matches: Vec::new(),
            items: None,
        };
        if region.has_name() {
            let named = Vec::from_iter(outline.iter().filter(|item| region.names(&item.region)));
            if named.is_empty() {
                return Err(unmatched(region, outline));
            }
            let is_within = |item: &&Item| named.iter().any(|outer| outer.span.contains(item.span));
            let within = outline.iter().filter(is_within);
            extent.items = Some(within.map(|item| item.region.clone()).collect());
            extent.lines = named.iter().map(|it| source.lines_of(it.span)).collect();
            extent.matches = named.iter().map(|item| item.region.clone()).collect();
            extent.matches.dedup();
        }
        if let Some(lines) = &region.lines {
            let shared = (extent.lines).intersection(&LineSet::from_iter([lines.clone()]));
            if shared.is_empty() {
                let name = region.item_name().unwrap_or_else(|| region.path.clone());
                return Err(Error::new(
                    format!("{region} matches nothing"),
                    format!("{name} has the lines {}.", extent.lines),
                ));
            }
            extent.lines = shared;
        }
        Ok(extent)
    }

    /// Whether a mutant with this region and these lines belongs here.
    pub fn holds(&self, place: &Region, lines: &RangeInclusive<u32>) -> bool {
        self.region.path == place.path
            && self.lines.touches(lines)
            && self.items.as_ref().is_none_or(|own| own.contains(place))
    }

    pub fn contains(&self, other: &Self) -> bool {
        let items = self.items.as_ref().zip(other.items.as_ref());
        self.region.path == other.region.path
            && self.lines.intersection(&other.lines) == other.lines
            // Lines of a class may lie within one of its methods.
            && (other.region.lines.is_some() || items.is_none_or(|(a, b)| a.is_superset(b)))
            && self.overlaps(other)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let items = self.items.as_ref().zip(other.items.as_ref());
        self.region.path == other.region.path
            && !self.lines.intersection(&other.lines).is_empty()
            && items.is_none_or(|(a, b)| !a.is_disjoint(b))
    }
}

fn unmatched(region: &Region, outline: &[Item]) -> Error {
    let last_name = |region: &Region| {
        let name = region.item_name().unwrap_or_default();
        name.rsplit('.').next().unwrap_or_default().to_owned()
    };
    let likeness = |item: &Region| {
        let by = |name: &dyn Fn(&Region) -> String| likeness(&name(region), &name(item));
        2.0 * by(&last_name) + by(&|it| it.item_name().unwrap_or_default())
    };
    let known = outline.iter().map(|item| &item.region);
    let next_step = suggestion(known.map(|item| (likeness(item), item.to_string())));
    let bare = || format!("{} defines no class or function.", region.path);
    Error::new(
        format!("{region} matches nothing"),
        next_step.unwrap_or_else(bare),
    )
}

/// From 0 to 1.
pub fn likeness(a: &str, b: &str) -> f64 {
    strsim::normalized_damerau_levenshtein(&a.to_lowercase(), &b.to_lowercase())
}

/// A question that offers the names with the highest likeness.
pub fn suggestion(names: impl Iterator<Item = (f64, String)>) -> Option<String> {
    let mut names = Vec::from_iter(names);
    names.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    names.dedup();
    let least = names.first()?.0 * 0.7;
    let near = names.into_iter().filter(|(likeness, _)| *likeness >= least);
    let near = Vec::from_iter(near.take(MOST_SUGGESTIONS).map(|(_, name)| name));
    Some(format!("Did you mean {}?", near.join(" or ")))
}
