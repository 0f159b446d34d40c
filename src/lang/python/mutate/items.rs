//! The classes and functions of a Python file.

use ruff_python_ast::AnyNodeRef;
use ruff_python_ast::token::TokenKind;
use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, TraversalSignal};
use ruff_text_size::Ranged;

use super::position::span;
use super::walk::region_inside;
use super::{Unparsable, parse};
use crate::model::{Item, Region, Source};

pub fn items(source: &Source) -> Result<Vec<Item>, Unparsable> {
    let parsed = parse::parse(source)?;
    let mut outliner = Outliner {
        file: Region::file(&source.path),
        enclosing: Vec::new(),
        items: Vec::new(),
    };
    outliner.visit_body(parsed.suite());
    Ok(outliner.items)
}

/// Goes by tokens, so `text` may be a method that is cut out of its class.
pub fn count_tests(text: &str) -> usize {
    let Some(parsed) = parse::parse_leniently(text) else {
        return 0;
    };
    let (mut count, mut is_decorator, mut is_fixture) = (0, false, false);
    for pair in parsed.tokens().windows(2) {
        match pair[0].kind() {
            TokenKind::At | TokenKind::Newline => is_decorator = pair[0].kind() == TokenKind::At,
            TokenKind::Name => is_fixture |= is_decorator && &text[pair[0].range()] == "fixture",
            TokenKind::Def => {
                let is_test =
                    !std::mem::take(&mut is_fixture) && text[pair[1].range()].starts_with("test");
                count += usize::from(is_test);
            }
            _ => {}
        }
    }
    count
}

struct Outliner {
    file: Region,
    enclosing: Vec<Region>,
    items: Vec<Item>,
}

impl SourceOrderVisitor<'_> for Outliner {
    fn enter_node(&mut self, node: AnyNodeRef) -> TraversalSignal {
        if let Some(region) = region_inside(self.enclosing.last().unwrap_or(&self.file), node) {
            self.enclosing.push(region.clone());
            let span = span(node);
            self.items.push(Item { region, span });
        }
        TraversalSignal::Traverse
    }

    fn leave_node(&mut self, node: AnyNodeRef) {
        if node.is_stmt_function_def() || node.is_stmt_class_def() {
            self.enclosing.pop();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::examples::find;
    use super::*;

    #[test]
    fn every_mutant_lies_in_the_item_of_its_name() {
        let (source, findings) = find(
            "@deco(a + b)\nclass A:\n x = 1\n class B:\n  async def f(self, y=2):\n   \
             def g():\n    class C:\n     z = 3\nif a:\n def h(): return 4\n",
        );
        let items = items(&source).unwrap();
        assert_eq!(items.len(), 6);
        for found in findings.candidates.iter().filter(|it| it.region.has_name()) {
            let holds = |it: &Item| it.region == found.region && it.span.contains(found.span);
            assert!(items.iter().any(holds), "{}", found.region);
        }
    }

    #[test]
    fn tests_are_counted_by_their_names() {
        let text =
            "def test_a(): pass\nclass T:\n async def testB(s): pass\n def helper(s): pass\n";
        assert_eq!(count_tests(text), 2);
        assert_eq!(
            count_tests("@pytest.fixture()\ndef test_db(): pass\ndef test_a(): pass"),
            1
        );
        assert_eq!(count_tests("@mark\n    def  test_a(s):\n        pass"), 1);
        assert_eq!(count_tests("SCRIPT = '''\ndef test_a(): pass\n'''"), 0);
    }
}
