//! Keeps edits from widening a query that may choose the rows to change. A test's database may hold
//! rows that are not the test's own.

use super::super::syntax::lists;
use super::Position;
use crate::model::separates_words;

pub fn mentions_a_write(code: &str) -> bool {
    let code = code.to_ascii_lowercase();
    let mut words = code.split(separates_words);
    words.any(|it| {
        lists(
            "adelete aupdate bulk_update delete insert truncate update",
            it,
        )
    })
}

/// Whether the function around this place, or else its statement, mentions one.
pub fn may_feed_a_write(position: Position) -> bool {
    let function = position
        .ancestors()
        .find(|it| it.node.is_stmt_function_def());
    let scope = function.or_else(|| position.ancestors().find(|it| it.node.is_statement()));
    scope.is_some_and(|it| mentions_a_write(position.code.text(it)))
}
