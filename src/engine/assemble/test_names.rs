//! Names for the tests that hints propose.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use heck::ToSnakeCase;

use crate::lang;
use crate::model::{Mutant, separates_words};

/// Of the hint's words, after the name of the function. Every operand keeps one even so.
const MOST_WORDS: usize = 10;
/// The same where the hint describes no case, and so the name only has to point at some code.
const MOST_QUOTED_WORDS: usize = 4;
const FILLERS: &str = "a an exactly that the";
/// Longer signs come first.
const SIGNS: [(&str, &str); 19] = [
    ("<=", "at most"),
    (">=", "at least"),
    ("==", "equals"),
    ("!=", "differs from"),
    (" < ", "below"),
    (" > ", "above"),
    (" && ", "and"),
    (" and ", "and"),
    (" || ", "or"),
    (" or ", "or"),
    (" !", "not"),
    ("(!", "not"),
    (" is ", "is"),
    ("-", "minus"),
    (" + ", "plus"),
    (" * ", "times"),
    (" / ", "over"),
    (" % ", "mod"),
    (" in ", "in"),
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
    let (first, text) = match hint.split_once(" in which ") {
        Some((_, case)) => {
            let ends =
                [", and ", " and that ", " but not ", " depends on "].map(|it| case.find(it));
            let end = ends.into_iter().flatten().min().unwrap_or(case.len());
            ("when", &case[..end])
        }
        None => ("checks", hint),
    };
    let is_subject = |code: &str| {
        (first == "checks" || code.ends_with("()"))
            && code.len() > 2
            && subject.ends_with(&code.to_snake_case())
    };
    let mut terms = Vec::new();
    for (piece, is_code) in text.split('`').zip([false, true].into_iter().cycle()) {
        if is_code && !is_subject(piece) {
            terms.extend(terms_of_code(piece));
        } else if !is_code && first == "when" {
            let telling = words(piece).into_iter().filter(|it| !lists(FILLERS, it));
            terms.extend(telling.map(|it| vec![it]));
        }
    }
    // The end of an operand, such as `len`, says more than its start.
    let most = if first == "when" {
        MOST_WORDS
    } else {
        MOST_QUOTED_WORDS
    };
    for _ in most..terms.iter().map(Vec::len).sum() {
        let longest = terms.iter_mut().max_by_key(|it| it.len());
        if let Some(operand) = longest.filter(|it| it.len() > 1) {
            operand.remove(0);
        }
    }
    match terms.concat().join("_").as_str() {
        "" => "result".to_owned(),
        words => format!("{first}_{words}"),
    }
}

/// The words of each operand, and each word of a sign by itself.
fn terms_of_code(code: &str) -> Vec<Vec<String>> {
    let code = format!(" {}", without_signs_in_texts(code));
    let marked = (SIGNS.iter()).fold(code, |code, (sign, name)| {
        code.replace(sign, &format!("`{name}` "))
    });
    let mut terms = Vec::new();
    for (piece, is_sign) in marked.split('`').zip([false, true].into_iter().cycle()) {
        let mut words = words(piece);
        if is_sign {
            terms.extend(words.into_iter().map(|it| vec![it]));
            continue;
        }
        if words.len() > 1 {
            let mut seen = HashSet::new();
            words.retain(|it| !lists("cls self", it) && seen.insert(it.clone()));
        }
        terms.push(words);
    }
    terms
}

/// The dashes of `"--loud"` subtract nothing. A text without letters has only its signs for a name.
fn without_signs_in_texts(code: &str) -> String {
    let (mut plain, mut rest) = (String::new(), code);
    while let Some(start) = rest.find(['"', '\'']) {
        let (before, quoted) = rest.split_at(start + 1);
        let mut is_escaped = false;
        let end = quoted.find(|it| {
            let closes = !is_escaped && before.ends_with(it);
            is_escaped = !is_escaped && it == '\\';
            closes
        });
        // A hint cuts long code short, even inside a text.
        let (text, after) = quoted.split_at(end.map_or(quoted.len(), |end| end + 1));
        plain += before;
        match text.contains(char::is_alphabetic) {
            true => plain += &text.replace(|it: char| !it.is_alphanumeric(), "_"),
            false => plain += text,
        }
        rest = after;
    }
    plain + rest
}

fn words(text: &str) -> Vec<String> {
    let text = text.to_snake_case();
    let words = text.split_terminator('_').filter(|it| it.is_ascii());
    words.map(str::to_owned).collect()
}

fn lists(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it == word)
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
            "Assert on `f\"Got status code {reply.status_code}\"`.",
        ];
        let expected = [
            "test_m_when_count_at_least_9_is_true",
            "test_m_checks_save_all_cart",
            "test_m_result",
            "test_m_checks_got_status_code_reply",
        ];
        assert_eq!(names("", hints), expected);
    }

    #[test]
    fn a_name_keeps_every_operand() {
        let hints = [
            "Add a test in which `a < b` is true.",
            "Add a test in which `self` equals `other`.",
            "Add a test in which `size / unit.powi(exp as i32) >= limit` is true.",
            "Add a test that makes `assert!(!a && b)` panic.",
        ];
        let expected = [
            "test_m_when_a_below_b_is_true",
            "test_m_when_self_equals_other",
            "test_m_when_size_over_exp_as_i32_at_least_limit_is_true",
            "test_m_checks_assert_not_a_and_b",
        ];
        assert_eq!(names("", hints), expected);
    }

    #[test]
    fn signs_in_a_text_are_no_operators() {
        let hints = [
            "Add a test in which `a` is `\"--loud\"`.",
            "Add a test in which `f('dry-run', \"\\\"<=x\") - 1 == b` is true.",
            "Add a test in which `a` is `\"cut-off...`.",
            "Add a test in which `a` is `'-'`.",
        ];
        let expected = [
            "test_m_when_a_is_loud",
            "test_m_when_f_dry_run_x_minus_1_equals_b_is_true",
            "test_m_when_a_is_cut_off",
            "test_m_when_a_is_minus",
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
