//! The `body`, `return`, `conditional` and `statement` operators.

use quote::ToTokens;
use syn::visit::Visit;
use syn::{Arm, BinOp, Block, Expr, ExprIf, ExprMatch, ExprReturn, Pat, Signature, Stmt};
use syn::{ReturnType, Type, TypeParamBound};

use super::finder::{Change, Finder, quote};
use super::{Mark, Method, Shape, Slot, macros};
use crate::lang::rust::syntax::{last_name, span_of, split_attributes};
use crate::model::{Never, Operator, Span};

/// What the runtime's `Items` is, if the iterator in it is.
const TRAITS_OF_ITEMS: &str =
    "Clone DoubleEndedIterator ExactSizeIterator FusedIterator Iterator Send Sync Unpin";

impl Finder<'_> {
    pub fn replace_body(&mut self, signature: &Signature, body: &Block) {
        let fitting = self.types.results_of(signature);
        if !fitting.is_opaque {
            self.here.returns.clone_from(&fitting.values);
        }
        self.here.body = None;
        let (Some(first), Some(last)) = (body.stmts.first(), body.stmts.last()) else {
            let end = span_of(body).end - 1;
            self.here.body = (!self.here.is_const).then_some(Span::new(end, end));
            return self.fail_body(Span::new(end, end), false);
        };
        let span = Span::new(span_of(first).start, span_of(last).end);
        let result = signature.output.to_token_stream().to_string();
        let hidden_types = result.matches("impl ").count();
        self.here.body = (hidden_types == 0 && !self.here.is_const).then_some(span);
        self.fail_body(span, hidden_types > 0);
        let shape = match fitting.is_opaque {
            false => Some(Shape::Body),
            // A `return` would give its value without the wrapper.
            true if self.source.slice(span).contains("return") => None,
            // The edit compiles only if the signature gives the type of the items.
            true if hidden_types > 1 || !result.contains("Item =") => None,
            true => is_plain_iterator(&signature.output).then_some(Shape::Items),
        };
        let subject = self.subject();
        self.nested(|finder| {
            // A function that does nothing but log is as little worth a test as its one line.
            if let [only] = body.stmts.as_slice()
                && let Some(filter) = finder.filter_of_statement(only)
                && fitting.values == ["()"]
            {
                finder.decline(filter, span);
            }
            for value in &fitting.values {
                if matches!(&body.stmts[..], [Stmt::Expr(only, end)]
                    if (end.is_none() || matches!(only, Expr::Return(_))) && finder.is_same_value(value, only))
                {
                    continue;
                }
                let (text, hint) = match value.as_str() {
                    "()" => ("", format!("Add a test that fails if {subject} does nothing.")),
                    value => (
                        value,
                        format!("Add a test that expects {subject} to return something other than `{value}`."),
                    ),
                };
                let change = Change {
                    operator: Operator::Body,
                    span,
                    text: text.to_owned(),
                    hint,
                };
                finder.observe_body(signature, body, span, value);
                let slot = shape.map(|shape| Slot { span, shape });
                finder.propose_in(slot.into_iter().collect(), change);
            }
        });
    }

    pub fn early_return(&mut self, exit: &ExprReturn) {
        let Some(value) = &exit.expr else { return };
        let mut others = self.here.returns.iter();
        let other = others.find(|other| !self.is_same_value(other, value) && *other != "()");
        // The `constant` operator already changes a literal.
        if let (Some(other), false) = (other, matches!(**value, Expr::Lit(_))) {
            let (subject, result) = (self.subject(), self.quote(value));
            let change = Change {
                operator: Operator::Return,
                span: span_of(value),
                text: other.clone(),
                hint: format!("Add a test that checks the result when {subject} returns {result}."),
            };
            self.observe_return(value, &change.text);
            self.propose(change.span, change);
        }
        self.visit_expr(value);
    }

    pub fn branch(&mut self, branch: &ExprIf) {
        self.condition(&branch.cond, &[true, false]);
        let (condition, then) = (span_of(&branch.cond), &branch.then_branch);
        self.behind_guard(condition, Never::True, span_of(then), |it| {
            it.visit_block(then)
        });
        if let Some((_, otherwise)) = &branch.else_branch {
            self.behind_guard(condition, Never::False, span_of(otherwise), |it| {
                it.visit_expr(otherwise)
            });
        }
    }

    pub fn condition(&mut self, condition: &Expr, forced: &[bool]) {
        self.nested(|finder| {
            let span = span_of(condition);
            finder.here.statement = span;
            if binds_names(condition) {
                return finder.visit_expr(condition);
            }
            if let Some(filter) = finder.filter_of(condition) {
                finder.decline(filter, span);
            }
            let shape = Shape::Value;

            finder.nested(|finder| {
                finder.observe_condition(condition);
                for value in forced {
                    let code = finder.quote(condition);
                    let change = Change {
                        operator: Operator::Conditional,
                        span,
                        text: value.to_string(),
                        hint: format!(
                            "Add a test in which {code} is {}, and check the outcome.",
                            !value
                        ),
                    };
                    finder.propose_in(vec![Slot { span, shape }], change);
                }
            });
            finder.standalone(condition, shape);
        });
    }

    pub fn choice(&mut self, choice: &ExprMatch, span: Span) {
        let subject = span_of(&choice.expr);
        self.here.statement = subject;
        self.visit_expr(&choice.expr);
        let has_fallback = choice.arms.last().is_some_and(is_fallback);
        for (index, arm) in choice.arms.iter().enumerate() {
            self.under(&arm.attrs, span_of(arm), |finder| {
                finder.here.statement = span_of(&arm.pat);
                let before = finder.here.last_mark;
                let body = Mark::Around(span_of(&arm.body));
                if let Some(guard) = finder.pass_guard(span_of(&arm.pat), Never::Entered, body) {
                    guard.subject = Some(subject);
                }
                // The guard runs before the arm is entered.
                let entry = std::mem::replace(&mut finder.here.last_mark, before);
                if has_fallback && index + 1 < choice.arms.len() {
                    finder.nested(|finder| finder.drop_arm(arm, &choice.expr));
                    finder.range_patterns(&arm.pat, span);
                }
                finder.guard(&arm.pat);
                finder.here.last_mark = entry;
                finder.here.statement = span_of(&arm.body);
                let shape = arm.comma.map_or(Shape::Block, |_| Shape::Value);
                finder.standalone(&arm.body, shape);
            });
        }
    }

    pub fn guard(&mut self, pattern: &Pat) {
        if let Pat::Guard(guarded) = pattern {
            self.condition(&guarded.guard, &[true, false]);
        }
    }

    /// `holder` is the `match` or `matches!`, which has somewhere else for a value to go.
    pub fn range_patterns(&mut self, pattern: &Pat, holder: Span) {
        match pattern {
            Pat::Range(range) => {
                if let Some(change) = self.move_range_end(range) {
                    self.propose(holder, change);
                }
            }
            Pat::Or(it) => it
                .cases
                .iter()
                .for_each(|case| self.range_patterns(case, holder)),
            Pat::TupleStruct(it) => it
                .elems
                .iter()
                .for_each(|it| self.range_patterns(it, holder)),
            Pat::Guard(it) => self.range_patterns(&it.pat, holder),
            _ => {}
        }
    }

    /// An arm with a guard is already dropped by a guard of `false`.
    fn drop_arm(&mut self, arm: &Arm, subject: &Expr) {
        if matches!(arm.pat, Pat::Guard(_)) {
            return;
        }
        let (subject, pattern) = (self.quote(subject), self.quote(&arm.pat));
        let change = Change {
            operator: Operator::Conditional,
            span: span_of(arm),
            text: String::new(),
            hint: format!(
                "Add a test in which {subject} matches {pattern}, and check the outcome."
            ),
        };
        let slot = Slot {
            span: span_of(&arm.pat),
            shape: Shape::Arm,
        };
        self.observe(change.span, Method::Skips, &[]);
        self.propose_in(vec![slot], change);
    }

    pub fn jump(&mut self, jump: &Expr, span: Span) {
        let (keyword, text, need) = match jump {
            Expr::Break(it) if it.expr.is_none() && it.label.is_none() => {
                (span_of(&it.break_token), "continue", "must be left alone")
            }
            Expr::Continue(it) if it.label.is_none() && !self.here.in_bare_loop => (
                span_of(&it.continue_token),
                "break",
                "must still be handled",
            ),
            _ => return syn::visit::visit_expr(self, jump),
        };
        let (old, subject) = (self.source.slice(keyword), self.subject());
        let change = Change {
            operator: Operator::Statement,
            span: keyword,
            text: text.to_owned(),
            hint: format!("Add a test in which what follows the `{old}` in {subject} {need}."),
        };
        self.propose(span, change);
    }

    pub fn drop_statement(&mut self, statement: &Stmt, expression: &Expr) {
        if !is_droppable(expression) {
            return;
        }
        self.nested(|finder| {
            let span = span_of(statement);
            if let Some(filter) = finder.filter_of_statement(statement) {
                finder.decline(filter, split_attributes(expression).1);
            }
            let code = quote(finder.source.slice(split_attributes(expression).1));
            let change = Change {
                operator: Operator::Statement,
                span,
                text: String::new(),
                hint: format!("Add a test that fails without the effect of {code}."),
            };
            let shape = Shape::Statement;
            finder.observe(span, Method::Skips, &[]);
            finder.propose_in(vec![Slot { span, shape }], change);
        });
    }
}

/// Whether the result is an `impl Iterator` that promises no more than `Items` keeps.
fn is_plain_iterator(result: &ReturnType) -> bool {
    let ReturnType::Type(_, result) = result else {
        return false;
    };
    let Type::ImplTrait(result) = &**result else {
        return false;
    };
    let mut traits = result.bounds.iter().filter_map(|bound| match bound {
        TypeParamBound::Trait(it) => Some(&it.path),
        _ => None,
    });
    traits.all(|path| TRAITS_OF_ITEMS.split(' ').any(|it| it == last_name(path)))
}

/// A `let` in a condition cannot be moved or replaced, since the branch uses its names.
pub fn binds_names(condition: &Expr) -> bool {
    match condition {
        Expr::Let(_) => true,
        Expr::Binary(it) if matches!(it.op, BinOp::And(_)) => {
            binds_names(&it.right) || binds_names(&it.left)
        }
        _ => false,
    }
}

fn is_fallback(arm: &Arm) -> bool {
    arm.attrs.is_empty()
        && match &arm.pat {
            Pat::Wild(_) => true,
            Pat::Ident(it) => {
                it.subpat.is_none() && !it.ident.to_string().starts_with(char::is_uppercase)
            }
            _ => false,
        }
}

/// A call, or an assignment to something other than a variable, which may be its only one.
pub fn is_droppable(expression: &Expr) -> bool {
    match expression {
        Expr::Call(_) | Expr::MethodCall(_) => true,
        Expr::Macro(call) => macros::is_effect(&call.mac),
        Expr::Try(it) => is_droppable(&it.expr),
        Expr::Await(_) => true,
        Expr::Assign(it) => matches!(*it.left, Expr::Field(_) | Expr::Index(_) | Expr::Unary(_)),
        _ => false,
    }
}
