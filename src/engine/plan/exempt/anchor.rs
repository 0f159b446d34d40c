//! Names each mutant by its code, for the file of accepted mutants.

use std::collections::HashMap;

use crate::model::{Anchor, Mutant};

const LONGEST_TEXT: usize = 120;

/// One for each mutant of some whole functions. A twin that comes or goes changes the anchors of the
/// others, since nothing could tell which of them was meant.
pub fn anchors(mutants: &[&Mutant]) -> Vec<Anchor> {
    // A statement can be a whole table, so it is condensed once.
    let mut statements = HashMap::new();
    let anchor = |mutant: &&Mutant| {
        let span = mutant.change.statement;
        let statement = statements
            .entry(span)
            .or_insert_with(|| condensed(mutant.source.slice(span)));
        Anchor {
            path: mutant.path().to_owned(),
            function: mutant.change.region.item_name(),
            statement: statement.clone(),
            original: condensed(mutant.original()),
            replacement: condensed(&mutant.change.replacement),
            occurrence: None,
        }
    };
    let mut anchors: Vec<_> = mutants.iter().map(anchor).collect();
    let mut twins = HashMap::<_, Vec<_>>::new();
    for (index, anchor) in anchors.iter().enumerate() {
        twins.entry(anchor).or_default().push(index);
    }
    let twins: Vec<_> = twins
        .into_values()
        .filter(|twins| twins.len() > 1)
        .collect();
    for twins in twins {
        for (number, &index) in (1..).zip(&twins) {
            anchors[index].occurrence = Some(format!("{number} of {}", twins.len()));
        }
    }
    anchors
}

/// A digest that is the same under any indentation and line endings.
fn condensed(code: &str) -> String {
    let line = Vec::from_iter(code.trim().lines().map(str::trim)).join(" ");
    match line.char_indices().nth(LONGEST_TEXT) {
        None => line,
        Some((end, _)) => format!(
            "{} …{}",
            &line[..end],
            &blake3::hash(line.as_bytes()).to_hex()[..12]
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The positions among the mutants of `after` that fit the first mutant of `before`.
    fn fitting(before: &str, after: &str) -> Vec<usize> {
        let [before, after] =
            [before, after].map(|text| anchors(&Vec::from_iter(&Mutant::examples("m.py", text))));
        Vec::from_iter((0..after.len()).filter(|&index| after[index] == before[0]))
    }

    #[test]
    fn an_anchor_follows_its_statement() {
        assert_eq!(fitting("a + b\n", "c + d\r\n    a + b\r\n"), [1]);
        assert_eq!(fitting("a + b + c\n", "\na + b + c\n"), [0]);
    }

    #[test]
    fn an_anchor_fits_no_changed_statement_and_no_new_twin() {
        let long = "a + ".to_owned() + &"b".repeat(300);
        for (before, after) in [
            ("a + b", "a + c"),
            ("a + b", "a + b\na + b"),
            (&long, &format!("{long}c")),
        ] {
            assert!(fitting(before, after).is_empty(), "{after}");
        }
    }
}
