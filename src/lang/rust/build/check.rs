//! Finds out with few runs of `cargo check` which real edits do not compile.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::{BuildDir, BuildRoot, Built, CfgLog, Subject};
use crate::lang::Context;
use crate::lang::rust::discover::Selection;
use crate::model::{Mutant, MutantId, Result, Span};
use crate::sandbox::{Launch, Running};

pub struct Checker<'a> {
    build_root: &'a BuildRoot,
    context: &'a Context<'a>,
    /// The package alone, and then with all that tests it.
    own: Selection,
    suite: Selection,
    /// `None` for an edit that compiles, or else the compiler's complaint.
    known: Mutex<HashMap<MutantId, Option<String>>>,
    package_passes_unedited: OnceLock<Result<bool>>,
    suite_passes_unedited: OnceLock<Result<bool>>,
}

impl<'a> Checker<'a> {
    pub fn new(build_root: &'a BuildRoot, member: usize, context: &'a Context<'a>) -> Self {
        let workspace = &build_root.workspace;
        Self {
            build_root,
            context,
            own: workspace.select(&BTreeSet::from([member]), context.settings),
            suite: workspace.select(&workspace.testers_of(member), context.settings),
            known: Mutex::default(),
            package_passes_unedited: OnceLock::new(),
            suite_passes_unedited: OnceLock::new(),
        }
    }

    /// Why the edit does not compile, if a check has shown that.
    pub fn complaint(&self, id: &MutantId) -> Option<String> {
        self.known().get(id).cloned().flatten()
    }

    /// Decides each subject. They are expected to compile, so many share a function.
    pub fn settle(&self, worker: usize, subjects: &[&Subject]) -> Result<()> {
        let undecided = |it: &&Subject| !self.known().contains_key(&it.mutant.id);
        // Two edits of one constant might together keep the compiler busy for ever.
        let claim = |it: &Subject| match it.placement.has_twin() {
            true => it.placement.item,
            false => it.mutant.change.span,
        };
        let mut pending = groups(subjects.iter().copied().filter(undecided), claim);
        while let Some(group) = pending.pop() {
            let mut rest = self.check(worker, &group, true)?;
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
            .try_for_each(|group| self.check(worker, group, false).map(drop))
    }

    /// Checks the edits together, and returns those that this does not decide. Only edits that are
    /// known not to run during a build `may_build`, since there is no telling when such a one ends.
    fn check<'s>(
        &self,
        worker: usize,
        group: &[&'s Subject],
        may_build: bool,
    ) -> Result<Vec<&'s Subject>> {
        let decisions = self
            .build_root
            .in_build_dir(worker, self.context, |build_dir| {
                let built = match self.check_package(worker, build_dir, group)? {
                    Some(built) => built,
                    None if may_build => match self.build_suite(build_dir, group)? {
                        Some(built) => built,
                        None => return Ok(vec![Some(None); group.len()]),
                    },
                    None => return Ok(vec![None; group.len()]),
                };
                let decide = |subject| match group {
                    _ if built.succeeded() => Some(None),
                    [_] => Some(Some(built.summary())),
                    _ => blame(subject, group, &built, build_dir).map(Some),
                };
                Ok(group.iter().copied().map(decide).collect())
            })?;
        let (mut known, mut undecided) = (self.known(), Vec::new());
        for (&subject, decision) in group.iter().zip(decisions) {
            match decision {
                Some(complaint) => drop(known.insert(subject.mutant.id.clone(), complaint)),
                None => undecided.push(subject),
            }
        }
        Ok(undecided)
    }

    /// `None` where the package or an edit is compiled only with what tests or dependants enable.
    fn check_package(
        &self,
        worker: usize,
        build_dir: &mut BuildDir,
        group: &[&Subject],
    ) -> Result<Option<Built>> {
        let log = CfgLog::start(self.build_root, worker, group.iter().copied())?;
        let cargo = build_dir.cargo(["check"]).args(self.own.check_args());
        let built = self.run(build_dir, log.watch(cargo.clone()), group)?;
        let tells = match built.succeeded() {
            true => log
                .left_out(self.build_root, group.iter().copied())
                .is_empty(),
            false => {
                let unedited = || {
                    self.run(build_dir, cargo, &[])
                        .map(|built| built.succeeded())
                };
                self.package_passes_unedited.get_or_init(unedited).clone()?
            }
        };
        Ok(tells.then_some(built))
    }

    /// A check of the tests would have to check all their dependencies first, which are built.
    /// `None` if they compile only beside other packages' tests. Then nothing can tell.
    fn build_suite(&self, build_dir: &mut BuildDir, group: &[&Subject]) -> Result<Option<Built>> {
        let cargo = build_dir.cargo(self.suite.build_args(self.suite.targets()));
        let built = self.run(build_dir, cargo.clone(), group)?;
        let unedited = || {
            self.run(build_dir, cargo, &[])
                .map(|built| built.succeeded())
        };
        let tells =
            built.succeeded() || self.suite_passes_unedited.get_or_init(unedited).clone()?;
        Ok(tells.then_some(built))
    }

    fn run(&self, build_dir: &mut BuildDir, cargo: Launch, group: &[&Subject]) -> Result<Built> {
        let build = |build_dir: &mut BuildDir, edits: &[&Mutant]| {
            build_dir.edit(edits)?;
            let _trust = edits
                .is_empty()
                .then(|| build_dir.confinement.trust(Running::Build));
            build_dir.build_edit(cargo.clone(), None, true, self.context)
        };
        let edits = Vec::from_iter(group.iter().map(|it| &it.mutant));
        let built = build(build_dir, &edits)?;
        // An unedited build shows where build scripts write by right.
        match build_dir.confinement.take_refusal() {
            Some(_) if !built.succeeded() => {
                build(build_dir, &[]).and_then(|_| build(build_dir, &edits))
            }
            _ => Ok(built),
        }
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
fn blame(
    subject: &Subject,
    group: &[&Subject],
    built: &Built,
    build_dir: &BuildDir,
) -> Option<String> {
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
        it.spans_in(&subject.mutant.source, build_dir)
            .first()
            .is_some_and(is_inside)
    });
    own.map(|error| error.message.clone())
}
