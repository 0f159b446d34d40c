//! Which state an edit may change that outlives a new import of the project's modules.

use std::collections::{HashMap, HashSet};

use oxc_ast::AstKind;
use oxc_ast::ast::Expression;

use super::syntax::{Node, Tree, dotted_name};
use crate::model::{Candidate, Effects, Span};

/// A statement has an effect on the name that it starts with, unless that is its function's own.
pub fn effects<'a>(tree: &'a Tree<'a>, edits: &[&Candidate]) -> Vec<Effects> {
    let (mut within, mut locals) = (HashMap::<usize, Effects>::new(), HashMap::new());
    for (node, name) in tree.nodes().filter_map(|it| Some((it, target(it)?))) {
        let outermost = node.ancestors().filter_map(Node::as_function).last();
        let is_local = outermost.is_some_and(|it| {
            locals
                .entry(it.node.index)
                .or_insert_with(|| bound_in(it.node))
                .contains(name)
        });
        for around in node.ancestors().filter(|_| !is_local) {
            let effects = within.entry(around.index).or_default();
            *effects = *effects | Effects::on(name);
        }
    }
    let nodes = Vec::from_iter(
        tree.nodes()
            .filter(|it| it.is_statement() || it.as_function().is_some()),
    );
    let of = |node: Node| within.get(&node.index).copied().unwrap_or_default();
    let of_edit = |edit: &&Candidate| match innermost(&nodes, edit.span) {
        None => Effects::NONE,
        // A guard decides on all that follows it.
        Some(node)
            if is_exit(node)
                || (node.kind().as_if_statement().is_some() && node.descendants().any(is_exit)) =>
        {
            of(node.function().map_or(node, |it| it.node))
        }
        Some(node) => of(node),
    };
    edits.iter().map(of_edit).collect()
}

/// Of `nodes`, which are in order.
fn innermost<'a>(nodes: &[Node<'a>], span: Span) -> Option<Node<'a>> {
    let last = nodes[..nodes.partition_point(|it| it.span().start <= span.start)].last()?;
    last.ancestors()
        .find(|it| it.span().contains(span) && (it.is_statement() || it.as_function().is_some()))
}

fn is_exit(node: Node) -> bool {
    matches!(node.kind(), AstKind::ReturnStatement(it) if it.argument.is_none())
        || matches!(node.kind(), AstKind::ThrowStatement(_))
        || (matches!(node.kind(), AstKind::ReturnStatement(_))
            && node.parent().parent().as_function().is_none())
}

/// What a statement calls, or assigns a part of.
fn target<'a>(node: Node<'a>) -> Option<&'a str> {
    let mut expression = node
        .kind()
        .as_expression_statement()?
        .expression
        .get_inner_expression();
    let names = loop {
        expression = match expression {
            Expression::AwaitExpression(it) => &it.argument,
            Expression::UnaryExpression(it) => &it.argument,
            Expression::AssignmentExpression(it) => {
                break dotted_name(it.left.as_member_expression()?.object());
            }
            Expression::UpdateExpression(it) => {
                break dotted_name(it.argument.as_member_expression()?.object());
            }
            other => break dotted_name(other),
        };
    };
    // React's hooks keep their state in the component.
    let is_hook = |name: &&str| {
        name.strip_prefix("use")
            .is_some_and(|it| it.starts_with(char::is_uppercase))
    };
    Some(names[0])
        .filter(|it| !["", "console", "super", "this"].contains(it) && !names.iter().any(is_hook))
}

fn bound_in<'a>(function: Node<'a>) -> HashSet<&'a str> {
    let bound = function
        .descendants()
        .filter_map(|it| it.kind().as_binding_identifier());
    bound.map(|it| it.name.as_str()).collect()
}

#[cfg(test)]
mod tests {
    use super::super::mutate::find_mutants;
    use super::super::syntax::with_tree;
    use super::*;
    use crate::model::Source;

    /// The originals of the edits that have an effect.
    fn check(text: &str) -> Vec<String> {
        let source = Source::from_text("m.ts", text);
        let mut found = with_tree(&source, |tree| {
            let edits = find_mutants(tree, &Default::default()).candidates;
            let effects = effects(tree, &Vec::from_iter(&edits));
            let lasting = edits.iter().zip(effects).filter(|it| it.1 != Effects::NONE);
            Vec::from_iter(lasting.map(|it| source.slice(it.0.span).to_owned()))
        })
        .unwrap();
        found.dedup();
        found
    }

    #[test]
    fn a_write_to_outer_state_and_its_guards_have_an_effect() {
        assert_eq!(
            check("function f(a) { registry.clear(); }"),
            ["registry.clear();"]
        );
        assert_eq!(
            check("if (a) globalThis.b = c;"),
            ["a", "globalThis.b = c;"]
        );
        assert_eq!(
            check("f = (a) => { if (a) return; reset(); }")[1..],
            ["a", "return;", "reset();"]
        );
    }

    #[test]
    fn work_on_a_function_s_own_values_has_none() {
        let text =
            "function f(a) { const b = []; b.push(a + 1); this.c = 2; useEffect(g); return h(3); }";
        assert_eq!(check(text), [""; 0]);
    }
}
