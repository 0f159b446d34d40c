//! The state of a walk over one file, and the one door through which operators propose.

use std::collections::HashSet;
use std::rc::Rc;

use super::locals::{Callers, Locals};
use super::values::Types;
use super::{Found, Mark, Placement, ProbeSpec, Shape, Slot, constants};
use crate::lang::rust::cfg::Cfg;
use crate::lang::rust::syntax::{Node, span_of};
use crate::model::{Candidate, Declined, Filter, Operator, Redundancy, Region, Site, Source, Span};
use crate::settings::MutationSettings;

const LONGEST_QUOTE: usize = 60;

pub struct Finder<'a> {
    pub source: &'a Source,
    pub settings: &'a MutationSettings,
    pub with_tests: bool,
    pub types: Types<'a>,
    pub here: Here,
    pub names_clap: bool,
    pub found: Found,
    /// The fills of buffers that are overwritten before anything reads them.
    pub unread: HashSet<Span>,
    /// The bare names that are read at run time, where a switch could stand instead.
    pub evaluated: HashSet<Span>,
    /// Each edit so far, without the text that it leaves as it was.
    seen: HashSet<(Span, String)>,
}

/// What surrounds the node being visited.
#[derive(Clone)]
pub struct Here {
    pub region: Region,
    pub item: Span,
    pub body: Option<Span>,
    pub statement: Span,
    /// The whole expression of the statement, condition, arm or closure.
    pub whole: Option<Slot>,
    /// What must stay in one piece around the expression: a borrowed constant, which a switch inside
    /// would make short-lived, or the cast of a literal.
    pub promoted: Option<Span>,
    /// An operand for which one more would repeat the edit that moves its boundary.
    pub bound: Option<Span>,
    /// A literal that is compared, with the other operand and whether the two must be equal.
    pub compared: Option<(Span, Span, bool)>,
    pub cfg: Cfg,
    pub locals: Rc<Locals>,
    pub is_const: bool,
    /// Whether the innermost loop is a `loop`, whose type a new `break` would change.
    pub in_bare_loop: bool,
    /// Whether some `loop` or `while` holds the code.
    pub in_open_loop: bool,
    /// Values that fit what a `return` here returns.
    pub returns: Vec<String>,
    pub declining: Option<Declined>,
    /// The nearest guard, and the last mark that execution must have passed.
    pub guard: Option<usize>,
    pub last_mark: Option<Mark>,
    /// For the edits proposed next.
    pub probe_spec: Option<ProbeSpec>,
    pub redundancy: Option<Redundancy>,
    /// Whether the next expression is a term of what `probe_spec` watches.
    pub is_term: bool,
    /// The range of a `for` that may be left before the range ends.
    pub unfinished_range: Option<Span>,
    pub callers: Callers,
    /// Whether the code builds the value of an `Err`.
    pub is_in_error: bool,
}

/// An edit, before it is placed.
pub struct Change {
    pub operator: Operator,
    pub span: Span,
    pub text: String,
    pub hint: String,
}

impl Change {
    /// `case` is empty if any input shows the edit.
    pub fn of_call(span: Span, text: &str, case: &str, call: &str) -> Self {
        Self {
            operator: Operator::Call,
            span,
            text: text.to_owned(),
            hint: match case {
                "" => format!("Add a test whose outcome depends on {call}."),
                _ => format!(
                    "Add a test in which {case}, and check a result that depends on {call}."
                ),
            },
        }
    }
}

impl<'a> Finder<'a> {
    pub fn new(
        source: &'a Source,
        settings: &'a MutationSettings,
        with_tests: bool,
        types: Types<'a>,
    ) -> Self {
        let everything = Span::new(0, source.text.len());
        Self {
            source,
            settings,
            with_tests,
            types,
            here: Here {
                region: Region {
                    path: source.path.clone(),
                    ..Region::default()
                },
                item: everything,
                body: None,
                statement: everything,
                whole: None,
                promoted: None,
                bound: None,
                compared: None,
                locals: Rc::default(),
                redundancy: None,
                cfg: Cfg::ALWAYS,
                is_const: true,
                in_bare_loop: false,
                in_open_loop: false,
                returns: Vec::new(),
                declining: None,
                guard: None,
                last_mark: None,
                probe_spec: None,
                is_term: false,
                unfinished_range: None,
                callers: Callers::Own,
                is_in_error: false,
            },
            names_clap: source.text.contains("clap::"),
            found: Found::default(),
            unread: HashSet::new(),
            evaluated: HashSet::new(),
            seen: HashSet::new(),
        }
    }

    pub fn finish(mut self, file: &syn::File) -> Found {
        let constants = constants::switchable(file, &self.evaluated);
        let values: HashSet<_> = constants.iter().map(|it| it.value).collect();
        for (_, placement) in &mut self.found.proposals {
            let (span, shape) = (placement.item, Shape::Constant);
            if placement.slots.is_empty() && values.contains(&span) {
                (placement.slots, placement.probe_spec) = (vec![Slot { span, shape }], None);
            }
        }
        self.found.flow.constants = constants;
        self.found.declined.dedup();
        self.found
    }

    /// Undoes whatever `visit` does to `here`.
    pub fn nested(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.here.clone();
        visit(self);
        self.here = outer;
    }

    /// Marks what `visit` proposes.
    pub fn redundant(&mut self, why: Option<Redundancy>, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.here.redundancy, why);
        visit(self);
        self.here.redundancy = outer;
    }

    /// Whether `visit` finds nothing to edit, not even in filtered code.
    pub fn finds_nothing(&mut self, visit: impl FnOnce(&mut Self)) -> bool {
        let count = |it: &Self| it.found.proposals.len() + it.found.declined.len();
        let before = count(self);
        visit(self);
        count(self) == before
    }

    /// Until the end of the enclosing `nested`, proposals are recorded as declined.
    pub fn decline(&mut self, filter: Filter, span: Span) {
        if !self.settings.disabled_filters.contains(&filter) {
            // Within a filter that keeps ids, the other filters still decide what has one.
            let outer = self.here.declining.filter(|it| !it.filter.keeps_ids());
            self.here.declining = outer.or(Some(Declined { span, filter }));
        }
    }

    /// Proposes an edit within the expression at `expression`, which keeps its type.
    pub fn propose(&mut self, expression: Span, change: Change) {
        let span = self.here.promoted.unwrap_or(expression);
        let wider = self.here.whole.filter(|whole| whole.span.contains(span));
        let own = Slot {
            span,
            shape: Shape::Value,
        };
        let slots = match wider {
            Some(whole) if whole.span == span => vec![whole],
            Some(whole) => vec![own, whole],
            None => vec![own],
        };
        self.propose_in(slots, change);
    }

    /// Proposes an edit that changes the type of its expression, but maybe not the statement's.
    pub fn propose_retyped(&mut self, change: Change) {
        self.propose_in(self.here.whole.into_iter().collect(), change);
    }

    pub fn propose_in(&mut self, mut slots: Vec<Slot>, change: Change) {
        let Change { span, .. } = change;
        let original = self.source.slice(span);
        if squeeze(original).eq(squeeze(&change.text)) && !original.starts_with(['"', 'r']) {
            return;
        }
        let mut redundancy = self.here.redundancy;
        if let Some(declined) = self.here.declining {
            self.found.declined.push(declined);
            if !declined.filter.keeps_ids() {
                return;
            }
            redundancy = Some(Redundancy::Filtered);
        }
        let replacement = self.set_apart(span, change.text);
        if original == replacement || !self.seen.insert(essence(original, span, &replacement)) {
            return;
        }
        if self.here.is_const {
            slots.clear();
        }
        let site = match slots.first() {
            Some(Slot { span, shape }) => match shape {
                Shape::Value => Site::Expression(*span),
                Shape::Body | Shape::Items | Shape::Statement => Site::Statement(*span),
                Shape::Block | Shape::Arm | Shape::Constant => Site::Unknown,
            },
            None => Site::Unknown,
        };
        let statement = self.here.statement;
        let candidate = Candidate {
            span,
            replacement,
            operator: change.operator,
            region: self.here.region.clone(),
            statement: Some(statement)
                .filter(|it| it.contains(span))
                .unwrap_or(span),
            site,
            hint: change.hint,
            redundancy,
        };
        // A tap would break up what must stay in one piece, as a switch would.
        let fits = |it: &ProbeSpec| {
            it.code.contains(span) && (it.taps.is_empty() || self.here.promoted.is_none())
        };
        let placement = Placement {
            guard: self.here.guard,
            probe_spec: self.here.probe_spec.clone().filter(fits),
            slots,
            item: self.here.item,
            body: self.here.body,
            cfg: self.here.cfg.clone(),
        };
        self.found.proposals.push((candidate, placement));
    }

    /// Adds a space wherever the new text would fuse with a neighbour into another token.
    fn set_apart(&self, span: Span, mut text: String) -> String {
        let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '"';
        let fuses = |left: Option<char>, right: Option<char>| {
            left.zip(right).is_some_and(|pair| {
                matches!(pair, ('<', '-') | ('/', '*') | ('&', '&') | ('|', '|'))
                    || (is_word(pair.0) && is_word(pair.1))
            })
        };
        let before = self.source.text[..span.start].chars().next_back();
        let after = self.source.text[span.end..].chars().next();
        if fuses(before, text.chars().next().or(after)) {
            text.insert(0, ' ');
        }
        if fuses(text.chars().next_back(), after) {
            text.push(' ');
        }
        text
    }

    pub fn text(&self, node: &impl Node) -> &'a str {
        self.source.slice(span_of(node))
    }

    /// A node's code for a hint: in backticks, on one line and short.
    pub fn quote(&self, node: &impl Node) -> String {
        quote(self.text(node))
    }

    /// The enclosing function or constant, for a hint.
    pub fn subject(&self) -> String {
        let Region {
            class, function, ..
        } = &self.here.region;
        let class = class.as_deref().and_then(|class| class.split('@').next());
        let parts: Vec<_> = class.into_iter().chain(function.as_deref()).collect();
        match parts.as_slice() {
            [] => "this code".to_owned(),
            _ => format!("`{}`", parts.join("::").replace('.', "::")),
        }
    }
}

pub fn quote(code: &str) -> String {
    let mut line = String::new();
    // The code can be a whole table, and each of its mutants quotes it.
    let start = &code[..code.floor_char_boundary(20 * LONGEST_QUOTE)];
    for part in start.lines().map(str::trim) {
        if !line.is_empty() && !line.ends_with(['(', '[']) && !part.starts_with(['.', ')', ']']) {
            line.push(' ');
        }
        line.push_str(part);
    }
    match line.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => format!("`{}...`", &line[..end]),
        None => format!("`{line}`"),
    }
}

fn squeeze(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| !c.is_whitespace())
}

/// Two edits give the same file if they agree once their common start and end are taken off.
fn essence(original: &str, span: Span, replacement: &str) -> (Span, String) {
    let (old, new) = (original.as_bytes(), replacement.as_bytes());
    let same = |(a, b): &(&u8, &u8)| a == b;
    let start = old.iter().zip(new).take_while(same).count();
    let (old, new) = (&old[start..], &new[start..]);
    let end = old
        .iter()
        .rev()
        .zip(new.iter().rev())
        .take_while(same)
        .count();
    let text = String::from_utf8_lossy(&new[..new.len() - end]).into_owned();
    (Span::new(span.start + start, span.end - end), text)
}
