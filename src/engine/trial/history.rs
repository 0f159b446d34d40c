//! Guesses at a mutant's killer, from what has killed its neighbours.

use std::collections::{BTreeMap, HashMap};

use crate::model::Mutant;

const NEIGHBOURS_EACH_SIDE: usize = 12;
const MOST_KILLERS: usize = 8;

/// For each file, the killers by the position of what they killed.
#[derive(Clone, Default)]
pub struct KillHistory<'a>(HashMap<&'a str, BTreeMap<usize, Vec<String>>>);

impl<'a> KillHistory<'a> {
    pub fn note(&mut self, mutant: &'a Mutant, killer: &str) {
        let at_position = self
            .0
            .entry(mutant.path())
            .or_default()
            .entry(mutant.change.span.start);
        at_position.or_default().push(killer.to_owned());
    }

    /// The mutant's own last killer, then those of its neighbours, nearest first.
    pub fn for_mutant(&self, mutant: &Mutant, last_killer: Option<&str>) -> Vec<String> {
        let here = mutant.change.span.start;
        let mut near = Vec::new();
        if let Some(killers) = self.0.get(mutant.path()) {
            near.extend(killers.range(here..).take(NEIGHBOURS_EACH_SIDE));
            near.extend(killers.range(..here).rev().take(NEIGHBOURS_EACH_SIDE));
        }
        near.sort_by_key(|(position, _)| position.abs_diff(here));
        let neighbours = near
            .into_iter()
            .flat_map(|(_, killers)| killers)
            .map(String::as_str);
        let mut names = Vec::<String>::new();
        for killer in last_killer.into_iter().chain(neighbours) {
            if names.len() < MOST_KILLERS && !names.iter().any(|name| name == killer) {
                names.push(killer.to_owned());
            }
        }
        names
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_killer_goes_first_and_then_the_nearest() {
        let mutants = Mutant::examples("m.py", "a + b\n\n\n\nc + d\ne + f\n");
        let elsewhere = Mutant::examples("other.py", "a + b");
        let mut history = KillHistory::default();
        history.note(&mutants[0], "far");
        history.note(&mutants[2], "near");
        history.note(&elsewhere[0], "unrelated");
        assert_eq!(history.for_mutant(&mutants[1], None), ["near", "far"]);
        assert_eq!(
            history.for_mutant(&mutants[1], Some("far")),
            ["far", "near"]
        );
    }
}
