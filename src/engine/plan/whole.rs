//! Finds the functions of a file, and the file itself, of which the scope leaves no mutant out.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::model::{Mutant, Region};

/// How many mutants each region of a file has, before a scope narrows them.
pub struct Totals {
    file: Region,
    functions: HashSet<Region>,
    counts: HashMap<Region, usize>,
}

impl Totals {
    /// `functions` has the edit that checks each function. A constant has none, though its region
    /// reads like a function's.
    pub fn of(path: &str, mutants: &[Mutant], functions: &[Mutant]) -> Self {
        let functions = functions.iter().map(|it| it.change.region.clone());
        let mut totals = Self {
            file: Region::file(path),
            functions: functions.filter(Region::has_name).collect(),
            counts: HashMap::new(),
        };
        let counts = totals.count(mutants).into_iter();
        totals.counts = counts.map(|(it, count)| (it.clone(), count)).collect();
        totals
    }

    /// Forgets each region that has a mutant outside `chosen`.
    pub fn keep_whole(&mut self, chosen: &[Mutant]) {
        let counts = self.count(chosen).into_iter();
        let whole = counts.filter(|(region, count)| self.counts.get(region) == Some(count));
        self.counts = whole.map(|(it, count)| (it.clone(), count)).collect();
    }

    /// As `FileReport::whole_regions`. `mutants` no longer hold the subsumed ones.
    pub fn regions(&self, mutants: &[Mutant]) -> BTreeMap<String, usize> {
        let counts = self.count(mutants).into_iter();
        let whole = counts.filter(|(region, _)| self.counts.contains_key(region));
        whole.map(|(it, count)| (it.to_string(), count)).collect()
    }

    fn count<'a>(&'a self, mutants: &'a [Mutant]) -> HashMap<&'a Region, usize> {
        let mut counts = HashMap::new();
        for Mutant { change, .. } in mutants {
            let function = self.functions.get(&change.region);
            for region in function.into_iter().chain([&self.file]) {
                *counts.entry(region).or_default() += 1;
            }
        }
        counts
    }
}
