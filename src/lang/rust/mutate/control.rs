//! The `body`, `return`, `conditional` and `statement` operators.

use quote::ToTokens;
use syn::visit::Visit;
use syn::{BinOp, Block, Expr, ExprAssign, ExprIf, ExprReturn, Signature, Stmt};
use syn::{ReturnType, Type, TypeParamBound};

use super::binary::{binds_names, loses_operands};
use super::filters::build_check;
use super::finder::{Change, Finder, quote};
use super::invariants::is_assertion;
use super::same_value::number;
use super::{Method, Role, Shape, Slot, macros};
use crate::lang::rust::syntax::{last_name, span_of, split_attributes};
use crate::model::{Filter, Never, Operator, Redundancy, Span};

/// What the runtime's `Items` is, if the iterator in it is.
const TRAITS_OF_ITEMS: &str =
    "Clone DoubleEndedIterator ExactSizeIterator FusedIterator Iterator Send Sync Unpin";

impl Finder<'_> {
    pub fn replace_body(&mut self, signature: &Signature, body: &Block) {
        let mut fitting = self.types.results_of(signature);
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
        if fitting.values.is_empty() {
            let blank = self.types.blank_result(signature, self.source.slice(span));
            fitting.values.extend(blank);
        }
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
                    // Asking for another result would ask for an error, which may be impossible.
                    "Ok(())" if signature.ident == "fmt" => (
                        "Ok(())",
                        format!("Add a test that checks the text that {subject} writes."),
                    ),
                    "Ok(())" => (
                        "Ok(())",
                        format!("Add a test that checks an effect or an error of {subject}."),
                    ),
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

    pub fn branch(&mut self, branch: &ExprIf, span: Span) {
        if binds_names(&branch.cond) {
            self.never_match(branch, span);
        }
        self.condition(&branch.cond, &[true, false]);
        let holds = build_check(&branch.cond).and_then(|it| it.holds_on_this_system());
        let (condition, then) = (span_of(&branch.cond), &branch.then_branch);
        self.behind_guard(condition, Never::True, span_of(then), |it| {
            if holds == Some(false) {
                it.decline(Filter::OtherPlatforms, span_of(then));
            }
            it.visit_block(then)
        });
        if let Some((_, otherwise)) = &branch.else_branch {
            self.behind_guard(condition, Never::False, span_of(otherwise), |it| {
                if holds == Some(true) {
                    it.decline(Filter::OtherPlatforms, span_of(otherwise));
                }
                it.visit_expr(otherwise)
            });
        }
    }

    pub fn condition(&mut self, condition: &Expr, forced: &[bool]) {
        self.nested(|finder| {
            finder.here.statement = span_of(condition);
            finder.here.is_in_error = false;
            finder.force(condition, forced);
        });
    }

    /// Visits a condition, and replaces it by each of `forced`.
    pub fn force(&mut self, condition: &Expr, forced: &[bool]) {
        self.nested(|finder| {
            let span = span_of(condition);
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
                    // A test that notices `a && b` without `b` also notices `true`.
                    let is_subsumed = matches!(condition, Expr::Binary(it)
                        if loses_operands(it) && *value == matches!(it.op, BinOp::And(_)));
                    finder.redundant(
                        is_subsumed.then_some(Redundancy::SubsumedBy(Operator::Boolean)),
                        |finder| {
                            finder.propose_in(vec![Slot { span, shape }], change);
                        },
                    );
                }
            });
            finder.standalone(condition, shape);
        });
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
        let is_own = match expression {
            Expr::Assign(it) => self.here.locals.has_a_value(self.text(&it.left)),
            // Without its step, a loop would never end, which says nothing about the tests.
            Expr::Binary(it) => {
                matches!(it.op, BinOp::AddAssign(_) | BinOp::SubAssign(_))
                    && !self.here.in_open_loop
                    && number(&it.right) != Some(0.0)
            }
            Expr::Macro(it) => {
                let name = last_name(&it.mac.path);
                self.types.declared(|it| it.is_effect(&name)) == Some(true)
            }
            _ => false,
        };
        if !is_droppable(expression) && !is_own {
            return;
        }
        self.nested(|finder| {
            let span = span_of(statement);
            if let Some(filter) = finder.filter_of_statement(statement) {
                finder.decline(filter, split_attributes(expression).1);
            }
            finder.observe(span, Method::Skips, &[]);
            let code = quote(finder.source.slice(split_attributes(expression).1));
            let hint = match expression {
                Expr::Assign(assignment) => finder.assignment(assignment),
                Expr::Macro(it) if is_assertion(&it.mac) => format!(
                    "Add a test that makes {code} panic, or accept the mutant if no input can."
                ),
                _ => format!("Add a test that fails without the effect of {code}."),
            };
            let change = Change {
                operator: Operator::Statement,
                span,
                text: String::new(),
                hint,
            };
            let shape = Shape::Statement;
            finder.propose_in(vec![Slot { span, shape }], change);
        });
    }

    /// Watches whether the place held that value already, and gives the hint.
    pub fn assignment(&mut self, assignment: &ExprAssign) -> String {
        let is_plain = match (&*assignment.left, &*assignment.right) {
            (_, Expr::Lit(_)) => true,
            // A variable may have been moved out of, and then cannot be borrowed.
            (Expr::Path(_), _) => false,
            (_, Expr::Path(_) | Expr::Field(_)) => true,
            _ => false,
        };
        if is_plain && !self.here.locals.is_unsafe {
            let place = split_attributes(&assignment.left).1;
            self.observe(
                self.here.statement,
                Method::Overwrites,
                &[(place, Role::Overwritten)],
            );
        }
        let (place, value) = (self.quote(&assignment.left), self.quote(&assignment.right));
        format!(
            "Add a test in which {place} differs from {value} beforehand, and check a result that depends on it."
        )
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

/// A call, or an assignment to something other than a variable.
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
