//! Uses the input of a call in place of its result, where the two are of one kind.

use ruff_python_ast::token::TokenKind;
use ruff_python_ast::{AnyNodeRef, Expr, ExprCall, OperatorPrecedence};
use ruff_text_size::{Ranged, TextRange};

use super::super::syntax::{dotted_name, last_name, lists, without_await};
use super::call::hint;
use super::queries::may_feed_a_write;
use super::{Position, Proposer};

/// Names, and the case in which such a call matters.
type Calls = &'static [(&'static str, &'static str)];

/// As a function of the input, or as its method.
const TIDIES: Calls = &[
    ("abs", "the number is negative"),
    ("round", "the number needs rounding"),
    ("strip", "there is something to strip"),
    ("casefold", "the text has capitals"),
    ("copy deepcopy", "the copy or the original is changed later"),
];

const QUERY_LINKS: Calls = &[
    ("exclude filter having where", "some rows must be left out"),
    (
        "order_by sort_values",
        "the rows are stored in another order",
    ),
    ("distinct drop_duplicates", "a row would occur twice"),
    ("limit offset", "there are more rows than one page holds"),
    ("group_by", "the rows form several groups"),
    ("dropna fillna", "a value is missing"),
];

const METHODS: Calls = &[
    ("lower", "the text has capitals"),
    ("upper", "the text has small letters"),
    (
        "lstrip rstrip removeprefix removesuffix",
        "there is something to strip",
    ),
    ("replace translate", "there is something to replace"),
    (
        "absolute expanduser resolve",
        "the path is not written in full",
    ),
    ("astimezone", "the time is in another zone"),
    ("quantize", "the number needs rounding"),
];

const FUNCTIONS: Calls = &[
    (
        "escape quote quote_plus unescape unquote unquote_plus",
        "the text has special characters",
    ),
    (
        "abspath expanduser normpath realpath",
        "the path is not written in full",
    ),
];

fn case_for(name: &str, calls: Calls) -> Option<&'static str> {
    calls.iter().find(|it| lists(it.0, name)).map(|it| it.1)
}

pub fn is_query_link(method: &str) -> bool {
    case_for(method, QUERY_LINKS).is_some()
}

pub fn propose(position: Position, out: &mut Proposer) {
    let AnyNodeRef::ExprCall(call) = position.node else {
        return;
    };
    let mut arguments = call.arguments.iter_source_order();
    // As a statement, the call is dropped whole.
    if position.parent().node.is_stmt_expr() || !arguments.all(|it| position.can_remove(it.value()))
    {
        return;
    }
    _ = tidying(position, call, out)
        .or_else(|| link(position, call, out))
        .or_else(|| function(position, call, out))
        .or_else(|| rebinding(position, call, out));
}

fn tidying(position: Position, call: &ExprCall, out: &mut Proposer) -> Option<()> {
    let name = last_name(&call.func);
    let case = case_for(name, TIDIES).filter(|_| call.arguments.keywords.is_empty())?;
    if receiver(call).is_none_or(|it| last_name(it) == "copy") {
        return use_input(position, call.arguments.args.first()?, case, out);
    }
    let (dropped, _) = method_part(position, call)?;
    (call.arguments.args.is_empty() || name == "strip").then(|| {
        out.replace(dropped, "", hint(&position.excerpt(), case));
    })
}

fn link(position: Position, call: &ExprCall, out: &mut Proposer) -> Option<()> {
    let (name, object) = (last_name(&call.func), last_name(receiver(call)?));
    let case = case_for(name, QUERY_LINKS).or(case_for(name, METHODS))?;
    let is_other_call = match (name, call.arguments.args.len()) {
        ("replace", count) => count < 2,
        ("resolve" | "expanduser", count) => count > 0,
        // `call` drops each keyword.
        ("exclude" | "filter", count) => count == 0,
        _ => false,
    };
    let is_own = matches!(dotted_name(&call.func)[..], ["self" | "cls" | "super", _]);
    let is_module = out.names.is_module(object) || object == "path" && name == "expanduser";
    if is_other_call || is_own || is_module || (is_query_link(name) && may_feed_a_write(position)) {
        return None;
    }
    let (dropped, dot) = method_part(position, call)?;
    // In a chain with a link on each line, the edit stays on the line of its link.
    let start = match position
        .code
        .between(dropped.start(), dot.start())
        .contains('\\')
    {
        true => dropped.start(),
        false => dot.start(),
    };
    // A manager of Django's is no query yet.
    let new = if object == "objects" { ".all()" } else { "" };
    let link = position
        .code
        .excerpt(TextRange::new(dot.start(), dropped.end()));
    out.replace(TextRange::new(start, dropped.end()), new, hint(&link, case));
    Some(())
}

fn function(position: Position, call: &ExprCall, out: &mut Proposer) -> Option<()> {
    let name = last_name(&call.func);
    match (name, &*call.arguments.args) {
        ("min" | "max", [a, b])
            if call.func.is_name_expr() && a.is_literal_expr() != b.is_literal_expr() =>
        {
            let (input, limit) = if a.is_literal_expr() { (b, a) } else { (a, b) };
            let side = if name == "min" { "above" } else { "below" };
            let [value, limit] = [input, limit].map(|it| position.code.excerpt(it));
            use_input(
                position,
                input,
                &format!("`{value}` is {side} `{limit}`"),
                out,
            )
        }
        (_, [input, ..]) => use_input(position, input, case_for(name, FUNCTIONS)?, out),
        _ => None,
    }
}

/// `x = clean(x)` becomes `x = x`, which keeps `x` a local.
fn rebinding(position: Position, call: &ExprCall, out: &mut Proposer) -> Option<()> {
    let assign = position.parent().node.stmt_assign()?;
    let [Expr::Name(target)] = &assign.targets[..] else {
        return None;
    };
    let is_target = |it: &Expr| {
        without_await(it)
            .as_name_expr()
            .is_some_and(|it| it.id == target.id)
    };
    let takes_it =
        receiver(call).is_some_and(is_target) || call.arguments.args.iter().any(is_target);
    let name = last_name(&call.func);
    // `link` has judged the links of queries, and the rest only changes how rows are loaded.
    let is_apart = is_query_link(name)
        || lists(
            "cast filter_by options prefetch_related select_related",
            name,
        );
    (takes_it && !is_apart && position.is(&assign.value) && position.can_remove(&call.func)).then(|| {
        let (value, target) = (position.excerpt(), &target.id);
        let hint = format!(
            "Add a test in which `{value}` differs from `{target}`, and assert on a result that depends on it."
        );
        out.replace(position, target, hint);
    })
}

fn receiver(call: &ExprCall) -> Option<&Expr> {
    call.func.as_attribute_expr().map(|method| &*method.value)
}

/// All that follows the receiver, and the dot in that.
fn method_part(position: Position, call: &ExprCall) -> Option<(TextRange, TextRange)> {
    let is_plain = |it: &&Expr| !it.is_literal_expr() && call.func.start() == call.start();
    let mut tokens = position
        .code
        .tokens_from(receiver(call).filter(is_plain)?.end());
    let dot = tokens.find(|it| it.kind() == TokenKind::Dot)?;
    let last = position.code.token_before(dot.start())?;
    Some((TextRange::new(last.end(), position.end()), dot.range()))
}

fn use_input(position: Position, input: &Expr, case: &str, out: &mut Proposer) -> Option<()> {
    if input.is_starred_expr() || input.is_literal_expr() {
        return None;
    }
    let text = position.code.text(input);
    let stands_alone = input.precedence() >= OperatorPrecedence::CallAttribute
        && !input.is_generator_expr()
        && !text.contains('\n');
    let new = match stands_alone {
        true => text.to_owned(),
        false => format!("({text})"),
    };
    out.replace(position, &new, hint(&position.excerpt(), case));
    Some(())
}

#[cfg(test)]
mod tests {
    use crate::lang::python::mutate::examples::{check, check_hints};
    use crate::model::Operator::Call;

    #[test]
    fn a_call_that_tidies_or_copies_is_left_out() {
        check(Call, "x = abs(a - b) * c", &["x = (a - b) * c"]);
        check(Call, "x = round(a, b)", &["x = a"]);
        check(Call, "x = copy.deepcopy(a)", &["x = a"]);
        check(Call, "x = (a or b) \\\n .strip()", &["x = (a or b)"]);
        check(Call, "x = shutil.copy(a, b)", &[]);
        check(Call, "x = re.escape(a)", &["x = a"]);
        check(
            Call,
            "x = max(0, a - b)",
            &["x = min(0, a - b)", "x = (a - b)"],
        );
    }

    #[test]
    fn each_link_of_a_chain_is_left_out() {
        let expected = ["x = q.order_by(b)", "x = q.where(a)"];
        check(Call, "x = q.where(a).order_by(b)", &expected);
        check(Call, "x = (q\n .limit(a)\n)", &["x = (q\n \n)"]);
        check(Call, "x = q \\\n .limit(a)", &["x = q"]);
        check(Call, "x = A.objects.exclude(q)", &["x = A.objects.all()"]);
        check(Call, "x = a.replace(b, c)", &["x = a"]);
    }

    #[test]
    fn a_namesake_is_no_link() {
        for text in [
            "import numpy as np\nx = np.where(a)",
            "x = self.filter(a)",
            "x = a.resolve(b)",
        ] {
            check(Call, text, &[]);
        }
    }

    #[test]
    fn a_query_that_writes_keeps_its_conditions() {
        for text in [
            "f(delete(A).where(a))",
            "x = q.filter(a).limit(b).delete()",
            "q = q.update().where(a)",
            "def f():\n q = q.where(a)\n q.delete()",
            "f(delete(A).where(a.in_(select(b).where(c))))",
        ] {
            check(Call, text, &[]);
        }
    }

    #[test]
    fn a_rebinding_is_left_out_once() {
        check(Call, "x = clean(a, x)", &["x = x"]);
        check(Call, "x = x.strip()", &["x = x"]);
        for text in [
            "x = clean(a)",
            "x = y = clean(x)",
            "x = cast(A, x)",
            "x = f(x, y := a)",
        ] {
            check(Call, text, &[]);
        }
        let hint = "Add a test in which `f(x)` differs from `x`, and assert on a result that depends on it.";
        check_hints(Call, "x = f(x)", &[hint]);
    }
}
