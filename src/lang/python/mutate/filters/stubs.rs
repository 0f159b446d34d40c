//! Methods that only declare what another class has to implement.

use super::super::functions::is_stub;
use super::{Position, last_name};

pub fn is_declaration(position: Position) -> bool {
    let Some(function) = position.node.stmt_function_def() else {
        return false;
    };
    let mut decorators = function.decorator_list.iter();
    let is_abstract = decorators.any(|it| last_name(&it.expression).starts_with("abstract"));
    let in_protocol = position
        .parent()
        .node
        .stmt_class_def()
        .is_some_and(|class| {
            let mut bases = class.bases().iter();
            bases.any(|it| {
                last_name(it.as_subscript_expr().map_or(it, |it| &it.value)) == "Protocol"
            })
        });
    (is_abstract || in_protocol) && function.body.iter().all(is_stub)
}
