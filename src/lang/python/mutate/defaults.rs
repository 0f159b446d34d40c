//! The defaults of a file's own functions.

use std::collections::{HashMap, HashSet};

use ruff_python_ast::comparable::ComparableExpr;
use ruff_python_ast::token::TokenKind;
use ruff_python_ast::{ModModule, Parameters, Stmt};
use ruff_text_size::TextSize;

use super::code::Code;
use super::position::Position;

/// The undecorated top-level functions whose name can mean nothing else in the file.
pub struct Defaults<'a>(HashMap<&'a str, &'a Parameters>);

impl<'a> Defaults<'a> {
    pub fn of(module: &'a ModModule, code: Code<'a>) -> Self {
        let functions = module.body.iter().filter_map(Stmt::as_function_def_stmt);
        let plain = functions.filter(|it| it.decorator_list.is_empty());
        let mut known = HashMap::from_iter(plain.map(|it| (it.name.as_str(), &*it.parameters)));
        // A name that is defined once and otherwise only called is never bound again.
        let mut defined = HashSet::new();
        let tokens = Vec::from_iter(code.tokens_from(TextSize::default()));
        for pair in tokens.windows(2) {
            let name = code.text(pair[1]);
            let is_bound_again = match pair[0].kind() {
                TokenKind::Import if name == "*" => return Self(HashMap::new()),
                TokenKind::Def | TokenKind::Class => !defined.insert(name),
                _ => !code.is_called(pair[1]),
            };
            if is_bound_again {
                known.remove(name);
            }
        }
        Self(known)
    }

    /// Whether this is a keyword argument with the literal that its parameter has as its default.
    pub fn are_repeated_by(&self, position: Position) -> bool {
        let repeats = || {
            let keyword = position.node.keyword()?;
            let callee = position
                .parent()
                .parent()
                .node
                .expr_call()?
                .func
                .as_name_expr()?;
            let parameters = self.0.get(callee.id.as_str())?;
            let name = keyword.arg.as_ref()?.as_str();
            let mut named = parameters.args.iter().chain(&parameters.kwonlyargs);
            let default = named.find(|it| it.name().as_str() == name)?.default()?;
            Some(
                default.is_literal_expr()
                    && ComparableExpr::from(default) == ComparableExpr::from(&keyword.value),
            )
        };
        repeats().unwrap_or(false)
    }
}

#[cfg(test)]
mod tests {
    use super::super::examples::find;
    use crate::model::Operator;

    fn drops_keyword(text: &str) -> bool {
        let (_, findings) = find(text);
        findings
            .candidates
            .iter()
            .any(|it| it.operator == Operator::Call)
    }

    #[test]
    fn a_keyword_is_not_dropped_if_it_provably_repeats_its_default() {
        assert!(!drops_keyword("def f(a, *, b='x'): ...\nf(1, b=\"x\")"));
        for text in [
            "def f(a=1): ...\nf(a=True)",
            "def f(a=[]): ...\nf(a=[])",
            "def f(a=1, /, **b): ...\nf(a=1)",
            "@d\ndef f(a=1): ...\nf(a=1)",
            "def f(a=1): ...\ndef g(f): f(a=1)",
            "def f(a=1): ...\nif b:\n def f(a=2): ...\nf(a=1)",
            "def f(a=1): ...\nfrom b import *\nf(a=1)",
            "def f(a=1): ...\nb.f(a=1)",
            "def f(a=1): ...\ndef g(): f(a=1)\nfrom b import c, f",
        ] {
            assert!(drops_keyword(text), "{text}");
        }
    }
}
