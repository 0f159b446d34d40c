//! Spreads the effects of one file's statements to the edits that control them. Pure.
//!
//! A language walks its syntax tree and reports statements, writes, calls and jumps. An edit then has
//! the effects of its statement, of the statements inside that, of the functions that they call, of
//! the code that their jumps skip, and of the statements that read the variables that they set. From
//! those readers it takes only named effects, since most values end up in some unknown call.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use crate::model::{Candidate, Effects, Span};

/// A set of effects that is known once the whole file has been walked.
#[derive(Clone, Copy)]
pub struct Vertex(usize);

#[derive(PartialEq, Eq, Hash)]
enum Key {
    /// What the functions of this name do.
    Function(String),
    /// The state that callers pass to the functions of this name.
    Arguments(String),
    /// The state that the functions of this name return.
    Result(String),
    /// What the readers of a variable control. The number is its function's statement, if any.
    Readers(Option<usize>, String),
}

struct Statement {
    span: Span,
    parent: Option<usize>,
    /// What running it does.
    does: Vertex,
    /// What an edit of it can change.
    controls: Vertex,
}

#[derive(Clone, Copy, Default)]
struct Function {
    statement: Option<usize>,
    outermost_loop: Option<usize>,
    /// The code after the latest `return`.
    skipped: Option<Vertex>,
}

#[derive(Default)]
pub struct EffectGraph {
    effects: Vec<Effects>,
    /// For each vertex, those that include its effects.
    includers: Vec<Vec<Vertex>>,
    named: HashMap<Key, Vertex>,
    statements: Vec<Statement>,
    current: Option<usize>,
    function: Function,
    outer_functions: Vec<Function>,
    defined: HashSet<String>,
    /// Statements whose effects are unknown unless the file defines this function.
    unresolved: Vec<(Vertex, String)>,
}

impl EffectGraph {
    /// Starts a statement, inside the current one if there is one.
    pub fn enter(&mut self, span: Span) {
        let (does, controls) = (self.vertex(), self.vertex());
        self.include(controls, does);
        if let Some(parent) = self.statement() {
            let (outer_does, outer_controls) = (parent.does, parent.controls);
            self.include(outer_does, does);
            self.include(outer_controls, controls);
        }
        if let Some(skipped) = self.function.skipped {
            self.include(skipped, controls);
        }
        let parent = self.current.replace(self.statements.len());
        self.statements.push(Statement {
            span,
            parent,
            does,
            controls,
        });
    }

    pub fn leave(&mut self) {
        if self.function.outermost_loop == self.current {
            self.function.outermost_loop = None;
        }
        if self.function.statement == self.current {
            self.function = self.outer_functions.pop().unwrap_or_default();
        }
        self.current = self.statement().and_then(|it| it.parent);
    }

    pub fn mark_function(&mut self, name: &str) {
        self.outer_functions.push(self.function);
        self.function = Function {
            statement: self.current,
            ..Function::default()
        };
        self.define(name);
    }

    /// A call of this name runs the current statement.
    pub fn define(&mut self, name: &str) {
        self.defined.insert(name.to_owned());
        let function = self.keyed(Key::Function(name.to_owned()));
        if let Some(statement) = self.statement() {
            self.include(function, statement.does);
        }
    }

    /// Marks an argument of `decorator`, which decorates the current statement. An edit there has
    /// `own`, all effects of the decorator, and the named effects of the decorated code.
    pub fn mark_decorator_argument(&mut self, span: Span, decorator: &str, own: Effects) {
        let readers = self.keyed(Key::Readers(self.current, String::new()));
        if let Some(decorated) = self.statement() {
            self.include(readers, decorated.controls);
        }
        let (function, controls) = (
            self.keyed(Key::Function(decorator.to_owned())),
            self.state(own),
        );
        self.include(controls, readers);
        self.include(controls, function);
        self.statements.push(Statement {
            span,
            parent: self.current,
            does: controls,
            controls,
        });
    }

    pub fn mark_loop(&mut self) {
        self.function.outermost_loop = self.function.outermost_loop.or(self.current);
    }

    pub fn write(&mut self, effects: Effects) {
        if let Some(statement) = self.statement() {
            self.add(statement.does, effects);
        }
    }

    /// The current statement has all the effects of `vertex`.
    pub fn write_through(&mut self, vertex: Vertex) {
        if let Some(statement) = self.statement() {
            self.include(statement.does, vertex);
        }
    }

    /// Has no effect unless the file defines a function of this name.
    pub fn call(&mut self, name: &str) {
        let function = self.keyed(Key::Function(name.to_owned()));
        self.write_through(function);
    }

    /// Has an unknown effect unless the file defines a function of this name.
    pub fn call_for_effect(&mut self, name: &str) {
        self.call(name);
        if let Some(statement) = self.statement() {
            self.unresolved.push((statement.does, name.to_owned()));
        }
    }

    /// The state that this file passes to the functions of this name.
    pub fn arguments_of(&mut self, function: &str) -> Vertex {
        self.keyed(Key::Arguments(function.to_owned()))
    }

    /// The state that this file's functions of this name return.
    pub fn result_of(&mut self, function: &str) -> Vertex {
        self.keyed(Key::Result(function.to_owned()))
    }

    pub fn state(&mut self, effects: Effects) -> Vertex {
        let vertex = self.vertex();
        self.add(vertex, effects);
        vertex
    }

    pub fn union(&mut self, a: Option<Vertex>, b: Option<Vertex>) -> Option<Vertex> {
        let Some((a, b)) = a.zip(b) else {
            return a.or(b);
        };
        let both = self.vertex();
        self.include(both, a);
        self.include(both, b);
        Some(both)
    }

    /// A `break` or `continue`.
    pub fn jump_in_loop(&mut self) {
        if let Some((jump, whole)) = self.current.zip(self.function.outermost_loop) {
            let controls = |index: usize| self.statements[index].controls;
            self.include(controls(jump), controls(whole));
        }
    }

    /// A `return`. An edit of a statement that `always_returns` changes only the value.
    pub fn leave_function(&mut self, always_returns: bool) {
        let skipped = self.vertex();
        if let Some(earlier) = self.function.skipped.replace(skipped) {
            self.include(earlier, skipped);
        }
        if let Some(whole) = self.function.outermost_loop {
            self.include(skipped, self.statements[whole].controls);
        }
        let decider = match always_returns {
            true => self.statement().and_then(|it| it.parent),
            false => self.current,
        };
        if let Some(decider) = decider {
            self.include(self.statements[decider].controls, skipped);
        }
    }

    /// The current statement sets a variable of its function, or outside one a constant.
    pub fn set(&mut self, name: &str) {
        let readers = self.keyed(Key::Readers(self.function.statement, name.to_owned()));
        if let Some(statement) = self.statement() {
            self.include(statement.controls, readers);
        }
    }

    pub fn read(&mut self, variable: &str) {
        self.add_reader(Key::Readers(self.function.statement, variable.to_owned()));
    }

    pub fn read_constant(&mut self, name: &str) {
        self.add_reader(Key::Readers(None, name.to_owned()));
    }

    pub fn add(&mut self, vertex: Vertex, effects: Effects) {
        self.effects[vertex.0] = self.effects[vertex.0] | effects;
    }

    pub fn include(&mut self, whole: Vertex, part: Vertex) {
        self.includers[part.0].push(whole);
    }

    /// For each edit, what the innermost statement around it controls.
    pub fn effects_of(mut self, edits: &[&Candidate]) -> Vec<Effects> {
        self.propagate();
        let statements = &self.statements;
        let mut by_start = Vec::from_iter(statements);
        by_start.sort_by_key(|it| (it.span.start, Reverse(it.span.end)));
        let effects = |edit: &&Candidate| {
            let started = by_start.partition_point(|it| it.span.start <= edit.span.start);
            let last = by_start[..started].last().copied();
            std::iter::successors(last, |it| Some(&statements[it.parent?]))
                .find(|it| it.span.contains(edit.span))
                .map_or(Effects::NONE, |it| self.effects[it.controls.0])
        };
        edits.iter().map(effects).collect()
    }

    /// A vertex is queued again only when it gains a bit, so the time is linear in the edges.
    fn propagate(&mut self) {
        for (vertex, name) in std::mem::take(&mut self.unresolved) {
            if !self.defined.contains(&name) {
                self.add(vertex, Effects::UNKNOWN);
            }
        }
        let mut is_readers = vec![false; self.effects.len()];
        for (key, vertex) in &self.named {
            is_readers[vertex.0] = matches!(key, Key::Readers(..));
        }
        let has_effects = |&index: &usize| self.effects[index] != Effects::NONE;
        let mut changed = Vec::from_iter((0..self.effects.len()).filter(has_effects));
        while let Some(part) = changed.pop() {
            for &Vertex(whole) in &self.includers[part] {
                let mut joined = self.effects[whole] | self.effects[part];
                if is_readers[whole] {
                    joined = joined.only_named();
                }
                if std::mem::replace(&mut self.effects[whole], joined) != joined {
                    changed.push(whole);
                }
            }
        }
    }

    fn add_reader(&mut self, key: Key) {
        let readers = self.keyed(key);
        if let Some(statement) = self.statement() {
            self.include(readers, statement.controls);
        }
    }

    fn statement(&self) -> Option<&Statement> {
        Some(&self.statements[self.current?])
    }

    fn vertex(&mut self) -> Vertex {
        self.effects.push(Effects::NONE);
        self.includers.push(Vec::new());
        Vertex(self.effects.len() - 1)
    }

    fn keyed(&mut self, key: Key) -> Vertex {
        self.named.get(&key).copied().unwrap_or_else(|| {
            let vertex = self.vertex();
            self.named.insert(key, vertex);
            vertex
        })
    }
}

/// Whether the two edits that `«` and `»` mark in `files` may interfere.
#[cfg(test)]
pub fn marked_edits_interfere(language: &dyn super::Language, files: &[&str]) -> bool {
    use crate::model::{Mutant, Source};
    let example = Mutant::examples("example", "+").remove(0).change;
    let mut effects = Vec::new();
    for file in files {
        let (mut text, mut edits) = (String::new(), Vec::new());
        for (index, part) in file.split(['«', '»']).enumerate() {
            if index % 2 == 1 {
                let span = Span::new(text.len(), text.len() + part.len());
                edits.push(Candidate {
                    span,
                    ..example.clone()
                });
            }
            text += part;
        }
        let source = Source::from_text("example", &text);
        assert!(language.outline(&source).is_ok(), "does not parse:\n{text}");
        effects.extend(language.effects(&source, &Vec::from_iter(&edits)));
    }
    assert_eq!(effects.len(), 2);
    effects[0].may_interfere(&effects[1])
}
