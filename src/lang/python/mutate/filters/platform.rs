//! Checks of the interpreter's version and of the operating system, which one run sees from one side only.

use std::env::consts::OS;

use ruff_python_ast::{AnyNodeRef, BoolOp, CmpOp, Expr, UnaryOp};
use ruff_text_size::Ranged;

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

/// A branch that this operating system never takes.
pub fn is_for_another(position: Position) -> bool {
    match position.parent().node {
        AnyNodeRef::ExprIf(choice) if !position.is(&choice.test) => {
            holds_here(&choice.test) == Some(position.is(&choice.orelse))
        }
        AnyNodeRef::StmtIf(branch) if position.node.is_elif_else_clause() => {
            let clauses = branch.elif_else_clauses.iter();
            let earlier = clauses.take_while(|it| it.start() < position.start());
            let tests = earlier.filter_map(|it| it.test.as_ref());
            (tests.chain([&*branch.test])).any(|it| holds_here(it) == Some(true))
        }
        AnyNodeRef::StmtIf(branch) if position.node.is_statement() => {
            holds_here(&branch.test) == Some(false)
        }
        AnyNodeRef::ElifElseClause(clause) if position.node.is_statement() => {
            clause.test.as_ref().and_then(holds_here) == Some(false)
        }
        _ => false,
    }
}

/// `None` unless the operating system alone decides.
fn holds_here(test: &Expr) -> Option<bool> {
    match test {
        Expr::UnaryOp(it) if it.op == UnaryOp::Not => holds_here(&it.operand).map(|it| !it),
        Expr::BoolOp(it) => {
            let (decisive, values) = (it.op == BoolOp::Or, it.values.iter().map(holds_here));
            let values = Vec::from_iter(values);
            match values.contains(&Some(decisive)) {
                true => Some(decisive),
                false => (!values.contains(&None)).then_some(!decisive),
            }
        }
        Expr::Compare(it) => {
            let (ours, [op], [other]) = (name_here(&it.left)?, &*it.ops, &*it.comparators) else {
                return None;
            };
            let is_listed = texts(other)?.contains(&ours);
            match (op, other.is_string_literal_expr()) {
                (CmpOp::Eq, true) | (CmpOp::In, false) => Some(is_listed),
                (CmpOp::NotEq, true) | (CmpOp::NotIn, false) => Some(!is_listed),
                _ => None,
            }
        }
        Expr::Call(call) => {
            let method = call.func.as_attribute_expr()?;
            let (ours, [starts]) = (name_here(&method.value)?, &*call.arguments.args) else {
                return None;
            };
            let matches = texts(starts)?.iter().any(|it| ours.starts_with(it));
            (method.attr.as_str() == "startswith").then_some(matches)
        }
        _ => None,
    }
}

/// The value of `sys.platform` and its relatives on this system.
fn name_here(expr: &Expr) -> Option<&'static str> {
    let [platform, name, system] = match OS {
        "linux" => ["linux", "posix", "Linux"],
        "macos" => ["darwin", "posix", "Darwin"],
        "windows" => ["win32", "nt", "Windows"],
        _ => return None,
    };
    match dotted_name(expr)[..] {
        ["sys", "platform"] => Some(platform),
        ["os", "name"] => Some(name),
        ["platform", "system"] => Some(system),
        _ => None,
    }
}

/// A string, or a collection of them.
fn texts(expr: &Expr) -> Option<Vec<&str>> {
    let items = match expr {
        Expr::Tuple(it) => &it.elts[..],
        Expr::List(it) => &it.elts[..],
        Expr::Set(it) => &it.elts[..],
        _ => std::slice::from_ref(expr),
    };
    let texts = items.iter().map(Expr::as_string_literal_expr);
    texts.map(|it| Some(it?.value.to_str())).collect()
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
