//! An `assert!` without a message fails with the text of its condition, which tests may expect.
//! This gives it the message that it would have without fang's code in that condition. Pure.

use super::Switch;
use crate::lang::rust::runtime::CRATE;
use crate::model::{Mutant, Source, Span};

/// The arguments that follow the condition. `inside` are the mutants whose switches it holds.
///
/// They are evaluated only once the condition has failed. Each message is a literal in an `assert!`
/// of its own, so that the panic carries a `&str`, as the original's does.
pub fn message_arguments(source: &Source, condition: Span, inside: &[(&Mutant, Switch)]) -> String {
    let fail = |code: &str| {
        let message = format!("assertion failed: {}", joined(code));
        format!("assert!(false, \"{{0}}\", {message:?});")
    };
    let of_mutant = |(mutant, Switch { site, arm }): &(&Mutant, Switch)| {
        let fail = fail(&mutant.rewrite(condition).mutated);
        format!("if {CRATE}::site({site}) == {arm} {{ {fail} }} ")
    };
    let of_mutants = String::from_iter(inside.iter().map(of_mutant));
    let of_original = fail(source.slice(condition));
    format!(", \"{{0}}\", {{ {of_mutants}{of_original} \"\" }}")
}

/// On one line, as the compiler prints code that rustfmt has laid out.
fn joined(code: &str) -> String {
    let mut line = String::new();
    for part in code.lines().map(str::trim) {
        if part.starts_with([')', ']']) {
            line.truncate(line.trim_end_matches(',').len());
        } else if !line.is_empty() && !line.ends_with(['(', '[']) && !part.starts_with('.') {
            line.push(' ');
        }
        line.push_str(part);
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_condition_of_several_lines_is_quoted_on_one() {
        let code = "a\n    .has(\n        b,\n        c,\n    )\n    && d";
        assert_eq!(joined(code), "a.has(b, c) && d");
    }
}
