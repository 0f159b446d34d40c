//! Whether one region contains or overlaps another.

use super::resolve;
use crate::model::{Extent, LineSet, Region, Result};
use crate::sandbox::Stop;
use crate::settings::Settings;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Relation {
    /// The first contains the second.
    pub contains: bool,
    /// The second contains the first.
    pub is_within: bool,
    pub overlaps: bool,
    /// False where a file does not exist, so that the notation alone decided.
    pub is_resolved: bool,
}

pub fn relate(a: &Region, b: &Region, settings: &Settings, stop: &Stop) -> Result<Relation> {
    let exists = |region: &Region| settings.project.join(&region.path).exists();
    if !(exists(a) && exists(b))
        && let Some(relation) = Relation::by_notation(a, b)
    {
        return Ok(relation);
    }
    let (a, b) = (resolve(a, settings, stop)?, resolve(b, settings, stop)?);
    Ok(Relation::of(&a, &b))
}

impl Relation {
    pub(super) fn of(a: &Extent, b: &Extent) -> Self {
        Self {
            contains: a.contains(b),
            is_within: b.contains(a),
            overlaps: a.overlaps(b),
            is_resolved: true,
        }
    }

    /// `None` where a name would have to be compared with lines.
    pub(super) fn by_notation(a: &Region, b: &Region) -> Option<Self> {
        if a.path != b.path {
            return Some(Self::default());
        }
        let needs_source = |ranged: &Region, named: &Region| {
            ranged.lines.is_some()
                && named.lines.is_none()
                && ranged.encloses_by_name(named)
                && !named.encloses_by_name(ranged)
        };
        if needs_source(a, b) || needs_source(b, a) {
            return None;
        }
        let lines = |region: &Region| match &region.lines {
            Some(lines) => LineSet::from_iter([lines.clone()]),
            None => LineSet::all(),
        };
        let shared = lines(a).intersection(&lines(b));
        let (a_is_outer, b_is_outer) = (a.encloses_by_name(b), b.encloses_by_name(a));
        Some(Self {
            contains: a_is_outer && shared == lines(b),
            is_within: b_is_outer && shared == lines(a),
            overlaps: (a_is_outer || b_is_outer) && !shared.is_empty(),
            is_resolved: false,
        })
    }
}
