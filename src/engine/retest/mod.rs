//! Tests some mutants of the last run again, and updates that run.
//!
//! Sources may have changed since, as a Rust file does when it gains a test. Mutants then keep their
//! verdicts in their new places. Those of changed code are replaced, so that rewriting a survivor's
//! line cannot raise the score untested. A detection is tested again if its test may have changed.

mod edit;
mod narrow;
mod parts;
mod suite;
mod test_file;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::assemble::{self, advice};
use super::plan::Plan;
use crate::lang::Context;
use crate::model::{
    ChangeReport, Error, FileReport, LineSet, Mutant, MutantId, MutantReport, Report, Result,
    RetestReport, RunKind, SkipKind, Status, UndoOutcome,
};
use crate::sandbox::Stop;
use crate::scope::{Scope, ScopedFile};
use crate::score;
use crate::secrets::Secrets;
use crate::settings::Settings;
use edit::EditedFile;
use suite::TestChanges;
pub use suite::keep as keep_suite_state;

pub struct Update {
    last: Report,
    wanted: HashSet<MutantId>,
    changes: TestChanges,
    /// The undetected mutants that have met only the changed tests.
    narrowly_tested: HashSet<MutantId>,
    kind: RunKind,
    edited: BTreeMap<String, EditedFile>,
}

impl Update {
    pub fn begin(
        last: Report,
        wanted: HashSet<MutantId>,
        kind: RunKind,
        settings: &Settings,
        stop: &Stop,
    ) -> Result<Self> {
        let mut edited = BTreeMap::new();
        let is_imported = |file: &FileReport| last.imports.iter().any(|it| it.tool == file.package);
        for file in last.files.iter().filter(|file| !is_imported(file)) {
            let edit = EditedFile::of(file, settings, stop)?;
            edited.extend(edit.map(|edit| (file.path.clone(), edit)));
        }
        Ok(Self {
            last,
            wanted,
            changes: TestChanges::default(),
            narrowly_tested: HashSet::new(),
            kind,
            edited,
        })
    }

    /// The settings, with the last run's files in place of the whole project.
    pub fn within(&self, settings: &Settings) -> Settings {
        let mut settings = settings.clone();
        if settings.scope.paths.is_empty() {
            let paths = self.last.files.iter().map(|file| file.path.clone());
            let exists = |path: &String| settings.project.join(path).is_file();
            settings.scope.paths = paths.filter(exists).collect();
        }
        settings
    }

    /// The settings with the last run's choice of tests, if it had one and the user gives none.
    pub fn narrowed(&self, settings: &Settings) -> Result<Option<Settings>> {
        let tests = &self.last.only_tests;
        let applies = !tests.is_empty() && settings.overrides.flags.runner.tests.is_empty();
        applies.then(|| settings.with_tests(tests)).transpose()
    }

    /// `scope` and `is_held` narrow the wanted mutants.
    pub fn plan(
        &mut self,
        scope: &mut Scope,
        context: &Context,
        is_held: &dyn Fn(&Mutant) -> bool,
    ) -> Result<Plan> {
        let chosen = scope.files.drain(..).map(|file| (file.path, file.lines));
        let chosen: HashMap<_, _> = chosen.collect();
        self.changes = suite::changes_since(&self.last, context)?;
        let is_there = |path| self.edited.get(path).is_none_or(|edit| edit.text.is_some());
        let wanted = self.last.mutants.iter().filter(|m| {
            (self.wanted.contains(&m.id) && chosen.contains_key(&m.path))
                || (self.changes.doubtful.contains(&m.id) && is_there(&m.path))
        });
        let edited = self.edited.iter().filter(|(_, edit)| edit.text.is_some());
        let paths = wanted.clone().map(|mutant| &mutant.path);
        let paths: BTreeSet<_> = paths.chain(edited.map(|(path, _)| path)).collect();
        scope.files.extend(paths.into_iter().map(|path| ScopedFile {
            path: path.clone(),
            lines: LineSet::all(),
            named: true,
        }));
        scope.description = "retest of the last run".to_owned();
        (scope.skipped, scope.without_new_lines) = Default::default();

        let known: HashSet<_> = self.last.mutants.iter().map(|mutant| &mutant.id).collect();
        let unedited = wanted.filter(|mutant| !self.edited.contains_key(&mutant.path));
        let mut missing: HashSet<_> = unedited.map(|mutant| &mutant.id).collect();
        let mut plan = Plan::make(scope, None, super::Mode::Run, context, &mut |mutant| {
            missing.remove(&mutant.id);
            let mut edit = self.edited.get_mut(mutant.path());
            if let Some(edit) = edit.as_mut().filter(|_| mutant.checks_function()) {
                edit.functions.insert(mutant.change.region.to_string());
            }
            match edit {
                Some(edit) if known.contains(&mutant.id) => {
                    edit.moved.insert(mutant.id.clone(), mutant.clone());
                }
                Some(edit) if edit.has_changed_at(mutant) && !mutant.checks_function() => {
                    edit.added += 1;
                    return true;
                }
                Some(_) | None => {}
            }
            let lines = chosen.get(mutant.path());
            self.changes.doubtful.contains(&mutant.id)
                || (self.wanted.contains(&mutant.id)
                    && lines.is_some_and(|lines| lines.touches(&mutant.lines()))
                    && is_held(mutant))
        })?;
        self.check_edited_files_were_read(&plan)?;
        for file in &self.last.files {
            if let Some(edit) = self.edited.get_mut(&file.path) {
                edit.account(file, &self.last, &plan, context);
            }
        }
        plan.skipped.clear();
        self.note_differences(&plan, missing.len(), context);
        Ok(plan)
    }

    /// Otherwise all their mutants would seem to be gone.
    fn check_edited_files_were_read(&self, plan: &Plan) -> Result<()> {
        let unread = plan.skipped.iter().find(|skipped| {
            !matches!(skipped.kind, SkipKind::Filtered | SkipKind::NothingToMutate)
                && self.edited.contains_key(&skipped.path)
        });
        unread.map_or(Ok(()), |skipped| {
            Err(Error::new(
                format!(
                    "{} has changed and is not mutated: {}",
                    skipped.path, skipped.reason
                ),
                "Mend the file, or measure anew with `fang run`.",
            ))
        })
    }

    fn note_differences(&self, plan: &Plan, missing: usize, context: &Context) {
        if let Some(caveat) = self
            .last
            .caveat()
            .filter(|_| !self.last.only_tests.is_empty())
        {
            context.notice(caveat.as_notice());
        }
        if missing > 0 {
            context.notice(format!(
                "These options do not give {missing} of the mutants, so their verdicts stay. \
                 Repeat the last run's filters."
            ));
        }
        let (removed, added) = self.turnover();
        if removed + added > 0 {
            context.notice(format!(
                "The code has changed since the last run: it lost {removed} of its mutants, and \
                 gained {added}."
            ));
        }
        if let count @ 1.. = self.changes.doubtful.len() {
            context.notice(format!(
                "The tests, or what they run under, have changed, so {count} of the last run's \
                 detections are tested again."
            ));
        }
        let secrets = Secrets::new(context.settings);
        for planned in &plan.packages {
            let now = &secrets.message(&planned.suite.command);
            let mut before = self.last.packages.iter();
            let own = (planned.package.path(), planned.language);
            if let Some(before) = before.find(|it| (&*it.path, &*it.language) == own)
                && before.test_command != *now
            {
                let before = &before.test_command;
                context.notice(format!(
                    "The last run used `{before}`; this one uses `{now}`."
                ));
            }
        }
    }

    /// How many mutants left the run, and how many joined it.
    fn turnover(&self) -> (usize, usize) {
        let mutants = self.last.mutants.iter();
        let before = mutants.filter(|mutant| self.edited.contains_key(&mutant.path));
        let moved: usize = self.edited.values().map(|edit| edit.moved.len()).sum();
        let added = self.edited.values().map(|edit| edit.added).sum();
        (before.count() - moved, added)
    }

    /// The last run, with the verdicts of `fresh` in it and under the gates of `fresh`.
    pub fn apply(self, mut fresh: Report) -> Report {
        let (removed, added) = self.turnover();
        let Self {
            mut last,
            changes: TestChanges { doubtful, .. },
            narrowly_tested,
            kind,
            edited,
            ..
        } = self;
        for file in &mut last.files {
            if let Some(edit) = edited.get(&file.path) {
                let own = last.mutants.iter().filter(|it| it.path == file.path);
                let unsampled = file.counts.in_scope.saturating_sub(own.count());
                let in_scope = unsampled + edit.moved.len() + edit.added;
                file.counts.in_scope = edit.text.as_ref().map_or(0, |_| in_scope);
                edit.update(file, last.change.as_mut());
                file.whole_regions.retain(|_, _| unsampled == 0);
            }
        }
        let mut retest = RetestReport {
            kind,
            of_run: last.history.map(|standing| standing.run.number),
            tested: Vec::new(),
            now_detected: Vec::new(),
            unfinished: 0,
            removed,
            added,
        };
        for mutant in last
            .mutants
            .iter_mut()
            .filter(|it| doubtful.contains(&it.id))
        {
            (mutant.status, mutant.confirmed) = (Status::NotRun, false);
            (mutant.killed_by, mutant.detail) = (None, None);
        }
        let carried = last.mutants.into_iter().filter_map(|it| carry(it, &edited));
        let mut mutants: BTreeMap<_, _> = carried.map(|it| (it.id.clone(), it)).collect();
        for mutant in std::mem::take(&mut fresh.mutants) {
            let before = mutants.get(&mutant.id).map(|before| before.status);
            match mutant.status {
                Status::NotRun if before.is_some() => {
                    retest.unfinished += 1;
                    continue;
                }
                Status::NotRun | Status::Ignored => {}
                _ => retest.tested.push(mutant.id.clone()),
            }
            if mutant.status.is_detected() && before.is_some_and(Status::is_undetected) {
                retest.now_detected.push(mutant.id.clone());
            }
            match mutants.get_mut(&mutant.id) {
                Some(before)
                    if narrowly_tested.contains(&mutant.id)
                        && !narrow::tells_more(&mutant, before) =>
                {
                    before.cached = false;
                }
                _ => drop(mutants.insert(mutant.id.clone(), mutant)),
            }
        }
        let lacks_verdicts = mutants.values().any(|it| it.status == Status::NotRun);
        let mut whole = Report {
            partial: last.partial || fresh.interrupted || lacks_verdicts,
            interrupted: last.interrupted || fresh.interrupted,
            scope: last.scope,
            scope_id: last.scope_id,
            base: last.base,
            only_tests: last.only_tests,
            staged: last.staged,
            unstaged: last.unstaged,
            seed: last.seed,
            shard: last.shard,
            imports: last.imports,
            change: last.change.map(without_untested),
            lost_kills: last.lost_kills,
            packages: last.packages,
            skipped: last.skipped,
            files: last.files,
            mutants: mutants.into_values().collect(),
            retest: Some(retest),
            ..fresh
        };
        for file in &mut whole.files {
            if let Some(edit) = edited.get(&file.path) {
                edit.recount(file, &whole.mutants);
            }
        }
        whole.doubt_narrowed_survivors();
        score::retally(&mut whole);
        let reason = || "no mutant of the last run is left to score".to_owned();
        whole.reason = (whole.score.is_none()).then(|| last.reason.unwrap_or_else(reason));
        whole
    }
}

/// A new test may fail without a change, and only a run of the diff has the earlier code to try.
fn without_untested(mut change: ChangeReport) -> ChangeReport {
    let functions = change.functions.iter_mut();
    for function in functions.filter(|it| it.outcome == UndoOutcome::Untested) {
        function.outcome = UndoOutcome::NotRun;
    }
    change
}

/// A mutant of the last run with its verdict, where it is now. `None` if it is gone.
fn carry(mut mutant: MutantReport, edited: &BTreeMap<String, EditedFile>) -> Option<MutantReport> {
    mutant.cached = !matches!(mutant.status, Status::NotRun | Status::Ignored);
    let Some(edit) = edited.get(&mutant.path) else {
        return Some(mutant);
    };
    let moved = assemble::mutant(edit.moved.get(&mutant.id)?, None);
    if moved.line != mutant.line {
        mutant.why = mutant.why.map(advice::forget_line);
    }
    Some(MutantReport {
        line: moved.line,
        location: moved.location,
        span: moved.span,
        original: moved.original,
        replacement: moved.replacement,
        line_prefix: moved.line_prefix,
        line_suffix: moved.line_suffix,
        ..mutant
    })
}
