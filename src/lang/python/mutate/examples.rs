//! Helpers that the tests of operators and filters share.

use super::find_mutants;
use crate::model::{Candidate, Edit, Filter, Findings, Operator, Redundancy, Source};
use crate::settings::MutationSettings;

pub fn find_with(text: &str, settings: &MutationSettings) -> (Source, Findings) {
    let source = Source::from_text("m.py", text);
    let mut findings = find_mutants(&source, settings).unwrap();
    findings.candidates.retain(Candidate::may_run);
    (source, findings)
}

pub fn find(text: &str) -> (Source, Findings) {
    find_with(text, &MutationSettings::default())
}

pub fn find_unfiltered(text: &str) -> (Source, Findings) {
    let filters = <Filter as clap::ValueEnum>::value_variants();
    let settings = MutationSettings {
        disabled_filters: filters.iter().copied().collect(),
        ..MutationSettings::default()
    };
    find_with(text, &settings)
}

fn of_operator(operator: Operator, text: &str) -> (Source, Vec<Candidate>) {
    let (source, mut findings) = find(text);
    let is_made = |it: &Candidate| {
        it.operator == operator && it.redundancy != Some(Redundancy::SubsumedBy(operator))
    };
    findings.candidates.retain(is_made);
    (source, findings.candidates)
}

/// Asserts the whole text after each of the operator's edits.
#[track_caller]
pub fn check(operator: Operator, text: &str, expected: &[&str]) {
    let (source, candidates) = of_operator(operator, text);
    let apply = |candidate: Candidate| {
        source.edited(vec![Edit {
            span: candidate.span,
            text: candidate.replacement,
        }])
    };
    let mutated: Vec<_> = candidates.into_iter().map(apply).collect();
    assert_eq!(mutated, expected);
}

#[track_caller]
pub fn check_hints(operator: Operator, text: &str, expected: &[&str]) {
    let (_, candidates) = of_operator(operator, text);
    let hints: Vec<_> = candidates.into_iter().map(|it| it.hint).collect();
    assert_eq!(hints, expected);
}
