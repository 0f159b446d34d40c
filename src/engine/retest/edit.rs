//! How a file of the last run has changed since.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::engine::plan::{Plan, account};
use crate::engine::regions;
use crate::lang::Context;
use crate::model::{
    ChangeReport, Encoding, FileReport, LineSet, Mutant, MutantId, MutantReport, Operator, Region,
    Report, Result, Source, Stretch,
};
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
    /// The regions of its functions, as they are now.
    pub functions: HashSet<String>,
    /// The lines of which the last run's account of its diff is out of date, and what replaces it.
    renewed_lines: LineSet,
    stretches: Vec<Stretch>,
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

    /// Sorts the changed lines, and those of statements that have lost a mutant, as a diff's are.
    pub fn account(&mut self, file: &FileReport, last: &Report, plan: &Plan, context: &Context) {
        let (Some(change), Some(text)) = (&last.change, &self.text) else {
            return;
        };
        let own = last.mutants.iter().filter(|it| it.path == file.path);
        let lost = own
            .map(|it| &it.id)
            .filter(|it| !self.moved.contains_key(it));
        let lost = HashSet::<_>::from_iter(lost);
        let has_lost = |it: &&Stretch| {
            it.mutants
                .iter()
                .chain(&it.function)
                .any(|it| lost.contains(it))
        };
        let stale = change.stretches.iter().filter(has_lost);
        let stale = Vec::from_iter(stale.flat_map(|it| it.lines.iter().copied()));
        let stale = scope::carry(
            &LineSet::from_pairs(&stale),
            &scope::hunks_between(&file.source, text),
        );
        let lines = LineSet::from_pairs(&[stale.pairs(), self.changed_lines.pairs()].concat());
        let added = plan
            .mutants()
            .filter(|it| it.path() == file.path && !self.moved.contains_key(&it.id));
        let mut mutants = Vec::from_iter(added.chain(self.moved.values()));
        mutants.sort_by_key(|it| (it.change.span, &it.id));
        if let Some(source) = Source::decode(&file.path, text.as_bytes(), Encoding::Utf8) {
            self.stretches = account::of_edit(&source, &lines, &mutants, plan, context);
            self.renewed_lines = lines;
        }
    }

    /// Gives `file` the new text, and moves what `change` says of its lines to where they are now.
    pub fn update(&self, file: &mut FileReport, change: Option<&mut ChangeReport>) {
        let old = std::mem::replace(&mut file.source, self.text.clone().unwrap_or_default());
        let Some(change) = change else { return };
        let hunks = scope::hunks_between(&old, &file.source);
        let carry = |pairs: &[[u32; 2]]| scope::carry(&LineSet::from_pairs(pairs), &hunks).pairs();
        let carry_line = |line| carry(&[[line, line]]).first().map(|it| it[0]);
        let is_own = |path: &String| *path == file.path;
        for stretch in change.stretches.iter_mut().filter(|it| is_own(&it.path)) {
            stretch.lines = LineSet::from_pairs(&carry(&stretch.lines))
                .without(&self.renewed_lines)
                .pairs();
        }
        change.stretches.retain(|it| !it.lines.is_empty());
        change.stretches.extend(self.stretches.iter().cloned());
        change.stretches.sort_by(|a, b| a.path.cmp(&b.path));
        for function in change.functions.iter_mut().filter(|it| is_own(&it.path)) {
            function.line = carry_line(function.line).unwrap_or(function.line);
        }
        for changed in change.files.iter_mut().filter(|it| is_own(&it.path)) {
            let added = [carry(&changed.added), self.changed_lines.pairs()].concat();
            changed.added = LineSet::from_pairs(&added).pairs();
            changed.removed.retain_mut(|removal| {
                let line = carry_line(removal.before_line);
                line.map(|it| removal.before_line = it).is_some()
            });
        }
    }

    /// A region that had all its mutants in the run still has, since changed code is mutated anew.
    pub fn recount(&self, file: &mut FileReport, mutants: &[MutantReport]) {
        let (before, own) = (&file.whole_regions, Region::file(&file.path).to_string());
        let is_whole = |region: &&String| before.contains_key(&own) || before.contains_key(*region);
        let mut counts = BTreeMap::new();
        for mutant in mutants
            .iter()
            .filter(|it| it.path == file.path && !it.has_operator(Operator::Function))
        {
            let function = self.functions.get(&mutant.region);
            for region in function.into_iter().chain([&own]).filter(is_whole) {
                *counts.entry(region.clone()).or_default() += 1;
            }
        }
        file.whole_regions = counts;
    }

    /// Renaming a function renames its mutants too, though their lines stay as they are.
    pub fn has_changed_at(&self, mutant: &Mutant) -> bool {
        let region = &mutant.change.region;
        self.changed_lines.touches(&mutant.lines())
            || (region.has_name() && !self.former_items.contains(region))
    }
}
