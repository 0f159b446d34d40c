//! What must hold of the mutants of any Python source.

use std::collections::HashSet;
use std::sync::Arc;

use super::outline::Outlines;
use super::{comments, mutate, project};
use crate::model::{Mutant, Site};
use crate::settings::MutationSettings;

/// Returns the number of mutants, or `None` for bytes that are refused.
pub fn check(bytes: &[u8]) -> Option<usize> {
    let source = Arc::new(mutate::decode("m.py", bytes).ok()?);
    let findings = mutate::find_mutants(&source, &MutationSettings::default()).ok()?;
    comments::commentary(&source.text);
    let mutants = Mutant::identify(&source, findings.candidates);
    let (mut seen, outlines) = (HashSet::from([source.text.clone()]), Outlines::default());
    for mutant in &mutants {
        let after = source.edited(vec![mutant.edit()]);
        assert!(
            ruff_python_parser::parse_module(&after).is_ok(),
            "does not parse:\n{after}"
        );
        assert!(
            outlines
                .unit(mutant)
                .after
                .contains(&mutant.change.replacement)
        );
        if let Site::Expression(site) | Site::Statement(site) = mutant.change.site {
            let edit = mutant.change.span;
            assert!(
                site.contains(edit) || !site.overlaps(edit),
                "cuts its site:\n{after}"
            );
        }
        assert!(
            seen.insert(after.clone()),
            "is no change, or a twin:\n{after}"
        );
    }
    Some(mutants.len())
}

pub fn read_command(line: &str) {
    project::parse_command(line);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use crate::seeded::seeded;

    const ATOMS: &[&str] = &[
        "a", "b.c", "0", "1", "2.5", "'é'", "''", "b'x'", "True", "None", "[]",
    ];
    const EXPRESSIONS: &[&str] = &[
        "@ + $",
        "@ - $",
        "@*$",
        "@ ** $",
        "@ // $",
        "@ << $",
        "@ & $",
        "@ | $",
        "(@ < $)",
        "(@ <= $ != a)",
        "(@ is not $)",
        "(@ not in $)",
        "(@ and $)",
        "(@ or $)",
        "(not(@))",
        "-@",
        "~@",
        "(@ if $ else a)",
        "min(@, $)",
        "f(@, key=$)",
        "a[@:$]",
        "[@ for x in a if $]",
        "(lambda n=@: $)",
        "f\"{(@)}\"",
        "{@: $}",
        "(n := @)",
        "(@ # why\n + $)",
        "a.startswith(@)",
    ];
    const STATEMENTS: &[&str] = &[
        "x = @",
        "x += @",
        "a.b = @",
        "return @",
        "f(@); g($)",
        "raise E(@)",
        "assert @, 'why'",
        "yield @",
        "if @: return $",
        "while @:\n        break",
        "for x in a:\n        if @: continue\n        f($)",
        "match @:\n        case -1 | 'a' if $: pass",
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
        #![proptest_config(seeded(300))]

        #[test]
        fn every_mutant_of_generated_source_parses_and_differs(
            statement in (select(STATEMENTS), expression(), expression()).prop_map(fill),
            line_end in select(&["\n", "\r\n"][..]),
        ) {
            let text = format!("def f(a=1):\n    {statement}\n").replace('\n', line_end);
            prop_assert!(super::check(text.as_bytes()) > Some(0), "{text}");
        }
    }
}
