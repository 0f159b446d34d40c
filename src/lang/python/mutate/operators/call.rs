//! Calls a function's opposite, or drops a keyword argument.

use ruff_python_ast::{AnyNodeRef, Expr, ExprCall, Keyword};
use ruff_text_size::Ranged;

use super::super::syntax::last_name;
use super::{Position, Proposer};

/// Two names, and the case that tells them apart.
type Pair = (&'static str, &'static str, &'static str);

const EXTREMES: Pair = ("min", "max", "the values differ");
const QUANTIFIERS: Pair = ("any", "all", "some items are true and others false");

const METHODS: &[Pair] = &[
    EXTREMES,
    ("startswith", "endswith", "only one end of the text matches"),
    (
        "removeprefix",
        "removesuffix",
        "only one end of the text matches",
    ),
    ("lower", "upper", "the text has letters of both cases"),
    ("islower", "isupper", "the letters are all of one case"),
    ("lstrip", "rstrip", "both ends have something to strip"),
    ("ljust", "rjust", "the text needs padding"),
    ("find", "rfind", "the text occurs twice"),
    ("partition", "rpartition", "the separator occurs twice"),
    ("floor", "ceil", "the number is not whole"),
    ("union", "intersection", "the sets differ"),
    ("issubset", "issuperset", "one set is larger"),
];

/// The first name becomes the second, but not every type with the second has the first.
const ONE_WAY_METHODS: &[Pair] = &[
    ("rindex", "index", "the text occurs twice"),
    ("appendleft", "append", "there are items already"),
    ("popleft", "pop", "there are several items"),
    ("fullmatch", "match", "only the start of the text matches"),
];

pub fn propose(position: Position, out: &mut Proposer) {
    match position.node {
        AnyNodeRef::ExprCall(call) => swap_name(position, call, out),
        AnyNodeRef::Keyword(keyword) => drop_keyword(position, keyword, out),
        _ => {}
    }
}

pub fn hint(call: &str, case: &str) -> String {
    format!("Add a test in which {case}, and assert on a result that depends on `{call}`.")
}

fn swap_name(position: Position, call: &ExprCall, out: &mut Proposer) {
    let name = last_name(&call.func);
    let forward = |&(one, other, case): &Pair| (name == one).then_some((other, case));
    let either = |pair: &Pair| forward(pair).or((name == pair.1).then_some((pair.0, pair.2)));
    let arguments = call.arguments.len();
    let (token, swap) = match &*call.func {
        Expr::Name(function) => {
            let swap = match name {
                "sorted" if arguments == 1 => Some(("list", "the items start out of order")),
                "reversed" => Some(("iter", "the order of the items matters")),
                _ => [EXTREMES, QUANTIFIERS].iter().find_map(either),
            };
            (function.range(), swap)
        }
        Expr::Attribute(method) => {
            let swap = match (last_name(&method.value), name) {
                ("re", "match") => Some(("search", "the pattern matches only later in the text")),
                ("re", "search") => Some(("match", "the pattern matches only later in the text")),
                ("np" | "numpy", "any" | "all") => either(&QUANTIFIERS),
                // Without a limit, both split alike.
                (receiver, "split" | "rsplit") if arguments == 2 && receiver != "re" => either(&(
                    "split",
                    "rsplit",
                    "there are more separators than the limit",
                )),
                _ => (METHODS.iter().find_map(either))
                    .or_else(|| ONE_WAY_METHODS.iter().find_map(forward)),
            };
            (method.attr.range(), swap)
        }
        _ => return,
    };
    if let Some((new, case)) = swap {
        out.replace(token, new, hint(&position.excerpt(), case));
    }
}

fn drop_keyword(position: Position, keyword: &Keyword, out: &mut Proposer) {
    let Some(call) = position.call() else {
        return;
    };
    // These are usually the default; where `False` is not, `constant` tries `True`.
    let is_likely_default = match &keyword.value {
        Expr::BooleanLiteral(literal) => !literal.value,
        value => value.is_none_literal_expr(),
    };
    if is_likely_default || !position.can_remove(&keyword.value) {
        return;
    }
    let (argument, callee) = (position.excerpt(), position.code.excerpt(&*call.func));
    let hint = format!("Add a test that fails unless `{argument}` is passed to `{callee}()`.");
    out.replace(position.code.with_comma(position), "", hint);
}

#[cfg(test)]
mod tests {
    use crate::lang::python::mutate::examples::{check, check_hints};
    use crate::model::Operator::Call;

    #[test]
    fn a_function_becomes_its_opposite() {
        check(Call, "max(a, b)", &["min(a, b)"]);
        check(Call, "any(a for a in b)", &["all(a for a in b)"]);
        check(Call, "a.endswith(b)", &["a.startswith(b)"]);
        check(Call, "a.split(b, c)", &["a.rsplit(b, c)"]);
        check(Call, "sorted(a)", &["list(a)"]);
    }

    #[test]
    fn swaps_that_change_nothing_or_cannot_work_are_left_out() {
        check(Call, "re.search('^a|b', c)", &["re.match('^a|b', c)"]);
        for text in [
            "re.search('^a', b)",
            "a.split(b)",
            "a.append(b)",
            "rows.all()",
            "floor(a)",
        ] {
            check(Call, text, &[]);
        }
    }

    #[test]
    fn each_keyword_argument_is_dropped_with_a_comma() {
        check(Call, "f(a, b=(c), **d)", &["f(a, **d)", "f(a, b=(c))"]);
        check(Call, "f(a=b,)", &["f()"]);
        check(Call, "f(a, # why\n b=c)", &["f(a, # why\n )"]);
    }

    #[test]
    fn likely_defaults_bindings_and_class_keywords_stay() {
        check(Call, "f(a=None, b=False, c=(d := e))", &[]);
        check(Call, "class A(metaclass=B): pass", &[]);
    }

    #[test]
    fn hints_give_the_case_that_shows_the_change() {
        let hints = [
            "Add a test in which the values differ, and assert on a result that depends on `max(a, key=b)`.",
            "Add a test that fails unless `key=b` is passed to `max()`.",
        ];
        check_hints(Call, "max(a, key=b)", &hints);
    }
}
