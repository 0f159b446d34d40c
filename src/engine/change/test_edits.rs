//! Which tests a change adds, edits or deletes.

use std::collections::HashSet;

use super::{Change, ChangedFile, NodeId, State, Version, words};
use crate::model::{NodeKind, RemovedTest, SyntaxNode, SyntaxTree};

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
    /// Of changed examples in documentation, whose tests are not known by name.
    pub words_of_examples: HashSet<String>,
    names: HashSet<String>,
    /// The files all of whose tests are among `names`.
    whole_files: HashSet<String>,
    is_any: bool,
}

/// A definition of test code, or a statement of a file, class or module of it.
#[derive(Clone, Copy)]
struct Unit<'a> {
    id: NodeId,
    file: &'a ChangedFile,
    version: &'a Version,
}

impl TestSelection {
    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    /// `test` is as its runner names it.
    pub fn holds(&self, test: &str) -> bool {
        self.is_any || names_in(test).any(|it| self.names.contains(it))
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
            self.names.insert(unit.node().name().to_owned());
        } else if unit.is_macro_call() {
            self.names.extend(owned());
        } else if self.whole_files.insert(path.clone()) {
            let all = (0..unit.version.tree.nodes.len()).map(|it| unit.at(it));
            let tests = Vec::from_iter(all.filter(|it| it.is_case() || it.is_macro_call()));
            self.is_any |= tests.is_empty();
            tests.into_iter().for_each(|it| self.add(it));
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

/// Those of a test, its class and its file, without its parameters.
pub fn names_in(test: &str) -> impl Iterator<Item = &str> {
    words(test.split('[').next().unwrap_or(test))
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
        for &unit in old
            .iter()
            .filter(|it| !kept.contains(&it.id) && !it.is_idle_import())
        {
            edits.edited.add(unit);
            if unit.is_case() && !paired.contains(&unit.id) {
                edits.removed.push(RemovedTest {
                    path: unit.file.path.clone(),
                    name: unit.full_name(),
                    reached: Vec::new(),
                });
            }
        }
        edits.sort_additions(&additions, &old);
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

    fn units(
        &self,
        helpers: &HashSet<&str>,
        side: fn(&ChangedFile) -> &Option<Version>,
    ) -> Vec<Unit<'_>> {
        let mut units = Vec::new();
        for (position, file) in self.files.iter().enumerate() {
            let Some(version @ Version { tree, .. }) = side(file) else {
                continue;
            };
            let is_unit = |it: &SyntaxNode| {
                let parent = &tree.nodes[it.parent];
                parent.is_member
                    && !parent.is_function()
                    && it.kind != NodeKind::Part
                    && !it.is_block()
            };
            let is_test = |at| helpers.contains(file.path.as_str()) || file.is_test(tree, at);
            let nodes = (1..tree.nodes.len()).filter(|&at| is_unit(&tree.nodes[at]) && is_test(at));
            units.extend(nodes.map(|node| Unit {
                id: NodeId {
                    file: position,
                    node,
                },
                file,
                version,
            }));
        }
        units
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
        for &unit in additions
            .iter()
            .filter(|it| it.node().kind != NodeKind::Import)
        {
            let name = unit.node().definition().map(|it| it.name.as_str());
            let is_shadow = name.is_some_and(|it| !it.is_empty())
                && taken.contains(&(unit.id.file, unit.full_name()));
            let mut around = unit.version.tree.ancestors(unit.id.node);
            let serves_new_tests = around.any(|it| new_holders.contains(&unit.at(it).id))
                || name
                    .or(unit.words().next())
                    .is_some_and(|it| used.contains(it));
            if is_shadow || !(serves_new_tests || unit.is_macro_call()) {
                self.edited.add(unit);
            } else if unit.is_case() || unit.is_macro_call() {
                self.added.add(unit);
            }
        }
    }
}

impl<'a> Unit<'a> {
    fn at(self, node: usize) -> Self {
        let id = NodeId { node, ..self.id };
        Self { id, ..self }
    }

    fn node(self) -> &'a SyntaxNode {
        &self.version.tree.nodes[self.id.node]
    }

    fn full_name(self) -> String {
        self.version.tree.full_name(self.id.node)
    }

    fn words(self) -> impl Iterator<Item = &'a str> {
        words(self.version.text(self.id.node))
    }

    fn is_case(self) -> bool {
        self.node().is_function()
            && self
                .file
                .language
                .count_tests(self.version.text(self.id.node))
                > 0
    }

    /// It may define tests.
    fn is_macro_call(self) -> bool {
        self.id.node > 0
            && self
                .node()
                .definition()
                .is_some_and(|it| it.name.is_empty())
    }

    /// Of a new unit.
    fn origin(self) -> Option<NodeId> {
        self.file.matches[self.id.node].origin
    }

    /// Only under the same name in the same file, since elsewhere a test may not be collected.
    fn earlier(self) -> Option<Self> {
        let earlier = Self {
            id: self.origin().filter(|it| it.file == self.id.file)?,
            version: self.file.old.as_ref()?,
            ..self
        };
        (earlier.full_name() == self.full_name()).then_some(earlier)
    }

    /// The statements of a class or a module are units of their own.
    fn is_like(self, earlier: Self) -> bool {
        let head = |unit: Self| {
            let children = unit.node().children.iter().map(|&it| unit.at(it).node());
            let parts = children.filter(|it| it.kind == NodeKind::Part || it.is_block());
            (unit.node().label, Vec::from_iter(parts.map(|it| it.digest)))
        };
        match self.node().is_member {
            true => head(self) == head(earlier),
            false => self.file.matches[self.id.node].state == State::Same,
        }
    }

    /// An old import that others now cover, or whose name is no longer used.
    fn is_idle_import(self) -> bool {
        let is_idle = |new: &Version| {
            let imports =
                (0..new.tree.nodes.len()).filter(|&it| new.tree.nodes[it].kind == NodeKind::Import);
            let imported = HashSet::<_>::from_iter(imports.flat_map(|it| words(new.text(it))));
            self.words().all(|it| imported.contains(it))
                || !self
                    .words()
                    .last()
                    .is_some_and(|name| words(&new.source.text).any(|it| it == name))
        };
        self.node().kind == NodeKind::Import && self.file.new.as_ref().is_none_or(is_idle)
    }
}
