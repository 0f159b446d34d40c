//! Names for the tests that hints propose.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use crate::model::{Mutant, Operator, WhyKind, separates_words};

/// In Python, a second test of the same name silently replaces the first.
pub struct TestNames<'a> {
    project: &'a Path,
    /// By file: the words in it, and the names proposed for it.
    taken: HashMap<String, HashSet<String>>,
    /// By file and name without a number: the last number that was tried.
    numbers: HashMap<(String, String), u32>,
}

impl<'a> TestNames<'a> {
    pub fn new(project: &'a Path) -> Self {
        Self {
            project,
            taken: HashMap::new(),
            numbers: HashMap::new(),
        }
    }

    pub fn propose(&mut self, mutant: &Mutant, kind: WhyKind, file: &str) -> String {
        let taken = self.taken.entry(file.to_owned()).or_insert_with(|| {
            let text = fs::read(self.project.join(file)).unwrap_or_default();
            let text = String::from_utf8_lossy(&text);
            let words = text.split(separates_words);
            words.map(str::to_owned).collect()
        });
        let plain = test_name(mutant, kind);
        let number = self
            .numbers
            .entry((file.to_owned(), plain.clone()))
            .or_default();
        loop {
            *number += 1;
            let name = match *number {
                1 => plain.clone(),
                number => format!("{plain}_{number}"),
            };
            if taken.insert(name.clone()) {
                return name;
            }
        }
    }
}

fn test_name(mutant: &Mutant, kind: WhyKind) -> String {
    let region = &mutant.change.region;
    let file = region.path.rsplit('/').next().unwrap_or_default();
    let subject = (region.item_name())
        .unwrap_or_else(|| file.split('.').next().unwrap_or_default().to_owned());
    let is_boundary = |text: &str| matches!(text, "<" | "<=" | ">" | ">=");
    let aspect = match (kind, mutant.change.operator) {
        (WhyKind::Unreached, _) => "untested_path",
        (_, Operator::Return | Operator::Body) => "result",
        (WhyKind::NotAsserted, _) | (_, Operator::Statement) => "effect",
        _ if is_boundary(mutant.original()) && is_boundary(&mutant.change.replacement) => {
            "at_the_boundary"
        }
        _ => "edge_case",
    };
    format!("test_{}_{aspect}", snake_case(&subject))
}

fn snake_case(name: &str) -> String {
    let mut spaced = String::new();
    let mut previous = ' ';
    for letter in name.chars() {
        if letter.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
        previous = letter;
    }
    let words = spaced.split(|letter: char| !letter.is_alphanumeric());
    Vec::from_iter(words.filter(|word| !word.is_empty())).join("_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_neither_in_the_file_nor_proposed_twice() {
        let project = tempfile::tempdir().unwrap();
        fs::write(project.path().join("t.py"), "def test_m_effect(): ...").unwrap();
        let (mut names, mutants) = (
            TestNames::new(project.path()),
            Mutant::examples("m.py", "a + b"),
        );
        let mut propose = |file| names.propose(&mutants[0], WhyKind::NotAsserted, file);
        assert_eq!(
            ["t.py", "t.py", "u.py"].map(&mut propose),
            ["test_m_effect_2", "test_m_effect_3", "test_m_effect"]
        );
    }
}
