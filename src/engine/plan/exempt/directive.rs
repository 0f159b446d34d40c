//! The grammar of comments that tell fang to ignore code, the same in every language.

use clap::ValueEnum;

use crate::model::Operator;

/// Each with the operators that make such edits.
const STRYKER_MUTATORS: [(&str, &[Operator]); 17] = {
    use Operator::*;
    [
        ("ArithmeticOperator", &[Arithmetic]),
        ("ArrayDeclaration", &[Constant]),
        ("ArrowFunction", &[Body]),
        ("AssignmentOperator", &[Arithmetic, Boolean]),
        ("BlockStatement", &[Body, Statement, Return]),
        ("BooleanLiteral", &[Boolean, Constant]),
        ("CallExpression", &[Statement]),
        ("ConditionalExpression", &[Boolean, Conditional]),
        ("EqualityOperator", &[Comparison]),
        ("LogicalOperator", &[Boolean]),
        ("MethodExpression", &[Call]),
        ("ObjectLiteral", &[Constant]),
        ("OptionalChaining", &[Conditional]),
        ("Regex", &[Constant]),
        ("StringLiteral", &[Constant]),
        ("UnaryOperator", &[Arithmetic]),
        ("UpdateOperator", &[Arithmetic, Statement]),
    ]
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Directive {
    pub extent: Extent,
    /// Empty for all of them.
    pub operators: Vec<Operator>,
    pub reason: String,
    /// `pragma: no mutate` or `pragma: no cover`, which other tools read too.
    pub is_pragma: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Line,
    Block,
    /// The block beside the comment and none below it, as coverage.py reads `pragma: no cover`.
    Clause,
    Start,
    End,
    /// Until the next `Restore`, or else to the end of the file.
    Disable,
    /// Ends each `Disable` that has one of its operators.
    Restore,
}

/// Whether a file is worth reading for directives.
pub fn may_occur_in(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    ["pragma", "fang", "stryker"]
        .iter()
        .any(|it| text.contains(it))
}

/// `None` for an ordinary comment, and what is wrong for a mistyped directive.
pub fn parse(comment: &str) -> Option<Result<Directive, String>> {
    let comment = comment.trim_end().trim_end_matches("*/");
    // A line has one comment, so tools' directives follow one another in it.
    let marks = comment.match_indices(['#', '/']).map(|(offset, _)| offset);
    let is_documentation = comment.starts_with("///") || comment.starts_with("//!");
    let starts = marks.filter(|&offset| {
        offset == 0 || (!is_documentation && comment[..offset].ends_with([' ', '\t']))
    });
    let mut parts = starts.map(|offset| {
        comment[offset..]
            .trim_start_matches(['#', '/', '*', '!'])
            .trim()
    });
    let marked = (parts.clone())
        .find_map(|part| own(part).or_else(|| pragma(part)).or_else(|| stryker(part)));
    marked.or_else(|| parts.find_map(no_cover).map(Ok))
}

fn own(text: &str) -> Option<Result<Directive, String>> {
    let (_, rest) = text
        .split_at_checked(4)
        .filter(|(name, _)| name.eq_ignore_ascii_case("fang"))?;
    let rest = rest.trim_start();
    let Some(rest) = rest.strip_prefix(':').map(str::trim_start) else {
        let is_meant = first_word(rest.trim_start_matches(['-', '_'])).0 == "ignore"
            || rest.starts_with("ignore-");
        return is_meant.then(|| Err("write `fang: ignore`, with a colon".to_owned()));
    };
    let (verb, rest) = first_word(rest);
    let extent = match verb {
        "ignore" => Extent::Line,
        "ignore-block" => Extent::Block,
        "ignore-start" => Extent::Start,
        "ignore-end" => Extent::End,
        _ => {
            return Some(Err(format!(
                "`{verb}` is none of ignore, ignore-block, ignore-start and ignore-end"
            )));
        }
    };
    if extent == Extent::Line
        && let word @ ("block" | "start" | "end") = rest.trim()
    {
        return Some(Err(format!("write `ignore-{word}`, with a hyphen")));
    }
    Some(operators(rest).map(|(operators, rest)| Directive {
        extent,
        operators,
        reason: reason(rest, &format!("fang: {verb}")),
        is_pragma: false,
    }))
}

fn pragma(text: &str) -> Option<Result<Directive, String>> {
    let (_, rest) = text.strip_prefix("pragma:")?.split_once("no mutate")?;
    let (extent, rest) = match first_word(rest.trim_start_matches([':', ' '])) {
        ("block", rest) => (Extent::Block, rest),
        ("start", rest) => (Extent::Start, rest),
        ("end", rest) => (Extent::End, rest),
        _ => (Extent::Line, rest),
    };
    Some(Ok(Directive {
        extent,
        operators: Vec::new(),
        reason: reason(rest, "pragma: no mutate"),
        is_pragma: true,
    }))
}

/// `Stryker disable [next-line] MUTATORS[: REASON]` and `Stryker restore MUTATORS`.
fn stryker(text: &str) -> Option<Result<Directive, String>> {
    let (extent, rest) = match first_word(text.strip_prefix("Stryker ")?) {
        ("disable", rest) => match rest.trim_start().strip_prefix("next-line") {
            Some(rest) => (Extent::Line, rest),
            None => (Extent::Disable, rest),
        },
        ("restore", rest) => (Extent::Restore, rest),
        _ => return None,
    };
    let (names, rest) = rest.split_once(':').unwrap_or((rest, ""));
    let names = Vec::from_iter(names.split(',').map(str::trim));
    let of_mutator = |name: &&str| {
        let known = STRYKER_MUTATORS
            .iter()
            .find(|it| it.0.eq_ignore_ascii_case(name));
        known
            .map(|it| it.1)
            .ok_or(format!("`{name}` is none of Stryker's mutators"))
    };
    let operators = match names.iter().any(|it| it.eq_ignore_ascii_case("all")) {
        true => Ok(Vec::new()),
        false => names.iter().map(of_mutator).collect::<Result<Vec<_>, _>>(),
    };
    Some(operators.map(|it| Directive {
        extent,
        operators: it.concat(),
        reason: reason(rest, "Stryker disable"),
        is_pragma: false,
    }))
}

fn no_cover(text: &str) -> Option<Directive> {
    let letters = text.replace([' ', '\t', ':'], "").to_ascii_lowercase();
    letters.starts_with("pragmanocover").then(|| Directive {
        extent: Extent::Clause,
        operators: Vec::new(),
        reason: "marked `pragma: no cover`".to_owned(),
        is_pragma: true,
    })
}

fn first_word(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| !c.is_alphanumeric() && c != '-' && c != '_');
    text.split_at(end.unwrap_or(text.len()))
}

/// The list of operators that `text` starts with, and the rest.
fn operators(text: &str) -> Result<(Vec<Operator>, &str), String> {
    let list = |names: &str| {
        names
            .split(',')
            .map(operator)
            .collect::<Result<Vec<_>, _>>()
    };
    let bracketed = (text.trim_start().strip_prefix('[').map(|rest| (rest, ']')))
        .or(text.strip_prefix('(').map(|rest| (rest, ')')));
    if let Some((rest, closer)) = bracketed {
        let (names, rest) = rest
            .split_once(closer)
            .ok_or(format!("the list of operators lacks its `{closer}`"))?;
        return Ok((list(names)?, rest));
    }
    // Read as a reason, a bare list would ignore every operator.
    let (names, rest) = text.split_once(" -").unwrap_or((text, ""));
    let names = names.trim_matches([' ', '=', '(', ')']);
    match list(names) {
        Ok(operators) => Ok((operators, rest)),
        Err(error) if text.starts_with('=') || is_near_an_operator(names) => Err(error),
        Err(_) => Ok((Vec::new(), text)),
    }
}

fn is_near_an_operator(names: &str) -> bool {
    let mut names = names.split(',').map(str::trim);
    let is_near = |name: &str| {
        let mut known = Operator::value_variants().iter();
        known.any(|known| strsim::damerau_levenshtein(name, known.name()) <= 1)
    };
    names.clone().all(|name| !name.contains(' ')) && names.any(is_near)
}

fn operator(name: &str) -> Result<Operator, String> {
    Operator::from_str(name.trim(), true).map_err(|_| {
        let known = Vec::from_iter(Operator::value_variants().iter().map(|known| known.name()));
        format!(
            "`{}` is none of the operators {}",
            name.trim(),
            known.join(", ")
        )
    })
}

fn reason(text: &str, directive: &str) -> String {
    match text
        .trim_start_matches([' ', '\t', '-', ':', ',', '—', '#'])
        .trim_end()
    {
        "" => format!("marked `{directive}`, without a reason"),
        reason => reason.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(comment: &str, expected: &str) {
        let found = match parse(comment) {
            None => "prose".to_owned(),
            Some(Err(mistake)) => mistake,
            Some(Ok(it)) => format!("{:?} {:?} {}", it.extent, it.operators, it.reason),
        };
        assert!(found.starts_with(expected), "{found}");
    }

    #[test]
    fn a_directive_has_an_extent_operators_and_a_reason() {
        check("# fang: ignore", "Line [] marked `fang: ignore`");
        check("//fang:ignore-block -- see #12\r", "Block [] see #12");
        check(
            "/* fang: ignore[call, return] cached */",
            "Line [Call, Return] cached",
        );
        check(
            "# fang: ignore constant -- tuning",
            "Line [Constant] tuning",
        );
        check(
            "# fang: ignore constant is tuned",
            "Line [] constant is tuned",
        );
        check("# noqa: E501  # fang: ignore (slow)", "Line [] (slow)");
        check(
            "# pragma: no cover, no mutate",
            "Line [] marked `pragma: no mutate`",
        );
        check("# pragma: no mutate block", "Block");
    }

    #[test]
    fn a_mistake_is_named() {
        check("# fang: ignroe", "`ignroe` is none of ignore");
        check("# fang ignore", "write `fang: ignore`");
        check("# fang: ignore block", "write `ignore-block`");
        check(
            "# fang: ignore[compare]",
            "`compare` is none of the operators",
        );
        check("# fang: ignore comparsion", "`comparsion` is none");
        check("# fang: ignore[call", "the list of operators lacks");
    }

    #[test]
    fn talk_of_fang_is_no_directive() {
        for comment in [
            "# fang ignores this",
            "# write `# fang: ignore`",
            "/// f(); // fang: ignore",
            "# éé€",
        ] {
            check(comment, "prose");
        }
    }
}
