//! Puts the evidence about an undetected mutant into words: why it survived, and what to write.

use super::test_names::TestNames;
use crate::model::{
    Difference, Evidence, Explanation, Mutant, Never, Operator, Rewrite, SuggestedTest, Untaken,
    Why, WhyKind, separates_words,
};

const MOST_TESTS_NAMED: usize = 2;
const LONGEST_CODE: usize = 60;
/// Where a value inside a function changed and every test passed, the rest of the function often
/// makes up for it, as after a fast path.
const ACCEPT: &str = "If no input can show the edit, accept the mutant.";
const ON_LINE: &str = " on line ";

pub struct Advice {
    pub why: Why,
    pub hint: String,
    pub test: SuggestedTest,
}

/// `file` is where a new test belongs.
pub fn advise(
    mutant: &Mutant,
    explanation: &Explanation,
    file: String,
    names: &mut TestNames,
) -> Advice {
    let Explanation { evidence, tests } = explanation;
    let (why, missing) = match evidence {
        Evidence::Unreached { untaken } => unreached(mutant, untaken.as_ref()),
        Evidence::NeverDiffered {
            observed,
            evaluations,
            closest,
        } => never_differed(mutant, observed, *evaluations, closest),
        Evidence::NotAsserted {
            observed,
            difference,
        } => not_asserted(mutant, observed, difference, tests),
        Evidence::Unknown { reason } => (
            why(WhyKind::Unknown, format!("fang cannot tell why: {reason}")),
            mutant.change.hint.clone(),
        ),
    };
    let (missing, proviso) = missing.split_at(missing.trim_end_matches(ACCEPT).trim_end().len());
    let name = names.propose(mutant, missing, &file);
    Advice {
        hint: format!("{missing} Name it `{name}`, in {file}.{proviso}"),
        why,
        test: SuggestedTest { name, path: file },
    }
}

fn why(kind: WhyKind, detail: String) -> Why {
    Why { kind, detail }
}

fn unreached(mutant: &Mutant, untaken: Option<&Untaken>) -> (Why, String) {
    let Some(untaken) = untaken else {
        let why = why(WhyKind::Unreached, Why::UNREACHED.to_owned());
        return (why, mutant.change.hint.clone());
    };
    let (condition, line) = (code(&untaken.condition), untaken.line);
    let state = match untaken.never {
        Never::True => "true",
        Never::False => "false",
        Never::Entered => "entered",
        Never::Passed => "run to its end",
    };
    let (missed, wanted) = match untaken.subject.as_deref().map(code) {
        Some(subject) => (
            format!("{subject} never matched {condition}{ON_LINE}{line}"),
            format!("{subject} matches {condition}"),
        ),
        None => (
            format!("{condition}{ON_LINE}{line} was never {state}"),
            format!("{condition} is {state}"),
        ),
    };
    // A test that only gets to the code would still miss an edit such as a moved boundary.
    let hint = match mutant.change.input() {
        Some(input) if !input.contains(&condition) => {
            format!("Add a test in which {wanted} and {input}")
        }
        _ => format!("Add a test in which {wanted}, and check what follows."),
    };
    let detail = format!("{}: {missed}", Why::UNREACHED);
    (why(WhyKind::Unreached, detail), hint)
}

/// For a mutant that has moved since it was explained.
pub fn forget_line(mut why: Why) -> Why {
    if why.kind == WhyKind::Unreached
        && let Some((before, after)) = why.detail.rsplit_once(ON_LINE)
    {
        why.detail = format!("{before}{}", after.trim_start_matches(char::is_numeric));
    }
    why
}

fn never_differed(
    mutant: &Mutant,
    observed: &Rewrite,
    evaluations: u64,
    closest: &[(String, String)],
) -> (Why, String) {
    let (original, mutated) = (code(&observed.original), code(&observed.mutated));
    let mut detail = match evaluations {
        1 => "1 evaluation".to_owned(),
        many => format!("{many} evaluations"),
    };
    if !closest.is_empty() {
        let operands = closest
            .iter()
            .map(|(operand, value)| match one_line(operand) {
                operand if operand.contains(' ') || is_phrase(value) => {
                    format!("{} was {}", code(&operand), shown(value))
                }
                operand => format!("{operand}={value}"),
            });
        detail += &format!("; closest: {}", Vec::from_iter(operands).join(", "));
    }
    let hint = match mutant.change.operator {
        // The observed code is a later statement, which may ignore whatever the edit changes.
        _ if !observed.original.contains(mutant.original()) => {
            format!("Add a test in which {original} depends on the value that this line computes.")
        }
        _ if mutant.change.names_an_input() => mutant.change.hint.clone(),
        Operator::Comparison | Operator::Boolean | Operator::Conditional => {
            mutant.change.hint.clone()
        }
        // The operator's own hint would ask for an assertion.
        _ if observed.mutated == "the default" => {
            format!("Add a test in which {original} differs from its default.")
        }
        _ => format!("Add a test with an input for which {original} and {mutated} differ."),
    };
    (why(WhyKind::NeverDiffered, detail), hint)
}

fn not_asserted(
    mutant: &Mutant,
    observed: &Rewrite,
    difference: &Difference,
    tests: &[String],
) -> (Why, String) {
    let original = code(&observed.original);
    let change = match difference {
        Difference::Skipped => format!("{original} was skipped"),
        Difference::Value { from, to } => {
            match (from.as_deref().map(shown), to.as_deref().map(shown)) {
                (Some(from), Some(to)) if from == shown(&observed.original) => {
                    format!("the value went from {from} to {to}")
                }
                (Some(from), Some(to)) => format!("{original} went from {from} to {to}"),
                (Some(from), None) => format!("{original} was no longer {from}"),
                (None, Some(to)) => format!("{original} became {to}"),
                (None, None) => format!("{original} changed"),
            }
        }
    };
    let place = match tests.split_at(tests.len().min(MOST_TESTS_NAMED)) {
        ([], _) => String::new(),
        (named, []) => format!(" in {}", named.join(" and ")),
        (named, _) => format!(" in {} and others", named.join(", ")),
    };
    let path = observed.original.strip_suffix(mutant.original());
    let is_bare = path.is_some_and(|it| {
        it.chars()
            .all(|it| ".:".contains(it) || !separates_words(it))
    });
    let hint = match (mutant.change.operator, tests.first()) {
        // The operator knows what a bare literal or variant is used for.
        (Operator::Constant, _) if is_bare => format!("{} {ACCEPT}", mutant.change.hint),
        (Operator::Return | Operator::Statement | Operator::Body, _) => mutant.change.hint.clone(),
        // Later code may hide the difference for this input, which no assertion could mend.
        (_, Some(test)) => format!(
            "Make the outcome of a test depend on {original}: assert more in {test}, or change its input if that hides the difference. {ACCEPT}"
        ),
        (_, None) => format!("Add a test whose outcome depends on {original}. {ACCEPT}"),
    };
    let detail = format!("{change}{place}, and nothing checked");
    (why(WhyKind::NotAsserted, detail), hint)
}

/// Whether the value is a string with a space in it, which must be marked to stay in one piece.
fn is_phrase(value: &str) -> bool {
    value.contains(' ') && value.ends_with(['\'', '"'])
}

fn shown(value: &str) -> String {
    match is_phrase(value) && !value.contains('`') {
        true => format!("`{value}`"),
        false => value.to_owned(),
    }
}

fn code(text: &str) -> String {
    format!("`{}`", one_line(text).replace('`', "'"))
}

fn one_line(text: &str) -> String {
    let text = Vec::from_iter(text.lines().map(str::trim)).join(" ");
    match text.char_indices().nth(LONGEST_CODE) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(evidence: Evidence, tests: &[&str], detail: &str, hint: &str) {
        let mut mutant = Mutant::examples("m.py", "a + b").remove(0);
        mutant.change.region.class = Some("PriceList".into());
        mutant.change.region.function = Some("__add__".into());
        let tests = tests.iter().map(|&test| test.to_owned()).collect();
        let names = &mut TestNames::new("/nowhere".as_ref());
        let advice = advise(
            &mutant,
            &Explanation { evidence, tests },
            "t.py".into(),
            names,
        );
        assert_eq!((&*advice.why.detail, &*advice.hint), (detail, hint));
    }

    fn observed() -> Rewrite {
        Rewrite {
            original: "a +\n  b".into(),
            mutated: "a - b".into(),
        }
    }

    #[test]
    fn a_value_that_never_differed_asks_for_an_input() {
        check(
            Evidence::NeverDiffered {
                observed: observed(),
                evaluations: 4,
                closest: vec![("a".into(), "3".into()), ("b".into(), "0".into())],
            },
            &["t1"],
            "4 evaluations; closest: a=3, b=0",
            "Add a test with an input for which `a + b` and `a - b` differ. \
             Name it `test_price_list_add_checks_a_plus_b_a_minus_b`, in t.py.",
        );
    }

    #[test]
    fn a_value_that_differed_asks_for_an_assertion() {
        check(
            Evidence::NotAsserted {
                observed: observed(),
                difference: Difference::Value {
                    from: Some("5".into()),
                    to: Some("1".into()),
                },
            },
            &["t1", "t2", "t3"],
            "`a + b` went from 5 to 1 in t1, t2 and others, and nothing checked",
            "Make the outcome of a test depend on `a + b`: assert more in t1, or change its input if \
             that hides the difference. Name it `test_price_list_add_checks_a_plus_b`, in t.py. \
             If no input can show the edit, accept the mutant.",
        );
    }

    #[test]
    fn code_and_strings_with_spaces_are_marked_as_code() {
        check(
            Evidence::NeverDiffered {
                observed: observed(),
                evaluations: 1,
                closest: vec![
                    ("a == 1".into(), "False".into()),
                    ("b".into(), "\"x @y\"".into()),
                ],
            },
            &[],
            "1 evaluation; closest: `a == 1` was False, `b` was `\"x @y\"`",
            "Add a test with an input for which `a + b` and `a - b` differ. \
             Name it `test_price_list_add_checks_a_plus_b_a_minus_b`, in t.py.",
        );
    }

    #[test]
    fn a_moved_mutant_names_no_stale_line() {
        let stale = why(
            WhyKind::Unreached,
            "`b > 9` on line 17 was never true".into(),
        );
        assert_eq!(forget_line(stale).detail, "`b > 9` was never true");
    }

    #[test]
    fn unreached_code_also_asks_for_the_input_that_shows_the_edit() {
        let untaken = Untaken {
            line: 7,
            condition: "ready".into(),
            never: Never::True,
            subject: None,
        };
        let hint = |own: &str| {
            let mut mutant = Mutant::examples("m.py", "a + b").remove(0);
            mutant.change.hint = format!("Add a test in which {own}.");
            unreached(&mutant, Some(&untaken)).1
        };
        assert_eq!(
            hint("`a` equals `2`"),
            "Add a test in which `ready` is true and `a` equals `2`."
        );
        assert_eq!(
            hint("`ready` is true"),
            "Add a test in which `ready` is true, and check what follows."
        );
    }

    #[test]
    fn unreached_code_names_the_condition_in_its_way() {
        let untaken = Some(Untaken {
            line: 7,
            condition: "b > 9".into(),
            never: Never::True,
            subject: None,
        });
        check(
            Evidence::Unreached { untaken },
            &[],
            "no test runs this code: `b > 9` on line 7 was never true",
            "Add a test in which `b > 9` is true, and check what follows. \
             Name it `test_price_list_add_when_b_above_9_is_true`, in t.py.",
        );
    }
}
