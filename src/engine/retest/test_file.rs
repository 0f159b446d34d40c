//! Splits a file into its tests, its imports and the rest, so that a later version can be compared.

use std::collections::BTreeMap;

use blake3::Hasher;

use crate::engine::change::words;
use crate::lang;
use crate::model::{NodeKind, Source};
use crate::store::FileState;

/// How a line starts that only brings in a name. A new test often needs one.
const IMPORTS: &[&str] = &["from ", "import ", "use "];

/// `None` for a source without tests.
pub fn split(source: &Source, opaque: &FileState) -> Option<FileState> {
    let language = lang::of(&source.path).filter(|it| it.count_tests(&source.text) > 0)?;
    let tree = language.syntax_tree(source)?;
    let (mut tests, mut rest, mut end) = (BTreeMap::<_, Hasher>::new(), String::new(), 0);
    for (position, node) in tree.nodes.iter().enumerate() {
        let text = source.slice(node.span);
        if node.kind == NodeKind::Statement && text.is_empty() {
            // It stands for a focused test, which turns off the others.
            rest += &format!("{}\n", node.digest);
        } else if node.is_member
            && node.is_function()
            && node.span.start >= end
            && language.count_tests(text) > 0
        {
            let word = words(node.name()).max_by_key(|it| it.len())?;
            let test = tests.entry(word.to_owned()).or_default();
            test.update(tree.full_name(position).as_bytes());
            test.update(text.as_bytes());
            rest += &source.text[end..node.span.start];
            end = node.span.end;
        }
    }
    rest += &source.text[end..];
    let lines = rest.lines().filter(|line| !line.trim().is_empty());
    let is_import = |line: &&str| IMPORTS.iter().any(|it| line.trim_start().starts_with(it));
    let (imports, rest): (Vec<_>, Vec<_>) = lines.partition(is_import);
    // Each word stands by itself, so that a line may gain a name.
    let pairs = imports.iter().flat_map(|line| {
        let words = Vec::from_iter(words(line));
        let module = words.get(1).copied().unwrap_or_default();
        words
            .into_iter()
            .map(move |word| format!("{module} {word}"))
    });
    Some(FileState {
        whole: opaque.whole.clone(),
        tests: tests
            .into_iter()
            .map(|(name, it)| (name, it.finalize().into()))
            .collect(),
        imports: pairs.map(|it| blake3::hash(it.as_bytes()).into()).collect(),
        rest: blake3::hash(rest.join("\n").as_bytes()).into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn state(path: &str, text: &str) -> FileState {
        let whole: crate::store::Key = blake3::hash(text.as_bytes()).into();
        let opaque = FileState {
            rest: whole.clone(),
            whole,
            tests: BTreeMap::new(),
            imports: Default::default(),
        };
        split(&Source::from_text(path, text), &opaque).unwrap()
    }

    #[test]
    fn a_new_test_leaves_the_rest_as_it_was_unless_it_is_focused() {
        let group =
            |tests| format!("describe('sum', () => {{\n  it('adds up', () => f());\n{tests}}});\n");
        let before = state("a.test.ts", &group(""));
        let added = state(
            "a.test.ts",
            &group("  it('is never negative', () => g());\n"),
        );
        assert_eq!(Vec::from_iter(added.tests.keys()), ["adds", "negative"]);
        assert_eq!(
            (&added.rest, &added.tests["adds"]),
            (&before.rest, &before.tests["adds"])
        );
        let focused = state("a.test.ts", &group("  it.only('is new', () => g());\n"));
        assert_ne!(focused.rest, before.rest);
    }
}
