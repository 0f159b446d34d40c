//! The words that a framework only shows to people: help texts, labels and API documentation.

use ruff_python_ast::Stmt;

use super::super::syntax::blocks;
use super::{Position, assigns_to, keyword_name, last_name};

/// Django's names mean nothing else, wherever they stand.
const DJANGO: &[&str] = &["help_text", "verbose_name", "verbose_name_plural"];

/// In any other call, a `title` or a `description` may be data.
const KEYWORDS: &str = "description epilog example examples help metavar options_metavar prog \
    response_description rich_help_panel short_help show_choices show_default summary tags title \
    usage version";

const PARSER_METHODS: &str =
    "add_argument add_argument_group add_option add_parser add_subparsers ArgumentParser";

const DECORATORS: &str =
    "api_route argument callback command delete get group head option options patch post put";

/// A project may have its own class of such a name.
const CLASSES: &str =
    "APIRouter Argument Body Cookie FastAPI Field File Form Header Option Path Query Typer";

const FRAMEWORKS: &str = "click fastapi pydantic rich_click sqlmodel typer";

pub fn is_shown(position: Position, imports_framework: bool) -> bool {
    let Some(keyword) = keyword_name(position) else {
        return position.parent().node.is_stmt_class_def()
            && DJANGO.iter().any(|name| assigns_to(position, name));
    };
    if DJANGO.contains(&keyword) {
        return true;
    }
    let outer = position.parent().parent();
    let Some(callee) = outer.node.expr_call().map(|it| last_name(&it.func)) else {
        return false;
    };
    // A route's `version` may choose which handler answers.
    let is_shown = lists(KEYWORDS, keyword)
        && (keyword != "version" || matches!(callee, "FastAPI" | "add_argument"));
    is_shown
        && (lists(PARSER_METHODS, callee)
            || (lists(DECORATORS, callee) && outer.parent().node.is_decorator())
            || (lists(CLASSES, callee) && imports_framework))
}

pub fn imports_framework(block: &[Stmt]) -> bool {
    let is_framework = |module: &str| {
        module
            .split('.')
            .next()
            .is_some_and(|it| lists(FRAMEWORKS, it))
    };
    block.iter().any(|statement| match statement {
        Stmt::Import(it) => it.names.iter().any(|it| is_framework(&it.name)),
        Stmt::ImportFrom(it) => it.level == 0 && it.module.iter().any(|it| is_framework(it)),
        _ => blocks(statement.into()).into_iter().any(imports_framework),
    })
}

fn lists(names: &str, name: &str) -> bool {
    names.split(' ').any(|it| it == name)
}
