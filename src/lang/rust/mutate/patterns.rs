//! The `conditional` operator where a pattern decides: `match`, `matches!`, `if let` and `let else`.

use syn::visit::{self, Visit};
use syn::{Arm, Expr, ExprIf, ExprMatch, Pat, PatIdent, PatOr};

use super::finder::{Change, Finder};
use super::invariants::is_unreachable;
use super::{Mark, Method, Shape, Slot};
use crate::lang::rust::syntax::span_of;
use crate::model::{Filter, Never, Operator, Redundancy, Span};

/// A longer list is a table, and nobody tests each of its rows.
const MOST_ALTERNATIVES: usize = 8;
/// In bytes. The switch of each alternative repeats the whole `match`.
const LONGEST_MATCH: usize = 4000;
const LONGEST_BORROWED_CODE: usize = 120;
/// How many arms are asked for a body.
const NEAREST_ARMS: usize = 8;

impl<'a> Finder<'a> {
    pub fn choice(&mut self, choice: &ExprMatch, span: Span) {
        let subject = span_of(&choice.expr);
        self.here.statement = subject;
        self.visit_expr(&choice.expr);
        let has_fallback = choice.arms.last().is_some_and(is_fallback);
        for (index, arm) in choice.arms.iter().enumerate() {
            self.under(&arm.attrs, span_of(arm), |finder| {
                finder.here.statement = span_of(&arm.pat);
                if is_unreachable(&arm.body) && !matches!(arm.pat, Pat::Guard(_)) {
                    finder.decline(Filter::Invariants, span_of(arm));
                }
                let before = finder.here.last_mark;
                let body = Mark::Around(span_of(&arm.body));
                if let Some(guard) = finder.pass_guard(span_of(&arm.pat), Never::Entered, body) {
                    guard.subject = Some(subject);
                }
                // The guard runs before the arm is entered.
                let entry = std::mem::replace(&mut finder.here.last_mark, before);
                if has_fallback && index + 1 < choice.arms.len() {
                    let is_split = matches!(&arm.pat, Pat::Or(it) if is_short(it, span) && !finder.here.is_const);
                    finder.nested(|finder| {
                        finder.here.redundancy = is_split.then_some(Redundancy::SubsumedBy(Operator::Conditional));
                        finder.drop_arm(arm, &choice.expr);
                    });
                    finder.narrow_pattern(&arm.pat, &choice.expr, span);
                } else if !has_fallback {
                    finder.move_alternatives(choice, index, span);
                }
                finder.guard(&arm.pat);
                finder.here.last_mark = entry;
                finder.here.statement = span_of(&arm.body);
                let shape = arm.comma.map_or(Shape::Block, |_| Shape::Value);
                if finder.finds_nothing(|it| it.standalone(&arm.body, shape)) && !has_fallback {
                    finder.borrow_body(choice, index, shape);
                }
            });
        }
    }

    fn guard(&mut self, pattern: &Pat) {
        if let Pat::Guard(guarded) = pattern {
            self.condition(&guarded.guard, &[true, false]);
        }
    }

    /// `holder` is the `match` or `matches!`, which has somewhere else for a value to go.
    pub fn narrow_pattern(&mut self, pattern: &Pat, subject: &Expr, holder: Span) {
        match pattern {
            Pat::Range(range) => {
                if let Some(change) = self.move_range_end(range) {
                    self.propose(holder, change);
                }
            }
            Pat::Or(it) => {
                self.drop_alternatives(it, subject, holder);
                it.cases
                    .iter()
                    .for_each(|case| self.narrow_pattern(case, subject, holder));
            }
            Pat::TupleStruct(it) => it
                .elems
                .iter()
                .for_each(|it| self.narrow_pattern(it, subject, holder)),
            Pat::Guard(it) => self.narrow_pattern(&it.pat, subject, holder),
            _ => {}
        }
    }

    /// An arm with a guard is already dropped by a guard of `false`.
    fn drop_arm(&mut self, arm: &Arm, subject: &Expr) {
        if matches!(arm.pat, Pat::Guard(_)) {
            return;
        }
        let change = self.mismatch(subject, &arm.pat, span_of(arm), String::new());
        let slot = Slot {
            span: span_of(&arm.pat),
            shape: Shape::Arm,
        };
        self.observe(change.span, Method::Skips, &[]);
        self.propose_in(vec![slot], change);
    }

    /// An edit that only a value which matches `pattern` can show.
    fn mismatch(&self, subject: &Expr, pattern: &Pat, span: Span, text: String) -> Change {
        let (subject, pattern) = (self.quote(subject), self.quote(pattern));
        Change {
            operator: Operator::Conditional,
            span,
            text,
            hint: format!(
                "Add a test in which {subject} matches {pattern}, and check the outcome."
            ),
        }
    }

    fn drop_alternatives(&mut self, pattern: &PatOr, subject: &Expr, holder: Span) {
        if !is_short(pattern, holder) || self.here.is_const {
            return;
        }
        let spans = Vec::from_iter(pattern.cases.iter().map(span_of));
        for (index, case) in pattern.cases.iter().enumerate() {
            let span = match index.checked_sub(1) {
                Some(previous) => Span::new(spans[previous].end, spans[index].end),
                None => Span::new(spans[0].start, spans[1].start),
            };
            self.propose(holder, self.mismatch(subject, case, span, String::new()));
        }
    }

    /// Where no arm catches the rest, an alternative goes to an arm of its own, with another's body.
    fn move_alternatives(&mut self, choice: &ExprMatch, index: usize, holder: Span) {
        let arm = &choice.arms[index];
        let (Pat::Or(pattern), Some(body)) = (&arm.pat, self.other_body(choice, index)) else {
            return;
        };
        if !is_short(pattern, holder) || !arm.attrs.is_empty() {
            return;
        }
        for case in &pattern.cases {
            let others = pattern.cases.iter().filter(|it| !std::ptr::eq(*it, case));
            let others = Vec::from_iter(others.map(|it| self.text(it))).join(" | ");
            let text = format!("{} => {body}, {others}", self.text(case));
            self.propose(
                holder,
                self.mismatch(&choice.expr, case, span_of(&arm.pat), text),
            );
        }
    }

    /// An arm that cannot be dropped, and has no mutant of its own, does what another does.
    fn borrow_body(&mut self, choice: &ExprMatch, index: usize, shape: Shape) {
        let arm = &choice.arms[index];
        if let (Some(body), None) = (self.other_body(choice, index), self.filter_of(&arm.body)) {
            let text = match arm.comma {
                None if !body.starts_with('{') => format!("{{ {body} }}"),
                _ => body.to_owned(),
            };
            let span = span_of(&arm.body);
            let change = self.mismatch(&choice.expr, &arm.pat, span, text);
            self.propose_in(vec![Slot { span, shape }], change);
        }
    }

    /// The next body that differs and would compile in the place of this arm's.
    fn other_body(&self, choice: &ExprMatch, index: usize) -> Option<&'a str> {
        let (arms, own) = (&choice.arms, self.text(&choice.arms[index].body));
        let others = arms[index + 1..]
            .iter()
            .chain(&arms[..index])
            .take(NEAREST_ARMS);
        let fitting = others.filter(|it| it.attrs.is_empty() && !binds(&it.pat));
        let mut bodies = fitting.filter_map(|it| self.borrowable(&it.body));
        let is_empty = |code: &str| matches!(code, "{}" | "()");
        bodies.find(|it| *it != own && !(is_empty(it) && is_empty(own)))
    }

    /// Code that is short enough to repeat. A panic would only show that a test gets there.
    fn borrowable(&self, code: &Expr) -> Option<&'a str> {
        let text = self.text(code);
        let fits =
            text.len() <= LONGEST_BORROWED_CODE && !text.contains("//") && !self.here.is_const;
        (fits && self.filter_of(code).is_none()).then_some(text)
    }

    /// Leaves of an `if let` only its `else`, since the branch needs the pattern's names.
    pub fn never_match(&mut self, branch: &ExprIf, span: Span) {
        let mut statements = branch.then_branch.stmts.iter();
        if self.here.is_const || statements.all(|it| self.filter_of_statement(it).is_some()) {
            return;
        }
        let (span, text) = match &branch.else_branch {
            Some((_, otherwise)) => (
                Span::new(span.start, span_of(otherwise).start),
                String::new(),
            ),
            None => (span, "{}".to_owned()),
        };
        let change = match &*branch.cond {
            Expr::Let(it) => self.mismatch(&it.expr, &it.pat, span, text),
            chain => Change {
                operator: Operator::Conditional,
                span,
                text,
                hint: format!(
                    "Add a test in which {} holds, and check the outcome.",
                    self.quote(chain)
                ),
            },
        };
        self.propose_retyped(change);
    }

    /// `condition` runs from the `let` to the end of `value`.
    pub fn let_else(&mut self, pattern: &Pat, value: &Expr, otherwise: &Expr, condition: Span) {
        let (Expr::Block(block), span) = (otherwise, span_of(otherwise)) else {
            return;
        };
        let only_fails = block
            .block
            .stmts
            .iter()
            .all(|it| self.filter_of_statement(it).is_some());
        let is_place = matches!(
            value,
            Expr::Path(_) | Expr::Field(_) | Expr::Index(_) | Expr::Unary(_)
        );
        if let Some(exit) = self
            .borrowable(otherwise)
            .filter(|_| !is_place && !only_fails)
        {
            let (span, code) = (span_of(value), self.text(value));
            let text = format!("(if true {exit} else {{ {code} }})");
            self.propose(span, self.mismatch(value, pattern, span, text));
        }
        self.behind_guard(condition, Never::False, span, |finder| {
            if let (true, Some(last)) = (finder.finds_nothing(|it| it.visit_expr(otherwise)), block.block.stmts.last())
                && let syn::Stmt::Expr(exit @ Expr::Return(_), _) = last
                && !finder.here.is_const
            {
                let (value, pattern) = (finder.quote(value), finder.quote(pattern));
                let change = Change {
                    operator: Operator::Conditional,
                    span: span_of(exit),
                    text: "unreachable!()".to_owned(),
                    hint: format!("Add a test in which {value} does not match {pattern}, and check the outcome."),
                };
                finder.propose(change.span, change);
            }
        });
    }
}

fn is_short(pattern: &PatOr, holder: Span) -> bool {
    (2..=MOST_ALTERNATIVES).contains(&pattern.cases.len())
        && holder.end - holder.start <= LONGEST_MATCH
}

fn binds(pattern: &Pat) -> bool {
    struct Binds(bool);
    impl Visit<'_> for Binds {
        fn visit_pat_ident(&mut self, it: &PatIdent) {
            self.0 |= !it.ident.to_string().starts_with(char::is_uppercase);
            visit::visit_pat_ident(self, it);
        }
    }
    let mut binds = Binds(false);
    binds.visit_pat(pattern);
    binds.0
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
