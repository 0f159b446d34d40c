//! What a report says of a diff beyond its score, in words, the same in every format.

use std::collections::{BTreeMap, BTreeSet};

use super::words::{clipped, counted, edit};
use crate::model::{ChangedFunction, MutantReport, Report, Status, TestComparison, UndoOutcome};

const MOST_NAMES: usize = 5;
const LONGEST_NAME: usize = 120;

/// Such as `12 lines measured` and `3 exempted`. Empty unless the scope is a diff that adds code.
pub fn account(report: &Report) -> Vec<String> {
    let Some(change) = &report.change else {
        return Vec::new();
    };
    let lines = change.lines;
    if lines == Default::default() {
        return Vec::new();
    }
    let always = [
        format!("{} measured", counted(lines.measured, "line")),
        format!("{} moved or reformatted", lines.moved_or_reformatted),
        format!("{} exempted", lines.exempted),
        format!("{} not measurable", lines.not_measurable),
    ];
    let others = [(lines.not_run, "not run"), (lines.tests, "of tests")].into_iter();
    let others = others
        .filter(|it| it.0 > 0)
        .map(|(count, what)| format!("{count} {what}"));
    let left_out = Some(change.mutants_left_out).filter(|&it| it > 0);
    let left_out =
        left_out.map(|it| format!("{} of unchanged code left out", counted(it, "mutant")));
    always.into_iter().chain(others).chain(left_out).collect()
}

pub fn account_sentence(report: &Report) -> Option<String> {
    let parts = Some(account(report)).filter(|it| !it.is_empty())?;
    Some(format!("The change: {}.", parts.join(", ")))
}

/// One for each condition, such as ``3 mutants in src/lib.rs, behind `cfg(windows)` ``.
pub fn not_compiled(report: &Report) -> Vec<String> {
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    for mutant in report
        .mutants
        .iter()
        .filter(|it| it.status == Status::NotCompiled)
    {
        let reason = mutant.detail.as_deref().unwrap_or_default();
        by_reason.entry(reason).or_default().push(&*mutant.path);
    }
    let describe = |(reason, paths): (&str, Vec<&str>)| {
        let (count, paths) = (
            counted(paths.len(), "mutant"),
            listed(BTreeSet::from_iter(paths)),
        );
        match reason.strip_prefix("needs ") {
            Some(condition) => format!("{count} in {paths}, behind `{}`", clipped(condition, 200)),
            None => format!("{count} in {paths}"),
        }
    };
    by_reason.into_iter().map(describe).collect()
}

/// Those that no test needs first. None that a run has left out, unless a gate waits for it.
pub fn functions(report: &Report) -> Vec<&ChangedFunction> {
    let is_gated = report.gate_rules.max_untested_changes.is_some();
    let all = report.change.iter().flat_map(|it| &it.functions);
    let mut shown = Vec::from_iter(all.filter(|it| is_gated || it.outcome != UndoOutcome::NotRun));
    shown.sort_by_key(|it| it.outcome);
    shown
}

/// What follows the function's name.
pub fn outcome(function: &ChangedFunction, report: &Report) -> String {
    let mut text = match (function.outcome, &function.failing_test) {
        (UndoOutcome::Untested, _) if function.confirmed => {
            "no test fails without this change".to_owned()
        }
        (UndoOutcome::Untested, _) => {
            "no test fails without this change, of those that run it".to_owned()
        }
        (UndoOutcome::Tested, Some(test)) => format!(
            "`{}` fails without this change",
            clipped(test, LONGEST_NAME)
        ),
        (UndoOutcome::Tested, None) => "the tests fail without this change".to_owned(),
        (UndoOutcome::NotUndone, _) => format!(
            "not undone: {}",
            function.detail.as_deref().unwrap_or_default()
        ),
        (UndoOutcome::NotRun, _) => "not tried with its earlier code".to_owned(),
    };
    let own = [function.path.clone(), function.function.clone()];
    let removed = comparison(report).into_iter().flat_map(|it| &it.removed);
    let removed = Vec::from_iter(removed.filter(|it| it.reached.contains(&own)));
    if !removed.is_empty() && function.outcome == UndoOutcome::Untested {
        let names = listed(removed.iter().map(|it| format!("`{}`", it.name)));
        text += &format!("; the change also removes {names}, which ran it");
    }
    text
}

/// Such as ``bank.py:1 `withdraw`: no test fails without this change``.
pub fn function_sentence(function: &ChangedFunction, report: &Report) -> String {
    let ChangedFunction { path, line, .. } = function;
    let name = clipped(&function.function, LONGEST_NAME);
    format!(
        "{}:{line} `{name}`: {}",
        clipped(path, 200),
        outcome(function, report)
    )
}

/// For a lost kill.
pub fn former_killer(mutant: &MutantReport) -> String {
    match &mutant.was_killed_by {
        Some(test) => format!(
            "Before this change, `{}` failed with this edit.",
            clipped(test, LONGEST_NAME)
        ),
        None => "Before this change, the tests failed with this edit.".to_owned(),
    }
}

/// As `words::message`.
pub fn lost_kill_message(mutant: &MutantReport) -> String {
    format!(
        "{}\n{}\n{LOST_KILL_ADVICE}",
        former_killer(mutant),
        edit(mutant)
    )
}

pub const LOST_KILL_ADVICE: &str =
    "Restore the check, or record that it is not needed with `fang accept ID --reason TEXT`.";

/// Why the tests could not be compared, or not all of them.
pub fn comparison_problems(report: &Report) -> Vec<String> {
    let Some(tests) = comparison(report) else {
        return Vec::new();
    };
    let side = if tests.only_adds {
        "the tests"
    } else {
        "the base's tests"
    };
    let cannot_run = |it: &String| format!("{side} cannot run in a copy: {}", clipped(it, 300));
    let cut = (tests.partial).then(|| "the run ended before all tests were compared".to_owned());
    tests.problems.iter().map(cannot_run).chain(cut).collect()
}

/// All that was not measured, as whole sentences.
pub fn caveats(report: &Report) -> impl Iterator<Item = String> {
    let left_out = not_compiled(report)
        .into_iter()
        .map(|it| format!("Not compiled: {it}."));
    let problems = comparison_problems(report).into_iter();
    left_out.chain(problems.map(|it| format!("Not compared: {it}.")))
}

/// What the change does to the tests, as whole sentences.
pub fn tests(report: &Report) -> Vec<String> {
    let Some(tests) = comparison(report) else {
        return Vec::new();
    };
    let mut sentences = Vec::new();
    if !tests.removed.is_empty() {
        let names = listed(tests.removed.iter().map(|it| format!("`{}`", it.name)));
        sentences.push(format!(
            "The change removes or renames {}: {names}.",
            counted(tests.removed.len(), "test")
        ));
    }
    let all = counted(tests.candidates, "mutant");
    let tried = match tests.compared < tests.candidates {
        true => format!("{} of {all}", tests.compared),
        false => all,
    };
    sentences.extend((tests.compared > 0).then(|| match tests.only_adds {
        true => format!(
            "The new tests newly kill {}, among {tried} in the code that they reach.",
            tests.new_kills.len()
        ),
        false => format!(
            "The changed tests lose {}, among {tried} in the code that they reached.",
            match report.lost_kills.len() {
                0 => "no kill".to_owned(),
                lost => counted(lost, "kill"),
            }
        ),
    }));
    let mut by_test = BTreeMap::<_, Vec<_>>::new();
    for mutant in &tests.new_kills {
        let place = mutant.place(&mutant.path);
        by_test
            .entry(mutant.killed_by.as_deref())
            .or_default()
            .push(place);
    }
    sentences.extend(
        by_test
            .into_iter()
            .take(MOST_NAMES)
            .map(|(test, mut places)| {
                let test = test.map_or("The suite".to_owned(), |it| {
                    format!("`{}`", clipped(it, LONGEST_NAME))
                });
                let count = counted(places.len(), "mutant");
                places.dedup();
                format!("{test} newly kills {count}, at {}.", listed(places))
            }),
    );
    sentences
}

fn comparison(report: &Report) -> Option<&TestComparison> {
    report.change.as_ref()?.tests.as_ref()
}

/// The first few, and how many more there are.
fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names
        .into_iter()
        .map(|it| clipped(it.as_ref(), LONGEST_NAME));
    let first = Vec::from_iter(names.by_ref().take(MOST_NAMES)).join(", ");
    match names.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}
