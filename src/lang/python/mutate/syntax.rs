//! Questions about syntax that operators and filters share.

pub use crate::lang::words::lists;
use ruff_python_ast::{AnyNodeRef, Expr, Operator, Stmt};

/// `a.b.c` as its parts. Calls along the way are passed over, and any other start is `""`.
pub fn dotted_name(mut expr: &Expr) -> Vec<&str> {
    let mut parts = Vec::new();
    loop {
        match expr {
            Expr::Attribute(attribute) => {
                parts.push(attribute.attr.as_str());
                expr = &attribute.value;
            }
            Expr::Call(call) => expr = &call.func,
            _ => break,
        }
    }
    parts.push(last_name(expr));
    parts.reverse();
    parts
}

/// The `c` of `a.b.c` or of `c`, and otherwise `""`.
pub fn last_name(expr: &Expr) -> &str {
    match expr {
        Expr::Name(name) => name.id.as_str(),
        Expr::Attribute(attribute) => attribute.attr.as_str(),
        _ => "",
    }
}

pub fn is_constant_name(name: &str) -> bool {
    name.len() > 1 && name.starts_with(char::is_uppercase) && !name.contains(char::is_lowercase)
}

/// The words of a name in any style, in lower case.
pub fn words_of(name: &str) -> Vec<String> {
    let snake_case = heck::ToSnakeCase::to_snake_case(name);
    snake_case.split('_').map(str::to_owned).collect()
}

pub fn without_await(expr: &Expr) -> &Expr {
    expr.as_await_expr().map_or(expr, |waited| &waited.value)
}

/// Whether the expression visibly builds a string.
pub fn is_text(expr: &Expr) -> bool {
    match expr {
        Expr::StringLiteral(_) | Expr::BytesLiteral(_) | Expr::FString(_) => true,
        Expr::BinOp(binary) => match binary.op {
            Operator::Add | Operator::Mult => is_text(&binary.right) || is_text(&binary.left),
            Operator::Mod => is_text(&binary.left),
            _ => false,
        },
        Expr::If(choice) => is_text(&choice.body) || is_text(&choice.orelse),
        Expr::Call(call) => match (&*call.func, last_name(&call.func)) {
            (Expr::Attribute(method), "format" | "join") => is_text(&method.value),
            (_, "_" | "gettext" | "gettext_lazy" | "ngettext" | "dedent") => {
                call.arguments.args.first().is_some_and(is_text)
            }
            _ => false,
        },
        _ => false,
    }
}

/// The targets of any kind of assignment.
pub fn assigned(node: AnyNodeRef<'_>) -> &[Expr] {
    match node {
        AnyNodeRef::StmtAssign(assign) => &assign.targets,
        AnyNodeRef::StmtAnnAssign(assign) => std::slice::from_ref(&assign.target),
        AnyNodeRef::StmtAugAssign(assign) => std::slice::from_ref(&assign.target),
        _ => &[],
    }
}

/// The blocks of statements directly inside a node, the main one first.
pub fn blocks(node: AnyNodeRef<'_>) -> [&[Stmt]; 3] {
    match node {
        AnyNodeRef::ModModule(it) => [&it.body, &[], &[]],
        AnyNodeRef::StmtFunctionDef(it) => [&it.body, &[], &[]],
        AnyNodeRef::StmtClassDef(it) => [&it.body, &[], &[]],
        AnyNodeRef::StmtIf(it) => [&it.body, &[], &[]],
        AnyNodeRef::StmtWith(it) => [&it.body, &[], &[]],
        AnyNodeRef::ElifElseClause(it) => [&it.body, &[], &[]],
        AnyNodeRef::ExceptHandlerExceptHandler(it) => [&it.body, &[], &[]],
        AnyNodeRef::MatchCase(it) => [&it.body, &[], &[]],
        AnyNodeRef::StmtFor(it) => [&it.body, &it.orelse, &[]],
        AnyNodeRef::StmtWhile(it) => [&it.body, &it.orelse, &[]],
        AnyNodeRef::StmtTry(it) => [&it.body, &it.orelse, &it.finalbody],
        _ => [&[], &[], &[]],
    }
}
