//! Imports an edited file in a fork, and collects no more tests than it has to.

use std::collections::{BTreeSet, HashSet};

use super::measurements::{MeasuredTest, Measurements};
use super::paused::{ForkPoint, Reload};
use super::protocol::{Collection, RunConfig};
use super::session::{SessionEnd, Watch};
use super::worker::Worker;
use crate::model::Result;
use crate::runner::RunRequest;

/// The first collections each take one file, and in it the functions of at most this many tests.
const LIKELIEST_TESTS: usize = 12;
const NARROW_COLLECTIONS: usize = 2;

/// `early` has not imported the mutant's file. Also gives the point that the last run started from.
pub fn run(
    worker: &mut Worker,
    measured: &Measurements,
    early: ForkPoint,
    request: &RunRequest,
    config: RunConfig,
    watch: &mut Watch,
) -> Result<(SessionEnd, ForkPoint)> {
    if request.is_control && request.tests == Some(&[]) {
        // A paused control would not show that the import still works.
        let last = worker.last_failed_import.clone();
        let config = RunConfig {
            stop_after: last.as_deref(),
            ..config
        };
        return Ok((worker.run(&early, &config, watch)?, early));
    }
    let id = &request.mutants[0].id;
    let tests = request.tests.into_iter().flatten();
    let mut tests = Vec::from_iter(tests.map(|&it| &measured.tests[it]));
    let may_add_tests = !request.is_control && !tests.is_empty();
    // An edit that any test may depend on can also add one to a file that has none so far.
    let needs_all_files = may_add_tests && tests.len() == measured.tests.len();
    let holds_all = |it: &&Reload| {
        (it.only.is_none() || !needs_all_files)
            && tests.iter().all(|test| holds(it.only.as_ref(), test))
    };
    let known = worker.paused.reloads_of(id).find(holds_all);
    let known = known.map(|it| it.only.clone());
    let mut run = |mut only: Option<Collection>, tests: Option<&[&MeasuredTest]>| {
        // A control imports the same files as its mutant, and can then serve many others.
        for only in only.iter_mut().filter(|_| request.is_control) {
            only.skipped.clear();
        }
        let reload = Reload {
            from: Box::new(early.clone()),
            only: only.clone(),
            edit: (!request.is_control).then(|| id.clone()),
        };
        worker.apply(request.edits())?;
        let from = match worker.reload(reload, watch)? {
            Ok(from) => from,
            Err(end) => return Ok((end, early.clone())),
        };
        let config = RunConfig {
            known_tests: may_add_tests.then(|| known_tests(measured, request, only.as_ref())),
            collect_only: only.as_ref(),
            tests: tests.map(|it| it.iter().map(|test| &*test.name).collect()),
            ..config.clone()
        };
        Ok((worker.run(&from, &config, watch)?, from))
    };
    if tests.is_empty() {
        return run(None, request.tests.map(|_| &[][..]));
    }
    if let Some(only) = known {
        return run(only, Some(&tests));
    }
    let mut tried_files = BTreeSet::new();
    while tried_files.len() < NARROW_COLLECTIONS {
        let is_new = |it: &Collection| tried_files.insert(it.files.clone());
        let Some(only) = of_likeliest(measured, &tests).filter(is_new) else {
            break;
        };
        let (first, rest): (Vec<_>, Vec<_>) = tests.iter().partition(|it| holds(Some(&only), it));
        match run(Some(only), Some(&first))? {
            (SessionEnd::Passed(_), _) if !rest.is_empty() || needs_all_files => tests = rest,
            (SessionEnd::Unusable, _) => return run(None, Some(&tests)),
            ended => return Ok(ended),
        }
    }
    let only = of_files(measured, &tests).filter(|_| !needs_all_files);
    match run(only, Some(&tests))? {
        (SessionEnd::Unusable, _) => run(None, Some(&tests)),
        ended => Ok(ended),
    }
}

/// Those of the collected files. In a group, another edit could hide the failure of a test that
/// exists only with this one.
fn known_tests<'a>(
    measured: &'a Measurements,
    request: &RunRequest<'a>,
    only: Option<&Collection>,
) -> Vec<&'a str> {
    let left_out = request.left_out.iter().map(|it| &*it.name);
    let is_collected = |test: &&str| only.is_none_or(|it| it.files.contains(file_of(test)));
    (measured.names().chain(left_out).filter(is_collected)).collect()
}

fn file_of(test: &str) -> &str {
    test.split("::").next().unwrap_or_default()
}

/// The ids of a test's classes and of its function, outermost first.
fn nodes_of(test: &str) -> impl Iterator<Item = &str> {
    let start = file_of(test).len();
    let function = &test[..test[start..].find('[').map_or(test.len(), |it| start + it)];
    let classes = function.match_indices("::").skip(1);
    classes.map(|(end, _)| &function[..end]).chain([function])
}

fn holds(only: Option<&Collection>, test: &MeasuredTest) -> bool {
    only.is_none_or(|Collection { files, skipped }| {
        test.file.as_ref().is_some_and(|it| files.contains(it))
            && !nodes_of(&test.name).any(|it| skipped.contains(it))
    })
}

/// The first test, and some that follow it in its file.
fn of_likeliest(measured: &Measurements, tests: &[&MeasuredTest]) -> Option<Collection> {
    let file = tests.first()?.file.as_ref()?;
    let likeliest = tests.iter().take(LIKELIEST_TESTS);
    let wanted = HashSet::<_>::from_iter(likeliest.flat_map(|it| nodes_of(&it.name)));
    let in_file = measured.names().filter(|it| file_of(it) == file);
    let skipped = in_file.filter_map(|it| nodes_of(it).find(|it| !wanted.contains(it)));
    Some(Collection {
        files: [file.clone()].into(),
        skipped: HashSet::<_>::from_iter(skipped)
            .into_iter()
            .map(str::to_owned)
            .collect(),
    })
}

/// `None` if their files hold most of the suite, since a run of all of it may well follow.
fn of_files(measured: &Measurements, tests: &[&MeasuredTest]) -> Option<Collection> {
    let files = tests.iter().map(|it| it.file.as_ref());
    let files = files.collect::<Option<BTreeSet<_>>>()?;
    let is_held = |it: &&MeasuredTest| it.file.as_ref().is_some_and(|it| files.contains(it));
    (2 * measured.tests.iter().filter(is_held).count() < measured.tests.len()).then(|| Collection {
        files: files.into_iter().cloned().collect(),
        skipped: BTreeSet::new(),
    })
}
