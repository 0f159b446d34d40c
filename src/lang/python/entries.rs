//! The entries of tables and the keyword arguments of calls, which are edited independently. Pure.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Keyword, ModModule};

use super::mutate::span;
use crate::model::{Mutant, Span};

/// Those of one file, outer ones first, each with the position of the entry that holds it.
#[derive(Default)]
pub struct Entries(Vec<(Span, Option<usize>)>);

impl Entries {
    pub fn of(module: &ModModule) -> Self {
        let mut finder = Finder::default();
        finder.visit_body(&module.body);
        finder
            .0
            .sort_by_key(|it| (it.start, std::cmp::Reverse(it.end)));
        let mut entries = Self::default();
        for entry in finder.0 {
            entries.0.push((entry, entries.innermost(entry)));
        }
        entries
    }

    /// The innermost entry that holds the edit, or else its statement.
    pub fn claim(&self, mutant: &Mutant) -> Span {
        let (edit, text) = (mutant.change.span, mutant.original());
        // A dropped argument takes a comma with it.
        let is_separator = |it: char| it == ',' || it.is_whitespace();
        let start = edit.end - text.trim_start_matches(is_separator).len();
        let end = start + text.trim_matches(is_separator).len();
        let entry = self.innermost(Span::new(start, end)).map(|it| self.0[it].0);
        entry.unwrap_or(mutant.change.statement).cover(edit)
    }

    fn innermost(&self, inner: Span) -> Option<usize> {
        let last = self.0.partition_point(|(it, _)| it.start <= inner.start);
        std::iter::successors(last.checked_sub(1), |&it| self.0[it].1)
            .find(|&it| self.0[it].0.contains(inner))
    }
}

#[derive(Default)]
struct Finder(Vec<Span>);

impl<'a> Visitor<'a> for Finder {
    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::List(it) => self.0.extend(it.iter().map(span)),
            Expr::Set(it) => self.0.extend(it.iter().map(span)),
            Expr::Tuple(it) => self.0.extend(it.iter().map(span)),
            Expr::Dict(it) => self.0.extend(it.iter().map(span)),
            _ => {}
        }
        visitor::walk_expr(self, expr);
    }

    fn visit_keyword(&mut self, keyword: &'a Keyword) {
        self.0.push(span(keyword));
        visitor::walk_keyword(self, keyword);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn claims(text: &str) -> Vec<String> {
        let entries = Entries::of(ruff_python_parser::parse_module(text).unwrap().syntax());
        let claim = |it: &Mutant| it.source.slice(entries.claim(it)).to_owned();
        Mutant::examples("m.py", text).iter().map(claim).collect()
    }

    #[test]
    fn an_edit_claims_its_innermost_entry_or_keyword() {
        assert_eq!(
            claims("x = {1: a + b, 2: [c + d, f(k=e + g) + h]}"),
            ["1: a + b", "c + d", "k=e + g", "f(k=e + g) + h"]
        );
    }

    #[test]
    fn any_other_edit_claims_its_statement() {
        assert_eq!(claims("f(a + b, k=1)"), ["f(a + b, k=1)"]);
    }

    #[test]
    fn a_dropped_keyword_claims_its_comma_and_not_its_neighbour() {
        let text = "f(a=1, b=2 + 3)";
        let mut mutant = Mutant::examples("m.py", text).remove(0);
        mutant.change.span = Span::new(5, text.len() - 1);
        let entries = Entries::of(ruff_python_parser::parse_module(text).unwrap().syntax());
        assert_eq!(mutant.source.slice(entries.claim(&mutant)), ", b=2 + 3");
    }
}
