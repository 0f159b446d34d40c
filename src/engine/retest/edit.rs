//! How a file of the last run has changed since.

use std::collections::{HashMap, HashSet};

use crate::engine::regions;
use crate::model::{Encoding, FileReport, LineSet, Mutant, MutantId, Region, Result, Source};
use crate::sandbox::Stop;
use crate::scope;
use crate::settings::Settings;

#[derive(Default)]
pub struct EditedFile {
    /// `None` once the file is gone.
    pub text: Option<String>,
    changed_lines: LineSet,
    former_items: HashSet<Region>,
    /// The mutants of the last run that are still there, in their new places.
    pub moved: HashMap<MutantId, Mutant>,
    /// How many mutants the changed code has.
    pub added: usize,
}

impl EditedFile {
    /// `None` for a file that is as it was.
    pub fn of(file: &FileReport, settings: &Settings, stop: &Stop) -> Result<Option<Self>> {
        if !settings.project.join(&file.path).is_file() {
            return Ok(Some(Self::default()));
        }
        let now = regions::read(&file.path, settings, stop)?;
        if now.text == file.source {
            return Ok(None);
        }
        let before = Source::decode(&file.path, file.source.as_bytes(), Encoding::Utf8);
        let items = before.and_then(|before| regions::outline(&before).ok());
        Ok(Some(Self {
            changed_lines: scope::changed_lines(&file.source, &now.text),
            former_items: items.into_iter().flatten().map(|it| it.region).collect(),
            text: Some(now.text),
            ..Self::default()
        }))
    }

    /// Renaming a function renames its mutants too, though their lines stay as they are.
    pub fn has_changed_at(&self, mutant: &Mutant) -> bool {
        let region = &mutant.change.region;
        self.changed_lines.touches(&mutant.lines())
            || (region.has_name() && !self.former_items.contains(region))
    }
}
