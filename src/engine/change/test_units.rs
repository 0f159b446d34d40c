//! The pieces of test code that a change can add, edit or delete.

use std::collections::HashSet;

use super::{Change, ChangedFile, NodeId, State, Version, words};
use crate::model::{NodeKind, SyntaxNode};

/// A definition of test code, or a statement of a file, class or module of it.
#[derive(Clone, Copy)]
pub(super) struct Unit<'a> {
    pub(super) id: NodeId,
    pub(super) file: &'a ChangedFile,
    pub(super) version: &'a Version,
}

impl Change {
    /// `helpers` are as for `test_edits`.
    pub(super) fn units(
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

impl<'a> Unit<'a> {
    pub fn at(self, node: usize) -> Self {
        let id = NodeId { node, ..self.id };
        Self { id, ..self }
    }

    pub fn node(self) -> &'a SyntaxNode {
        &self.version.tree.nodes[self.id.node]
    }

    pub fn full_name(self) -> String {
        self.version.tree.full_name(self.id.node)
    }

    pub fn words(self) -> impl Iterator<Item = &'a str> {
        words(self.version.text(self.id.node))
    }

    pub fn is_case(self) -> bool {
        self.node().is_function()
            && self
                .file
                .language
                .count_tests(self.version.text(self.id.node))
                > 0
    }

    /// It may define tests.
    pub fn is_macro_call(self) -> bool {
        self.id.node > 0
            && self
                .node()
                .definition()
                .is_some_and(|it| it.name.is_empty())
    }

    /// Of a new unit.
    pub fn origin(self) -> Option<NodeId> {
        self.file.matches[self.id.node].origin
    }

    /// Only under the same name in the same file, since elsewhere a test may not be collected.
    pub fn earlier(self) -> Option<Self> {
        let earlier = Self {
            id: self.origin().filter(|it| it.file == self.id.file)?,
            version: self.file.old.as_ref()?,
            ..self
        };
        (earlier.full_name() == self.full_name()).then_some(earlier)
    }

    /// The statements of a class or a module are units of their own.
    pub fn is_like(self, earlier: Self) -> bool {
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

    /// Of a definition or an assignment.
    pub fn defined_name(self) -> Option<&'a str> {
        let assigned = || {
            let name = self.words().next()?;
            let rest = self.version.text(self.id.node).strip_prefix(name)?;
            rest.trim_start().starts_with(['=', ':']).then_some(name)
        };
        (self.node().definition().map(|it| it.name.as_str())).or_else(assigned)
    }

    /// A new import that gives an old name a meaning from a new place.
    pub fn rebinds_name(self) -> bool {
        let is_old = |it: &str| {
            self.file
                .old
                .as_ref()
                .is_some_and(|old| old.bound.contains(it))
        };
        self.words().last().is_some_and(is_old) && !self.words().all(is_old)
    }

    /// An old import that others now cover, or whose name is no longer used.
    pub fn is_idle_import(self) -> bool {
        let is_idle = |new: &Version| {
            let [imported, all] = new.words_of_imports_and_all();
            self.words().all(|it| imported.contains(it))
                || !self.words().last().is_some_and(|it| all.contains(it))
        };
        self.node().kind == NodeKind::Import && self.file.new.as_ref().is_none_or(is_idle)
    }
}
