//! Splits a file into its tests, its imports and the rest, so that a later version can be compared.

use std::collections::BTreeMap;

use blake3::Hasher;

use crate::engine::change::{search_word, words};
use crate::lang;
use crate::model::{NodeKind, Source, Span};
use crate::store::FileState;

/// How a line starts that only brings in a name. A new test often needs one.
const IMPORTS: &[&str] = &["from ", "import ", "use "];

/// `None` for a source without tests.
pub fn split(source: &Source, opaque: &FileState) -> Option<FileState> {
    let language = lang::of(&source.path).filter(|it| it.count_tests(&source.text) > 0)?;
    let tree = language.syntax_tree(source)?;
    let (mut tests, mut end) = (BTreeMap::<_, Hasher>::new(), 0);
    let (mut imports, mut rest, mut focus) = (Vec::new(), Vec::new(), String::new());
    // Gives the number of lines of the rest so far.
    let mut add_other_code = |span| {
        for line in source
            .slice(span)
            .lines()
            .filter(|it| !it.trim().is_empty())
        {
            match IMPORTS.iter().any(|it| line.trim_start().starts_with(it)) {
                true => imports.push(line),
                false => rest.push(line),
            }
        }
        rest.len()
    };
    for node in &tree.nodes {
        let text = source.slice(node.span);
        if node.kind == NodeKind::Statement && text.is_empty() {
            // It stands for a focused test, which turns off the others.
            focus += &node.digest.to_string();
        } else if node.is_member
            && node.is_function()
            && node.span.start >= end
            // A test with a computed title is named after its file, but may run in another.
            && node.name() != source.path
            && language.count_tests(text) > 0
        {
            let word = search_word(node.name())?;
            let test = tests.entry(word.to_owned()).or_default();
            // Its place tells which class or group holds it, and that may be skipped.
            test.update(&add_other_code(Span::new(end, node.span.start)).to_le_bytes());
            test.update(text.as_bytes());
            end = node.span.end;
        }
    }
    add_other_code(Span::new(end, source.text.len()));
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
        rest: blake3::hash((rest.join("\n") + &focus).as_bytes()).into(),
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

    #[test]
    fn a_test_changes_with_its_group_and_a_computed_title_belongs_to_the_rest() {
        let (test, groups) = ("it('times', () => f());\n", |ran: &str, skipped: &str| {
            format!(
                "describe('a', () => {{\n{ran}}});\ndescribe.skip('a', () => {{\n{skipped}}});\n"
            )
        });
        let [ran, skipped] = [groups(test, ""), groups("", test)].map(|it| state("a.test.js", &it));
        assert_ne!(ran.tests["times"], skipped.tests["times"]);
        let computed = |body| {
            state(
                "cases.js",
                &format!("it.each(all)('$title', () => {body});"),
            )
        };
        assert_ne!(computed("f()").rest, computed("g()").rest);
    }
}
