//! A TypeScript or JavaScript file as a `SyntaxTree`.

use std::collections::HashMap;

use oxc_ast::AstKind;

use super::syntax::{Function, Node, TestCall, Tree, span};
use crate::model::{Definition, NodeKind, Span, SyntaxBuilder, SyntaxTree};

pub fn syntax_tree<'a>(tree: &'a Tree<'a>) -> SyntaxTree {
    let defined = tree
        .nodes()
        .filter_map(|it| Some((it.name()?.holder.index, it)));
    let mut reader = Reader {
        builder: SyntaxBuilder::new(tree.source, tree.tokens.iter().copied()),
        defined: defined.collect(),
        done: 0,
    };
    for statement in tree.nodes().take(1).flat_map(Node::children) {
        // A statement of the file itself bears on all its tests.
        let start = Span::new(statement.span().start, statement.span().start);
        for call in statement
            .descendants()
            .filter_map(Node::as_test_call)
            .filter(|it| it.is_focused)
        {
            reader.within(start, NodeKind::Statement, call.title, |_| {});
        }
        reader.read(statement);
    }
    reader.builder.finish()
}

struct Reader<'a> {
    builder: SyntaxBuilder<'a>,
    /// Each named function and class, by the node that gives it the name.
    defined: HashMap<usize, Node<'a>>,
    /// Where the last node has ended. In `{ a }`, two nodes have the same text.
    done: usize,
}

impl<'a> Reader<'a> {
    fn children(&mut self, node: Node<'a>) {
        node.children().for_each(|it| self.read(it));
    }

    fn within(
        &mut self,
        span: Span,
        kind: NodeKind,
        shape: impl std::hash::Hash,
        read: impl FnOnce(&mut Self),
    ) {
        self.builder.open(span, kind, shape);
        read(self);
        self.builder.close();
        self.done = span.end;
    }

    fn read(&mut self, node: Node<'a>) {
        match role(node) {
            _ if node.span().start < self.done => {}
            Some(role) => self.within(node.span(), NodeKind::Block(role), role, |it| {
                match node.kind() {
                    AstKind::BlockStatement(_) => it.children(node),
                    _ => it.read_bare(node),
                }
            }),
            None => self.read_bare(node),
        }
    }

    fn read_bare(&mut self, node: Node<'a>) {
        let whole = node.span();
        if let Some(&defined) = self.defined.get(&node.index) {
            return self.definition(node, defined);
        }
        if let Some(call) = node.as_test_call() {
            return self.test(node, call);
        }
        match node.kind() {
            _ if node.is_type() => self.builder.skip(whole),
            _ if node.is_wrapper() => {
                self.skip_around(node);
                self.children(node);
            }
            AstKind::EmptyStatement(_) | AstKind::TemplateElement(_) | AstKind::Hashbang(_) => {}
            AstKind::JSXExpressionContainer(it) if it.expression.as_expression().is_none() => {}
            AstKind::ImportDeclaration(_) => self.builder.import(whole),
            AstKind::StringLiteral(it) => self.builder.literal(whole, it.value.as_str()),
            AstKind::NumericLiteral(it) => self.builder.literal(whole, it.value.to_bits()),
            // Formatters add and drop the quotes of a key.
            AstKind::IdentifierName(it) => self.builder.literal(whole, it.name.as_str()),
            AstKind::JSXText(it) => match Vec::from_iter(it.value.split_whitespace()) {
                words if words.is_empty() => self.builder.skip(whole),
                words => self.builder.literal(whole, words),
            },
            kind => {
                let sort = if node.is_statement() {
                    NodeKind::Statement
                } else {
                    NodeKind::Part
                };
                let parts = kind
                    .as_for_statement()
                    .map(|it| (it.init.is_some(), it.test.is_some()));
                self.within(whole, sort, (kind.ty(), parts), |it| {
                    match node.as_function() {
                        Some(function) => it.function(function),
                        None => it.children(node),
                    }
                });
            }
        }
    }

    /// What a wrapper adds to its expression.
    fn skip_around(&mut self, wrapper: Node) {
        for inner in wrapper.children().map(Node::span) {
            self.builder
                .skip(Span::new(wrapper.span().start, inner.start));
            self.builder.skip(Span::new(inner.end, wrapper.span().end));
        }
    }

    fn definition(&mut self, holder: Node<'a>, defined: Node<'a>) {
        let Some(name) = defined.name() else { return };
        let function = defined.as_function();
        let kind = NodeKind::Definition(Definition {
            name: name.text.to_owned(),
            is_function: function.is_some(),
            is_class: function.is_none(),
            is_test: false,
        });
        self.builder.skip(name.span);
        self.within(holder.span(), kind, (), |reader| {
            reader.path_to(holder, defined, name.span)
        });
    }

    /// The nodes between a definition's holder and itself are all one node.
    fn path_to(&mut self, node: Node<'a>, defined: Node<'a>, name: Span) {
        if let Some(function) = node.as_function().filter(|_| node.index == defined.index) {
            return self.function(function);
        }
        for child in node.children().filter(|it| !name.contains(it.span())) {
            match child.kind() {
                AstKind::ClassBody(_) => self.children(child),
                _ if child.holds(defined) => self.path_to(child, defined, name),
                _ => self.read(child),
            }
        }
    }

    fn function(&mut self, function: Function<'a>) {
        let Function {
            node,
            block,
            body,
            is_async,
            is_generator,
        } = function;
        for child in node.children() {
            match child.kind() {
                AstKind::BindingIdentifier(_) => {}
                _ if child.is_type() => self.builder.skip(child.span()),
                // An earlier body fits only where these are as they were.
                AstKind::FormalParameters(_) => {
                    let shape = (is_async, is_generator, block.is_some());
                    self.within(child.span(), NodeKind::Part, shape, |it| it.children(child));
                }
                AstKind::FunctionBody(it) => {
                    let start = it
                        .directives
                        .first()
                        .map_or(body.start, |it| span(it).start);
                    self.within(
                        Span::new(start, body.end),
                        NodeKind::Block("body"),
                        (),
                        |it| it.children(child),
                    );
                }
                _ => self.within(child.span(), NodeKind::Block("body"), (), |it| {
                    it.read(child)
                }),
            }
        }
    }

    /// A test is a function that its title names, and a group holds them as a module does.
    fn test(&mut self, statement: Node<'a>, call: TestCall<'a>) {
        let TestCall {
            is_group,
            mut title,
            callback,
            ..
        } = call;
        if !title.contains(char::is_alphanumeric) {
            // The ids of all tests hold their file's name.
            title.clone_from(&statement.tree.source.path);
        }
        let kind = NodeKind::Definition(Definition {
            name: title,
            is_function: !is_group,
            ..Definition::default()
        });
        self.within(statement.span(), kind, (), |reader| {
            for part in statement.children().flat_map(Node::children) {
                match part.children().last() {
                    _ if part.index != callback.node.index => reader.read(part),
                    Some(body) if is_group => reader.children(body),
                    _ => reader.function(callback),
                }
            }
        });
    }
}

/// For code that runs under a condition of its own.
fn role(node: Node) -> Option<&'static str> {
    let is_block = matches!(node.kind(), AstKind::BlockStatement(_));
    match node.parent().kind() {
        AstKind::IfStatement(it) if node.is(&it.test) => None,
        AstKind::IfStatement(it) => Some(if node.is(&it.consequent) {
            "body"
        } else {
            "else"
        }),
        AstKind::TryStatement(it) if is_block => Some(if node.is(&*it.block) {
            "body"
        } else {
            "finally"
        }),
        AstKind::CatchClause(_) if is_block => Some("body"),
        kind if kind.is_iteration_statement() => (node.is_statement()
            && !matches!(node.kind(), AstKind::VariableDeclaration(_)))
        .then_some("body"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::super::syntax::with_tree;
    use super::*;
    use crate::model::Source;

    fn digests(text: &str) -> Vec<(String, u64)> {
        let tree = with_tree(&Source::from_text("m.tsx", text), syntax_tree).unwrap();
        let members = (0..tree.nodes.len()).filter(|&it| tree.nodes[it].is_member);
        members
            .map(|it| (tree.full_name(it), tree.nodes[it].digest))
            .collect()
    }

    #[test]
    fn layout_and_types_are_no_part_of_it() {
        for (one, other) in [
            ("f('a',1.0,)", "f(\n  \"a\",\n  1\n); // why"),
            ("if (a) b()", "if (a) { b(); }"),
            (
                "const f = a => (a + 1)",
                "const f = <T,>(a: T): T => a + (1 as T);",
            ),
            (
                "x = {a: 1}",
                "export type A = 'a'; interface B {}\nx = { 'a': 1 }",
            ),
            ("x = <a>b c</a>", "x = (\n  <a>\n    b\n    c\n  </a>\n)"),
        ] {
            assert_eq!(digests(one), digests(other), "{other}");
        }
    }

    #[test]
    fn all_that_runs_is() {
        for (one, other) in [
            ("a * (b + c)", "a * b + c"),
            ("if (a) { b(); c() }", "if (a) b(); c()"),
            ("f(a)(b)", "f(a, b)"),
            ("a?.b", "a.b"),
            ("for (; a(); ) {}", "for (a(); ; ) {}"),
            ("x = `a${b}`", "x = `c${b}`"),
            ("function f() {}", "async function f() {}"),
            ("const f = () => { a }", "const f = () => a"),
            ("x = { a }", "x = { b }"),
            ("it('a', () => {})", "it.skip('a', () => {})"),
            ("class A { @b c() {} }", "class A { @d c() {} }"),
        ] {
            assert_ne!(digests(one), digests(other), "{other}");
        }
    }

    #[test]
    fn definitions_go_by_the_names_that_they_are_given() {
        let text = "export const A = memo(() => 1); class B { c() {} #d = () => 2 }
            exports.e = function () {}; describe('f', () => { it.each([])('g %s', () => {}) })";
        let names = Vec::from_iter(digests(text).into_iter().map(|it| it.0));
        assert_eq!(names, ["", "A", "B", "B.c", "B.#d", "e", "f", "f.g"]);
    }
}
