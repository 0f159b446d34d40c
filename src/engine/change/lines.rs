//! Sorts the lines of a changed file by their syntax.

use std::ops::RangeInclusive;

use super::{Change, ChangedFile, State, Version};
use crate::lang;
use crate::model::{LineSet, Source, Span, SyntaxTree};

/// Of a whole file.
pub struct FileLines {
    pub code: LineSet,
    pub changed: LineSet,
    /// Marked in the source as test code.
    pub tests: LineSet,
}

impl FileLines {
    /// Of a source without an earlier version. `None` unless it parses.
    pub fn all_changed(source: &Source) -> Option<Self> {
        let tree = lang::of(&source.path)?.syntax_tree(source)?;
        Some(Self {
            tests: test_lines(source, &tree),
            changed: tree.code_lines.clone(),
            code: tree.code_lines,
        })
    }
}

impl Change {
    /// `None` unless the file is a source that parses.
    pub fn lines(&self, path: &str) -> Option<FileLines> {
        let (file, new) = self.current(path)?;
        Some(FileLines {
            code: new.tree.code_lines.clone(),
            changed: changed_lines(file, new).into_iter().collect(),
            tests: test_lines(&new.source, &new.tree),
        })
    }

    /// The language of a source that parses, its earlier text if that does too, and its text.
    pub fn texts(&self, path: &str) -> Option<(&'static str, Option<&str>, &str)> {
        let (file, new) = self.current(path)?;
        let old = file.old.as_ref().map(|it| &*it.source.text);
        Some((file.language.name(), old, &new.source.text))
    }
}

fn test_lines(source: &Source, tree: &SyntaxTree) -> LineSet {
    let tests = tree
        .nodes
        .iter()
        .filter(|it| it.definition().is_some_and(|it| it.is_test));
    tests.map(|it| source.lines_of(it.span)).collect()
}

/// Those with tokens of a node that is new or edited.
fn changed_lines(file: &ChangedFile, new: &Version) -> Vec<RangeInclusive<u32>> {
    let Version { source, tree, .. } = new;
    let mut inner = vec![Vec::new(); tree.nodes.len()];
    (tree.nodes.iter().skip(1)).for_each(|it| inner[it.parent].push(it.span));
    let mut lines = Vec::new();
    for ((node, found), inner) in tree.nodes.iter().zip(&file.matches).zip(inner).skip(1) {
        if matches!(found.state, State::Same | State::Around) {
            continue;
        }
        let starts = [node.span.start]
            .into_iter()
            .chain(inner.iter().map(|it| it.end));
        for (start, end) in starts.zip(inner.iter().map(|it| it.start).chain([node.span.end])) {
            let gap = source.text.get(start..end).unwrap_or_default();
            let start = start + gap.len() - gap.trim_start().len();
            let tokens = Span::new(start, start + gap.trim().len());
            lines.extend((tokens.end > start).then(|| source.lines_of(tokens)));
        }
    }
    lines
}
