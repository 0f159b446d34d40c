//! The sources that a change makes count as tests, by their content or the runner's config.

use std::fs;
use std::sync::Arc;

use super::Change;
use crate::lang::{self, TestFiles};
use crate::model::{Exemption, ExemptionKind};

pub fn newly_counted(change: &Change) -> Vec<Exemption> {
    if change.settings.mutation.mutate_tests {
        return Vec::new();
    }
    let (project, paths) = (&change.settings.project, change.scope.files.iter());
    let read = |path: &str| fs::read(project.join(path)).ok();
    let now = TestFiles::new(Arc::new(read));
    // A new file is held against the earlier config.
    let before = TestFiles::new(Arc::new(|path| {
        let old = change.before(&project.join(path)).ok().flatten();
        old.or_else(|| lang::of(path).and_then(|_| read(path)))
    }));
    let hidden = paths.filter(|it| !it.named && now.holds(&it.path) && !before.holds(&it.path));
    let detail = "now counts as test code, which is not mutated";
    hidden
        .map(|it| Exemption::new(ExemptionKind::File, &it.path, None, detail.to_owned()))
        .collect()
}
