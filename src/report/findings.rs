//! The undetected mutants as a reader should meet them: grouped, and the most useful first.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::regions::Regions;
use crate::model::{MutantReport, Mutator, Operator, Report, Status, WhyKind};

/// Undetected mutants that one test is likely to catch together.
#[derive(Clone, Debug)]
pub struct Finding<'a> {
    pub kind: FindingKind,
    /// The one to show.
    pub lead: &'a MutantReport,
    /// The others, the most useful first.
    pub folded: Vec<&'a MutantReport>,
}

/// In the order of showing. A function's kind needs a verdict on all its mutants, or on the edit
/// that makes it fail at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FindingKind {
    /// Tests notice none of the function's mutants, and are not known to miss its code.
    UncheckedFunction,
    /// No test reaches any of the function's mutants.
    UnreachedFunction,
    /// The undetected mutants of one line.
    Line,
}

/// Every undetected mutant is in exactly one finding.
pub fn findings(report: &Report) -> Vec<Finding<'_>> {
    let regions = Regions::of(report);
    let mut findings = Vec::new();
    let mut lines = BTreeMap::<_, Vec<_>>::new();
    for (region, mutants) in &regions.mutants {
        let kind = function_kind(mutants, regions.is_untested_function(region));
        let mut mutants = mutants.clone();
        mutants.retain(|mutant| mutant.status.is_undetected());
        if let Some(kind) = kind {
            findings.push(Finding::of(kind, mutants));
            continue;
        }
        for mutant in mutants {
            // Mutants without a line stay apart.
            let line = (&mutant.path, mutant.line.ok_or(&mutant.id));
            lines.entry(line).or_default().push(mutant);
        }
    }
    let by_line = lines.into_values();
    findings.extend(by_line.map(|mutants| Finding::of(FindingKind::Line, mutants)));
    findings.sort_by_key(|finding| {
        let lead = finding.lead;
        let doubts = (finding.kind == FindingKind::Line).then(|| doubts(lead));
        let size = Reverse(finding.folded.len());
        // A forced condition explains the rest of its line, but alone it is often a shortcut.
        let operator = (
            lead.operator == Mutator::Own(Operator::Conditional),
            rank(&lead.operator),
        );
        (
            finding.kind,
            doubts,
            size,
            operator,
            &lead.path,
            lead.first_line(),
        )
    });
    findings
}

/// One for each line, in the order of the source.
pub fn lost_kills(report: &Report) -> Vec<Finding<'_>> {
    let lines = (report.lost_kills).chunk_by(|a, b| (&a.path, a.line) == (&b.path, b.line));
    (lines.map(|it| Finding::of(FindingKind::Line, it.iter().collect()))).collect()
}

/// Every undetected mutant: first the one that shows each finding, then those folded into them.
pub fn survivors_by_use(report: &Report) -> Vec<&MutantReport> {
    let findings = findings(report);
    let folded = findings.iter().flat_map(|it| it.folded.iter().copied());
    findings.iter().map(|it| it.lead).chain(folded).collect()
}

impl<'a> Finding<'a> {
    fn of(kind: FindingKind, mut folded: Vec<&'a MutantReport>) -> Self {
        folded.sort_by_key(|mutant| (doubts(mutant), rank(&mutant.operator), mutant.span));
        let lead = folded.remove(0);
        Self { kind, lead, folded }
    }

    /// The lead, then the folded ones.
    pub fn mutants(&self) -> impl Iterator<Item = &'a MutantReport> {
        std::iter::once(self.lead).chain(self.folded.iter().copied())
    }

    /// The headline, with the words that lead on to the edit that is shown.
    pub fn introduction(&self) -> Option<String> {
        let rest = if self.folded.is_empty() {
            ""
        } else {
            " One of them:"
        };
        Some(self.headline()? + rest)
    }

    /// What is wrong with a whole function, as a sentence of plain text.
    pub fn headline(&self) -> Option<String> {
        let name = self.lead.function.as_deref()?;
        let count = self.folded.len() + 1;
        // The plain engine and a mutant with a build of its own measure no coverage.
        let has_run = |it: &MutantReport| {
            let is_observed = it
                .why
                .as_ref()
                .is_some_and(|why| why.kind != WhyKind::Unknown);
            it.status == Status::Survived && (is_observed || !it.reached_by.is_empty())
        };
        let is_whole = self.lead.has_operator(Operator::Function);
        match self.kind {
            FindingKind::UncheckedFunction if is_whole => Some(format!(
                "{name} has changed, and the tests pass even if it fails at once."
            )),
            FindingKind::UnreachedFunction if is_whole => {
                Some(format!("{name} has changed, and no test reaches it."))
            }
            FindingKind::UncheckedFunction if self.mutants().any(has_run) => Some(format!(
                "The tests run {name}, but notice none of these {count} edits to it."
            )),
            FindingKind::UncheckedFunction => Some(format!(
                "The tests notice none of these {count} edits to {name}."
            )),
            FindingKind::UnreachedFunction => Some(format!(
                "No test reaches any of these {count} edits to {name}."
            )),
            FindingKind::Line => None,
        }
    }
}

fn function_kind(mutants: &[&MutantReport], is_untested: bool) -> Option<FindingKind> {
    let count = |is: fn(Status) -> bool| mutants.iter().filter(|m| is(m.status)).count();
    let is_check =
        |it: &&MutantReport| it.has_operator(Operator::Function) && it.status.is_undetected();
    let has_enough =
        (is_untested && count(Status::is_undetected) > 1) || mutants.iter().any(is_check);
    if !has_enough || count(Status::is_detected) > 0 {
        return None;
    }
    Some(match count(|status| status == Status::Survived) {
        0 => FindingKind::UnreachedFunction,
        _ => FindingKind::UncheckedFunction,
    })
}

/// Lower is more useful. A coverage tool would also find an unreached line, and a result that went
/// unchecked cannot be an equivalent mutant.
fn doubts(mutant: &MutantReport) -> [bool; 3] {
    let why = mutant.why.as_ref().map(|why| why.kind);
    [
        mutant.status == Status::Unreached,
        !mutant.confirmed,
        why != Some(WhyKind::NotAsserted),
    ]
}

/// The broadest edit first.
fn rank(mutator: &Mutator) -> u8 {
    let Mutator::Own(operator) = mutator else {
        return 0;
    };
    match operator {
        Operator::Body | Operator::Function | Operator::Undo => 0,
        Operator::Conditional => 1,
        Operator::Comparison | Operator::Boolean => 2,
        Operator::Return | Operator::Statement => 3,
        Operator::Arithmetic | Operator::Call => 4,
        Operator::Constant => 5,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::example::{mutant, report_of};
    use Operator::{Comparison, Constant};
    use Status::{Killed, Survived, Unreached};

    /// Each finding as its kind, its lead's line and operator, and the number folded.
    #[track_caller]
    fn check(mutants: &[(&str, u32, Operator, Status)], expected: &[&str]) {
        let mutants = mutants
            .iter()
            .map(|&(region, line, operator, status)| MutantReport {
                region: format!("file:m.py{region}"),
                operator: Mutator::Own(operator),
                ..mutant(status, line, "a «<» b", "<=")
            });
        let mut report = report_of(mutants.collect(), &Default::default());
        let totals = [("tested", 3), ("unused", 2), ("called", 2), ("sampled", 3)];
        let totals = totals.map(|(name, count)| (format!("file:m.py::func:{name}"), count));
        report.files.push(crate::model::FileReport {
            whole_regions: totals.into(),
            ..Default::default()
        });
        let describe = |Finding { kind, lead, folded }: Finding| {
            let (line, operator) = (lead.first_line(), lead.operator.name());
            format!("{kind:?} {line} {operator} +{}", folded.len())
        };
        let found: Vec<_> = findings(&report).into_iter().map(describe).collect();
        assert_eq!(found, expected);
    }

    #[test]
    fn a_line_shows_its_most_useful_mutant_and_folds_the_rest() {
        check(
            &[
                ("", 1, Comparison, Unreached),
                ("", 2, Constant, Survived),
                ("", 3, Constant, Survived),
                ("", 3, Comparison, Survived),
                ("", 3, Comparison, Killed),
            ],
            &[
                "Line 3 comparison +1",
                "Line 2 constant +0",
                "Line 1 comparison +0",
            ],
        );
    }

    #[test]
    fn a_constant_or_a_part_of_a_function_is_no_untested_function() {
        check(
            &[
                ("::func:LIMIT", 1, Constant, Survived),
                ("::func:LIMIT", 1, Comparison, Survived),
                ("::func:sampled", 3, Constant, Unreached),
                ("::func:sampled", 3, Comparison, Unreached),
            ],
            &["Line 1 comparison +1", "Line 3 comparison +1"],
        );
    }

    #[test]
    fn a_function_without_a_detected_mutant_is_one_finding() {
        check(
            &[
                ("::func:tested", 1, Comparison, Survived),
                ("::func:tested", 2, Comparison, Survived),
                ("::func:tested", 3, Comparison, Killed),
                ("::func:unused", 5, Constant, Unreached),
                ("::func:unused", 6, Comparison, Unreached),
                ("::func:called", 8, Comparison, Unreached),
                ("::func:called", 9, Constant, Survived),
            ],
            &[
                "UncheckedFunction 9 constant +1",
                "UnreachedFunction 6 comparison +1",
                "Line 1 comparison +0",
                "Line 2 comparison +0",
            ],
        );
    }
}
