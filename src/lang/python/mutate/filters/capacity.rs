//! Sizes and layouts that decide only how much time or memory the code takes.

use super::{Position, keyword_name, last_name};

pub fn is_hint(position: Position) -> bool {
    if let Some(function) = position.node.stmt_function_def() {
        return function.name.as_str() == "__length_hint__";
    }
    let Some(call) = position.call() else {
        return false;
    };
    matches!(
        (last_name(&call.func), keyword_name(position)),
        ("lru_cache", None | Some("maxsize")) | ("dataclass", Some("slots"))
    )
}
