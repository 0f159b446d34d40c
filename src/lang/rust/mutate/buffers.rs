//! Finds the buffers that never show what they were filled with.

use syn::{Expr, ExprMethodCall, Stmt};

use super::finder::Finder;
use super::locals::bound_name;
use super::macros::elements;
use crate::lang::rust::syntax::span_of;

impl Finder<'_> {
    /// Notes the fill of `let mut buffer = [0; 4];` if the next statement overwrites all of it.
    pub fn note_unread_fill(&mut self, statement: &Stmt, next: &Stmt) -> Option<()> {
        let (Stmt::Local(local), Stmt::Expr(next, _)) = (statement, next) else {
            return None;
        };
        let (name, value) = (bound_name(&local.pat)?, &local.init.as_ref()?.expr);
        let is_buffer = |it: &Expr| self.text(it).trim_start_matches("&mut ") == name;
        let overwrites = match (checked(next), next) {
            // After an error, the buffer may still hold its fill.
            (Some(call), _) if call.method == "read_exact" => call.args.iter().all(is_buffer),
            (_, Expr::MethodCall(call)) => {
                (call.method == "copy_from_slice" || call.method == "fill")
                    && is_buffer(&call.receiver)
                    && !self.text(call.args.first()?).contains(&name)
            }
            _ => false,
        };
        overwrites.then(|| self.note_fill(value))
    }

    /// These give back only the part of their buffer that they have written.
    pub fn note_unread_argument(&mut self, call: &ExprMethodCall) {
        if (call.method == "encode_utf8" || call.method == "encode_utf16")
            && let Some(Expr::Reference(buffer)) = call.args.first()
        {
            self.note_fill(&buffer.expr);
        }
    }

    fn note_fill(&mut self, buffer: &Expr) {
        let fill = match buffer {
            Expr::Repeat(it) => Some(span_of(&it.expr)),
            Expr::Macro(it) if it.mac.path.is_ident("vec") && self.text(buffer).contains(';') => {
                let values = it.mac.parse_body_with(elements).unwrap_or_default();
                values.first().map(span_of)
            }
            _ => None,
        };
        self.unread.extend(fill);
    }
}

/// The call, if an error of its own keeps the next statement from running.
fn checked(expression: &Expr) -> Option<&ExprMethodCall> {
    let is = |call: &ExprMethodCall, names: &str| names.split(' ').any(|it| call.method == it);
    let mut inner = match expression {
        Expr::Try(it) => &*it.expr,
        Expr::MethodCall(it) if is(it, "expect unwrap") => &*it.receiver,
        _ => return None,
    };
    loop {
        inner = match inner {
            Expr::Await(it) => &it.base,
            Expr::MethodCall(it) if is(it, "context map_err ok with_context") => &it.receiver,
            Expr::MethodCall(it) => return Some(it),
            _ => return None,
        }
    }
}
