//! Follows, by name, what a statement that runs at import defines to the code that uses it. Pure.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use ruff_python_ast::statement_visitor::{self, StatementVisitor};
use ruff_python_ast::{ModModule, Stmt};
use ruff_text_size::Ranged;

use super::mutate::{first_site_of, span};
use crate::model::{Edit, Site, Span, separates_words};

/// Past this many definitions, every function of the file counts as a user.
const MOST_FOLLOWED: usize = 200;

/// What depends on one definition within its file.
#[derive(Debug, Default)]
pub struct Uses {
    /// The first site of each function that does.
    pub functions: Arc<[Site]>,
    /// The names by which tests can get at it.
    pub names: BTreeSet<String>,
    /// Those of them that are constants or attributes, whose readers elsewhere have no probe.
    pub values: BTreeSet<String>,
}

/// The statements of a module and of its classes.
pub struct Definitions<'a> {
    text: &'a str,
    /// In order, and without overlaps.
    all: Vec<Definition<'a>>,
    by_mentioned_word: HashMap<&'a str, Vec<usize>>,
    every_function: Arc<[Site]>,
    known: HashMap<(usize, bool), Arc<Uses>>,
    /// The class whose body is being read.
    class: Option<usize>,
}

struct Definition<'a> {
    /// For a class, without its body.
    span: Span,
    names: Vec<&'a str>,
    class: Option<usize>,
    kind: Kind,
}

enum Kind {
    Function {
        parameters: Span,
        body_start: usize,
        first_site: Option<Site>,
    },
    Class {
        members: Vec<usize>,
    },
    Statement,
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(separates_words);
    words.filter(|it| it.starts_with(|it: char| !it.is_numeric()))
}

/// A module's text without the statements that only pass names on: plain imports, and `__all__`.
pub fn without_exports(text: &str) -> String {
    let is_export = |statement: &&Stmt| match statement {
        Stmt::ImportFrom(it) => (it.names.iter()).all(|it| {
            it.asname
                .as_ref()
                .is_none_or(|alias| alias.id == it.name.id)
        }),
        Stmt::Assign(it) => it.targets.iter().all(|it| &text[it.range()] == "__all__"),
        _ => false,
    };
    let parsed = ruff_python_parser::parse_module(text);
    let body = parsed.as_ref().map_or(&[][..], |it| it.suite());
    let drop = |it| Edit {
        span: span(it),
        text: String::new(),
    };
    Edit::apply(text, body.iter().filter(is_export).map(drop).collect())
}

impl<'a> Definitions<'a> {
    pub fn of(module: &'a ModModule, text: &'a str) -> Self {
        let mut found = Self {
            text,
            all: Vec::new(),
            by_mentioned_word: HashMap::new(),
            every_function: Arc::default(),
            known: HashMap::new(),
            class: None,
        };
        found.visit_body(&module.body);
        found.every_function = found.first_sites(0..found.all.len());
        found
    }

    /// `None` for an edit in a function's body, or in the header of an `if` or the like.
    pub fn uses_of(&mut self, edit: Span) -> Option<Arc<Uses>> {
        let position = self.all.partition_point(|it| it.span.end < edit.end);
        let definition = self.all.get(position).filter(|it| it.span.contains(edit))?;
        let is_default = match definition.kind {
            Kind::Function { body_start, .. } if edit.end > body_start => return None,
            Kind::Function { parameters, .. } => parameters.contains(edit),
            Kind::Class { .. } | Kind::Statement => false,
        };
        if !self.known.contains_key(&(position, is_default)) {
            let uses = match is_default {
                true => Uses {
                    functions: self.first_sites([position]),
                    ..Uses::default()
                },
                false => self.follow(position),
            };
            self.known.insert((position, is_default), Arc::new(uses));
        }
        self.known.get(&(position, is_default)).cloned()
    }

    fn follow(&self, start: usize) -> Uses {
        let (mut uses, mut is_unbounded) = (Uses::default(), false);
        let mut pending = Vec::from_iter([start].into_iter().chain(self.all[start].class));
        let mut seen = BTreeSet::from_iter(pending.iter().copied());
        while let Some(position) = pending.pop() {
            let it = &self.all[position];
            // A function that merely reads the value passes it on only to a call at import.
            let is_reader = matches!(it.kind, Kind::Function { .. }) && position != start;
            let mut next = Vec::new();
            for name in &it.names {
                let mentions = self.by_mentioned_word.get(name).into_iter().flatten();
                let calls = |other: &&usize| matches!(self.all[**other].kind, Kind::Statement);
                next.extend(
                    mentions
                        .take(MOST_FOLLOWED)
                        .filter(|it| !is_reader || calls(it)),
                );
                uses.names.extend((!is_reader).then(|| name.to_string()));
                if matches!(it.kind, Kind::Statement) {
                    uses.values.insert(name.to_string());
                }
                is_unbounded |= self.by_mentioned_word[name].len() > MOST_FOLLOWED;
            }
            match &it.kind {
                Kind::Class { members } => seen.extend(members),
                Kind::Statement if it.names.is_empty() => {
                    // A call may store the value anywhere that its words lead to.
                    let text = &self.text[it.span.start..it.span.end];
                    uses.names.extend(words(text).map(str::to_owned));
                    is_unbounded = true;
                }
                Kind::Statement | Kind::Function { .. } => {}
            }
            pending.extend(next.into_iter().filter(|&it| seen.insert(it)));
            if is_unbounded || seen.len() > MOST_FOLLOWED {
                uses.functions = Arc::clone(&self.every_function);
                return uses;
            }
        }
        uses.functions = self.first_sites(seen);
        uses
    }

    fn first_sites(&self, positions: impl IntoIterator<Item = usize>) -> Arc<[Site]> {
        let site = |position: usize| match self.all[position].kind {
            Kind::Function { first_site, .. } => first_site,
            Kind::Class { .. } | Kind::Statement => None,
        };
        positions.into_iter().filter_map(site).collect()
    }

    fn add(&mut self, span: Span, names: Vec<&'a str>, kind: Kind) -> usize {
        let position = self.all.len();
        for word in words(&self.text[span.start..span.end]).chain(names.iter().copied()) {
            let mentions = self.by_mentioned_word.entry(word).or_default();
            mentions.extend((mentions.last() != Some(&position)).then_some(position));
        }
        if let Some(Kind::Class { members }) = self.class.map(|it| &mut self.all[it].kind) {
            members.push(position);
        }
        let class = self.class;
        self.all.push(Definition {
            span,
            names,
            class,
            kind,
        });
        position
    }
}

impl<'a> StatementVisitor<'a> for Definitions<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let start_of = |body: &[Stmt]| body.first().map_or(statement.end(), Ranged::start).into();
        let targets = match statement {
            Stmt::FunctionDef(function) => {
                let kind = Kind::Function {
                    parameters: span(&*function.parameters),
                    body_start: start_of(&function.body),
                    first_site: first_site_of(function),
                };
                self.add(span(statement), vec![&function.name], kind);
                return;
            }
            Stmt::ClassDef(class) => {
                let header = Span::new(statement.start().into(), start_of(&class.body));
                let kind = Kind::Class {
                    members: Vec::new(),
                };
                let position = self.add(header, vec![&class.name], kind);
                let outer = self.class.replace(position);
                self.visit_body(&class.body);
                self.class = outer;
                return;
            }
            Stmt::Assign(it) => &it.targets[..],
            Stmt::AnnAssign(it) => std::slice::from_ref(&*it.target),
            Stmt::AugAssign(it) => std::slice::from_ref(&*it.target),
            Stmt::Expr(it) if !it.value.is_string_literal_expr() => &[],
            _ => return statement_visitor::walk_stmt(self, statement),
        };
        let text = self.text;
        let names = targets.iter().flat_map(|it| words(&text[it.range()]));
        // `__all__` lists names, and does not use them.
        let names = Vec::from_iter(names);
        if names != ["__all__"] {
            self.add(span(statement), names, Kind::Statement);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Mutant;

    /// For the first `+`: the first sites of the functions, the names and the values.
    fn check(text: &str) -> Option<[String; 3]> {
        let module = ruff_python_parser::parse_module(text).unwrap();
        let mutant = &Mutant::examples("m.py", text)[0];
        let uses = Definitions::of(module.syntax(), text).uses_of(mutant.change.span)?;
        let code = |site: &Site| match *site {
            Site::Expression(it) | Site::Statement(it) => mutant.source.slice(it).to_owned(),
            Site::Unknown => unreachable!(),
        };
        let lists = [
            Vec::from_iter(uses.functions.iter().map(code)),
            Vec::from_iter(uses.names.iter().cloned()),
            Vec::from_iter(uses.values.iter().cloned()),
        ];
        Some(lists.map(|it| it.join(" ")))
    }

    #[test]
    fn a_constant_leads_to_those_computed_from_it_and_to_their_readers() {
        let text = "A = 1 + 2\nB = [A]\nC = 3\ndef f():\n 'doc'\n if one: B\ndef g(): C\n";
        assert_eq!(check(text).unwrap(), ["one", "A B", "A B"]);
    }

    #[test]
    fn a_value_passes_through_a_function_that_is_called_at_import() {
        let text = "A = 1 + 2\ndef f(): A\nB = f()\ndef g(): B\ndef h(): f\n";
        assert_eq!(check(text).unwrap(), ["A B", "A B", "A B"]);
    }

    #[test]
    fn a_default_concerns_only_its_function_and_a_decorator_its_name_too() {
        let others = "\ndef g(): f\ndef h(): other\n";
        let default = check(&format!("def f(a=1 + 2): own{others}"));
        assert_eq!(default.unwrap(), ["own", "", ""]);
        let decorator = check(&format!("@d(1 + 2)\ndef f(): own{others}"));
        assert_eq!(decorator.unwrap(), ["own f", "f", ""]);
    }

    #[test]
    fn an_attribute_concerns_its_class_and_the_subclasses() {
        let text =
            "class A:\n x = 1 + 2\n def f(s): one\nclass B(A):\n def g(s): two\ndef h(): no\n";
        assert_eq!(check(text).unwrap(), ["one two", "A B x", "x"]);
    }

    #[test]
    fn a_call_at_import_concerns_every_function() {
        let text = "def f(): one\ndef g(): two\nregister(1 + 2)\n";
        assert_eq!(check(text).unwrap(), ["one two", "register", ""]);
    }

    #[test]
    fn a_name_that_is_only_passed_on_is_not_used() {
        let text = "from a import A, B as B\nfrom a import C as D\n__all__ = ['A']\nx = B";
        let left = without_exports(text);
        assert_eq!(
            Vec::from_iter(words(&left)),
            ["from", "a", "import", "C", "as", "D", "x", "B"]
        );
    }

    #[test]
    fn bodies_and_conditions_are_not_followed() {
        assert_eq!(check("def f(): 1 + 2"), None);
        assert_eq!(check("if 1 + 2:\n A = 3"), None);
    }
}
