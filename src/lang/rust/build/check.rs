//! Finds out with few runs of `cargo check` which real edits do not compile.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::{Built, Lane, Subject, Workshop};
use crate::lang::Context;
use crate::model::{MutantId, Result, Span};

pub struct Checker<'a> {
    workshop: &'a Workshop,
    context: &'a Context<'a>,
    args: Vec<String>,
    /// `None` for an edit that compiles, or else the compiler's complaint.
    known: Mutex<HashMap<MutantId, Option<String>>>,
    passes_unedited: OnceLock<Result<bool>>,
}

impl<'a> Checker<'a> {
    pub fn new(workshop: &'a Workshop, member: usize, context: &'a Context<'a>) -> Self {
        let selection = workshop
            .workspace
            .select(&BTreeSet::from([member]), context.settings);
        Self {
            workshop,
            context,
            args: selection.packages_and_features,
            known: Mutex::default(),
            passes_unedited: OnceLock::new(),
        }
    }

    /// Why the edit does not compile, if a check has shown that.
    pub fn complaint(&self, id: &MutantId) -> Option<String> {
        self.known().get(id).cloned().flatten()
    }

    /// Decides each subject. They are expected to compile, so many share a function.
    pub fn settle(&self, worker: usize, subjects: &[&Subject]) -> Result<()> {
        let undecided = |it: &&Subject| !self.known().contains_key(&it.mutant.id);
        let mut pending = groups(subjects.iter().copied().filter(undecided), |it| {
            it.mutant.change.span
        });
        while let Some(group) = pending.pop() {
            let mut rest = self.check(worker, &group)?;
            if rest.len() == group.len() {
                pending.push(rest.split_off(rest.len() / 2));
            }
            pending.extend(Some(rest).filter(|rest| !rest.is_empty()));
        }
        Ok(())
    }

    /// Weeds out subjects that are expected not to compile, and leaves the others undecided.
    pub fn weed(&self, worker: usize, subjects: &[&Subject]) -> Result<()> {
        let groups = groups(subjects.iter().copied(), |it| it.placement.item);
        groups
            .iter()
            .try_for_each(|group| self.check(worker, group).map(drop))
    }

    /// Checks the edits together, and returns those that this does not decide.
    fn check<'s>(&self, worker: usize, group: &[&'s Subject]) -> Result<Vec<&'s Subject>> {
        let complaints = self.workshop.in_lane(worker, self.context, |lane| {
            let built = self.run(lane, group)?;
            // Some packages compile only with what their tests enable. Then no check can tell.
            let unedited = || self.run(lane, &[]).map(|built| built.succeeded());
            if built.succeeded() || !self.passes_unedited.get_or_init(unedited).clone()? {
                return Ok(None);
            }
            let complain = |subject| match group {
                [_] => Some(built.summary()),
                _ => blame(subject, group, &built, lane),
            };
            Ok(Some(
                group.iter().copied().map(complain).collect::<Vec<_>>(),
            ))
        })?;
        let mut known = self.known();
        let Some(complaints) = complaints else {
            known.extend(group.iter().map(|it| (it.mutant.id.clone(), None)));
            return Ok(Vec::new());
        };
        let mut undecided = Vec::new();
        for (&subject, complaint) in group.iter().zip(complaints) {
            match complaint {
                Some(_) => drop(known.insert(subject.mutant.id.clone(), complaint)),
                None => undecided.push(subject),
            }
        }
        Ok(undecided)
    }

    fn run(&self, lane: &mut Lane, group: &[&Subject]) -> Result<Built> {
        lane.edit(&group.iter().map(|it| &it.mutant).collect::<Vec<_>>())?;
        lane.build_edit(
            lane.cargo("check").args(&self.args),
            None,
            true,
            self.context,
        )
    }

    fn known(&self) -> MutexGuard<'_, HashMap<MutantId, Option<String>>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn in_same_file(a: &Subject, b: &Subject) -> bool {
    a.mutant.path() == b.mutant.path()
}

/// Few groups, in none of which two subjects' claims overlap.
fn groups<'s>(
    subjects: impl Iterator<Item = &'s Subject>,
    claim: impl Fn(&Subject) -> Span,
) -> Vec<Vec<&'s Subject>> {
    let mut subjects: Vec<_> = subjects.collect();
    subjects.sort_by_key(|it| (it.mutant.path(), claim(it)));
    let mut groups: Vec<Vec<&Subject>> = Vec::new();
    for subject in subjects {
        let is_past = |last: &&Subject| {
            !in_same_file(last, subject) || claim(last).end <= claim(subject).start
        };
        match groups
            .iter_mut()
            .find(|group| group.last().is_some_and(is_past))
        {
            Some(group) => group.push(subject),
            None => groups.push(vec![subject]),
        }
    }
    groups
}

/// No edit changes a signature, so an error in a function with one edit is that edit's fault.
fn blame(subject: &Subject, group: &[&Subject], built: &Built, lane: &Lane) -> Option<String> {
    let item = subject.placement.item;
    let neighbours = group.iter().filter(|it| in_same_file(it, subject));
    let edits: Vec<_> = neighbours.map(|it| &it.mutant.change).collect();
    if edits.iter().filter(|edit| edit.span.overlaps(item)).count() > 1 {
        return None;
    }
    let moved = |offset: usize| {
        let before = edits.iter().filter(|edit| edit.span.end <= offset);
        before.fold(offset, |at, it| {
            at + it.replacement.len() - (it.span.end - it.span.start)
        })
    };
    let item = Span::new(moved(item.start), moved(item.end));
    let is_inside = |span: &Span| item.contains(*span);
    let mut errors = built.errors.iter();
    let own = errors.find(|it| {
        it.spans_in(&subject.mutant.source, lane)
            .first()
            .is_some_and(is_inside)
    });
    own.map(|error| error.message.clone())
}
