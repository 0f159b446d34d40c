//! Reads the arguments of well-known macros as expressions.

use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::visit::Visit;
use syn::{Expr, Macro, Pat, Token};

use super::filters::macro_filter;
use super::finder::Finder;
use crate::lang::rust::syntax::{last_name, span_of};
use crate::model::{Filter, Span};

/// How many plain expressions come before the format string and its arguments.
fn leading_values(name: &str) -> Option<usize> {
    Some(match name.trim_start_matches("debug_") {
        "format" | "format_args" | "print" | "println" | "eprint" | "eprintln" => 0,
        "write" | "writeln" | "assert" | "ensure" => 1,
        "assert_eq" | "assert_ne" => 2,
        "dbg" | "try" | "r#try" => usize::MAX,
        _ if macro_filter(name).is_some() => 0,
        _ => return None,
    })
}

/// Whether the macro is known to do something, and then to carry on.
pub fn is_effect(call: &Macro) -> bool {
    let name = last_name(&call.path);
    leading_values(&name).is_some() && macro_filter(&name) != Some(Filter::ErrorMessages)
}

impl Finder<'_> {
    pub fn macro_call(&mut self, call: &Macro, span: Span) {
        let name = last_name(&call.path);
        if name == "matches" {
            return self.matches(call, span);
        }
        if name == "vec" {
            let values = call.parse_body_with(elements).into_iter().flatten();
            return values.for_each(|value| self.visit_expr(&value));
        }
        let Some(leading) = leading_values(&name) else {
            return;
        };
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        if matches!(name.as_str(), "assert" | "debug_assert")
            && let Ok(arguments) = &arguments
            && arguments.len() == 1
            && !self.here.is_const
        {
            self.found
                .flow
                .quoted_conditions
                .push(span_of(&arguments[0]));
        }
        for (index, argument) in arguments.iter().flatten().enumerate() {
            if index > leading && (name.contains("assert") || name == "ensure") {
                self.decline(Filter::ErrorMessages, span_of(argument));
            }
            match argument {
                // The format string has to stay a literal with the same placeholders.
                Expr::Lit(_) | Expr::Macro(_) if index == leading => {}
                Expr::Assign(named) => self.visit_expr(&named.right),
                _ => self.visit_expr(argument),
            }
        }
    }

    fn matches(&mut self, call: &Macro, span: Span) {
        let parts = |input: ParseStream| {
            let subject: Expr = input.parse()?;
            input.parse::<Token![,]>()?;
            let pattern = Pat::parse_multi_with_leading_vert(input)?;
            let guard = input.parse::<Option<Token![if]>>()?;
            let guard = guard.map(|_| input.parse::<Expr>()).transpose()?;
            input.parse::<Option<Token![,]>>()?;
            Ok((subject, pattern, guard))
        };
        if let Ok((subject, pattern, guard)) = call.parse_body_with(parts) {
            self.visit_expr(&subject);
            self.narrow_pattern(&pattern, &subject, span);
            if let Some(guard) = guard {
                self.condition(&guard, &[true, false]);
            }
        }
    }
}

/// Both `a, b, c` and `value; count`.
pub fn elements(input: ParseStream) -> syn::Result<Vec<Expr>> {
    let mut values = Vec::new();
    while !input.is_empty() {
        values.push(input.parse()?);
        if input.parse::<Option<Token![;]>>()?.is_none() {
            input.parse::<Option<Token![,]>>()?;
        }
    }
    Ok(values)
}
