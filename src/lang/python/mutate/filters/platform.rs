//! Checks of the interpreter's version and of the operating system, which one run sees from one side only.

use ruff_python_ast::{Expr, UnaryOp};

use super::{Position, dotted_name};

pub fn is_check(position: Position) -> bool {
    position.expr.is_some_and(only_checks)
}

pub fn only_checks(expr: &Expr) -> bool {
    match expr {
        Expr::BoolOp(it) => it.values.iter().all(only_checks),
        Expr::UnaryOp(it) => it.op == UnaryOp::Not && only_checks(&it.operand),
        Expr::Compare(it) => {
            let mut operands = std::iter::once(&*it.left).chain(&it.comparators);
            operands.clone().any(is_platform)
                && operands.all(|it| is_platform(it) || is_literal(it))
        }
        Expr::Call(call) => call.func.as_attribute_expr().is_some_and(|method| {
            method.attr.as_str() == "startswith"
                && is_platform(&method.value)
                && call.arguments.args.iter().all(is_literal)
        }),
        _ => false,
    }
}

fn is_platform(expr: &Expr) -> bool {
    let whole = expr.as_subscript_expr().map_or(expr, |it| &it.value);
    matches!(
        dotted_name(whole)[..],
        [
            "sys",
            "version_info" | "hexversion" | "platform" | "implementation",
            ..
        ] | ["os", "name"]
            | ["platform", "system" | "python_implementation", ..]
    )
}

fn is_literal(expr: &Expr) -> bool {
    match expr {
        Expr::Tuple(it) => it.iter().all(is_literal),
        Expr::List(it) => it.iter().all(is_literal),
        Expr::Set(it) => it.iter().all(is_literal),
        _ => expr.is_literal_expr(),
    }
}
