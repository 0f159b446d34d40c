//! Chooses where a probe can tell that a test reached a node.

use ruff_python_ast::{AnyNodeRef, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::position::{Position, span};
use super::syntax::blocks;
use crate::model::Site;

/// Each probe adds two levels of parentheses, and CPython allows 200.
const MAX_NESTED_PROBES: usize = 30;

/// The site of one node, worked out from its parent's.
#[derive(Clone, Copy)]
pub struct Probing {
    pub site: Site,
    nested_probes: usize,
    /// Nothing inside the node gets a site of its own.
    sealed: bool,
}

impl Probing {
    pub const NONE: Self = Self {
        site: Site::Unknown,
        nested_probes: 0,
        sealed: false,
    };

    pub fn descend(self, position: Position) -> Self {
        if self.sealed {
            return self;
        }
        if position.is_annotation() || position.is_docstring() {
            return Self::NONE.seal();
        }
        if let Some(expr) = position.expr {
            return self.descend_to_expression(position, expr);
        }
        match position.node {
            // The text of a `{x=}` field is part of the result.
            AnyNodeRef::InterpolatedElement(field) if field.debug_text.is_some() => self.seal(),
            AnyNodeRef::TString(_) => self.seal(),
            node if node.is_pattern() => {
                let statement = position.ancestors().find_map(|it| it.node.stmt_match());
                statement
                    .map_or(Self::NONE, |it| self.at(it.subject.range()))
                    .seal()
            }
            node if node.is_statement() && is_simple(node) => Self {
                site: Site::Statement(span(node)),
                ..Self::NONE
            },
            _ => self,
        }
    }

    /// The site of an operand of the node, which can always be put in parentheses.
    pub fn of_operand(self, operand: TextRange) -> Site {
        if self.sealed { self } else { self.at(operand) }.site
    }

    fn descend_to_expression(self, position: Position, expr: &Expr) -> Self {
        if !can_parenthesise(position, expr) {
            return self;
        }
        // Sharing a site keeps the probes of a long chain from nesting.
        let own = if starts_with_parent(position) {
            self
        } else {
            self.at(expr.range())
        };
        // One probe serves a whole table, since all of it runs at once.
        if own.nested_probes >= MAX_NESTED_PROBES || is_plain_data(expr) {
            return own.seal();
        }
        own
    }

    fn at(self, range: TextRange) -> Self {
        Self {
            site: Site::Expression(span(range)),
            nested_probes: self.nested_probes + 1,
            sealed: false,
        }
    }

    fn seal(self) -> Self {
        Self {
            sealed: true,
            ..self
        }
    }
}

fn is_simple(statement: AnyNodeRef) -> bool {
    !statement.is_stmt_match() && blocks(statement).into_iter().all(<[Stmt]>::is_empty)
}

fn can_parenthesise(position: Position, expr: &Expr) -> bool {
    match expr {
        Expr::Starred(_) | Expr::Slice(_) => false,
        Expr::Generator(generator) => generator.parenthesized,
        // A bare tuple of indices may hold slices.
        Expr::Tuple(tuple) => {
            tuple.ctx.is_load()
                && (tuple.parenthesized || !position.parent().node.is_expr_subscript())
        }
        Expr::List(list) => list.ctx.is_load(),
        Expr::Name(name) => name.ctx.is_load(),
        Expr::Attribute(attribute) => attribute.ctx.is_load(),
        Expr::Subscript(subscript) => subscript.ctx.is_load(),
        _ => true,
    }
}

/// Whether this is the first thing that the parent expression evaluates.
fn starts_with_parent(position: Position) -> bool {
    match position.parent().node {
        AnyNodeRef::ExprUnaryOp(_) => true,
        AnyNodeRef::ExprBinOp(binary) => position.is(&binary.left),
        AnyNodeRef::ExprCall(call) => position.is(&call.func),
        AnyNodeRef::ExprAttribute(attribute) => attribute.ctx.is_load(),
        AnyNodeRef::ExprSubscript(item) => item.ctx.is_load() && position.is(&item.value),
        _ => false,
    }
}

fn is_plain_data(expr: &Expr) -> bool {
    match expr {
        Expr::Tuple(tuple) => tuple.iter().all(is_plain_data),
        Expr::List(list) => list.iter().all(is_plain_data),
        Expr::Set(set) => set.iter().all(is_plain_data),
        Expr::Dict(dict) => dict
            .iter()
            .all(|item| item.key.as_ref().is_some_and(is_plain_data) && is_plain_data(&item.value)),
        Expr::UnaryOp(unary) => unary.operand.is_number_literal_expr(),
        _ => expr.is_literal_expr(),
    }
}

#[cfg(test)]
mod tests {
    use super::super::examples::{find, find_unfiltered};
    use super::*;

    /// `text` with the site of the first mutant of `original` marked.
    #[track_caller]
    fn check(text: &str, original: &str, expected: &str) {
        let (source, findings) = find_unfiltered(text);
        let mut candidates = findings.candidates.iter();
        let candidate = candidates.find(|it| source.slice(it.span) == original);
        let marked = match candidate.unwrap().site {
            Site::Expression(site) => {
                let (before, after) = (&text[..site.start], &text[site.end..]);
                format!("{before}<{}>{after}", source.slice(site))
            }
            Site::Statement(site) => format!("{}@{}", &text[..site.start], &text[site.start..]),
            Site::Unknown => "unknown".into(),
        };
        assert_eq!(marked, expected);
    }

    #[test]
    fn code_that_may_be_skipped_has_its_own_site() {
        check("a and b + c", "+", "a and <b + c>");
        check("a if b else c + d", "+", "a if b else <c + d>");
        check("a == b < c", "<", "a == b < <c>");
        check("x or a and b", "and", "x or <a> and b");
        check("a and b or c", "or", "<a> and b or c");
        check("f = lambda: a + b", "+", "f = lambda: <a + b>");
        check("f(a + b for a in c)", "+", "f(<a + b> for a in c)");
    }

    #[test]
    fn what_always_runs_together_shares_a_site() {
        check("x = a + b - c", "+", "x = <a + b - c>");
        check("x = a.lower().b()", "lower", "x = <a.lower().b()>");
        check("x = {'a': (1, -2)}", "2", "x = <{'a': (1, -2)}>");
    }

    #[test]
    fn targets_slices_and_pieces_of_strings_are_never_sites() {
        check("f(k=v).a = b", "k=v", "<f(k=v)>.a = b");
        check("x = a[1:, 2]", "2", "x = a[1:, <2>]");
        check("x = 'a' 'b'", "'b'", "x = <'a' 'b'>");
        check("x = f'{a:.2f}'", ".2f", "x = <f'{a:.2f}'>");
    }

    #[test]
    fn fields_whose_text_is_visible_take_the_site_of_their_string() {
        check("x = f'{a + b}'", "+", "x = f'{<a + b>}'");
        check("x = f'{a + b = }'", "+", "x = <f'{a + b = }'>");
        check("x = f'{(a or b)=}'", "or", "x = <f'{(a or b)=}'>");
        check("x = t'{a + b}'", "+", "x = <t'{a + b}'>");
    }

    #[test]
    fn a_pattern_is_reached_with_its_subject() {
        check(
            "match *a, b:\n case [1]: c",
            "1",
            "match <*a, b>:\n case [1]: c",
        );
    }

    #[test]
    fn edits_of_a_statement_are_reached_just_before_it() {
        check("if a: b += c", "+=", "if a: @b += c");
        check("a; b()", "b()", "a; @b()");
    }

    #[test]
    fn docstrings_and_annotations_cannot_be_probed() {
        check("'doc'", "'doc'", "unknown");
        check("def f(a: 'A'): pass", "'A'", "unknown");
        check("type A = B[1]", "1", "unknown");
    }

    #[test]
    fn probes_nest_no_deeper_than_python_can_parse() {
        let (_, findings) = find(&("a ** ".repeat(300) + "a"));
        let sites: std::collections::HashSet<_> =
            findings.candidates.iter().map(|it| it.site).collect();
        assert_eq!(sites.len(), MAX_NESTED_PROBES);
    }
}
