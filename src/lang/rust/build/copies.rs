//! Lets one build show that many edits compile, though they overlap or could hide each other's
//! errors: each group of them goes into its own copy of the function's statements. Pure.
//!
//! `fn f() -> u8 { a + 1 }` becomes `fn f() -> u8 { if .. { return { a - 1 }; } a + 1 }`.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::PlacedMutant;
use super::groups::by_kind;
use crate::model::{Edit, Operator, Source, Span};

/// False, but no lint knows that, and so none skips the copy.
const NEVER: &str = "\"-\".is_empty()";

pub struct FileWithCopies<'s> {
    pub source: &'s Arc<Source>,
    insertions: Vec<Edit>,
    /// Each copy's place in the new text, with the edits that it holds.
    pub copies: Vec<(Span, Vec<&'s PlacedMutant>)>,
}

impl PlacedMutant {
    /// The statements to copy. What a replaced body declares would still be there beside a copy.
    pub(super) fn body_to_copy(&self) -> Option<Span> {
        let is_body =
            self.mutant.change.operator == Operator::Body || self.mutant.checks_function();
        self.placement.body.filter(|_| !is_body)
    }
}

/// Of those subjects that have a body to copy.
pub fn with_copies<'s>(subjects: &[&'s PlacedMutant]) -> Vec<FileWithCopies<'s>> {
    let mut by_file = BTreeMap::<_, (_, BTreeMap<Span, Vec<_>>)>::new();
    for (subject, body) in subjects
        .iter()
        .filter_map(|&it| Some((it, it.body_to_copy()?)))
    {
        let file = by_file.entry(subject.mutant.path());
        let (_, by_body) = file.or_insert((&subject.mutant.source, BTreeMap::new()));
        by_body.entry(body).or_default().push(subject);
    }
    let file = |(source, by_body)| FileWithCopies::new(source, by_body);
    by_file.into_values().map(file).collect()
}

impl<'s> FileWithCopies<'s> {
    fn new(source: &'s Arc<Source>, by_body: BTreeMap<Span, Vec<&'s PlacedMutant>>) -> Self {
        let (mut insertions, mut copies, mut inserted) = (Vec::new(), Vec::new(), 0);
        for (body, subjects) in by_body {
            let mut text = String::new();
            for group in by_kind(&subjects) {
                let within = |it: &&PlacedMutant| {
                    let Edit { span, text } = it.mutant.edit();
                    let span = Span::new(span.start - body.start, span.end - body.start);
                    Edit { span, text }
                };
                let edited = Edit::apply(source.slice(body), group.iter().map(within).collect());
                let copy = format!("if {NEVER} {{ return {{ {edited} }}; }} ");
                let start = body.start + inserted + text.len();
                copies.push((Span::new(start, start + copy.len()), group));
                text += &copy;
            }
            inserted += text.len();
            let span = Span::new(body.start, body.start);
            insertions.push(Edit { span, text });
        }
        Self {
            source,
            insertions,
            copies,
        }
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.source.edited_bytes(self.insertions.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_of_one_kind_share_a_copy_and_each_copy_knows_its_place() {
        let text = "fn f(a: u8) -> ! { g(a + b, a * b) } fn h() -> ! { fn i() -> ! { g(1) } g(2) }";
        let (_, subjects) = PlacedMutant::examples(text);
        let [file] = &with_copies(&Vec::from_iter(&subjects))[..] else {
            panic!("the edits are in one file");
        };
        let text = String::from_utf8(file.bytes()).unwrap();
        let copies = file.copies.iter().map(|(at, _)| &text[at.start..at.end]);
        let expected = ["g(a - b, a / b)", "fn i() -> ! { g(1) } g(3)", "g(2)"];
        let expected = expected.map(|it| format!("if {NEVER} {{ return {{ {it} }}; }} "));
        assert_eq!(Vec::from_iter(copies), expected);
    }
}
