//! The `call` operator: a function for its opposite, and a field left to its default.

use syn::visit::{self, Visit};
use syn::{Expr, ExprCall, ExprMethodCall, ExprStruct};

use super::filters::{takes_help, takes_message};
use super::finder::{Change, Finder, quote};
use crate::lang::rust::syntax::{bytes, span_of};
use crate::model::{Filter, Operator, Span};

/// Each may stand for the other, and gives the same type.
const OPPOSITES: &[(&str, &str)] = &[
    ("all", "any"),
    ("ceil", "floor"),
    ("checked_add", "checked_sub"),
    ("ends_with", "starts_with"),
    ("is_ascii_lowercase", "is_ascii_uppercase"),
    ("is_err", "is_ok"),
    ("is_lowercase", "is_uppercase"),
    ("is_negative", "is_positive"),
    ("is_none", "is_some"),
    ("max", "min"),
    ("max_by", "min_by"),
    ("max_by_key", "min_by_key"),
    ("pop_back", "pop_front"),
    ("push_back", "push_front"),
    ("rsplit_once", "split_once"),
    ("saturating_add", "saturating_sub"),
    ("strip_prefix", "strip_suffix"),
    ("to_ascii_lowercase", "to_ascii_uppercase"),
    ("trim_end", "trim_start"),
    ("trim_end_matches", "trim_start_matches"),
    ("wrapping_add", "wrapping_sub"),
];

/// Opposites that give different types, at least for some receivers.
const RETYPED_OPPOSITES: &[(&str, &str)] = &[
    ("skip_while", "take_while"),
    ("to_lowercase", "to_uppercase"),
];

fn opposite(name: &str, pairs: &[(&'static str, &'static str)]) -> Option<&'static str> {
    let both_ways = pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
    both_ways
        .into_iter()
        .find(|(from, _)| *from == name)
        .map(|(_, to)| to)
}

impl Finder<'_> {
    pub fn method_call(&mut self, call: &ExprMethodCall, span: Span) {
        let name = call.method.to_string();
        let (at, whole) = (bytes(call.method.span()), quote(self.source.slice(span)));
        let receiver = self.quote(&call.receiver);
        let drop_call = |need: &str| Change {
            operator: Operator::Call,
            span: Span::new(span_of(&call.dot_token).start, span.end),
            text: String::new(),
            hint: format!("Add a test in which {need}."),
        };
        match (name.as_str(), call.args.len()) {
            ("rev", 0) => {
                self.propose_retyped(drop_call(&format!("the order of {receiver} matters")))
            }
            ("abs", 0) => self.propose(span, drop_call(&format!("{receiver} is negative"))),
            // Iterators have a `last` but no `first`, so this swap goes one way.
            ("first", 0) => self.propose(span, rename(at, "last", &whole)),
            _ => {
                if let Some(other) = opposite(&name, OPPOSITES) {
                    self.propose(span, rename(at, other, &whole));
                } else if let Some(other) = opposite(&name, RETYPED_OPPOSITES) {
                    self.propose_retyped(rename(at, other, &whole));
                }
            }
        }
        self.visit_expr(&call.receiver);
        for argument in &call.args {
            if takes_message(&name) {
                self.decline(Filter::ErrorMessages, span_of(argument));
            } else if self.names_clap && takes_help(&name) {
                self.decline(Filter::DisplayText, span_of(argument));
            }
            self.visit_expr(argument);
        }
    }

    pub fn call(&mut self, call: &ExprCall, span: Span) {
        if let Expr::Path(function) = &*call.func
            && let Some(last) = function.path.segments.last()
            && let Some(other) = opposite(&last.ident.to_string(), OPPOSITES)
            && (function.path.segments.len() > 1 || self.types.names_function(other))
        {
            let whole = quote(self.source.slice(span));
            self.propose(span, rename(bytes(last.ident.span()), other, &whole));
        }
        visit::visit_expr_call(self, call);
    }

    pub fn struct_value(&mut self, value: &ExprStruct, span: Span) {
        let fields = value.fields.pairs().filter(|_| value.rest.is_some());
        for field in fields.filter(|field| field.value().attrs.is_empty()) {
            let (name, owner) = (self.quote(&field.value().member), self.quote(&value.path));
            let change = Change {
                operator: Operator::Call,
                span: span_of(&field),
                text: String::new(),
                hint: format!("Add a test that checks the {name} of this {owner}."),
            };
            self.propose(span, change);
        }
        visit::visit_expr_struct(self, value);
    }
}

fn rename(name: Span, other: &str, call: &str) -> Change {
    Change {
        operator: Operator::Call,
        span: name,
        text: other.to_owned(),
        hint: format!("Add a test in which {call} gives another result than `{other}` would."),
    }
}
