//! Finds out with few runs of cargo which real edits do not compile.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::OnceLock;

use parking_lot::Mutex;

use super::copies::with_copies;
use super::groups::{by_item, by_kind, in_same_file};
use super::{BuildDir, BuildRoot, Built, CfgLog, CompileError, PlacedMutant};
use crate::lang::Context;
use crate::lang::rust::discover::Selection;
use crate::model::{MutantId, Result, Source, Span};
use crate::sandbox::{Launch, Running};

/// Checks run while all workers are idle, in the build directory of this one.
const WORKER: usize = 0;

type PlacedError<'b> = (Span, &'b CompileError);

pub struct Checker<'a> {
    build_root: &'a BuildRoot,
    context: &'a Context<'a>,
    /// The package alone, and then with all that tests it.
    own: Selection,
    suite: Selection,
    complaints: Mutex<HashMap<MutantId, String>>,
    package_passes_unedited: OnceLock<Result<bool>>,
    suite_passes_unedited: OnceLock<Result<bool>>,
}

/// What one build is to hold.
struct Check<'c> {
    subjects: &'c [&'c PlacedMutant],
    files: BTreeMap<&'c str, Vec<u8>>,
    /// Whether the edits are known not to run during a build. If one does, there is no telling
    /// when the tests' build ends.
    may_build_tests: bool,
    /// Whether a further check is expected, which gains from an incremental cache.
    has_sequel: bool,
}

/// What a failed check says of one edit.
enum CheckResult {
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
            package_passes_unedited: OnceLock::new(),
            suite_passes_unedited: OnceLock::new(),
        }
    }

    /// Why the edit does not compile, if a check has shown that.
    pub fn complaint(&self, id: &MutantId) -> Option<String> {
        self.complaints.lock().get(id).cloned()
    }

    /// Decides each subject. They are expected to compile.
    pub fn settle(&self, subjects: &[&PlacedMutant]) -> Result<()> {
        let mut pending = by_kind(&self.clear_in_copies(subjects.to_vec())?);
        while let Some(group) = pending.pop() {
            let rest = self.check_in_place(&group, true)?;
            let parts = split(&rest, rest.len() == group.len());
            pending.extend(parts.into_iter().filter(|part| !part.is_empty()));
        }
        Ok(())
    }

    /// Weeds out subjects that are expected not to compile, and leaves the others undecided.
    pub fn weed(&self, subjects: &[&PlacedMutant]) -> Result<()> {
        let groups = by_item(subjects);
        (groups.iter()).try_for_each(|group| self.check_in_place(group, false).map(drop))
    }

    /// Returns the subjects that copies do not show to compile. An error in a copy may be the
    /// copy's own fault, so it rejects nothing.
    fn clear_in_copies<'s>(
        &self,
        subjects: Vec<&'s PlacedMutant>,
    ) -> Result<Vec<&'s PlacedMutant>> {
        let (mut open, mut rest): (Vec<_>, Vec<_>) = subjects
            .into_iter()
            .partition(|it| it.body_to_copy().is_some());
        while !open.is_empty() {
            let (files, known) = (with_copies(&open), rest.len());
            let check = Check {
                subjects: &open,
                files: files
                    .iter()
                    .map(|it| (&*it.source.path, it.bytes()))
                    .collect(),
                may_build_tests: true,
                has_sequel: !rest.is_empty(),
            };
            let mut others = Vec::new();
            let has_failed = self.in_build_dir(|build_dir| {
                let Some(built) = self.build(build_dir, &check)?.filter(|it| !it.succeeded())
                else {
                    return Ok(false);
                };
                for file in &files {
                    let errors = errors_in(file.source, &built, build_dir);
                    for (copy, group) in &file.copies {
                        match errors_within(&errors, *copy).next() {
                            Some(_) => rest.extend(group),
                            None => others.extend(group),
                        }
                    }
                }
                Ok(true)
            })?;
            // An error may have kept the compiler from finding others, so the others go again.
            if has_failed && rest.len() == known {
                rest.append(&mut others);
            }
            open = others;
        }
        Ok(rest)
    }

    /// Makes the edits together, and returns those that this does not decide. They are in the order
    /// of their places.
    fn check_in_place<'s>(
        &self,
        group: &[&'s PlacedMutant],
        may_build_tests: bool,
    ) -> Result<Vec<(&'s PlacedMutant, CheckResult)>> {
        let by_file = group.chunk_by(|a, b| in_same_file(a, b));
        let file = |edits: &[&'s PlacedMutant]| {
            let (source, edits) = (
                &edits[0].mutant.source,
                edits.iter().map(|it| it.mutant.edit()),
            );
            (&*source.path, source.edited_bytes(edits.collect()))
        };
        let check = Check {
            subjects: group,
            files: by_file.clone().map(file).collect(),
            may_build_tests,
            has_sequel: true,
        };
        let findings = self.in_build_dir(|build_dir| {
            Ok(
                match self.build(build_dir, &check)?.filter(|it| !it.succeeded()) {
                    None => Vec::new(),
                    Some(built) if group.len() == 1 => vec![CheckResult::Rejected(built.summary())],
                    Some(built) => by_file
                        .flat_map(|it| blame(it, &built, build_dir))
                        .collect(),
                },
            )
        })?;
        let (mut complaints, mut undecided) = (self.complaints.lock(), Vec::new());
        for (&subject, finding) in group.iter().zip(findings) {
            let id = subject.mutant.id.clone();
            match finding {
                CheckResult::Rejected(complaint) => drop(complaints.insert(id, complaint)),
                open => undecided.push((subject, open)),
            }
        }
        Ok(undecided)
    }

    fn in_build_dir<T>(&self, work: impl FnOnce(&mut BuildDir) -> Result<T>) -> Result<T> {
        self.build_root.in_build_dir(WORKER, self.context, work)
    }

    /// `None` if nothing can tell, as where the tests compile only beside those of other packages.
    ///
    /// `cargo check` would not do. It skips the lints that compute values, such as
    /// `arithmetic_overflow`, and has to check all dependencies first, which are built.
    fn build(&self, build_dir: &mut BuildDir, check: &Check) -> Result<Option<Built>> {
        let subjects = || check.subjects.iter().copied();
        let log = CfgLog::start(self.build_root, WORKER, subjects())?;
        let package = build_dir.cargo(["build"]).args(self.own.package_args());
        let package = match check.has_sequel {
            true => package,
            false => build_dir.without_new_cache(package),
        };
        let built = self.run(build_dir, &log.watch(package.clone()), &check.files)?;
        let tells = match built.succeeded() {
            true => log.left_out(self.build_root, subjects()).is_empty(),
            false => self.passes_unedited(build_dir, &package, &self.package_passes_unedited)?,
        };
        if tells || !check.may_build_tests {
            return Ok(tells.then_some(built));
        }
        // The package, or an edit, is compiled only with what tests or dependants enable.
        let suite = build_dir.cargo(self.suite.build_args(self.suite.targets()));
        let built = self.run(build_dir, &suite, &check.files)?;
        let tells = built.succeeded()
            || self.passes_unedited(build_dir, &suite, &self.suite_passes_unedited)?;
        Ok(tells.then_some(built))
    }

    fn passes_unedited(
        &self,
        build_dir: &mut BuildDir,
        cargo: &Launch,
        known: &OnceLock<Result<bool>>,
    ) -> Result<bool> {
        let run = || Ok(self.run(build_dir, cargo, &BTreeMap::new())?.succeeded());
        known.get_or_init(run).clone()
    }

    fn run(
        &self,
        build_dir: &mut BuildDir,
        cargo: &Launch,
        files: &BTreeMap<&str, Vec<u8>>,
    ) -> Result<Built> {
        let build = |build_dir: &mut BuildDir, files: BTreeMap<_, _>| {
            let is_unedited = files.is_empty();
            build_dir.write(files)?;
            let _trust = is_unedited.then(|| build_dir.confinement.trust(Running::Build));
            build_dir.build_edit(cargo.clone(), None, true, self.context)
        };
        let built = build(build_dir, files.clone())?;
        // An unedited build shows where build scripts write by right.
        match build_dir.confinement.take_refusal() {
            Some(_) if !built.succeeded() => {
                build(build_dir, BTreeMap::new())?;
                build(build_dir, files.clone())
            }
            _ => Ok(built),
        }
    }
}

/// The errors whose primary place is in the file, in the order of those places.
fn errors_in<'b>(source: &Source, built: &'b Built, build_dir: &BuildDir) -> Vec<PlacedError<'b>> {
    let placed = |it: &'b CompileError| Some((*it.spans_in(source, build_dir).first()?, it));
    let mut errors = Vec::from_iter(built.errors.iter().filter_map(placed));
    errors.sort_by_key(|(place, _)| place.start);
    errors
}

fn errors_within<'e>(
    errors: &'e [PlacedError<'e>],
    code: Span,
) -> impl Iterator<Item = &'e PlacedError<'e>> + Clone {
    let near = errors[errors.partition_point(|it| it.0.start < code.start)..].iter();
    let near = near.take_while(move |it| it.0.start <= code.end);
    near.filter(move |it| code.contains(it.0))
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
    let errors = errors_in(&edits[0].mutant.source, built, build_dir);
    let result = |(index, subject): (usize, &&PlacedMutant)| {
        let (item, change) = (subject.placement.item, &subject.mutant.change);
        let (mut inside, edit) = (errors_within(&errors, moved(item)), moved(change.span));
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
