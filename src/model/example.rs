//! A reported mutant for tests to start from.

use super::*;

/// `code` marks the original text as `«text»`.
pub fn mutant(status: Status, line: u32, code: &str, replacement: &str) -> MutantReport {
    let (line_prefix, rest) = code.split_once('«').unwrap();
    let (original, line_suffix) = rest.split_once('»').unwrap();
    let at = |offset: usize| Position {
        line,
        column: offset + 1,
    };
    MutantReport {
        id: MutantId(format!("3f9a1c{line:04}")),
        path: "shop/inventory.py".into(),
        line: Some(line),
        location: Location {
            start: at(line_prefix.len()),
            end: at(line_prefix.len() + original.len()),
        },
        span: Some(Span::new(line as usize, line as usize + original.len())),
        original: Some(original.into()),
        replacement: Some(replacement.into()),
        operator: Mutator::Own(Operator::Comparison),
        region: "file:shop/inventory.py::class:Inventory::func:take".into(),
        function: Some("Inventory.take".into()),
        line_prefix: line_prefix.into(),
        line_suffix: line_suffix.into(),
        status,
        cached: false,
        confirmed: true,
        killed_by: None,
        was_killed_by: None,
        detail: None,
        hint: "Add a test in which count equals available.".into(),
        why: None,
        suggested_test: None,
        expression: None,
        reached_by: Vec::new(),
        anchor: None,
        origin: None,
    }
}
