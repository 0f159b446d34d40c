//! The `call` operator: a function for its opposite, and a field left to its default.

use syn::visit::{self, Visit};
use syn::{Expr, ExprCall, ExprMethodCall, ExprStruct};

use super::filters::{takes_error, takes_help, takes_message, takes_pattern};
use super::finder::{Change, Finder, quote};
use super::links::filter_of_items;
use crate::lang::rust::syntax::{bytes, span_of};
use crate::model::{Filter, Operator, Span};

/// Two names, and the case that tells them apart.
type Pair = (&'static str, &'static str, &'static str);

/// Each may stand for the other, and gives the same type.
const OPPOSITES: &[Pair] = &[
    ("all", "any", "some items pass and others do not"),
    ("ceil", "floor", "the number is not whole"),
    ("checked_add", "checked_sub", NOT_ZERO),
    ("ends_with", "starts_with", ONE_END),
    ("is_ascii_lowercase", "is_ascii_uppercase", LETTERS),
    ("is_err", "is_ok", ""),
    ("is_lowercase", "is_uppercase", LETTERS),
    ("is_negative", "is_positive", "the number is not zero"),
    ("is_none", "is_some", ""),
    ("max", "min", DIFFERENT),
    ("max_by", "min_by", DIFFERENT),
    ("max_by_key", "min_by_key", DIFFERENT),
    ("pop_back", "pop_front", SEVERAL),
    ("push_back", "push_front", SEVERAL),
    ("rsplit_once", "split_once", "the separator occurs twice"),
    ("saturating_add", "saturating_sub", NOT_ZERO),
    ("strip_prefix", "strip_suffix", ONE_END),
    ("to_ascii_lowercase", "to_ascii_uppercase", LETTERS),
    ("trim_end", "trim_start", "there is something to trim"),
    (
        "trim_end_matches",
        "trim_start_matches",
        "there is something to trim",
    ),
    ("wrapping_add", "wrapping_sub", NOT_ZERO),
];

/// Opposites that give different types, at least for some receivers.
const RETYPED_OPPOSITES: &[Pair] = &[
    ("skip_while", "take_while", SEVERAL),
    ("to_lowercase", "to_uppercase", LETTERS),
];

const DIFFERENT: &str = "the values differ";
const LETTERS: &str = "the text has letters";
const NOT_ZERO: &str = "the argument is not zero";
const ONE_END: &str = "only one end matches";
const SEVERAL: &str = "there are several items";

fn opposite(name: &str, pairs: &[Pair]) -> Option<(&'static str, &'static str)> {
    let mut both_ways = pairs
        .iter()
        .flat_map(|&(a, b, case)| [(a, b, case), (b, a, case)]);
    both_ways
        .find(|it| it.0 == name)
        .map(|(_, to, case)| (to, case))
}

impl Finder<'_> {
    pub fn method_call(&mut self, call: &ExprMethodCall, span: Span) {
        let name = call.method.to_string();
        let (at, whole) = (bytes(call.method.span()), quote(self.source.slice(span)));
        // Iterators have a `last` but no `first`, so that swap goes one way.
        let last = (name == "first" && call.args.is_empty()).then_some(("last", SEVERAL));
        if let Some(other) = last.or(opposite(&name, OPPOSITES)) {
            self.propose(span, rename(at, other, &whole));
        } else if let Some(other) = opposite(&name, RETYPED_OPPOSITES) {
            self.propose_retyped(rename(at, other, &whole));
        }
        self.link(call, span);
        self.note_unread_argument(call);
        self.visit_expr(&call.receiver);
        if let Some((closure, keeps)) = filter_of_items(call) {
            return self.nested(|finder| {
                finder.enter_closure(closure);
                finder.force(&closure.body, &[keeps]);
            });
        }
        self.here.is_in_error |= takes_error(&name);
        self.here.is_in_error &= !takes_pattern(&name);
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
            && (function.path.segments.len() > 1 || self.types.names_function(other.0))
        {
            let whole = quote(self.source.slice(span));
            self.propose(span, rename(bytes(last.ident.span()), other, &whole));
        }
        self.here.is_in_error |= matches!(&*call.func, Expr::Path(it) if it.path.is_ident("Err"));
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

fn rename(name: Span, (other, case): (&str, &str), call: &str) -> Change {
    Change::of_call(name, other, case, call)
}
