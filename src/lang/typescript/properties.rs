//! What must hold of the mutants of any TypeScript or JavaScript source.

use std::sync::Arc;

use super::runner::Switches;
use super::syntax::{decode, with_tree};
use super::{effects, mutate, syntax_tree};
use crate::model::{Mutant, Site};

/// Returns the number of mutants, or `None` for bytes that are refused.
pub fn check(bytes: &[u8]) -> Option<usize> {
    let source = Arc::new(decode("m.tsx", bytes).ok()?);
    let found = with_tree(&source, |tree| {
        let found = mutate::find_mutants(tree, &Default::default());
        syntax_tree::syntax_tree(tree);
        effects::effects(tree, &Vec::from_iter(&found.candidates));
        [found.candidates, found.functions].concat()
    });
    let mutants = Mutant::identify(&source, found.ok()?);
    let must_parse = |bytes: &[u8]| {
        let edited = decode("m.tsx", bytes).expect("edits keep the text UTF-8");
        let problem = with_tree(&edited, |_| ())
            .err()
            .filter(|it| !it.reason.contains("too deeply"));
        assert!(problem.is_none(), "{problem:?} in:\n{}", edited.text);
    };
    for mutant in &mutants {
        must_parse(&source.edited_bytes(vec![mutant.edit()]));
        if let Site::Expression(site) | Site::Statement(site) = mutant.change.site {
            assert!(
                site.contains(mutant.change.span),
                "an edit lies outside its site"
            );
        }
    }
    for (_, text) in Switches::of(&Vec::from_iter(&mutants)).texts("/probe.cjs") {
        must_parse(&text);
    }
    Some(mutants.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use crate::seeded::seeded;

    const ATOMS: &[&str] = &[
        "a", "b.c", "0", "1", "2.5", "'é'", "''", "true", "null", "[]", "/^a+$/gi", "this",
    ];
    const EXPRESSIONS: &[&str] = &[
        "@ + $",
        "(@)-(-($))",
        "@*$",
        "(@ % $)",
        "(@ < $)",
        "(@ !== $)",
        "(@ && $)",
        "(@ || $ || a)",
        "((@) ?? ($))",
        "!(@)",
        "(-(@))",
        "(@ ? $ : a)",
        "Math.abs(@)",
        "(@)?.b?.[$]?.()",
        "(@).filter(x => ($)).trim()",
        "[@, ...a]",
        "({ a, [@]: $ })",
        "`a${@}`",
        "(await (@))",
        "(() => ({ b: @ }))",
        "(@ as any)",
        "(<A b={@}>{($) && <B />}</A>)",
        "(@ // why\n + $)",
        "(typeof (@))",
        "(delete a?.[@])",
        "(a ??= @)",
        "new A(@)",
        "(a++ + @)",
    ];
    const STATEMENTS: &[&str] = &[
        "x = @",
        "x += @",
        "a.b = @\nf($)",
        "return @",
        "f(@); g($)",
        "throw f(@)",
        "if (@) return $\nelse f()",
        "while (@) { if ($) break }",
        "for (const x of @) { if ($) continue; f() }",
        "switch (a) { case @: f($); break\ndefault: return }",
        "try { f(@) } catch { g(); h($) } finally { a(); b() }",
        "a\nawait (@)\nb || $",
        "const { b = @ } = $",
        "class A extends B { b = 1; constructor() { super(); f(2) } }",
    ];

    fn fill((template, first, second): (&str, String, String)) -> String {
        template
            .replace("${@}", "#")
            .replace('$', "§")
            .replace('#', "${@}")
            .replace('@', &first)
            .replace('§', &second)
    }

    fn expression() -> impl Strategy<Value = String> {
        let atom = select(ATOMS).prop_map(str::to_owned);
        atom.prop_recursive(3, 8, 2, |inner| {
            (select(EXPRESSIONS), inner.clone(), inner).prop_map(fill)
        })
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn every_mutant_of_generated_source_parses_and_so_do_its_switches(
            statement in (select(STATEMENTS), expression(), expression()).prop_map(fill),
            line_end in select(&["\n", "\r\n"][..]),
        ) {
            let text = format!("async function f(a = 1) {{\n{statement}\n}}\n").replace('\n', line_end);
            prop_assert!(super::check(text.as_bytes()) > Some(0), "{text}");
        }
    }

    #[test]
    fn code_of_any_depth_is_read_or_refused() {
        for (open, close) in [
            ("(", ")"),
            ("!", ""),
            ("a+", ""),
            ("a=>", ""),
            ("{", "}"),
            ("<a>", "</a>"),
        ] {
            let text = format!("{}a{}", open.repeat(30_000), close.repeat(30_000));
            assert_eq!(super::check(text.as_bytes()), None, "{open}");
        }
    }
}
