//! The edit that gives a changed function its earlier code.

use std::collections::HashSet;

use super::{Change, ChangedFile, Version, words};
use crate::model::{
    Candidate, ChangedFunction, Edit, Mutant, NodeKind, Operator, Site, Source, Span, SyntaxTree,
    UndoOutcome,
};

/// A function of one version.
#[derive(Clone, Copy)]
struct Function<'a> {
    version: &'a Version,
    node: usize,
}

impl Change {
    /// `body` is the `Operator::Function` edit of a changed function. `None` if the function is new,
    /// or lies in another one, whose edit undoes both.
    pub fn undo(&self, body: &Mutant) -> Option<(ChangedFunction, Option<Mutant>)> {
        let (file, version, node) = self.function_of(body)?;
        let origin = file.matches[node].origin?;
        let (tree, new) = (&version.tree, Function { version, node });
        let old = Function {
            version: self.files[origin.file].old.as_ref()?,
            node: origin.node,
        };
        let is_nested = tree
            .ancestors(node)
            .skip(1)
            .any(|it| tree.nodes[it].is_function());
        let has_new_signature = old.signature(file) != new.signature(file);
        let undoes_all = has_new_signature && file.language.can_undo_signature();
        let has_new_body = old.body_digest() != new.body_digest();
        if is_nested
            || !old.version.tree.nodes[old.node].is_function()
            || !(has_new_body || undoes_all)
        {
            return None;
        }
        let code = if undoes_all {
            old.span()
        } else {
            old.statements()?
        };
        let edit = match self.missing_name(old, new, code) {
            Some(name) => Err(format!("its earlier code needs `{name}`, which is gone")),
            None if undoes_all && old.name() == new.name() => {
                fitted(file, old, new, code, new.span())
            }
            None if has_new_signature => Err("its signature has changed too".to_owned()),
            None => fitted(file, old, new, code, body.change.span),
        };
        let candidate = edit.as_ref().ok().map(|edit| Candidate {
            span: edit.span,
            replacement: edit.text.clone(),
            operator: Operator::Undo,
            redundancy: None,
            statement: edit.span,
            site: if undoes_all {
                Site::Unknown
            } else {
                body.change.site
            },
            ..body.change.clone()
        });
        let mutant = candidate.map(|it| Mutant::identify(&body.source, vec![it]).remove(0));
        let function = ChangedFunction {
            path: file.path.clone(),
            line: version.source.line_at(new.span().start),
            function: tree.full_name(node),
            outcome: mutant
                .as_ref()
                .map_or(UndoOutcome::NotUndone, |_| UndoOutcome::NotRun),
            failing_test: None,
            confirmed: false,
            detail: edit.err(),
            undo: mutant.as_ref().map(|it| it.id.clone()),
        };
        Some((function, mutant))
    }

    /// A test that fails for a missing name says nothing of the change.
    fn missing_name<'a>(&self, old: Function<'a>, new: Function, code: Span) -> Option<&'a str> {
        let kept = HashSet::<_>::from_iter(words(new.version.text(new.node)));
        let is_unbound =
            |it: &str| old.version.bound.contains(it) && !new.version.bound.contains(it);
        let mut used = words(old.version.source.slice(code)).filter(|it| *it != old.name());
        used.find(|it| {
            !kept.contains(it) && (is_unbound(it) || self.removed_functions.contains(*it))
        })
    }
}

impl<'a> Function<'a> {
    fn name(self) -> &'a str {
        self.version.tree.nodes[self.node].name()
    }

    fn span(self) -> Span {
        self.version.tree.nodes[self.node].span
    }

    /// Where only bodies are undone, attributes and visibility do not stand in the way of that.
    fn signature(self, file: &ChangedFile) -> Vec<u64> {
        let nodes = &self.version.tree.nodes;
        let parts = nodes[self.node].children.iter().map(|&it| &nodes[it]);
        let own = (file.language.can_undo_signature()).then_some(nodes[self.node].label);
        (parts
            .filter(|it| !it.is_block())
            .map(|it| it.digest)
            .chain(own))
        .collect()
    }

    fn body_digest(self) -> Option<u64> {
        let tree = &self.version.tree;
        tree.body(self.node).map(|it| tree.nodes[it].digest)
    }

    /// All of the body if it has no statement.
    fn statements(self) -> Option<Span> {
        let tree = &self.version.tree;
        let body = &tree.nodes[tree.body(self.node)?];
        let spans = body.children.iter().map(|&it| tree.nodes[it].span);
        Some(spans.reduce(Span::cover).unwrap_or(body.span))
    }
}

/// The old code at `from`, for the place `to`. Under another indentation it must still mean the same.
fn fitted(
    file: &ChangedFile,
    old: Function,
    new: Function,
    from: Span,
    to: Span,
) -> Result<Edit, String> {
    let (code, source) = (old.version.source.slice(from), &new.version.source);
    let [before, after] = [lead(&old.version.source, from), lead(source, to)];
    let edit = |text| Edit { span: to, text };
    if before == after || !code.contains('\n') {
        return Ok(edit(code.to_owned()));
    }
    let means_the_same = |edit: &Edit| {
        let bytes = source.edited_bytes(vec![edit.clone()]);
        let tree = (file.language.decode(&file.path, &bytes).ok())
            .and_then(|it| file.language.syntax_tree(&it));
        tree.is_some_and(|tree| {
            let body = (new.node < tree.nodes.len())
                .then(|| tree.body(new.node))
                .flatten();
            body.map(|it| tree.nodes[it].digest) == old.body_digest()
        })
    };
    let indented = code.replace(&format!("\n{before}"), &format!("\n{after}"));
    let mut edits = [indented, code.to_owned()].into_iter().map(edit);
    (edits.find(means_the_same))
        .ok_or_else(|| "its earlier code does not fit its new place".to_owned())
}

/// What stands before `span` on its line.
fn lead(source: &Source, span: Span) -> &str {
    source.slice(Span::new(source.whole_lines(span).start, span.start))
}

/// As `Version::bound`, and a few words more.
pub fn bound_names(source: &Source, tree: &SyntaxTree) -> HashSet<String> {
    let mut names = HashSet::new();
    for (at, node) in tree
        .nodes
        .iter()
        .enumerate()
        .skip(1)
        .filter(|it| it.1.parent == 0)
    {
        let text = || words(source.slice(node.span));
        match node.kind {
            NodeKind::Import => names.extend(text()),
            NodeKind::Statement if tree.body(at).is_none() => names.extend(text().next()),
            _ => names.extend([node.name()]),
        }
    }
    names.into_iter().map(str::to_owned).collect()
}
