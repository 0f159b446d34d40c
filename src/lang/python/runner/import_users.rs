//! Finds the tests that use what each import-time mutant defines.
//!
//! `uses.rs` gives the functions and the names that an edit reaches in its own file. Its users are
//! the tests that run those functions or the edit itself, and those of the files that hold such a
//! name. They are not all known if another source names its value, or if `uses.rs` cannot follow it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::measurements::Measurements;
use super::pool::WorkerPool;
use super::probes::Probes;
use crate::lang::python::uses::{Uses, without_exports, words};
use crate::model::{Mutant, MutantId};
use crate::runner::Users;

/// For those of `mutants` that run at import.
pub fn find<'a>(
    pool: &WorkerPool,
    measured: &Measurements,
    probes: &Probes,
    mutants: &[&'a Mutant],
) -> HashMap<&'a MutantId, Users> {
    let mut mutants = mutants.to_vec();
    mutants.retain(|it| measured.covering(probes, it).is_none());
    let names = mutants.iter().filter_map(|it| probes.uses(it));
    let names = HashSet::from_iter(names.flat_map(|it| &it.names).map(String::as_str));
    let mut finder = Finder {
        tests_by_file: HashMap::new(),
        files_by_name: HashMap::new(),
        by_functions: HashMap::new(),
        measured,
        probes,
    };
    if !names.is_empty() {
        finder.read_files(pool.original_root(), &names);
    }
    let (mut known, project) = (HashMap::new(), &pool.context.settings.project);
    let users = |mutant: &'a Mutant| {
        let site = probes.number(mutant);
        let own = site.map_or(&[][..], |it| &measured.reach[it].tests);
        let users = match (probes.uses(mutant), site) {
            (Some(uses), Some(site)) => {
                let path = project.join(mutant.path());
                let path = path.strip_prefix(pool.original_root()).unwrap_or(&path);
                // Entries of one table have the same users, unless tests run their code.
                let key = (Arc::as_ptr(uses), (!own.is_empty()).then_some(site));
                let find = || finder.users(mutant, path, uses, own);
                known.entry(key).or_insert_with(find).clone()
            }
            _ => Users {
                tests: own.into(),
                are_all_known: false,
                run_it_again: !own.is_empty(),
            },
        };
        (&mutant.id, users)
    };
    mutants.into_iter().map(users).collect()
}

struct Finder<'a> {
    measured: &'a Measurements,
    probes: &'a Probes<'a>,
    tests_by_file: HashMap<&'a Path, Vec<usize>>,
    /// The files that mention each name.
    files_by_name: HashMap<&'a str, Vec<&'a Path>>,
    /// Many definitions share one list of all their file's functions.
    by_functions: HashMap<usize, BTreeSet<usize>>,
}

impl<'a> Finder<'a> {
    /// Those that hold tests, and those that were imported.
    fn read_files(&mut self, root: &Path, names: &HashSet<&'a str>) {
        for (position, test) in self.measured.tests.iter().enumerate() {
            if let Some(file) = &test.source {
                self.tests_by_file.entry(file).or_default().push(position);
            }
        }
        let modules = self.measured.modules.iter().map(PathBuf::as_path);
        for file in BTreeSet::from_iter(modules.chain(self.tests_by_file.keys().copied())) {
            let bytes = std::fs::read(root.join(file)).unwrap_or_default();
            let mut text = String::from_utf8_lossy(&bytes);
            if file.ends_with("__init__.py") {
                text = without_exports(&text).into();
            }
            for name in BTreeSet::from_iter(words(&text).filter_map(|it| names.get(it))) {
                self.files_by_name.entry(name).or_default().push(file);
            }
        }
    }

    /// `file` is the mutant's, and `own` are the tests that run its site again.
    fn users(&mut self, mutant: &Mutant, file: &Path, uses: &Uses, own: &[usize]) -> Users {
        let callers = || {
            let sites = uses.functions.iter();
            let sites = sites.filter_map(|&it| self.probes.number_at(mutant, it));
            sites
                .flat_map(|it| &self.measured.reach[it].tests)
                .copied()
                .collect()
        };
        let key = uses.functions.as_ptr() as usize;
        let mut tests = self.by_functions.entry(key).or_insert_with(callers).clone();
        let files_with = |name: &String| self.files_by_name.get(&**name).into_iter().flatten();
        let test_files = BTreeSet::from_iter(uses.names.iter().flat_map(files_with));
        let of_files = test_files
            .into_iter()
            .filter_map(|it| self.tests_by_file.get(it));
        tests.extend(of_files.flatten().chain(own));
        // Other sources have no probes, so nothing tells which tests run their code.
        let is_other_source = |it: &&Path| *it != file && !self.tests_by_file.contains_key(it);
        Users {
            tests: tests.into_iter().collect(),
            run_it_again: false,
            are_all_known: !uses.values.iter().flat_map(files_with).any(is_other_source),
        }
    }
}
