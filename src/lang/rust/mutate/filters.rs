//! Recognises the code that each named filter declines.

use syn::{Expr, Stmt};

use super::finder::Finder;
use super::invariants::is_guard;
use crate::lang::rust::cfg::Cfg;
use crate::lang::rust::syntax::last_name;
use crate::lang::words::lists;
use crate::model::Filter;

pub fn macro_filter(name: &str) -> Option<Filter> {
    match name {
        "trace" | "debug" | "info" | "warn" | "error" | "log" | "event" | "dbg" | "enabled"
        | "log_enabled" => Some(Filter::Logging),
        "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => Some(Filter::DebugAssertions),
        "panic" | "unreachable" | "todo" | "unimplemented" | "anyhow" | "bail" | "eyre" => {
            Some(Filter::ErrorMessages)
        }
        _ => None,
    }
}

pub fn takes_message(method: &str) -> bool {
    matches!(
        method,
        "expect" | "expect_err" | "context" | "with_context" | "wrap_err" | "wrap_err_with"
    )
}

/// The methods of clap's builders whose argument is only shown in the help.
pub fn takes_help(method: &str) -> bool {
    matches!(
        method,
        "about"
            | "after_help"
            | "after_long_help"
            | "before_help"
            | "help"
            | "help_heading"
            | "long_about"
            | "long_help"
            | "next_help_heading"
            | "override_usage"
            | "value_name"
    )
}

/// By convention, that package holds a workspace's own build and release scripts.
pub fn is_in_xtask(path: &str) -> bool {
    path.starts_with("xtask/src/") || path.contains("/xtask/src/")
}

/// What `cfg!(…)` or `!cfg!(…)` asks for.
pub fn build_check(condition: &Expr) -> Option<Cfg> {
    match condition {
        Expr::Macro(it) if it.mac.path.is_ident("cfg") => it.mac.parse_body().ok(),
        Expr::Unary(it) => Some(Cfg::Not(Box::new(build_check(&it.expr)?))),
        _ => None,
    }
}

/// The methods whose argument becomes the value of an `Err`.
pub fn takes_error(method: &str) -> bool {
    matches!(method, "map_err" | "ok_or" | "ok_or_else")
}

/// The methods that look for their argument in a text, so that its wording decides.
pub fn takes_pattern(method: &str) -> bool {
    let names = "contains ends_with eq find split split_once starts_with strip_prefix strip_suffix";
    lists(names, method)
}

fn is_capacity_hint(name: &str) -> bool {
    matches!(
        name,
        "with_capacity"
            | "with_capacity_and_hasher"
            | "reserve"
            | "reserve_exact"
            | "shrink_to"
            | "shrink_to_fit"
    )
}

impl Finder<'_> {
    /// The filter that declines the whole of an expression.
    pub fn filter_of(&self, expression: &Expr) -> Option<Filter> {
        let (callee, known) = match expression {
            _ if build_check(expression).is_some() => return Some(Filter::PlatformChecks),
            Expr::If(it) if is_guard(it) => return Some(Filter::Invariants),
            Expr::Macro(call) => return self.filter_of_macro(&call.mac),
            Expr::MethodCall(call) => {
                let name = call.method.to_string();
                let known = is_capacity_hint(&name).then_some(Filter::CapacityHints);
                if self.settings.skip_calls.is_empty() {
                    return known;
                }
                (format!("{}.{name}", self.text(&call.receiver)), known)
            }
            Expr::Call(call) => {
                let Expr::Path(function) = &*call.func else {
                    return None;
                };
                let is_hint = is_capacity_hint(&last_name(&function.path));
                (
                    dotted(&function.path),
                    is_hint.then_some(Filter::CapacityHints),
                )
            }
            _ => return None,
        };
        self.skipped_call(&callee).or(known)
    }

    pub fn filter_of_statement(&self, statement: &Stmt) -> Option<Filter> {
        let mut expression = match statement {
            Stmt::Macro(call) => return self.filter_of_macro(&call.mac),
            Stmt::Expr(expression, _) => expression,
            Stmt::Local(_) | Stmt::Item(_) => return None,
        };
        while let Expr::Try(syn::ExprTry { expr: inner, .. })
        | Expr::Await(syn::ExprAwait { base: inner, .. }) = expression
        {
            expression = inner;
        }
        self.filter_of(expression)
    }

    fn filter_of_macro(&self, call: &syn::Macro) -> Option<Filter> {
        let skipped = self.skipped_call(&dotted(&call.path));
        skipped
            .or_else(|| macro_filter(&last_name(&call.path)))
            .or_else(|| self.is_invariant(call).then_some(Filter::Invariants))
    }

    /// A pattern matches the whole dotted name, or its end from any dot on.
    fn skipped_call(&self, callee: &str) -> Option<Filter> {
        let after_dots = callee.match_indices('.').map(|(dot, _)| &callee[dot + 1..]);
        let mut names = std::iter::once(callee).chain(after_dots);
        let patterns = &self.settings.skip_calls;
        let is_listed = |name| patterns.iter().any(|it| fits(&it.replace("::", "."), name));
        names.any(is_listed).then_some(Filter::SkipCalls)
    }
}

fn dotted(path: &syn::Path) -> String {
    let names: Vec<_> = path
        .segments
        .iter()
        .map(|it| it.ident.to_string())
        .collect();
    names.join(".")
}

fn fits(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else {
        return pattern == name;
    };
    name.strip_prefix(start).is_some_and(|tail| {
        (0..=tail.len()).any(|skip| tail.get(skip..).is_some_and(|end| fits(rest, end)))
    })
}
