//! The folders of sources that a change makes count as an environment or a cache.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::Change;
use crate::lang;
use crate::model::{Exemption, ExemptionKind};
use crate::scope;

pub fn newly_foreign(change: &Change) -> Vec<Exemption> {
    let project = &change.settings.project;
    // For each marker, or folder with a telling name, the files that it hides.
    let mut hidden = BTreeMap::<&str, BTreeSet<&str>>::new();
    for file in &change.scope.foreign {
        hidden.entry(&file.cause).or_default().insert(&file.path);
    }
    // A marker that comes alone would let the next change to its folder pass.
    let tracked = change.start.iter().flat_map(|start| start.tracked());
    let tracked = Vec::from_iter(tracked.filter_map(|path| change.relative(path)));
    let changed = change.diff.lines.keys().filter_map(|path| path.to_str());
    let markers = tracked.iter().copied().chain(changed);
    let markers = BTreeSet::from_iter(markers.filter_map(scope::marker_in));
    let is_new = |cause: &str| {
        let path = project.join(cause);
        path.exists() && (change.start.as_ref()).is_none_or(|start| !start.holds(&path))
    };
    for marker in markers.into_iter().filter(|it| is_new(it)) {
        let folder = Path::new(marker).with_file_name("");
        let beside = tracked
            .iter()
            .filter(|it| Path::new(it).starts_with(&folder));
        hidden.entry(marker).or_default().extend(beside);
    }
    let exemption = |(cause, files): (&str, BTreeSet<&str>)| {
        let is_source = |path: &&str| lang::of(path).is_some_and(|it| !it.is_test(path));
        let mut sources = files.into_iter().filter(is_source);
        let first = sources.next().filter(|_| is_new(cause))?;
        let more = match sources.count() {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        let detail = format!("leaves out `{first}`{more}, as part of an environment or a cache");
        Some(Exemption::new(ExemptionKind::Folder, cause, None, detail))
    };
    hidden.into_iter().filter_map(exemption).collect()
}
