//! Finds the exemptions that a diff itself brings, by comparing the files before and after it.

mod accepted;
mod config;
mod folders;
mod sources;
mod test_files;

use std::fs;
use std::path::Path;

use crate::model::{Exemption, LineSet, Result};
use crate::sandbox::Stop;
use crate::scope::{self, Diff, Revision, Scope};
use crate::settings::{Changes, ScopeSettings, Settings};

/// Sorted. There are none without a diff.
pub fn find(scope: &Scope, settings: &Settings, stop: &Stop) -> Result<Vec<Exemption>> {
    let Some(diff) = &scope.diff else {
        return Ok(Vec::new());
    };
    let change = Change {
        start: diff.before.commit(),
        diff,
        scope,
        settings,
        stop,
    };
    let mut found = config::loosened(&change)?;
    found.extend(folders::newly_foreign(&change));
    found.extend(sources::newly_marked(&change)?);
    found.extend(test_files::newly_counted(&change));
    found.extend(accepted::new_entries(&change)?);
    found.sort();
    found.dedup();
    Ok(found)
}

/// For a command that has not worked out this diff itself.
pub fn find_in(changes: Vec<Changes>, settings: &Settings, stop: &Stop) -> Result<Vec<Exemption>> {
    let settings = Settings {
        scope: ScopeSettings {
            changes,
            ..settings.scope.clone()
        },
        ..settings.clone()
    };
    find(&scope::resolve(&settings, stop)?, &settings, stop)
}

struct Change<'a> {
    /// `None` for a diff from a file.
    start: Option<&'a Revision>,
    diff: &'a Diff,
    scope: &'a Scope,
    settings: &'a Settings,
    stop: &'a Stop,
}

impl Change<'_> {
    fn added_lines(&self, path: &Path) -> Option<&LineSet> {
        (self.diff.lines).get(path.strip_prefix(&self.settings.project).ok()?)
    }

    /// The bytes that the file at an absolute path had, or `None` if there was none.
    fn before(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        match (&self.start, self.added_lines(path)) {
            (Some(start), Some(_)) => start.read(path),
            (Some(start), None) => start.read_or_untracked(path),
            (None, _) => Ok(self.without_added_lines(path)),
        }
    }

    /// Stands in for the earlier text where no commit has that under the same name.
    fn without_added_lines(&self, path: &Path) -> Option<Vec<u8>> {
        let (bytes, added) = (fs::read(path).ok()?, self.added_lines(path));
        let lines = (1..).zip(bytes.split_inclusive(|&byte| byte == b'\n'));
        let kept =
            lines.filter(|&(number, _)| added.is_none_or(|it| !it.touches(&(number..=number))));
        Some(Vec::from_iter(kept.flat_map(|(_, line)| line).copied())).filter(|it| !it.is_empty())
    }

    /// An absolute path in the project, as reports spell it.
    fn relative<'p>(&self, path: &'p Path) -> Option<&'p str> {
        path.strip_prefix(&self.settings.project).ok()?.to_str()
    }
}
