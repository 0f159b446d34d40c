//! How to find out whether an edit made any difference: which code to watch, and for what.

use syn::visit::{self, Visit};
use syn::{Block, Expr, Signature, Stmt, UnOp};

use super::control::is_droppable;
use super::finder::Finder;
use super::{Method, ProbeSpec, Role};
use crate::lang::rust::syntax::{is_literal, last_name, span_of, split_attributes};
use crate::model::Span;

/// Methods of numbers, whose result often hides a change in an argument.
const SEEN_THROUGH: &[&str] = &[
    "abs_diff",
    "clamp",
    "div_ceil",
    "div_euclid",
    "max",
    "min",
    "next_multiple_of",
    "pow",
    "powi",
    "rem_euclid",
    "saturating_add",
    "saturating_mul",
    "saturating_sub",
    "wrapping_add",
    "wrapping_mul",
    "wrapping_sub",
];

impl Finder<'_> {
    /// Sets how the edits proposed next are observed.
    pub fn observe(&mut self, code: Span, method: Method, taps: &[(Span, Role)]) {
        self.here.probe_spec = Some(ProbeSpec::new(code, method, taps));
    }

    /// The observation for edits of this very expression. A term of a sum or a comparison shares
    /// that of the whole: that `10` became `9` says less than whether `a < 10` changed.
    pub fn observe_expression(&mut self, expression: &Expr, span: Span) {
        let is_term = std::mem::take(&mut self.here.is_term) && self.here.promoted.is_none();
        let value = (span, Role::Value);
        match expression {
            Expr::Paren(_) | Expr::Cast(_) => self.here.is_term = is_term,
            Expr::Binary(binary) => {
                let (left, right) = (span_of(&binary.left), span_of(&binary.right));
                match self.text(&binary.op) {
                    "<" | "<=" | ">" | ">=" | "==" | "!=" => {
                        let taps = [value, (left, Role::Left), (right, Role::Right)];
                        self.observe(span, Method::Compare, &taps);
                        self.here.is_term = true;
                    }
                    "&&" | "||" => self.observe(span, Method::Compare, &[value]),
                    assigns if assigns.ends_with('=') => {
                        let (_, place) = split_attributes(&binary.left);
                        self.observe(span, Method::Compare, &[(place, Role::Assigned)]);
                    }
                    _ => self.observe_sum(span, is_term),
                }
            }
            Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => {
                self.observe_sum(span, is_term)
            }
            Expr::MethodCall(call) if SEEN_THROUGH.iter().any(|name| call.method == name) => {
                self.observe_sum(span, is_term)
            }
            Expr::Lit(_) | Expr::Path(_) | Expr::Call(_) | Expr::MethodCall(_) if is_term => {}
            Expr::Lit(_) | Expr::Path(_) => self.observe(span, Method::Differs, &[]),
            Expr::Call(_) | Expr::MethodCall(_) => self.observe(span, Method::Compare, &[value]),
            Expr::Macro(call) if last_name(&call.mac.path) == "matches" => {
                self.observe(span, Method::Compare, &[value]);
            }
            Expr::Range(range) if self.here.unfinished_range != Some(span) => {
                self.here.probe_spec =
                    range
                        .start
                        .as_ref()
                        .zip(range.end.as_ref())
                        .map(|(start, end)| {
                            let ends = [(span_of(start), Role::Start), (span_of(end), Role::End)];
                            ProbeSpec::new(span, Method::RangeEnd, &ends)
                        });
            }
            _ => self.here.probe_spec = None,
        }
    }

    fn observe_sum(&mut self, span: Span, is_term: bool) {
        if !is_term {
            self.observe(span, Method::Compare, &[(span, Role::Value)]);
        }
        self.here.is_term = true;
    }

    /// For a condition, which is to be replaced by `true` or `false`.
    pub fn observe_condition(&mut self, condition: &Expr) {
        let span = span_of(condition);
        self.observe_expression(condition, span);
        let own = self.here.probe_spec.take().filter(|it| it.code == span);
        let operands = [Role::Left, Role::Right].map(|role| Some((own.as_ref()?.tap(role)?, role)));
        let taps = [(span, Role::Value)]
            .into_iter()
            .chain(operands.into_iter().flatten());
        self.observe(span, Method::Fixed, &Vec::from_iter(taps));
    }

    /// For a function's statements, which are to be replaced by `value`.
    pub fn observe_body(&mut self, signature: &Signature, body: &Block, span: Span, value: &str) {
        self.here.probe_spec = None;
        if value == "()" {
            self.observe(span, Method::Skips, &[]);
        } else if is_primitive(value) {
            let mut results = Results::default();
            results.visit_block(body);
            if let Some(Stmt::Expr(tail, None)) = body.stmts.last() {
                results
                    .taps
                    .push((split_attributes(tail).1, Role::Returned));
            }
            self.here.probe_spec = Some(ProbeSpec {
                drops_effects: results.has_effects || self.text(signature).contains("mut "),
                ..ProbeSpec::new(span, Method::Fixed, &results.taps)
            });
        }
    }

    /// For what a `return` returns, which is to be replaced by `value`.
    pub fn observe_return(&mut self, returned: &Expr, value: &str) {
        let span = span_of(returned);
        let variants = variant(self.source.slice(span)).zip(variant(value));
        self.here.probe_spec = None;
        if is_primitive(value) {
            self.observe(span, Method::Fixed, &[(span, Role::Value)]);
        } else if variants.is_some_and(|(old, new)| old != new) && is_constructor(returned) {
            self.observe(span, Method::Differs, &[]);
        }
    }
}

/// Whether a replacement is a literal of a type that probes can read.
fn is_primitive(value: &str) -> bool {
    is_literal(value) || value.rsplit("::").nth(1) == Some("Ordering")
}

fn variant(code: &str) -> Option<&str> {
    let name = code.split('(').next()?;
    matches!(name, "None" | "Some" | "Ok" | "Err").then_some(name)
}

fn is_constructor(expression: &Expr) -> bool {
    matches!(expression, Expr::Path(_) | Expr::Call(_))
}

/// What the function's own `return`s return.
#[derive(Default)]
struct Results {
    taps: Vec<(Span, Role)>,
    /// Whether it has a call that stands as a statement.
    has_effects: bool,
}

impl Visit<'_> for Results {
    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::Closure(_) | Expr::Async(_) | Expr::Const(_) => return,
            Expr::Return(exit) => self
                .taps
                .extend(exit.expr.iter().map(|it| (span_of(it), Role::Returned))),
            _ => {}
        }
        visit::visit_expr(self, expression);
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        self.has_effects |= matches!(statement, Stmt::Expr(it, Some(_)) if is_droppable(it));
        visit::visit_stmt(self, statement);
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}
