//! Edits that a function's definition makes equal to the original.

use ruff_python_ast::{CmpOp, Expr, ExprCall, Keyword};
use ruff_text_size::Ranged;

use super::super::syntax::{dotted_name, last_name};
use super::constant_hint::compared_with;
use super::{Defaults, Position, Proposal};
use crate::model::Operator;

/// A function, its keyword, and the default as it is written. A leading dot marks a method.
const DEFAULTS: &[(&str, &str, &str)] = &[
    ("enumerate", "start", "0"),
    ("sum", "start", "0"),
    ("int", "base", "10"),
    ("open", "mode", "r"),
    ("print", "sep", " "),
    ("print", "end", "\n"),
    ("dataclass", "eq", "True"),
    ("dataclass", "init", "True"),
    ("dataclass", "repr", "True"),
    ("field", "compare", "True"),
    ("field", "init", "True"),
    ("field", "repr", "True"),
    (".decode", "encoding", "utf-8"),
    (".decode", "errors", "strict"),
    (".encode", "encoding", "utf-8"),
    (".encode", "errors", "strict"),
];

pub fn changes_nothing(position: Position, proposal: &Proposal, own: &Defaults) -> bool {
    match (proposal.operator, position.node.keyword()) {
        (Operator::Call, Some(keyword)) => {
            is_standard_default(position, keyword) || own.are_repeated_by(position)
        }
        (Operator::Call, None) => {
            let is_renamed = |it: &&ExprCall| it.func.range().contains_range(proposal.range);
            position
                .node
                .expr_call()
                .filter(is_renamed)
                .is_some_and(|it| is_anchored(it) || only_asks_if_found(position, it))
        }
        (Operator::Constant, None) => is_unused_split_limit(position) || is_unused_count(position),
        _ => false,
    }
}

/// Whether the pattern can match only at the start, where searching and matching agree.
fn is_anchored(call: &ExprCall) -> bool {
    let pattern = call
        .arguments
        .args
        .first()
        .and_then(Expr::as_string_literal_expr);
    let pattern = pattern.map_or("", |it| it.value.to_str());
    matches!(dotted_name(&call.func)[..], ["re", "match" | "search"])
        && call.arguments.len() == 2
        && pattern.starts_with('^')
        && !pattern.contains('|')
}

/// `find` and `rfind` give -1 for the same texts, and otherwise at least 0.
fn only_asks_if_found(position: Position, call: &ExprCall) -> bool {
    // In a chain, the position may be compared with a second value.
    let is_alone = (position.parent().node.expr_compare()).is_some_and(|it| it.ops.len() == 1);
    matches!(last_name(&call.func), "find" | "rfind")
        && is_alone
        && compared_with(position).is_some_and(|(limit, op)| {
            matches!(
                (position.code.text(limit), op),
                ("-1", CmpOp::Eq | CmpOp::NotEq | CmpOp::Lt | CmpOp::GtE)
                    | ("0", CmpOp::Gt | CmpOp::LtE)
            )
        })
}

fn is_standard_default(position: Position, keyword: &Keyword) -> bool {
    let call = position.parent().parent().node.expr_call();
    let (Some(call), Some(name)) = (call, &keyword.arg) else {
        return false;
    };
    let is_callee = |function: &str| match function.strip_prefix('.') {
        Some(method) => call.func.is_attribute_expr() && last_name(&call.func) == method,
        None => matches!(dotted_name(&call.func)[..], [it] | ["dataclasses", it] if it == function),
    };
    let has_value = |default: &str| match &keyword.value {
        Expr::StringLiteral(text) => text.value == *default,
        value => value.is_literal_expr() && position.code.text(value) == default,
    };
    (DEFAULTS.iter()).any(|it| name.as_str() == it.1 && is_callee(it.0) && has_value(it.2))
}

/// The first of the most common items is the same however many are asked for.
fn is_unused_count(position: Position) -> bool {
    let item = position.parent().parent().parent().node.expr_subscript();
    position.code.text(position) == "1"
        && (position.call()).is_some_and(|it| last_name(&it.func) == "most_common")
        && item.is_some_and(|it| position.code.text(&*it.slice) == "0")
}

/// A higher limit gives `a.split(b, 1)[0]` and `a.rsplit(b, 1)[-1]` the same piece.
fn is_unused_split_limit(position: Position) -> bool {
    let Some(limit) = position.node.expr_number_literal() else {
        return false;
    };
    let mut outer = position
        .ancestors()
        .filter(|it| !it.node.is_keyword() && !it.node.is_arguments());
    let call = outer.next().and_then(|it| it.node.expr_call());
    let item = outer.next().and_then(|it| it.node.expr_subscript());
    let (Some(call), Some(item)) = (call, item) else {
        return false;
    };
    let piece = (last_name(&call.func), position.code.text(&*item.slice));
    matches!(piece, ("split", "0") | ("rsplit", "-1"))
        && limit.value.as_int().is_some_and(|it| *it != 0)
        && position.is_some(split_limit(call))
}

fn split_limit(call: &ExprCall) -> Option<&Expr> {
    let method = call.func.as_attribute_expr()?;
    let separator = call.arguments.args.first();
    // The second argument of `np.split` or `torch.split` is a size, and the first is no literal.
    let splits_text = separator.is_some_and(|it| {
        it.is_string_literal_expr() || it.is_bytes_literal_expr() || it.is_none_literal_expr()
    });
    let by_position = call
        .arguments
        .args
        .get(1)
        .filter(|_| splits_text && last_name(&method.value) != "re");
    let by_name = call.arguments.find_keyword("maxsplit").map(|it| &it.value);
    by_name.or(by_position)
}

#[cfg(test)]
mod tests {
    use crate::lang::python::mutate::examples::check;
    use crate::model::Operator::{Call, Constant};

    #[test]
    fn a_keyword_that_repeats_its_default_is_not_dropped() {
        for text in [
            "enumerate(a, start=0)",
            "a.encode(encoding='utf-8')",
            "dataclasses.field(repr=True)",
        ] {
            check(Call, text, &[]);
        }
        check(Call, "enumerate(a, start=1)", &["enumerate(a)"]);
        check(Call, "rows.sum(start=0)", &["rows.sum()"]);
        check(Call, "open(a, encoding='utf-8')", &["open(a)"]);
    }

    #[test]
    fn a_search_keeps_its_direction_where_only_its_success_counts() {
        for test in ["< 0", ">= 0", "== -1", "!= -1", "> -1", "<= -1"] {
            check(Call, &format!("a.find(b) {test}"), &[]);
        }
        check(Call, "0 <= a.rfind(b, c)", &[]);
        for text in [
            "a.find(b) > 0",
            "a.find(b) == 0",
            "0 < a.find(b)",
            "0 <= a.find(b) < c",
        ] {
            check(Call, text, &[&text.replace("find", "rfind")]);
        }
    }

    #[test]
    fn a_count_stays_where_only_the_first_item_is_used() {
        check(Constant, "a.most_common(1)[0]", &["a.most_common(1)[1]"]);
        check(Constant, "a.most_common(1)[b]", &["a.most_common(2)[b]"]);
    }

    #[test]
    fn a_split_limit_stays_where_the_piece_does_not_depend_on_it() {
        check(Constant, "a.split(None, 1)[0]", &["a.split(None, 1)[1]"]);
        check(
            Constant,
            "a.rsplit(b, maxsplit=1)[-1]",
            &["a.rsplit(b, maxsplit=1)[-2]"],
        );
        check(Constant, "a.split(None, 1)[b]", &["a.split(None, 2)[b]"]);
        check(
            Constant,
            "a.rsplit(None, 1)[0]",
            &["a.rsplit(None, 2)[0]", "a.rsplit(None, 1)[1]"],
        );
        check(
            Constant,
            "a.split(None, 0)[0]",
            &["a.split(None, 1)[0]", "a.split(None, 0)[1]"],
        );
        check(
            Constant,
            "np.split(a, 2)[0]",
            &["np.split(a, 3)[0]", "np.split(a, 2)[1]"],
        );
    }
}
