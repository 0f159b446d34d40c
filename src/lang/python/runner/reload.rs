//! Imports an edited file in a fork, and collects no more tests than it has to.

use std::collections::BTreeSet;

use super::measurements::{MeasuredTest, Measurements};
use super::paused::{ForkPoint, Reload};
use super::protocol::{Collection, NewTests, RunConfig};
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
    let holds_all = |it: &&Reload| tests.iter().all(|test| holds(it.only.as_ref(), test));
    let known = worker.paused.reloads_of(id).find(holds_all);
    let known = known.map(|it| it.only.clone());
    let mut run = |mut only: Option<Collection>, tests: Option<&[&MeasuredTest]>| {
        // A control imports the same files as its mutant, and can then serve many others.
        for only in only.iter_mut().filter(|_| request.is_control) {
            only.names = None;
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
        let may_add_tests = !request.is_control && tests.is_some_and(|it| !it.is_empty());
        let config = RunConfig {
            new_tests: may_add_tests.then(|| new_tests(measured, request, only.as_ref())),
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
        let Some(only) = of_likeliest(&tests).filter(is_new) else {
            break;
        };
        let (first, rest): (Vec<_>, Vec<_>) = tests.iter().partition(|it| holds(Some(&only), it));
        match run(Some(only), Some(&first))? {
            (SessionEnd::Passed(_), _) if !rest.is_empty() => tests = rest,
            (SessionEnd::Unusable, _) => return run(None, Some(&tests)),
            ended => return Ok(ended),
        }
    }
    match run(of_files(measured, &tests), Some(&tests))? {
        (SessionEnd::Unusable, _) => run(None, Some(&tests)),
        ended => Ok(ended),
    }
}

/// In a group, another edit could hide the failure of a test that exists only with this one.
fn new_tests<'a>(
    measured: &'a Measurements,
    request: &RunRequest<'a>,
    only: Option<&Collection>,
) -> NewTests<'a> {
    let is_collected = |test: &&MeasuredTest| {
        only.is_none_or(|only| test.file.as_ref().is_some_and(|it| only.files.contains(it)))
    };
    let known = (measured
        .tests
        .iter()
        .filter(is_collected)
        .map(|it| &it.name))
    .chain(&measured.failed)
    .chain(request.left_out.iter().map(|it| &it.name));
    NewTests {
        known: known.map(String::as_str).collect(),
        only_cases: measured.is_partial,
    }
}

/// The class and the function in a test's name.
fn names_in(test: &MeasuredTest) -> impl Iterator<Item = &str> {
    let rest = test.file.as_ref().and_then(|it| test.name.strip_prefix(it));
    let path = rest.and_then(|it| it.split('[').next()).unwrap_or_default();
    path.split("::").skip(1)
}

fn holds(only: Option<&Collection>, test: &MeasuredTest) -> bool {
    only.is_none_or(|Collection { files, names }| {
        test.file.as_ref().is_some_and(|it| files.contains(it))
            && (names.as_ref()).is_none_or(|names| names_in(test).all(|it| names.contains(it)))
    })
}

/// The first test, and some that follow it in its file.
fn of_likeliest(tests: &[&MeasuredTest]) -> Option<Collection> {
    let file = tests.first()?.file.as_ref()?;
    let likeliest = tests.iter().take(LIKELIEST_TESTS);
    let in_file = likeliest.filter(|it| it.file.as_ref() == Some(file));
    Some(Collection {
        files: [file.clone()].into(),
        names: Some(
            in_file
                .flat_map(|it| names_in(it))
                .map(str::to_owned)
                .collect(),
        ),
    })
}

/// `None` if their files hold most of the suite, since a run of all of it may well follow.
fn of_files(measured: &Measurements, tests: &[&MeasuredTest]) -> Option<Collection> {
    let files = tests.iter().map(|it| it.file.as_ref());
    let files = files.collect::<Option<BTreeSet<_>>>()?;
    let is_held = |it: &&MeasuredTest| it.file.as_ref().is_some_and(|it| files.contains(it));
    (2 * measured.tests.iter().filter(is_held).count() < measured.tests.len()).then(|| Collection {
        files: files.into_iter().cloned().collect(),
        names: None,
    })
}
