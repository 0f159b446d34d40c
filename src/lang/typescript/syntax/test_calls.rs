//! The calls that define a test or a group of tests.

use oxc_ast::AstKind;
use oxc_ast::ast::Expression;

use super::definitions::Function;
use super::node::{Node, dotted_name};
use crate::lang::words::lists;

const TESTS: &str = "fit it specify test xit xtest";
const GROUPS: &str = "context describe fdescribe suite xdescribe";

pub struct TestCall<'a> {
    pub is_group: bool,
    /// Whether it turns off the other tests of its file, as `it.only` does.
    pub is_focused: bool,
    /// Without its placeholders. Empty where it is computed.
    pub title: String,
    pub callback: Function<'a>,
}

impl<'a> Node<'a> {
    /// For a statement such as `it.each(table)("title", () => {})`.
    pub fn as_test_call(self) -> Option<TestCall<'a>> {
        let AstKind::ExpressionStatement(_) = self.kind() else {
            return None;
        };
        let node = self.children().next()?;
        let AstKind::CallExpression(call) = node.kind() else {
            return None;
        };
        let names = dotted_name(&call.callee);
        let is_group = names.iter().take(2).any(|it| lists(GROUPS, it));
        let title = match call.arguments.first()?.as_expression()? {
            Expression::StringLiteral(it) => it.value.to_string(),
            Expression::TemplateLiteral(it) => {
                Vec::from_iter(it.quasis.iter().map(|it| it.value.raw.as_str())).join(" ")
            }
            _ => String::new(),
        };
        let words = title.split(' ').filter(|it| !it.contains(['$', '%', '\\']));
        (is_group || lists(TESTS, names[0])).then_some(TestCall {
            is_group,
            is_focused: names.iter().any(|it| lists("fdescribe fit only", it)),
            title: Vec::from_iter(words).join(" "),
            callback: node.children().skip(2).find_map(Self::as_function)?,
        })
    }
}
