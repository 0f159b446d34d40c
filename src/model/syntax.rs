//! A file's syntax without its layout, in one shape for all languages, so that two versions compare.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::{LineSet, Source, Span};

/// Comments, type hints and the spelling of leaves are no part of it.
#[derive(Debug)]
pub struct SyntaxTree {
    /// Each before those that it holds. The first is the file.
    pub nodes: Vec<SyntaxNode>,
    /// Lines with a name or a literal on them.
    pub code_lines: LineSet,
}

#[derive(Debug)]
pub struct SyntaxNode {
    pub span: Span,
    pub kind: NodeKind,
    pub parent: usize,
    /// In order, but imports last, and without members.
    pub children: Vec<usize>,
    /// A definition directly in a file, class or module. Its place and its name are no part of any digest.
    pub is_member: bool,
    /// Of the node's own tokens.
    pub label: u64,
    /// Of those and the children.
    pub digest: u64,
    /// How many tokens it has outside its blocks.
    pub size: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NodeKind {
    Definition(Definition),
    Import,
    Statement,
    /// Code that runs under a condition of its own. The word tells apart the blocks of one node.
    Block(&'static str),
    Part,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Definition {
    pub name: String,
    /// Its body is its last block.
    pub is_function: bool,
    /// It decides which of several functions of one name a call runs, as an `impl` block does.
    pub is_class: bool,
    /// Marked in the source as test code.
    pub is_test: bool,
}

impl SyntaxNode {
    pub fn definition(&self) -> Option<&Definition> {
        match &self.kind {
            NodeKind::Definition(it) => Some(it),
            _ => None,
        }
    }

    pub fn is_function(&self) -> bool {
        self.definition().is_some_and(|it| it.is_function)
    }

    pub fn is_block(&self) -> bool {
        matches!(self.kind, NodeKind::Block(_))
    }

    /// Empty unless it is a definition.
    pub fn name(&self) -> &str {
        self.definition().map_or("", |it| &it.name)
    }
}

impl SyntaxTree {
    /// The node itself, and so on up to the file.
    pub fn ancestors(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&it| (it > 0).then(|| self.nodes[it].parent))
    }

    /// The smallest node that holds `span`.
    pub fn owner(&self, span: Span) -> usize {
        let last = self.nodes.partition_point(|it| it.span.start <= span.start);
        let mut around = self.ancestors(last.saturating_sub(1));
        (around.find(|&it| self.nodes[it].span.contains(span))).unwrap_or(0)
    }

    /// The innermost one that has more than `span`, which may be a body of one nested function.
    pub fn function_around(&self, span: Span) -> Option<usize> {
        let is_it = |it: &SyntaxNode| it.is_function() && it.span != span;
        (self.ancestors(self.owner(span))).find(|&it| is_it(&self.nodes[it]))
    }

    /// A node's last block.
    pub fn body(&self, node: usize) -> Option<usize> {
        let children = self.nodes[node].children.iter().copied();
        children.rev().find(|&it| self.nodes[it].is_block())
    }

    /// With those of the definitions around it, joined by dots.
    pub fn full_name(&self, node: usize) -> String {
        let names = self.ancestors(node).map(|it| self.nodes[it].name());
        let mut names = Vec::from_iter(names.filter(|it| !it.is_empty()));
        names.reverse();
        names.join(".")
    }

    pub fn is_test(&self, node: usize) -> bool {
        (self.ancestors(node)).any(|it| self.nodes[it].definition().is_some_and(|it| it.is_test))
    }
}

/// Takes the nodes of a file in the order of the source. A token belongs to the innermost node
/// around it, so a language need not name all that a node says, and cannot forget any of it.
pub struct SyntaxBuilder<'a> {
    source: &'a Source,
    /// In order, each with whether it counts.
    tokens: Vec<(Span, bool)>,
    nodes: Vec<SyntaxNode>,
    open: Vec<OpenNode>,
    leaves: Vec<Span>,
}

struct OpenNode {
    index: usize,
    holds_members: bool,
    /// Children and members.
    inner: Vec<usize>,
}

impl<'a> SyntaxBuilder<'a> {
    pub fn new(source: &'a Source, tokens: impl IntoIterator<Item = Span>) -> Self {
        let mut builder = Self {
            source,
            tokens: tokens.into_iter().map(|it| (it, true)).collect(),
            nodes: Vec::new(),
            open: Vec::new(),
            leaves: Vec::new(),
        };
        let file = NodeKind::Definition(Definition::default());
        builder.open(Span::new(0, source.text.len()), file, ());
        builder
    }

    /// `shape` is what the node's tokens do not say, such as its type.
    pub fn open(&mut self, span: Span, kind: NodeKind, shape: impl Hash) {
        let may_be_member = self.open.last().is_none_or(|it| it.holds_members);
        let mut node = SyntaxNode {
            span,
            parent: self.open.last().map_or(0, |it| it.index),
            children: Vec::new(),
            is_member: may_be_member && matches!(kind, NodeKind::Definition(_)),
            kind,
            label: 0,
            digest: 0,
            size: 0,
        };
        node.label = digest_of(&(shape, (!node.is_member).then(|| node.name())));
        let index = self.nodes.len();
        if let Some(parent) = self.open.last_mut() {
            parent.inner.push(index);
        }
        self.open.push(OpenNode {
            index,
            holds_members: node.is_member && !node.is_function(),
            inner: Vec::new(),
        });
        self.nodes.push(node);
    }

    /// A node that stands for `value`, however it is spelled.
    pub fn literal(&mut self, span: Span, value: impl Hash) {
        self.leaf(span, NodeKind::Part, value);
    }

    fn leaf(&mut self, span: Span, kind: NodeKind, value: impl Hash) {
        let index = self.nodes.len();
        self.open(span, kind, value);
        self.skip(span);
        self.close();
        self.nodes[index].size = 1;
        self.leaves.push(span);
    }

    /// Tools sort imports, and the names after the first two words of each.
    pub fn import(&mut self, span: Span) {
        let tokens = self.tokens[self.tokens_in(span)].iter();
        let texts = tokens.map(|it| self.source.slice(it.0));
        let mut words =
            Vec::from_iter(texts.filter(|it| *it == "*" || it.contains(char::is_alphanumeric)));
        let fixed = words.len().min(2);
        words[fixed..].sort_unstable();
        self.leaf(span, NodeKind::Import, words);
    }

    /// Drops the tokens in `span`. The node that holds them must still be open.
    pub fn skip(&mut self, span: Span) {
        let range = self.tokens_in(span);
        self.tokens[range].iter_mut().for_each(|it| it.1 = false);
    }

    pub fn close(&mut self) {
        let Some(OpenNode { index, inner, .. }) = self.open.pop() else {
            return;
        };
        let (span, shape) = (self.nodes[index].span, self.nodes[index].label);
        let (mut label, mut digest) = (DefaultHasher::new(), DefaultHasher::new());
        shape.hash(&mut label);
        shape.hash(&mut digest);
        let (mut from, mut size, mut children) = (span.start, 0, Vec::new());
        let mut imports = Vec::new();
        for next in inner.iter().copied().map(Some).chain([None]) {
            let until = next.map_or(span.end, |it| self.nodes[it].span.start);
            let own = self.tokens[self.tokens_in(Span::new(from, until))].iter();
            for text in own.filter(|it| it.1).map(|it| self.source.slice(it.0)) {
                // Between nodes a comma says nothing, and a literal's line endings never do.
                for line in text.lines().filter(|it| *it != "," || inner.is_empty()) {
                    line.hash(&mut label);
                    line.hash(&mut digest);
                    size += 1;
                }
            }
            if let Some((at, child)) = next.map(|it| (it, &self.nodes[it])) {
                from = child.span.end;
                if child.kind == NodeKind::Import {
                    imports.push((child.digest, at));
                } else if !child.is_member {
                    child.digest.hash(&mut digest);
                    size += if child.is_block() { 0 } else { child.size };
                    children.push(at);
                }
            }
        }
        imports.sort_unstable();
        for (import, at) in imports {
            import.hash(&mut digest);
            children.push(at);
        }
        let node = &mut self.nodes[index];
        (node.label, node.digest) = (label.finish(), digest.finish());
        (node.size, node.children) = (size, children);
    }

    pub fn finish(mut self) -> SyntaxTree {
        self.close();
        let source = self.source;
        let is_word = |it: &Span| source.slice(*it).contains(char::is_alphanumeric);
        let words = self.tokens.iter().filter(|it| it.1).map(|it| it.0);
        let code = words.filter(is_word).chain(self.leaves);
        SyntaxTree {
            code_lines: code.map(|it| source.lines_of(it)).collect(),
            nodes: self.nodes,
        }
    }

    fn tokens_in(&self, span: Span) -> std::ops::Range<usize> {
        let before = |offset| self.tokens.partition_point(|it| it.0.start < offset);
        before(span.start)..before(span.end.max(span.start))
    }
}

fn digest_of(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
