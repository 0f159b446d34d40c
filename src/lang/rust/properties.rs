//! What must hold of the mutants of any Rust source.

use std::collections::HashSet;

use super::mutate::{self, Declarations};
use super::{comments, syntax};
use crate::model::{Edit, Encoding, Source};
use crate::settings::MutationSettings;

/// Returns the number of mutants, or `None` for bytes that are refused.
pub fn check(bytes: &[u8]) -> Option<usize> {
    let source = Source::decode("lib.rs", bytes, Encoding::utf8_of(bytes))?;
    let found = mutate::find(
        &source,
        &Declarations::default(),
        &MutationSettings::default(),
        false,
    )
    .ok()?;
    comments::commentary(&source.text);
    let mut seen = HashSet::from([source.text.clone()]);
    for (change, _) in &found.proposals {
        let after = source.edited(vec![Edit {
            span: change.span,
            text: change.replacement.clone(),
        }]);
        assert!(
            syntax::with_file(&after, |_| ()).is_ok(),
            "does not parse:\n{after}"
        );
        assert!(
            seen.insert(after.clone()),
            "is no change, or a twin:\n{after}"
        );
    }
    Some(found.proposals.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use crate::seeded::seeded;

    const ATOMS: &[&str] = &["a", "b.c", "0", "255u8", "2.5", "\"é\"", "true", "None"];
    const EXPRESSIONS: &[&str] = &[
        "@ + $",
        "@ - $",
        "@*$",
        "@ % $",
        "(@ << $)",
        "@ & $",
        "@ | $",
        "(@ < $)",
        "(@ >= $)",
        "(@ == $)",
        "(@ && $)",
        "(@ || $)",
        "!@",
        "-@",
        "(@..$)",
        "(@ as u8)",
        "a.min(@)",
        "(@).is_some()",
        "f(@)?",
        "(if @ { $ } else { a })",
        "(|n| @)",
        "vec![@, $]",
        "format!(\"{}\", @)",
        "(@ /* why */ + $)",
    ];
    const STATEMENTS: &[&str] = &[
        "let x = @;",
        "x += @;",
        "a.b = @;",
        "return @;",
        "f(@); g($);",
        "assert!(@, \"why\");",
        "if @ { return $; }",
        "while @ { break; }",
        "match @ { 0..=9 if $ => f(), 10 => {} _ => {} }",
    ];

    fn fill((template, first, second): (&str, String, String)) -> String {
        template.replace('@', &first).replace('$', &second)
    }

    fn expression() -> impl Strategy<Value = String> {
        let atom = select(ATOMS).prop_map(str::to_owned);
        atom.prop_recursive(3, 8, 2, |inner| {
            (select(EXPRESSIONS), inner.clone(), inner).prop_map(fill)
        })
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn every_mutant_of_generated_source_parses_and_differs(
            statement in (select(STATEMENTS), expression(), expression()).prop_map(fill),
            line_end in select(&["\n", "\r\n"][..]),
        ) {
            let text = format!("fn f(a: i32) -> i32 {{{line_end}    {statement}{line_end}    a{line_end}}}");
            prop_assert!(super::check(text.as_bytes()) > Some(0), "{text}");
        }
    }
}
