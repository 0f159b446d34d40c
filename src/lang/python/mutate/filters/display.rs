//! The words that a framework only shows to people: help texts, labels and API documentation.

use std::collections::HashSet;

use ruff_python_ast::{Alias, Stmt};

use super::super::syntax::{blocks, lists};
use super::{Position, assigns_to, dotted_name, keyword_name, last_name};

/// Django's names mean nothing else, wherever they stand.
const DJANGO: &[&str] = &["help_text", "verbose_name", "verbose_name_plural"];

/// What a module says about itself. A test could only repeat the text.
const METADATA: &str = "__author__ __copyright__ __credits__ __description__ __email__ __license__ \
    __maintainer__ __status__ __title__ __url__ __version__";

/// In any other call, a `title` or a `description` may be data.
const KEYWORDS: &str = "description epilog example examples help metavar options_metavar prog \
    response_description rich_help_panel short_help show_choices show_default summary tags title \
    usage version";

const PARSER_METHODS: &str =
    "add_argument add_argument_group add_parser add_subparsers ArgumentParser";

const DECORATORS: &str =
    "api_route argument callback command delete get group head option options patch post put";

/// A project may have its own class of such a name.
const CLASSES: &str =
    "APIRouter Argument Body Cookie FastAPI Field File Form Header Option Path Query Typer";

const FRAMEWORKS: &str = "click fastapi pydantic rich_click sqlmodel typer";

/// `imported` are the file's names for parts of the frameworks.
pub fn is_shown(position: Position, imported: &HashSet<String>) -> bool {
    let Some(keyword) = keyword_name(position) else {
        return is_metadata(position)
            || (position.parent().node.is_stmt_class_def()
                && DJANGO.iter().any(|name| assigns_to(position, name)));
    };
    if DJANGO.contains(&keyword) {
        return true;
    }
    let outer = position.parent().parent();
    let Some(call) = outer.node.expr_call() else {
        return false;
    };
    let callee = last_name(&call.func);
    // A route's `version` may choose which handler answers.
    let is_shown = lists(KEYWORDS, keyword)
        && (keyword != "version" || matches!(callee, "FastAPI" | "add_argument"));
    is_shown
        && (lists(PARSER_METHODS, callee)
            || (lists(DECORATORS, callee) && outer.parent().node.is_decorator())
            || (lists(CLASSES, callee) && imported.contains(dotted_name(&call.func)[0])))
}

fn is_metadata(position: Position) -> bool {
    position.node.stmt_assign().is_some_and(|it| {
        let mut outer = position.ancestors().map(|it| it.node);
        (it.value.is_string_literal_expr() || it.value.is_list_expr())
            && !outer.any(|it| it.is_stmt_function_def() || it.is_stmt_class_def())
            && it.targets.iter().all(|it| lists(METADATA, last_name(it)))
    })
}

/// The names that imports of the frameworks bind.
pub fn framework_names(block: &[Stmt]) -> HashSet<String> {
    let root = |module: &str| module.split('.').next().unwrap_or_default().to_owned();
    let is_framework = |module: &str| lists(FRAMEWORKS, &root(module));
    let bound = |alias: &Alias| root(alias.asname.as_ref().unwrap_or(&alias.name));
    let mut names = HashSet::new();
    for statement in block {
        match statement {
            Stmt::Import(it) => {
                names.extend(
                    it.names
                        .iter()
                        .filter(|it| is_framework(&it.name))
                        .map(bound),
                );
            }
            Stmt::ImportFrom(it)
                if it.level == 0 && it.module.iter().any(|it| is_framework(it)) =>
            {
                names.extend(it.names.iter().map(bound));
            }
            _ => names.extend(
                blocks(statement.into())
                    .into_iter()
                    .flat_map(framework_names),
            ),
        }
    }
    names
}
