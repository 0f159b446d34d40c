//! Which tests to try first, so that a kill costs one test and not many.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::model::Mutant;
use crate::runner::{Baseline, TestId};

/// The part of the tests' time that guesses may take before the suite itself is run.
const GUESS_SHARE: f64 = 0.1;
const MOST_SIMILARLY_NAMED: usize = 12;
const SHORTEST_WORD: usize = 3;
const MOST_WORDS: usize = 24;
/// The words of a longer line say little about one place in it.
const LONGEST_LINE: usize = 200;

pub struct TestOrder {
    tests: Vec<TestFacts>,
    by_name: HashMap<String, Vec<usize>>,
    guess_time: Duration,
    /// For each word that was looked for, the tests whose name holds it.
    by_word: Mutex<HashMap<String, Arc<[usize]>>>,
}

struct TestFacts {
    group: String,
    lowercase_name: String,
    /// Equal for the cases of one parametrised test, which tend to stand or fall together.
    family: usize,
    wall: Duration,
    /// Tests of dependants come last. Coarse classes of cost keep most of the suite's own order,
    /// which spares shared fixtures and lets neighbours share a process.
    class: (bool, u32),
}

impl TestOrder {
    pub fn of(baseline: &Baseline) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        let (mut tests, mut families) = (Vec::new(), HashMap::new());
        for (position, test) in baseline.tests.iter().enumerate() {
            by_name
                .entry(test.id.name.clone())
                .or_default()
                .push(position);
            let family = (&test.id.group, test.id.name.split('[').next());
            tests.push(TestFacts {
                family: *families.entry(family).or_insert(position),
                group: test.id.group.clone(),
                lowercase_name: test.id.name.to_lowercase(),
                wall: test.cost.wall,
                class: (
                    test.is_of_dependant,
                    test.cost.wall.as_millis().max(1).ilog(8),
                ),
            });
        }
        let time_of_tests: Duration = tests.iter().map(|it| it.wall).sum();
        Self {
            tests,
            by_name,
            guess_time: time_of_tests.mul_f64(GUESS_SHARE),
            by_word: Mutex::default(),
        }
    }

    pub fn position(&self, test: &TestId) -> Option<usize> {
        let mut positions = self.by_name.get(&test.name)?.iter().copied();
        positions.find(|&it| self.tests[it].group == test.group)
    }

    /// `tests` with the `killers` among them first, then those named like the mutant, then the cheapest.
    pub fn likeliest_first(
        &self,
        tests: &[usize],
        mutant: &Mutant,
        killers: &[String],
    ) -> Vec<usize> {
        let killers = self
            .positions(killers)
            .filter(|it| tests.binary_search(it).is_ok());
        let similar = self.similarly_named_tests(tests, mutant);
        without_repeats(killers.chain(similar).chain(self.cheapest_first(tests)))
    }

    /// For a mutant that any test may depend on, the few tests that are worth trying first. `users`
    /// are known to use its code.
    pub fn guesses(&self, users: &[usize], mutant: &Mutant, killers: &[String]) -> Vec<usize> {
        let all = Vec::from_iter(0..self.tests.len());
        let guesses = (self.similarly_named_tests(users, mutant).into_iter())
            .chain(self.similarly_named_tests(&all, mutant))
            .chain(self.cheapest_first(users))
            .chain(self.cheapest_first(&all));
        let mut guesses = without_repeats(guesses);
        guesses.truncate(self.affordable(&guesses));
        without_repeats(self.positions(killers).chain(guesses))
    }

    /// Cuts `tests` to the first, and those after it that are worth trying before the whole suite.
    pub fn keep_guesses(&self, tests: &mut Vec<usize>) {
        tests.truncate(self.affordable(tests).max(1));
    }

    /// How many of the first tests fit the time for guesses.
    fn affordable(&self, tests: &[usize]) -> usize {
        let mut time = Duration::ZERO;
        let fits = |&&test: &&usize| {
            time += self.tests[test].wall;
            time <= self.guess_time
        };
        tests.iter().take_while(fits).count()
    }

    fn positions(&self, names: &[String]) -> impl Iterator<Item = usize> {
        names
            .iter()
            .filter_map(|it| self.by_name.get(it))
            .flatten()
            .copied()
    }

    /// Tests whose name or parameters share a word with the mutant's line or function, rarest first.
    fn similarly_named_tests(&self, tests: &[usize], mutant: &Mutant) -> Vec<usize> {
        let (source, change) = (&mutant.source, &mutant.change);
        let line = Some(source.slice(source.whole_lines(change.span)));
        let line = line
            .filter(|it| it.len() <= LONGEST_LINE)
            .unwrap_or(mutant.original());
        let function = change.region.function.as_deref().unwrap_or_default();
        let text = format!("{line} {function}").to_lowercase();
        let words = text
            .split(|c: char| !c.is_alphabetic())
            .filter(|word| word.len() >= SHORTEST_WORD);
        let mut scores = BTreeMap::<usize, f64>::new();
        for word in words.take(MOST_WORDS).collect::<BTreeSet<_>>() {
            let named = self.named_with(word);
            let (few, many) = if named.len() < tests.len() {
                (&*named, tests)
            } else {
                (tests, &*named)
            };
            let holders = Vec::from_iter(few.iter().filter(|it| many.binary_search(it).is_ok()));
            for &test in holders.iter().filter(|_| 2 * holders.len() <= tests.len()) {
                *scores.entry(*test).or_default() += 1.0 / holders.len() as f64;
            }
        }
        let cheapest = tests.iter().map(|&test| self.tests[test].class).min();
        let mut ranked = Vec::from_iter(scores);
        ranked.retain(|&(test, _)| Some(self.tests[test].class) == cheapest);
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
            .into_iter()
            .map(|(test, _)| test)
            .take(MOST_SIMILARLY_NAMED)
            .collect()
    }

    fn named_with(&self, word: &str) -> Arc<[usize]> {
        let holds_word = |&test: &usize| self.tests[test].lowercase_name.contains(word);
        let search = || (0..self.tests.len()).filter(holds_word).collect();
        Arc::clone(
            self.by_word
                .lock()
                .entry(word.to_owned())
                .or_insert_with(search),
        )
    }

    fn cheapest_first(&self, tests: &[usize]) -> Vec<usize> {
        let mut families = HashSet::new();
        let key = |&position: &usize| {
            let test = &self.tests[position];
            (test.class, !families.insert(test.family), position)
        };
        let mut keys = Vec::from_iter(tests.iter().map(key));
        keys.sort_unstable();
        keys.into_iter().map(|(_, _, position)| position).collect()
    }
}

fn without_repeats(tests: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut seen = HashSet::new();
    tests.filter(|&position| seen.insert(position)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::{Cost, Test};

    fn order(tests: &[(&str, u64)], killers: &[&str]) -> Vec<usize> {
        let test = |&(name, millis): &(&str, u64)| Test {
            id: TestId::named(name),
            cost: Cost::of_wall(Duration::from_millis(millis)),
            is_of_dependant: name.starts_with("user"),
        };
        let order = TestOrder::of(&Baseline {
            tests: tests.iter().map(test).collect(),
            ..Baseline::default()
        });
        let mutant = &Mutant::examples("m.py", "total = net + postage")[0];
        let killers = Vec::from_iter(killers.iter().map(|&it| it.to_owned()));
        order.likeliest_first(&Vec::from_iter(0..tests.len()), mutant, &killers)
    }

    #[test]
    fn earlier_killers_go_first_and_slow_tests_last() {
        let tests = [("a", 900), ("b", 1), ("c", 900), ("d", 2)];
        assert_eq!(order(&tests, &["c", "gone"]), [2, 1, 3, 0]);
    }

    #[test]
    fn tests_that_share_a_rare_word_with_the_line_come_next() {
        let tests = [
            ("a", 1),
            ("b", 1),
            ("total", 1),
            ("total[Postage]", 1),
            ("net", 900),
        ];
        assert_eq!(order(&tests, &["b"]), [1, 3, 2, 0, 4]);
    }

    #[test]
    fn each_parametrised_test_gets_a_turn_before_any_gets_a_second() {
        assert_eq!(
            order(&[("a[1]", 1), ("a[2]", 1), ("b[1]", 1)], &[]),
            [0, 2, 1]
        );
    }

    #[test]
    fn tests_of_dependants_come_after_the_package_s_own() {
        assert_eq!(order(&[("user", 1), ("own", 900)], &[]), [1, 0]);
    }

    #[test]
    fn guesses_begin_with_killers_and_users_and_take_a_tenth_of_the_time() {
        let test = |number| Test {
            id: TestId::named(format!("t{number}")),
            cost: Cost::of_wall(Duration::from_millis(10)),
            is_of_dependant: false,
        };
        let order = TestOrder::of(&Baseline {
            tests: (0..35).map(test).collect(),
            ..Baseline::default()
        });
        let mutant = &Mutant::examples("m.py", "a + b")[0];
        assert_eq!(
            order.guesses(&[7, 9], mutant, &["t20".into()]),
            [20, 7, 9, 0]
        );
    }
}
