//! Recognises code that nobody should write a test for. A filter covers a node and all inside it.

mod calls;
mod capacity;
mod display;
mod django;
mod guards;
mod invariants;
mod messages;
mod platform;
mod stubs;
#[cfg(test)]
mod tests;
mod typing;

use std::collections::HashSet;

use ruff_python_ast::{AnyNodeRef, Expr, ModModule};

use super::position::{Position, span};
use super::syntax::{assigned, dotted_name, last_name};
use crate::model::{Declined, Filter, Source, Span};
use crate::settings::MutationSettings;
pub use calls::is_logging_call;
pub use platform::only_checks as is_platform_check;

/// The filters, as they apply in one file.
pub struct Filters<'a> {
    settings: &'a MutationSettings,
    framework_names: HashSet<String>,
}

impl<'a> Filters<'a> {
    pub fn new(module: &ModModule, settings: &'a MutationSettings) -> Self {
        Self {
            settings,
            framework_names: display::framework_names(&module.body),
        }
    }

    pub fn decline(&self, position: Position) -> Option<Declined> {
        type Covers<'a> = &'a dyn Fn(Position) -> bool;
        let settings = self.settings;
        let filters: [(Filter, Covers); 18] = [
            (Filter::Docstrings, &|it| {
                it.is_docstring() || assigns_to(it, "__doc__")
            }),
            (Filter::Annotations, &typing::is_type),
            (Filter::Overloads, &is_overload),
            (Filter::Stubs, &stubs::is_declaration),
            (Filter::TypeChecking, &guards::is_type_checking),
            (Filter::MainGuard, &guards::is_main),
            (Filter::PlatformChecks, &platform::is_check),
            (Filter::AssertNever, &calls::is_assert_never),
            (Filter::DunderAll, &changes_dunder_all),
            (Filter::Logging, &calls::is_logging),
            (Filter::SkipCalls, &|it| {
                calls::is_skipped(it, &settings.skip_calls)
            }),
            (Filter::SkipKeywords, &|it| {
                keyword_name(it)
                    .is_some_and(|name| settings.skip_keywords.iter().any(|it| it == name))
            }),
            (Filter::ErrorMessages, &messages::is_message),
            (Filter::DisplayText, &|it| {
                display::is_shown(it, &self.framework_names)
            }),
            (Filter::CapacityHints, &capacity::is_hint),
            (Filter::OtherPlatforms, &platform::is_for_another),
            (Filter::DebugOutput, &is_repr),
            (Filter::Invariants, &|it| {
                !settings.mutate_tests && invariants::is_invariant(it)
            }),
        ];
        let (filter, _) = filters.into_iter().find(|(filter, covers)| {
            !settings.disabled_filters.contains(filter) && covers(position)
        })?;
        Some(Declined {
            span: span(position),
            filter,
        })
    }
}

/// The filter that covers a whole file, if any does.
pub fn decline_file(source: &Source, settings: &MutationSettings) -> Option<Declined> {
    let filter = Filter::DjangoSettings;
    let applies = !settings.disabled_filters.contains(&filter)
        && django::is_settings_module(&source.path, &source.text);
    applies.then(|| Declined {
        span: Span::new(0, source.text.len()),
        filter,
    })
}

fn assigns_to(position: Position, name: &str) -> bool {
    matches!(assigned(position.node), [target] if last_name(target) == name)
}

fn keyword_name(position: Position<'_>) -> Option<&str> {
    Some(position.node.keyword()?.arg.as_ref()?.as_str())
}

fn is_overload(position: Position) -> bool {
    position.node.stmt_function_def().is_some_and(|function| {
        let mut decorators = function.decorator_list.iter();
        decorators.any(|it| last_name(&it.expression) == "overload")
    })
}

fn is_repr(position: Position) -> bool {
    let function = position.node.stmt_function_def();
    function.is_some_and(|it| matches!(it.name.as_str(), "__repr__" | "__rich_repr__"))
}

fn changes_dunder_all(position: Position) -> bool {
    match position.node {
        AnyNodeRef::StmtExpr(statement) => {
            matches!(&*statement.value, Expr::Call(call) if dotted_name(&call.func)[0] == "__all__")
        }
        _ => assigns_to(position, "__all__"),
    }
}
