//! A file's top-level shape: where a header may go, and the least that must compile for an edit.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use ruff_python_ast::{Stmt, StmtClassDef};
use ruff_text_size::Ranged;

use super::mutate::parse;
use crate::model::{Edit, Mutant, Rewrite, Source, Span};

/// Parses each file once.
#[derive(Default)]
pub struct Outlines(Mutex<HashMap<String, Arc<Outline>>>);

/// One statement of a module or class, on its own lines and inside bare copies of its classes.
#[derive(Debug)]
pub struct Unit {
    pub first_line: u32,
    /// How many empty lines in front of either text put the statement on its line of the file.
    pub blank_lines: u32,
    pub before: String,
    pub after: String,
}

impl Outlines {
    fn of(&self, source: &Source) -> Arc<Outline> {
        let mut known = self.0.lock();
        let outline = known.entry(source.path.clone());
        Arc::clone(outline.or_insert_with(|| Arc::new(Outline::of(source))))
    }

    /// The statement of a mutant's unit, and the lines that it needs in front of it to compile.
    pub fn enclosing(&self, mutant: &Mutant) -> (Span, String) {
        let outline = self.of(&mutant.source);
        let mut span = Span::new(0, mutant.source.text.len());
        let mut lead = String::new();
        let mut statements = &outline.statements;
        let mut header = &outline.future_imports;
        while let Some(statement) = containing(statements, mutant.change.span) {
            if !header.is_empty() {
                lead.extend([header, "\n"]);
            }
            (span, statements, header) = (statement.span, &statement.members, &statement.header);
        }
        (span, lead)
    }

    pub fn unit(&self, mutant: &Mutant) -> Unit {
        let (span, lead) = self.enclosing(mutant);
        let first_line = mutant.source.line_at(span.start);
        let lead_lines = u32::try_from(lead.lines().count()).unwrap_or(u32::MAX);
        let Rewrite { original, mutated } = mutant.rewrite(span);
        Unit {
            first_line,
            blank_lines: (first_line - 1).saturating_sub(lead_lines),
            before: format!("{lead}{original}"),
            after: lead + &mutated,
        }
    }

    /// Makes `statement` the first to run, on an existing line wherever that is possible.
    pub fn prepend(&self, source: &Source, statement: &str) -> Edit {
        let (offset, text) = match self.of(source).opening {
            Opening::After(offset) => (offset, format!("; {statement}")),
            Opening::BeforeSimple(offset) => (offset, format!("{statement}; ")),
            Opening::BeforeCompound(offset) => (offset, format!("{statement}\n")),
        };
        Edit {
            span: Span::new(offset, offset),
            text,
        }
    }
}

struct Outline {
    opening: Opening,
    /// All of them as one line.
    future_imports: String,
    statements: Vec<Statement>,
}

/// The first place after the docstring and the `__future__` imports.
#[derive(Clone, Copy)]
enum Opening {
    After(usize),
    BeforeSimple(usize),
    BeforeCompound(usize),
}

struct Statement {
    /// From the start of its first line.
    span: Span,
    /// For a class, a one-line header without bases.
    header: String,
    members: Vec<Statement>,
}

impl Outline {
    fn of(source: &Source) -> Self {
        let parsed = parse(source);
        let body = parsed.as_ref().map_or(&[][..], |module| module.suite());
        let is_docstring = |statement: &Stmt| matches!(statement, Stmt::Expr(found) if found.value.is_string_literal_expr());
        let docstring = usize::from(body.first().is_some_and(is_docstring));
        let futures: Vec<_> = body[docstring..]
            .iter()
            .map_while(future_features)
            .collect();
        let opening = match (body[..docstring + futures.len()].last(), body.first()) {
            (Some(last), _) => Opening::After(last.end().into()),
            (None, Some(first)) if is_compound(first) => {
                Opening::BeforeCompound(first.start().into())
            }
            (None, first) => Opening::BeforeSimple(first.map_or(0, |first| first.start().into())),
        };
        let import = |features: &String| format!("from __future__ import {features}; ");
        Self {
            opening,
            future_imports: futures.iter().map(import).collect(),
            statements: statements(source, body),
        }
    }
}

fn future_features(statement: &Stmt) -> Option<String> {
    let import = statement.as_import_from_stmt()?;
    let names: Vec<_> = import
        .names
        .iter()
        .map(|alias| alias.name.as_str())
        .collect();
    (import.module.as_ref()?.as_str() == "__future__").then(|| names.join(", "))
}

fn is_compound(statement: &Stmt) -> bool {
    use Stmt::{ClassDef, For, FunctionDef, If, Match, Try, While, With};
    matches!(
        statement,
        FunctionDef(_) | ClassDef(_) | For(_) | While(_) | If(_) | With(_) | Match(_) | Try(_)
    )
}

/// Those that start their line; an edit in any other is compiled with what encloses it.
fn statements(source: &Source, body: &[Stmt]) -> Vec<Statement> {
    let outline = |statement: &Stmt| {
        let start = usize::from(statement.start());
        let line_start = source.whole_lines(Span::new(start, start)).start;
        let indent = Some(&source.text[line_start..start]).filter(|text| text.trim().is_empty())?;
        let class = statement.as_class_def_stmt();
        Some(Statement {
            span: Span::new(line_start, statement.end().into()),
            header: class
                .map(|class| header(source, indent, class))
                .unwrap_or_default(),
            members: class
                .map(|class| statements(source, &class.body))
                .unwrap_or_default(),
        })
    };
    body.iter().filter_map(outline).collect()
}

fn header(source: &Source, indent: &str, class: &StmtClassDef) -> String {
    // Methods close over a class's type parameters, so those stay.
    let parameters = class
        .type_params
        .iter()
        .flat_map(|parameters| parameters.iter());
    let names: Vec<_> = parameters
        .map(|parameter| parameter.name().as_str())
        .collect();
    let name = source.slice(Span::new(
        class.name.start().into(),
        class.name.end().into(),
    ));
    match names.as_slice() {
        [] => format!("{indent}class {name}:"),
        names => format!("{indent}class {name}[{}]:", names.join(", ")),
    }
}

fn containing(statements: &[Statement], span: Span) -> Option<&Statement> {
    let index = statements.partition_point(|statement| statement.span.end < span.end);
    statements
        .get(index)
        .filter(|statement| statement.span.contains(span))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unit(text: &str) -> String {
        let unit = Outlines::default().unit(&Mutant::examples("m.py", text)[0]);
        assert!(!unit.before.starts_with('\n') && !unit.after.starts_with('\n'));
        "\n".repeat(unit.blank_lines as usize) + &unit.after
    }

    fn prepended(text: &str) -> String {
        let source = Source::from_text("m.py", text);
        source.edited(vec![Outlines::default().prepend(&source, "go()")])
    }

    #[test]
    fn a_method_keeps_its_lines_its_class_and_the_future_imports() {
        let text = "from __future__ import annotations\nimport os\nclass A[T](\n  B):\n  x = 1\n  @cached\n  def f(s): return s + 1\n  y = 2\n";
        let expected = "\n\n\nfrom __future__ import annotations; \nclass A[T]:\n  @cached\n  def f(s): return s - 1";
        assert_eq!(unit(text), expected);
    }

    #[test]
    fn a_statement_that_shares_its_line_comes_with_what_encloses_it() {
        assert_eq!(
            unit("import os\nclass A: x = 1 + 2\n"),
            "\nclass A: x = 1 - 2"
        );
        assert_eq!(unit("a = 1; b = a + 2\n"), "a = 1; b = a - 2\n");
    }

    #[test]
    fn a_header_follows_the_docstring_and_the_future_imports() {
        assert_eq!(
            prepended("'doc'\nfrom __future__ import annotations  # why\ndef f(): ..."),
            "'doc'\nfrom __future__ import annotations; go()  # why\ndef f(): ..."
        );
        assert_eq!(prepended("# note\nx = 1"), "# note\ngo(); x = 1");
        assert_eq!(prepended("@a\ndef f(): ..."), "go()\n@a\ndef f(): ...");
    }
}
