//! Which tests a change adds, edits or deletes.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::test_units::Unit;
use super::{Change, ChangedFile, State, Version, words};
use crate::model::{NodeKind, RemovedTest, SyntaxTree};

#[derive(Default)]
pub struct TestEdits {
    /// Among the base's tests, those that may now notice less.
    pub edited: TestSelection,
    /// Among the change's tests.
    pub added: TestSelection,
    pub removed: Vec<RemovedTest>,
}

/// Some tests, and maybe a few more.
#[derive(Clone, Default)]
pub struct TestSelection {
    /// The files that have changed.
    pub paths: HashSet<String>,
    /// Of their changed code.
    pub words: HashSet<String>,
    /// Of those lines of it that the change has taken out.
    pub removed_words: HashSet<String>,
    /// Of changed examples in documentation, whose tests are not known by name.
    pub words_of_examples: HashSet<String>,
    /// The name of each test has one of these words.
    pub name_words: HashSet<String>,
    /// The path and the full name of each changed test function.
    pub functions: HashSet<(String, String)>,
    /// Tests that have such a word, and yet are known not to have changed. See `dotted`.
    pub unchanged: HashSet<String>,
    /// For each file with a changed helper, the words by which other files would name that.
    pub helpers: HashMap<String, HashSet<String>>,
    /// Any test may depend on what has changed.
    pub is_any: bool,
}

impl TestSelection {
    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    /// `test` is as its runner names it.
    pub fn holds(&self, test: &str) -> bool {
        self.is_any || self.names(test)
    }

    /// Whether the test, or something in its own file, has changed.
    pub fn names(&self, test: &str) -> bool {
        names_in(test).any(|it| self.name_words.contains(it))
            && !self.unchanged.contains(&dotted(test))
    }

    /// For a file of data, which any test may read.
    fn add_fixture(&mut self, path: &str) {
        self.paths.insert(path.to_owned());
        self.is_any = true;
    }

    /// A test stands for itself, and other code for all tests of its file. A file without tests
    /// serves all others.
    fn add(&mut self, unit: Unit) {
        let (path, owned) = (&unit.file.path, || unit.words().map(str::to_owned));
        self.paths.insert(path.clone());
        self.words.extend(owned());
        if unit.is_case() {
            let name = search_word(unit.node().name());
            self.name_words.extend(name.map(str::to_owned));
            self.functions.insert((path.clone(), unit.full_name()));
            return;
        }
        if unit.is_macro_call() {
            return self.name_words.extend(owned());
        }
        let module = module_name(path).to_owned();
        if !self.helpers.contains_key(path) {
            let all = Vec::from_iter((0..unit.version.tree.nodes.len()).map(|it| unit.at(it)));
            let tests = Vec::from_iter(all.iter().filter(|it| it.is_case() || it.is_macro_call()));
            self.is_any |= tests.is_empty();
            tests.into_iter().for_each(|&it| self.add(it));
            // Tests that are inherited, generated or in another file go by the names around them.
            let holders = all
                .iter()
                .map(|it| it.node())
                .filter(|it| !it.is_function() && !it.name().is_empty());
            self.name_words.extend(
                holders
                    .map(|it| it.name().to_owned())
                    .chain([module.clone()]),
            );
        }
        let is_public = unit.words().next() == Some("pub");
        let names = [module]
            .into_iter()
            .chain(is_public.then(|| unit.node().name().to_owned()));
        self.helpers.entry(path.clone()).or_default().extend(names);
    }

    /// Adds those of `units` that name a selected test, since they may call it.
    fn add_callers(&mut self, units: &[Unit]) {
        let mut callers = HashMap::<_, Vec<_>>::new();
        let holds_tests = |it: &Unit| it.node().is_member && !it.node().is_function();
        for &unit in units.iter().filter(|it| !holds_tests(it)) {
            let others = unit.words().filter(|it| *it != unit.node().name());
            others.for_each(|it| callers.entry(it).or_default().push(unit));
        }
        let is_selected = |it: &&Unit| {
            self.functions
                .contains(&(it.file.path.clone(), it.full_name()))
        };
        let mut pending = Vec::from_iter(units.iter().filter(is_selected).copied());
        let mut added = HashSet::new();
        while let Some(callee) = pending.pop() {
            for caller in callers.remove(callee.node().name()).unwrap_or_default() {
                if added.insert(caller.id) {
                    self.add(caller);
                    pending.push(caller);
                }
            }
        }
    }

    fn add_examples(&mut self, these: &[(String, &str)], others: &[(String, &str)]) {
        let others = HashSet::<_>::from_iter(others.iter().map(|it| &it.0));
        for (example, path) in these.iter().filter(|it| !others.contains(&it.0)) {
            self.paths.insert((*path).to_owned());
            (self.words_of_examples).extend(words(example).map(str::to_owned));
        }
    }
}

/// A test's title has several words, and any of them finds it. The longest finds the fewest others.
pub fn search_word(name: &str) -> Option<&str> {
    words(name).max_by_key(|it| it.len())
}

/// The name by which other files import a file.
pub fn module_name(path: &str) -> &str {
    let path = Path::new(path);
    let name = match path.file_stem() {
        Some(stem) if ["mod", "__init__", "index"].iter().any(|it| stem == *it) => {
            path.parent().and_then(Path::file_name)
        }
        stem => stem,
    };
    name.and_then(|it| it.to_str()).unwrap_or_default()
}

/// Those of a test, its class and its file, without its parameters.
pub fn names_in(test: &str) -> impl Iterator<Item = &str> {
    let has_parameters = test.ends_with(']') && !test.contains(" > ");
    let after_file = test.find("::").unwrap_or(0);
    let end = test[after_file..].find('[').filter(|_| has_parameters);
    words(&test[..end.map_or(test.len(), |it| after_file + it)])
}

/// The same for pytest's `a/b.py::C::d[1]` and unittest's `a.b.C.d`.
pub fn dotted(test: &str) -> String {
    Vec::from_iter(names_in(test).filter(|it| *it != "py")).join(".")
}

impl Change {
    /// `helpers` are the files that only tests use, though neither their path nor their text says so.
    pub fn test_edits(&self, helpers: &HashSet<&str>) -> TestEdits {
        let (old, new) = (
            self.units(helpers, |it| &it.old),
            self.units(helpers, |it| &it.new),
        );
        let (mut edits, mut kept, mut additions) =
            (TestEdits::default(), HashSet::new(), Vec::new());
        for &unit in &new {
            match unit.earlier() {
                Some(earlier) if unit.is_like(earlier) => drop(kept.insert(earlier.id)),
                Some(_) => {}
                None => additions.push(unit),
            }
        }
        let paired = HashSet::<_>::from_iter(new.iter().filter_map(|it| it.origin()));
        let mut lines_now = HashMap::new();
        for &unit in old
            .iter()
            .filter(|it| !kept.contains(&it.id) && !it.is_idle_import())
        {
            edits.edited.add(unit);
            let new = unit.file.new.iter().flat_map(|it| it.source.text.lines());
            let new = (lines_now.entry(unit.id.file))
                .or_insert_with(|| HashSet::<_>::from_iter(new.map(str::trim)));
            let lines = unit.version.text(unit.id.node).lines();
            let removed = lines.filter(|it| !new.contains(it.trim())).flat_map(words);
            (edits.edited.removed_words).extend(removed.map(str::to_owned));
            if unit.is_case() && !paired.contains(&unit.id) {
                edits.removed.push(RemovedTest {
                    path: unit.file.path.clone(),
                    name: unit.full_name(),
                    reached: Vec::new(),
                });
            }
        }
        edits.edited.add_callers(&old);
        edits.sort_additions(&additions, &old);
        // An attribute of a whole file, such as `#![cfg(windows)]`, can turn off its tests.
        for unit in old.iter().filter(|it| it.is_case()) {
            let label = |it: &Option<Version>| it.as_ref().map(|it| it.tree.nodes[0].label);
            if label(&unit.file.old) != label(&unit.file.new) && unit.file.is_for_tests {
                edits.edited.add(*unit);
            }
        }
        for (path, is_old) in &self.fixtures {
            match is_old {
                true => edits.edited.add_fixture(path),
                false => edits.added.add_fixture(path),
            }
        }
        let examples = |side: fn(&ChangedFile) -> &Option<Version>| {
            let versions = self
                .files
                .iter()
                .filter_map(|it| Some((it, side(it).as_ref()?)));
            Vec::from_iter(versions.flat_map(|(file, version)| {
                let examples = file.language.doc_examples(&version.source.text);
                examples.into_iter().map(|it| (it, file.path.as_str()))
            }))
        };
        let (before, after) = (examples(|it| &it.old), examples(|it| &it.new));
        edits.edited.add_examples(&before, &after);
        edits.added.add_examples(&after, &before);
        edits
    }

    pub fn touches_tests(&self) -> bool {
        !self.fixtures.is_empty()
            || self
                .changed_nodes()
                .any(|(file, tree, at)| file.is_test(tree, at))
    }

    /// Whether anything but test code has changed.
    pub fn changes_code(&self, helpers: &HashSet<&str>) -> bool {
        let is_code = |(file, tree, at): (&ChangedFile, _, _)| {
            !helpers.contains(file.path.as_str()) && !file.is_test(tree, at)
        };
        self.changed_nodes().any(is_code)
    }

    fn changed_nodes(&self) -> impl Iterator<Item = (&ChangedFile, &SyntaxTree, usize)> {
        let files = self
            .files
            .iter()
            .filter_map(|it| Some((it, &it.new.as_ref()?.tree)));
        files.flat_map(|(file, tree)| {
            let changed = (1..tree.nodes.len()).filter(|&at| file.matches[at].state != State::Same);
            changed.map(move |at| (file, tree, at))
        })
    }
}

impl TestEdits {
    /// New code can weaken old tests too: by taking the name of one, or as a mark or a hook that
    /// nothing has to call.
    fn sort_additions(&mut self, additions: &[Unit], old: &[Unit]) {
        let taken = HashSet::<_>::from_iter(old.iter().map(|it| (it.id.file, it.full_name())));
        let used = additions
            .iter()
            .filter(|it| it.is_case() || it.is_macro_call() || it.node().is_function());
        let used = HashSet::<_>::from_iter(
            used.flat_map(|unit| unit.words().filter(|it| *it != unit.node().name())),
        );
        let cases = additions.iter().filter(|it| it.is_case());
        let holders = cases.flat_map(|unit| {
            unit.version
                .tree
                .ancestors(unit.id.node)
                .map(|it| unit.at(it))
        });
        let new_holders =
            HashSet::<_>::from_iter(holders.filter(|it| it.earlier().is_none()).map(|it| it.id));
        for &unit in additions {
            if unit.node().kind == NodeKind::Import {
                if unit.rebinds_name() {
                    self.edited.add(unit);
                }
                continue;
            }
            let is_shadow =
                !unit.node().name().is_empty() && taken.contains(&(unit.id.file, unit.full_name()));
            let mut around = unit.version.tree.ancestors(unit.id.node);
            let serves_new_tests = around.any(|it| new_holders.contains(&unit.at(it).id))
                || unit.defined_name().is_some_and(|it| used.contains(it));
            if is_shadow || !(serves_new_tests || unit.is_macro_call()) {
                self.edited.add(unit);
            } else if unit.is_case() || unit.is_macro_call() {
                self.added.add(unit);
            }
        }
    }
}
