//! Names for the tests that hints propose.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use heck::ToSnakeCase;

use crate::lang;
use crate::model::{Mutant, separates_words};

/// Of the hint's words, after the name of the function.
const MOST_WORDS: usize = 10;
const FILLERS: &str = "an cls exactly self that the";
/// Longer signs come first.
const SIGNS: [(&str, &str); 8] = [
    ("<=", " at most "),
    (">=", " at least "),
    ("==", " equals "),
    ("!=", " differs from "),
    (" < ", " below "),
    (" > ", " above "),
    (" !", " not "),
    ("-", " minus "),
];

/// In Python, a second test of the same name silently replaces the first.
pub struct TestNames<'a> {
    project: &'a Path,
    /// By file: the words in it, and the names proposed for it.
    taken: HashMap<String, HashSet<String>>,
    /// By file, function and hint, since one test answers all equal hints.
    proposed: HashMap<[String; 3], String>,
    /// By file and name without a number: the last number that was tried.
    numbers: HashMap<[String; 2], u32>,
}

impl<'a> TestNames<'a> {
    pub fn new(project: &'a Path) -> Self {
        Self {
            project,
            taken: HashMap::new(),
            proposed: HashMap::new(),
            numbers: HashMap::new(),
        }
    }

    /// The name says what `hint` asks for.
    pub fn propose(&mut self, mutant: &Mutant, hint: &str, file: &str) -> String {
        let subject = subject(mutant);
        let key = [file, &subject, hint].map(str::to_owned);
        if let Some(name) = self.proposed.get(&key) {
            return name.clone();
        }
        let taken = self.taken.entry(file.to_owned()).or_insert_with(|| {
            let text = fs::read(self.project.join(file)).unwrap_or_default();
            let text = String::from_utf8_lossy(&text);
            let words = text.split(separates_words);
            words.map(str::to_owned).collect()
        });
        let plain = format!("test_{subject}_{}", topic(hint, &subject));
        let number = self
            .numbers
            .entry([file.to_owned(), plain.clone()])
            .or_insert(1);
        let numbered = std::iter::repeat_with(|| {
            *number += 1;
            format!("{plain}_{number}")
        });
        let mut names = [plain.clone()].into_iter().chain(numbered);
        let name = names
            .find(|it| taken.insert(it.clone()))
            .unwrap_or_default();
        let name = lang::of(file).map_or(name.clone(), |it| it.spell_test_name(name));
        self.proposed.insert(key, name.clone());
        name
    }
}

fn subject(mutant: &Mutant) -> String {
    let region = &mutant.change.region;
    let file = region.path.rsplit('/').next().unwrap_or_default();
    let name = region.item_name();
    name.as_deref()
        .unwrap_or(file.split('.').next().unwrap_or_default())
        .to_snake_case()
}

/// The case that a hint describes, or else the code that it quotes.
fn topic(hint: &str, subject: &str) -> String {
    let (first, pieces) = match hint.split_once(" in which ") {
        Some((_, case)) => {
            let ends =
                [", and ", " and that ", " but not ", " depends on "].map(|it| case.find(it));
            let end = ends.into_iter().flatten().min().unwrap_or(case.len());
            ("when", Vec::from_iter(case[..end].split('`')))
        }
        None => ("checks", Vec::from_iter(hint.split('`').skip(1).step_by(2))),
    };
    let is_subject = |code: &str| {
        (first == "checks" || code.ends_with("()"))
            && code.len() > 2
            && subject.ends_with(&code.to_snake_case())
    };
    let text = Vec::from_iter(pieces.into_iter().filter(|it| !is_subject(it))).join("`");
    let text = format!(" {text}").replace(" a ", " ").replace('`', " ");
    let text = (SIGNS.iter()).fold(text, |text, (sign, word)| text.replace(sign, word));
    let text = text.to_snake_case();
    let is_telling = |word: &&str| word.is_ascii() && !FILLERS.split(' ').any(|it| it == *word);
    let mut words = Vec::from_iter(text.split_terminator('_').filter(is_telling));
    // The end of a case, such as "is false", says more than its middle.
    if words.len() > MOST_WORDS {
        words.drain(MOST_WORDS - 2..words.len() - 2);
    }
    match words.is_empty() {
        true => "result".to_owned(),
        false => format!("{first}_{}", words.join("_")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names<const N: usize>(existing: &str, hints: [&str; N]) -> [String; N] {
        let project = tempfile::tempdir().unwrap();
        fs::write(project.path().join("t.py"), existing).unwrap();
        let (mut names, mutants) = (
            TestNames::new(project.path()),
            Mutant::examples("m.py", "a + b"),
        );
        hints.map(|hint| names.propose(&mutants[0], hint, "t.py"))
    }

    #[test]
    fn a_name_says_what_its_hint_asks_for() {
        let hints = [
            "Add a test in which `self.count >= 9` is true, and check what follows.",
            "Assert on the effect of `saveAll(cart)`.",
            "Assert on what this function returns.",
        ];
        let expected = [
            "test_m_when_count_at_least_9_is_true",
            "test_m_checks_save_all_cart",
            "test_m_result",
        ];
        assert_eq!(names("", hints), expected);
    }

    #[test]
    fn only_equal_hints_share_a_name_and_none_is_in_the_file() {
        let hints = ["Assert on `b`.", "Assert on `b`.", "Check `b`."];
        let expected = [
            "test_m_checks_b_2",
            "test_m_checks_b_2",
            "test_m_checks_b_3",
        ];
        assert_eq!(names("def test_m_checks_b(): ...", hints), expected);
    }
}
