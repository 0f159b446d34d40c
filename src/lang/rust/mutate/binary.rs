//! The `comparison`, `boolean` and `arithmetic` operators.

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, ExprBinary, ExprRange, ExprUnary, Lit, RangeLimits, UnOp};

use super::finder::{Change, Finder, quote};
use super::same_value::number;
use super::{Mark, Method};
use crate::lang::rust::syntax::{span_of, split_attributes};
use crate::model::{Never, Operator, Redundancy, Span};

fn swaps(operator: &str) -> (Operator, &'static [&'static str]) {
    use Operator::{Arithmetic, Boolean, Comparison};
    match operator {
        "<" => (Comparison, &["<=", ">="]),
        "<=" => (Comparison, &["<", ">"]),
        ">" => (Comparison, &[">=", "<="]),
        ">=" => (Comparison, &[">", "<"]),
        "==" => (Comparison, &["!="]),
        "!=" => (Comparison, &["=="]),
        "&&" => (Boolean, &["||"]),
        "||" => (Boolean, &["&&"]),
        "+" => (Arithmetic, &["-"]),
        "-" => (Arithmetic, &["+"]),
        "*" | "%" => (Arithmetic, &["/"]),
        "/" => (Arithmetic, &["*"]),
        "&" | "^" => (Arithmetic, &["|"]),
        "|" => (Arithmetic, &["&"]),
        "<<" => (Arithmetic, &[">>"]),
        ">>" => (Arithmetic, &["<<"]),
        "+=" => (Arithmetic, &["-="]),
        "-=" => (Arithmetic, &["+="]),
        "*=" | "%=" => (Arithmetic, &["/="]),
        "/=" => (Arithmetic, &["*="]),
        "&=" | "^=" => (Arithmetic, &["|="]),
        "|=" => (Arithmetic, &["&="]),
        "<<=" => (Arithmetic, &[">>="]),
        ">>=" => (Arithmetic, &["<<="]),
        _ => (Arithmetic, &[]),
    }
}

fn moves_boundary(old: &str, new: &str) -> bool {
    matches!(
        (old, new),
        ("<", "<=") | ("<=", "<") | (">", ">=") | (">=", ">")
    )
}

fn precedence(operator: &str) -> u8 {
    match operator {
        "*" | "/" | "%" => 9,
        "+" | "-" => 8,
        "<<" | ">>" => 7,
        "&" => 6,
        "^" => 5,
        "|" => 4,
        "==" | "!=" | "<" | "<=" | ">" | ">=" => 3,
        "&&" => 2,
        "||" => 1,
        _ => 0,
    }
}

impl Finder<'_> {
    pub fn binary(&mut self, binary: &ExprBinary, span: Span, binds: Option<u8>) {
        let old = self.text(&binary.op);
        let (operator, replacements) = swaps(old);
        let is_let_chain = binds_names(&binary.left) || binds_names(&binary.right);
        if !is_let_chain && !self.is_pointless(binary) {
            for new in replacements {
                let (edited, text) = self.swap(binary, span, new, binds);
                let change = Change {
                    operator,
                    span: edited,
                    text,
                    hint: self.binary_hint(binary, span, new),
                };
                self.nested(|finder| {
                    if let Some(probe_spec) = &mut finder.here.probe_spec
                        && moves_boundary(old, new)
                    {
                        probe_spec.method = Method::Boundary(old.ends_with('='));
                    }
                    finder.here.redundancy =
                        loses_operands(binary).then_some(Redundancy::SubsumedBy(Operator::Boolean));
                    finder.propose(span, change);
                });
            }
        }
        if loses_operands(binary) {
            self.drop_operands(binary, span);
        }
        let (left, right) = (span_of(&binary.left), span_of(&binary.right));
        self.here.compared = match (operator, &*binary.left) {
            (Operator::Comparison, Expr::Lit(_)) => Some((left, right, matches!(old, "==" | "!="))),
            (Operator::Comparison, _) => Some((right, left, matches!(old, "==" | "!="))),
            _ => None,
        };
        self.here.bound = match old {
            "<" | ">=" => Some(span_of(&binary.right)),
            ">" | "<=" => Some(span_of(&binary.left)),
            _ => None,
        };
        self.operand(&binary.left, Some(precedence(old)));
        if matches!(old, "&&" | "||") && !is_let_chain {
            let never = if old == "&&" {
                Never::True
            } else {
                Never::False
            };
            self.pass_guard(
                span_of(&binary.left),
                never,
                Mark::Around(span_of(&binary.right)),
            );
        }
        self.operand(&binary.right, Some(precedence(old) + 1));
    }

    /// A test that notices a missing operand also notices the other operator.
    fn drop_operands(&mut self, binary: &ExprBinary, span: Span) {
        let (left, right) = (span_of(&binary.left), span_of(&binary.right));
        let decides = matches!(binary.op, BinOp::Or(_));
        let (first, second) = (self.quote(&binary.left), self.quote(&binary.right));
        // An operator that starts a line keeps the edit on that line.
        let gap = Span::new(left.end, span_of(&binary.op).start);
        let start = if self.source.slice(gap).contains('\n') {
            gap.end
        } else {
            gap.start
        };
        let mut drop = |dropped: Span, case: String| {
            let change = Change {
                operator: Operator::Boolean,
                span: dropped,
                text: String::new(),
                hint: format!("Add a test in which {case}, and check the outcome."),
            };
            self.propose(span, change);
        };
        let previous = match &*binary.left {
            // The operands of a longer chain are dropped one by one.
            Expr::Binary(chain) if chain.op == binary.op => &chain.right,
            _ => {
                let case = format!("{first} is {decides} and that alone decides the condition");
                drop(Span::new(left.start, right.start), case);
                &binary.left
            }
        };
        if *previous != binary.right {
            let case = format!("{first} is {} and {second} is {decides}", !decides);
            drop(Span::new(start, right.end), case);
        }
    }

    /// Joining strings has no opposite, and the opposite of `* 1`, `* -1` or `+ 0` is the same.
    fn is_pointless(&self, binary: &ExprBinary) -> bool {
        let magnitude = match &*binary.right {
            Expr::Unary(it) if matches!(it.op, UnOp::Neg(_)) => number(&it.expr),
            right => number(right),
        };
        match self.text(&binary.op).trim_end_matches('=') {
            "+" if is_text(&binary.left) || is_text(&binary.right) => true,
            "+" | "-" | "<<" | ">>" => magnitude == Some(0.0),
            "*" | "/" => magnitude == Some(1.0),
            _ => false,
        }
    }

    /// The new operator alone, or the whole expression where it needs parentheses to keep its form.
    fn swap(
        &self,
        binary: &ExprBinary,
        span: Span,
        new: &str,
        binds: Option<u8>,
    ) -> (Span, String) {
        let level = precedence(new);
        let looser_than = |side: &Expr, level: u8| match side {
            Expr::Binary(side) => precedence(self.text(&side.op)) < level,
            _ => false,
        };
        // After a type, `<` would open its generic arguments.
        let opens_generics = matches!(new, "<" | "<<") && ends_with_cast(&binary.left);
        let wrap_left = looser_than(&binary.left, level) || opens_generics;
        let wrap_right = level > 0 && looser_than(&binary.right, level + 1);
        let wrap_all = level > 0 && binds.is_some_and(|binds| level < binds);
        let operator = span_of(&binary.op);
        if !(wrap_left || wrap_right || wrap_all) {
            return (operator, new.to_owned());
        }
        let (left, right) = (split_attributes(&binary.left).1, span_of(&binary.right));
        let wrap = |text: &str, wrap: bool| match wrap {
            true => format!("({text})"),
            false => text.to_owned(),
        };
        let between = |start, end| self.source.slice(Span::new(start, end));
        let mut text = [between(left.end, operator.start), new].concat();
        text += between(operator.end, right.start);
        let mut edited = Span::new(left.end, right.start);
        if wrap_left || wrap_all {
            text.insert_str(0, &wrap(self.source.slice(left), wrap_left));
            edited.start = span.start;
        } else {
            text = text.split_off(operator.start - left.end);
            edited.start = operator.start;
        }
        if wrap_right || wrap_all {
            text += &wrap(self.source.slice(right), wrap_right);
            edited.end = span.end;
        } else {
            text.truncate(text.len() - (right.start - operator.end));
            edited.end = operator.end;
        }
        (edited, wrap(&text, wrap_all))
    }

    fn binary_hint(&self, binary: &ExprBinary, span: Span, new: &str) -> String {
        let (left, right) = (self.quote(&binary.left), self.quote(&binary.right));
        let whole = quote(self.source.slice(span));
        let old = self.text(&binary.op);
        match swaps(old).0 {
            _ if moves_boundary(old, new) => {
                format!("Add a test in which {left} equals {right}.")
            }
            Operator::Comparison => {
                format!("Add a test whose outcome depends on whether {whole} holds.")
            }
            Operator::Boolean => {
                format!("Add a test in which only one of {left} and {right} is true.")
            }
            _ => {
                let case = match (old.trim_end_matches('='), &*binary.right) {
                    ("+" | "-", Expr::Lit(_)) => None,
                    ("*" | "/" | "<<" | ">>", Expr::Lit(_)) => Some(format!("{left} is not zero")),
                    ("+" | "-" | "<<" | ">>", _) => Some(format!("{right} is not zero")),
                    ("*" | "/", _) => Some(format!("{right} is neither 0 nor 1")),
                    ("%", _) => Some(format!("{left} is above {right}")),
                    ("^", _) => Some(format!("{left} and {right} share a bit")),
                    _ => Some(format!("{left} and {right} differ")),
                };
                match case {
                    Some(case) => format!(
                        "Add a test in which {case}, and check a result that depends on {whole}."
                    ),
                    None => format!("Add a test that checks a result that depends on {whole}."),
                }
            }
        }
    }

    pub fn unary(&mut self, unary: &ExprUnary, span: Span) {
        let operand = self.quote(&unary.expr);
        let dropped = match unary.op {
            // Negating the comparison inside is the same mutant.
            UnOp::Not(_) if is_comparison(&unary.expr) => None,
            UnOp::Not(_) => Some((
                Operator::Boolean,
                format!("Add a test whose outcome depends on the value of {operand}."),
            )),
            UnOp::Neg(_) if self.text(&unary.expr) != "0" => Some((
                Operator::Arithmetic,
                format!(
                    "Add a test that checks the sign of {}.",
                    quote(self.source.slice(span))
                ),
            )),
            _ => None,
        };
        if let Some((operator, hint)) = dropped {
            let change = Change {
                operator,
                span: span_of(&unary.op),
                text: String::new(),
                hint,
            };
            self.propose(span, change);
        }
        self.visit_expr(&unary.expr);
    }

    pub fn range(&mut self, range: &ExprRange) {
        if let Some(change) = self.move_range_end(range) {
            self.propose_retyped(change);
        }
        if matches!(range.limits, RangeLimits::HalfOpen(_)) {
            self.here.bound = range.end.as_ref().map(span_of);
        }
        visit::visit_expr_range(self, range);
    }

    pub fn move_range_end(&self, range: &ExprRange) -> Option<Change> {
        let (whole, end) = (self.quote(range), self.quote(range.end.as_ref()?));
        let (text, verb) = match range.limits {
            RangeLimits::HalfOpen(_) => ("..=", "stops before"),
            RangeLimits::Closed(_) => ("..", "includes"),
        };
        Some(Change {
            operator: Operator::Comparison,
            span: span_of(&range.limits),
            text: text.to_owned(),
            hint: format!("Add a test that shows that {whole} {verb} {end}."),
        })
    }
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

/// Beside a `cfg!`, one operand never matters in a given build.
pub fn loses_operands(binary: &ExprBinary) -> bool {
    let is_fixed =
        |it: &Expr| binds_names(it) || matches!(it, Expr::Macro(it) if it.mac.path.is_ident("cfg"));
    matches!(binary.op, BinOp::And(_) | BinOp::Or(_))
        && !is_fixed(&binary.left)
        && !is_fixed(&binary.right)
}

fn is_comparison(expression: &Expr) -> bool {
    match expression {
        Expr::Paren(inner) => is_comparison(&inner.expr),
        Expr::Binary(binary) => {
            precedence(&binary.op.to_token_stream().to_string()) == precedence("==")
        }
        _ => false,
    }
}

fn ends_with_cast(expression: &Expr) -> bool {
    match expression {
        Expr::Cast(_) => true,
        Expr::Binary(binary) => ends_with_cast(&binary.right),
        _ => false,
    }
}

fn is_text(expression: &Expr) -> bool {
    match expression {
        Expr::Lit(literal) => matches!(literal.lit, Lit::Str(_)),
        Expr::Macro(call) => call.mac.path.is_ident("format"),
        Expr::MethodCall(call) => call.method == "to_string" || call.method == "as_str",
        Expr::Reference(reference) => is_text(&reference.expr),
        Expr::Binary(sum) => {
            matches!(sum.op, BinOp::Add(_)) && (is_text(&sum.right) || is_text(&sum.left))
        }
        _ => false,
    }
}
