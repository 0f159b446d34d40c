//! Finds out with few runs of cargo which real edits do not compile.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::OnceLock;

use parking_lot::Mutex;

use super::{BuildDir, BuildRoot, Built, CfgLog, CompileError, PlacedMutant};
use crate::lang::Context;
use crate::lang::rust::discover::Selection;
use crate::model::{Mutant, MutantId, Operator, Result, Span};
use crate::runner::workers::share_out;
use crate::sandbox::{Launch, Running};

pub struct Checker<'a> {
    build_root: &'a BuildRoot,
    context: &'a Context<'a>,
    /// The package alone, and then with all that tests it.
    own: Selection,
    suite: Selection,
    complaints: Mutex<HashMap<MutantId, String>>,
    /// Under `cargo check`, and under `cargo build`.
    package_passes_unedited: [OnceLock<Result<bool>>; 2],
    suite_passes_unedited: OnceLock<Result<bool>>,
}

/// Edits of different kinds are checked apart, since one could hide the other's error: `250 + 6`
/// overflows, but not as `250 - 6` or behind `if false`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// The value of a constant, whose error may show in any function.
    Constant,
    Number,
    Arithmetic,
    Other,
}

impl Kind {
    fn of(subject: &PlacedMutant) -> Self {
        let change = &subject.mutant.change;
        let is_number = || {
            subject
                .mutant
                .original()
                .starts_with(|it: char| it.is_ascii_digit())
        };
        match change.operator {
            _ if subject.placement.has_twin() => Self::Constant,
            Operator::Constant if is_number() => Self::Number,
            Operator::Arithmetic => Self::Arithmetic,
            _ => Self::Other,
        }
    }
}

impl PlacedMutant {
    /// Whether the real edit may be rejected although its switch compiles. A switch hides a value
    /// from the lints, and keeps the removed code: what a type is inferred from, an `impl` within a
    /// body, or the `!` that keeps a block from ending its statement.
    pub fn may_not_compile(&self) -> bool {
        let original = self.mutant.original();
        match self.mutant.change.operator {
            _ if self.placement.has_twin() => true,
            Operator::Comparison => false,
            Operator::Boolean => original == "!",
            Operator::Constant => Kind::of(self) != Kind::Other,
            Operator::Body => ["impl", "#["].iter().any(|it| original.contains(it)),
            _ => true,
        }
    }

    /// Edits that are equal in this compile alike. `if true` does so exactly if `if false` does.
    fn check_key(&self) -> (&str, Span, &str) {
        let change = &self.mutant.change;
        let replacement = match (change.operator, Kind::of(self)) {
            (Operator::Conditional, Kind::Other) => "",
            _ => &change.replacement,
        };
        (self.mutant.path(), change.span, replacement)
    }

    /// The code that no other edit of the same check may touch. Two edits of one constant might
    /// hide each other, or together keep the compiler busy for ever, unless it is a plain table.
    fn claim(&self) -> Span {
        let is_table = || {
            let value = self.mutant.source.slice(self.placement.item);
            value.starts_with("&[") && !value.contains(['(', '{'])
        };
        match self.placement.has_twin() && !is_table() {
            true => self.placement.item,
            false => self.mutant.change.span,
        }
    }
}

/// What a check says of one edit.
#[derive(Clone)]
enum CheckResult {
    Compiles,
    Rejected(String),
    /// An error lies on the edit, but others share its function; or it names the edited constant.
    AtError,
    /// An error lies elsewhere in a function that it shares with others.
    NearError,
    Undecided,
}

impl<'a> Checker<'a> {
    pub fn new(build_root: &'a BuildRoot, member: usize, context: &'a Context<'a>) -> Self {
        let workspace = &build_root.workspace;
        Self {
            build_root,
            context,
            own: workspace.select(&BTreeSet::from([member]), context.settings),
            suite: workspace.select(&workspace.testers_of(member), context.settings),
            complaints: Mutex::default(),
            package_passes_unedited: Default::default(),
            suite_passes_unedited: OnceLock::new(),
        }
    }

    /// Why the edit does not compile, if a check has shown that.
    pub fn complaint(&self, id: &MutantId) -> Option<String> {
        self.complaints.lock().get(id).cloned()
    }

    /// Decides each subject, while all workers are idle. One builds and one checks, so that neither
    /// has to start both from nothing.
    pub fn settle(&self, subjects: &[&PlacedMutant]) -> Result<()> {
        let alike = HashMap::<_, _>::from_iter(subjects.iter().map(|&it| (it.check_key(), it)));
        let (checked, built) = alike.values().partition(|it| Kind::of(it) == Kind::Other);
        let parts: [Vec<&PlacedMutant>; 2] = [checked, built];
        let workers = self.context.settings.testing.jobs;
        share_out(&parts, workers, |worker, part| self.settle_on(worker, part))?;
        for subject in subjects {
            if let Some(complaint) = self.complaint(&alike[&subject.check_key()].mutant.id) {
                self.complaints
                    .lock()
                    .insert(subject.mutant.id.clone(), complaint);
            }
        }
        Ok(())
    }

    /// The subjects are expected to compile, so many share a function.
    fn settle_on(&self, worker: usize, subjects: &[&PlacedMutant]) -> Result<()> {
        let mut by_kind = BTreeMap::<_, Vec<_>>::new();
        for &subject in subjects {
            by_kind.entry(Kind::of(subject)).or_default().push(subject);
        }
        let of_kind = |subjects: Vec<_>| groups(subjects.into_iter(), PlacedMutant::claim);
        let mut pending = Vec::from_iter(by_kind.into_values().flat_map(of_kind));
        while let Some(group) = pending.pop() {
            let rest = self.check(worker, &group, true)?;
            let parts = split(&rest, rest.len() == group.len());
            pending.extend(parts.into_iter().filter(|part| !part.is_empty()));
        }
        Ok(())
    }

    /// Weeds out subjects that are expected not to compile, and leaves the others undecided.
    pub fn weed(&self, subjects: &[&PlacedMutant]) -> Result<()> {
        let groups = groups(subjects.iter().copied(), |it| it.placement.item);
        groups
            .iter()
            .try_for_each(|group| self.check(0, group, false).map(drop))
    }

    /// Checks the edits together, and returns those that this does not decide. They are in the order
    /// of their places. Only edits that are known not to run during a build `may_build`, since there
    /// is no telling when such a one ends.
    fn check<'s>(
        &self,
        worker: usize,
        group: &[&'s PlacedMutant],
        may_build: bool,
    ) -> Result<Vec<(&'s PlacedMutant, CheckResult)>> {
        let findings = self
            .build_root
            .in_build_dir(worker, self.context, |build_dir| {
                let built = match self.check_package(worker, build_dir, group)? {
                    Some(built) => built,
                    None if may_build => match self.build_suite(build_dir, group)? {
                        Some(built) => built,
                        None => return Ok(vec![CheckResult::Compiles; group.len()]),
                    },
                    None => return Ok(vec![CheckResult::Undecided; group.len()]),
                };
                Ok(match group {
                    _ if built.succeeded() => vec![CheckResult::Compiles; group.len()],
                    [_] => vec![CheckResult::Rejected(built.summary())],
                    _ => {
                        let by_file = group.chunk_by(|a, b| in_same_file(a, b));
                        by_file
                            .flat_map(|it| blame(it, &built, build_dir))
                            .collect()
                    }
                })
            })?;
        let (mut complaints, mut undecided) = (self.complaints.lock(), Vec::new());
        for (&subject, finding) in group.iter().zip(findings) {
            let id = subject.mutant.id.clone();
            match finding {
                CheckResult::Compiles => {}
                CheckResult::Rejected(complaint) => drop(complaints.insert(id, complaint)),
                open => undecided.push((subject, open)),
            }
        }
        Ok(undecided)
    }

    /// `None` where the package or an edit is compiled only with what tests or dependants enable.
    fn check_package(
        &self,
        worker: usize,
        build_dir: &mut BuildDir,
        group: &[&PlacedMutant],
    ) -> Result<Option<Built>> {
        let log = CfgLog::start(self.build_root, worker, group.iter().copied())?;
        // `cargo check` does not run the lints that compute values, such as `arithmetic_overflow`.
        let needs_build = group.iter().any(|it| Kind::of(it) != Kind::Other);
        let command = if needs_build { "build" } else { "check" };
        let cargo = build_dir.cargo([command]).args(self.own.check_args());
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
                let passes = &self.package_passes_unedited[usize::from(needs_build)];
                passes.get_or_init(unedited).clone()?
            }
        };
        Ok(tells.then_some(built))
    }

    /// A check of the tests would have to check all their dependencies first, which are built.
    /// `None` if they compile only beside other packages' tests. Then nothing can tell.
    fn build_suite(
        &self,
        build_dir: &mut BuildDir,
        group: &[&PlacedMutant],
    ) -> Result<Option<Built>> {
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

    fn run(
        &self,
        build_dir: &mut BuildDir,
        cargo: Launch,
        group: &[&PlacedMutant],
    ) -> Result<Built> {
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
}

fn in_same_file(a: &PlacedMutant, b: &PlacedMutant) -> bool {
    a.mutant.path() == b.mutant.path()
}

/// Few groups, in none of which two subjects' claims overlap.
fn groups<'s>(
    subjects: impl Iterator<Item = &'s PlacedMutant>,
    claim: impl Fn(&PlacedMutant) -> Span,
) -> Vec<Vec<&'s PlacedMutant>> {
    let mut subjects: Vec<_> = subjects.collect();
    subjects.sort_by_key(|&it| (it.mutant.path(), claim(it), &it.mutant.id.0));
    let mut groups: Vec<Vec<&PlacedMutant>> = Vec::new();
    for subject in subjects {
        let is_past = |last: &&PlacedMutant| {
            let between = Span::new(claim(last).end, claim(subject).start);
            // Changing both numbers of `4 - 1` would hide what either does.
            let is_sign = || matches!(subject.mutant.source.slice(between).trim(), "-" | "/" | "%");
            !in_same_file(last, subject) || (between.start <= between.end && !is_sign())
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

/// Parts the undecided edits of a failed check so that the next checks can blame single ones.
/// If that check `was_futile`, both parts are smaller than it.
fn split<'s>(
    rest: &[(&'s PlacedMutant, CheckResult)],
    was_futile: bool,
) -> [Vec<&'s PlacedMutant>; 2] {
    let (mut suspects, mut others) = (Vec::new(), Vec::new());
    let share_item = |a: &(&PlacedMutant, _), b: &(&PlacedMutant, _)| {
        in_same_file(a.0, b.0) && a.0.placement.item == b.0.placement.item
    };
    for neighbours in rest.chunk_by(share_item) {
        let at_error = neighbours
            .iter()
            .position(|it| matches!(it.1, CheckResult::AtError));
        for (index, (subject, finding)) in neighbours.iter().enumerate() {
            let is_suspect = match at_error {
                Some(at_error) => index == at_error,
                None => matches!(finding, CheckResult::NearError) && index < neighbours.len() / 2,
            };
            if is_suspect {
                &mut suspects
            } else {
                &mut others
            }
            .push(*subject);
        }
    }
    if was_futile && (suspects.is_empty() || others.is_empty()) {
        suspects.append(&mut others);
        others = suspects.split_off(suspects.len() / 2);
    }
    [suspects, others]
}

/// What the errors say of each edit in one file. No edit changes a signature, so an error in a
/// function with one edit is that edit's fault.
fn blame(edits: &[&PlacedMutant], built: &Built, build_dir: &BuildDir) -> Vec<CheckResult> {
    // For each edit, where it ends before and after all are made.
    let mut ends = vec![(0, 0)];
    for change in edits.iter().map(|it| &it.mutant.change) {
        let (before, after) = ends[ends.len() - 1];
        let end = after + (change.span.start - before) + change.replacement.len();
        ends.push((change.span.end, end));
    }
    let moved = |offset: usize| {
        let (before, after) = ends[ends.partition_point(|it| it.0 <= offset) - 1];
        after + (offset - before)
    };
    let moved = |span: Span| Span::new(moved(span.start), moved(span.end));
    let place = |error: &CompileError| {
        let places = error.spans_in(&edits[0].mutant.source, build_dir);
        places.first().copied()
    };
    let mut errors = Vec::from_iter(built.errors.iter().filter_map(|it| Some((place(it)?, it))));
    errors.sort_by_key(|(place, _)| place.start);
    let result = |(index, subject): (usize, &&PlacedMutant)| {
        let (item, change) = (subject.placement.item, &subject.mutant.change);
        let (code, edit) = (moved(item), moved(change.span));
        let near = errors[errors.partition_point(|it| it.0.start < code.start)..].iter();
        let near = near.take_while(|it| it.0.start <= code.end);
        let mut inside = near.filter(|it| code.contains(it.0));
        let beside = [index.wrapping_sub(1), index + 1].map(|it| edits.get(it));
        let is_alone = !beside
            .iter()
            .flatten()
            .any(|it| it.mutant.change.span.overlaps(item));
        let is_named = |error: &CompileError| {
            let name = change.region.function.as_deref().unwrap_or_default();
            error.names(name.rsplit('.').next().unwrap_or(name))
        };
        match inside.clone().next() {
            None if subject.placement.has_twin() && errors.iter().any(|it| is_named(it.1)) => {
                CheckResult::AtError
            }
            None => CheckResult::Undecided,
            Some((_, error)) if is_alone => CheckResult::Rejected(error.message.clone()),
            Some(_) if inside.any(|it| it.0.overlaps(edit)) => CheckResult::AtError,
            Some(_) => CheckResult::NearError,
        }
    };
    edits.iter().enumerate().map(result).collect()
}
