//! Takes the effect out of one link of a method chain.
//!
//! Where it can, an edit keeps the link's type, so that it needs no build of its own.

use syn::{Expr, ExprClosure, ExprMethodCall, ReturnType};

use super::finder::{Change, Finder, quote};
use super::same_value::number;
use crate::lang::rust::syntax::{bytes, span_of};
use crate::model::Span;

/// Methods of builders in the standard library and in HTTP clients. A command keeps its folder and
/// its environment, which may be what keeps it from the user's data.
const BUILDERS: &str = "arg args header timeout";

impl Finder<'_> {
    pub fn link(&mut self, call: &ExprMethodCall, span: Span) {
        let name = call.method.to_string();
        let link = Span::new(span_of(&call.dot_token).start, span.end);
        let (code, receiver) = (self.source.slice(link), self.quote(&call.receiver));
        let change = |span, text: &str, case: &str| Change::of_call(span, text, case, &quote(code));
        let arguments = Vec::from_iter(&call.args);
        match (name.as_str(), &arguments[..]) {
            ("rev", []) => self.propose_retyped(change(
                link,
                "",
                &format!("the order of {receiver} matters"),
            )),
            ("abs", []) => self.propose(span, change(link, "", &format!("{receiver} is negative"))),
            _ if self.here.is_const => {}
            ("round", []) => self.propose(span, change(link, "", "the number is to be rounded up")),
            ("trim", []) => {
                let change = change(link, "", &format!("{receiver} has spaces around it"));
                // A method of `str` is also one of `String`.
                match self.source.text[span.end..].trim_start().starts_with('.') {
                    true => self.propose_retyped(change),
                    false => self.propose(span, change),
                }
            }
            ("filter", [Expr::Path(_)]) => {
                self.propose_retyped(change(link, "", "an item must be left out"))
            }
            ("skip", [count]) if number(count) != Some(0.0) => {
                self.propose(
                    span,
                    change(span_of(*count), "0", "an item must be skipped"),
                );
            }
            ("take", [count]) if !is_endless(self.text(&call.receiver)) => {
                let case = format!("there are more than {} items", self.quote(*count));
                // An iterator counts in `usize`, and a reader in `u64`.
                self.propose(span, change(span_of(*count), "!0", &case));
            }
            ("clamp", [low, high]) => {
                for (method, kept, side, lost) in
                    [("min", high, "below", low), ("max", low, "above", high)]
                {
                    let text = format!(".{method}({})", self.text(*kept));
                    let case = format!("{receiver} is {side} {}", self.quote(*lost));
                    self.propose(span, change(link, &text, &case));
                }
            }
            ("min" | "max", [limit]) => {
                let side = if name == "min" { "above" } else { "below" };
                let case = format!("{receiver} is {side} {}", self.quote(*limit));
                self.propose(span, change(link, "", &case));
            }
            ("saturating_sub", [other]) => {
                let case = format!(
                    "subtracting {} from {receiver} would overflow",
                    self.quote(*other)
                );
                self.propose(
                    span,
                    change(bytes(call.method.span()), "wrapping_sub", &case),
                );
            }
            ("cmp" | "total_cmp", [_]) => {
                self.propose(
                    span,
                    change(link, &format!("{code}.reverse()"), "the values differ"),
                );
            }
            ("then" | "then_with", [_]) if is_ordering(&call.receiver) => {
                self.propose(span, change(link, "", "the comparison before it is a tie"));
            }
            _ if self.is_builder_call(call, span) => self.propose(span, change(link, "", "")),
            _ => {}
        }
    }

    fn is_builder_call(&self, call: &ExprMethodCall, span: Span) -> bool {
        let (name, statement) = (call.method.to_string(), self.here.statement);
        let is_in_chain = matches!(*call.receiver, Expr::Call(_) | Expr::MethodCall(_));
        // As a statement, a single call is dropped whole.
        let is_statement = span.start == statement.start && span.end + 1 == statement.end;
        let is_known =
            || is_in_chain && !call.args.is_empty() && BUILDERS.split(' ').any(|it| it == name);
        (is_in_chain || !is_statement)
            && (self
                .types
                .declared(|it| it.is_builder(&name, call.args.len())))
            .unwrap_or_else(is_known)
    }
}

/// The closure of a link that leaves items out, and the value with which it keeps them all.
pub fn filter_of_items(call: &ExprMethodCall) -> Option<(&ExprClosure, bool)> {
    let (Some(Expr::Closure(closure)), 1) = (call.args.first(), call.args.len()) else {
        return None;
    };
    let keeps = match call.method.to_string().as_str() {
        "filter" | "take_while" => true,
        "skip_while" => false,
        _ => return None,
    };
    (closure.output == ReturnType::Default).then_some((closure, keeps))
}

fn is_endless(iterator: &str) -> bool {
    ["repeat", "cycle", "..)"]
        .iter()
        .any(|it| iterator.contains(it))
}

fn is_ordering(expression: &Expr) -> bool {
    matches!(expression, Expr::MethodCall(it)
        if ["cmp", "reverse", "then", "then_with", "total_cmp"].iter().any(|name| it.method == name))
}
