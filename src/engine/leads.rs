//! Guesses at a mutant's killer, from what has killed its neighbours.

use std::collections::{BTreeMap, HashMap};

use crate::model::Mutant;

const NEIGHBOURS_EACH_SIDE: usize = 12;
const MOST_LEADS: usize = 8;

/// For each file, the killers by the position of what they killed.
#[derive(Default)]
pub struct Leads<'a>(HashMap<&'a str, BTreeMap<usize, Vec<String>>>);

impl<'a> Leads<'a> {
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
        let mut leads = Vec::<String>::new();
        for killer in last_killer.into_iter().chain(neighbours) {
            if leads.len() < MOST_LEADS && !leads.iter().any(|lead| lead == killer) {
                leads.push(killer.to_owned());
            }
        }
        leads
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_killer_goes_first_and_then_the_nearest() {
        let mutants = Mutant::examples("m.py", "a + b\n\n\n\nc + d\ne + f\n");
        let elsewhere = Mutant::examples("other.py", "a + b");
        let mut leads = Leads::default();
        leads.note(&mutants[0], "far");
        leads.note(&mutants[2], "near");
        leads.note(&elsewhere[0], "unrelated");
        assert_eq!(leads.for_mutant(&mutants[1], None), ["near", "far"]);
        assert_eq!(leads.for_mutant(&mutants[1], Some("far")), ["far", "near"]);
    }
}
