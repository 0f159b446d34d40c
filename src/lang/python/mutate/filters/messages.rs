//! The wording of exceptions, warnings and failed assertions.

use ruff_python_ast::{AnyNodeRef, Expr, ExprCall, Stmt};

use super::super::syntax::{assigned, dotted_name, is_text};
use super::{Position, keyword_name, last_name};

const MESSAGE_KEYWORDS: &[&str] = &["msg", "message", "detail", "reason", "description"];

pub fn is_message(position: Position) -> bool {
    let parent = position.parent();
    match parent.node {
        AnyNodeRef::StmtAssert(assert) => position.is_some(assert.msg.as_deref()),
        // It only chooses the line that the warning's text points to.
        AnyNodeRef::Arguments(_) if keyword_name(position) == Some("stacklevel") => {
            position.call().is_some_and(is_warning)
        }
        AnyNodeRef::Arguments(_) => {
            let value = match position.node {
                AnyNodeRef::Keyword(keyword) => {
                    let name = keyword.arg.as_ref().map_or("", |name| name.as_str());
                    MESSAGE_KEYWORDS.contains(&name).then_some(&keyword.value)
                }
                _ => position.expr,
            };
            value.is_some_and(|value| is_text(value) && takes_message(parent.parent(), value))
        }
        _ => is_raised_next(position),
    }
}

fn takes_message(position: Position, text: &Expr) -> bool {
    let Some(call) = position.node.expr_call() else {
        return false;
    };
    let name = last_name(&call.func);
    if is_warning(call) || names_exception(name) {
        return true;
    }
    if name == "__init__" {
        return position
            .ancestors()
            .find_map(|it| it.node.stmt_class_def())
            .is_some_and(|class| {
                names_exception(&class.name)
                    || class
                        .bases()
                        .iter()
                        .any(|it| names_exception(last_name(it)))
            });
    }
    // A single word given to a factory, as in `raise self.error("required")`, is a key.
    position.parent().node.is_stmt_raise()
        && (name.starts_with(char::is_uppercase) || position.code.text(text).contains(' '))
}

fn names_exception(name: &str) -> bool {
    name.trim_start_matches('_').starts_with(char::is_uppercase)
        && ["Error", "Exception", "Warning"]
            .iter()
            .any(|end| name.ends_with(end))
}

fn is_warning(call: &ExprCall) -> bool {
    last_name(&call.func) == "warn"
        && matches!(
            dotted_name(&call.func)[..],
            [_] | ["warnings" | "_warnings", _]
        )
}

/// `message = "..."`, directly followed by `raise Error(message)`.
fn is_raised_next(position: Position) -> bool {
    let value = match position.node {
        AnyNodeRef::StmtAssign(assign) => &assign.value,
        AnyNodeRef::StmtAugAssign(assign) => &assign.value,
        _ => return false,
    };
    let [Expr::Name(variable)] = assigned(position.node) else {
        return false;
    };
    let call = match position.neighbours().1.first() {
        Some(Stmt::Raise(raise)) => raise.exc.as_deref().and_then(Expr::as_call_expr),
        Some(Stmt::Expr(next)) => next.value.as_call_expr().filter(|it| is_warning(it)),
        _ => None,
    };
    let message = call.and_then(|call| call.arguments.args.first());
    let name = match message {
        Some(Expr::BinOp(formatted)) => last_name(&formatted.left),
        Some(message) => dotted_name(message)[0],
        None => return false,
    };
    name == variable.id && is_text(value)
}
