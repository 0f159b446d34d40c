//! Which mutants a file's directives cover.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use super::directive::{self, Directive, Extent};
use crate::lang::Language;
use crate::model::{Filter, Mutant, Source, Span};
use crate::settings::MutationSettings;

#[derive(Default)]
pub struct Directives {
    pub rules: Vec<Rule>,
    /// The line of each directive that cannot be followed, and why.
    pub mistakes: Vec<(u32, String)>,
}

pub struct Rule {
    /// Where the comment is.
    pub line: u32,
    pub directive: Directive,
    pub lines: RangeInclusive<u32>,
}

impl Rule {
    fn until((line, directive): (u32, Directive), last: u32) -> Self {
        Self {
            line,
            directive,
            lines: line..=last,
        }
    }
}

/// A file's mutants, in order of position, with an index of their last lines.
pub struct MutantsByLine<'a> {
    mutants: &'a [Mutant],
    /// Only those of several lines.
    by_last_line: HashMap<u32, Vec<&'a Mutant>>,
}

impl<'a> MutantsByLine<'a> {
    pub fn new(mutants: &'a [Mutant]) -> Self {
        let mut by_last_line = HashMap::<_, Vec<_>>::new();
        for mutant in mutants {
            let (first, last) = mutant.lines().into_inner();
            if first < last {
                by_last_line.entry(last).or_default().push(mutant);
            }
        }
        Self {
            mutants,
            by_last_line,
        }
    }

    pub fn covered_by(&self, rule: &Rule) -> impl Iterator<Item = &'a Mutant> {
        let first = (self.mutants).partition_point(|it| it.lines().start() < rule.lines.start());
        let later = self.mutants[first..].iter();
        let within = later.take_while(|it| rule.lines.contains(it.lines().start()));
        // A comment cannot always stand on the first line of a longer statement.
        let beside = self.by_last_line.get(&rule.line);
        let beside = beside.filter(|_| rule.directive.extent == Extent::Line);
        let operators = &rule.directive.operators;
        // A function that only begins with uncovered code still needs a test.
        let within = within.filter(|it| {
            rule.directive.extent != Extent::Clause
                || !it.checks_function()
                || rule.lines.contains(it.lines().end())
        });
        (within.chain(beside.into_iter().flatten().copied()))
            .filter(|it| operators.is_empty() || operators.contains(&it.change.operator))
    }
}

impl Directives {
    pub fn of(source: &Source, language: &dyn Language, settings: &MutationSettings) -> Self {
        let mut found = Self::default();
        if !directive::may_occur_in(&source.text) {
            return found;
        }
        let commentary = language.commentary(source);
        let (mut blocks, mut open) = (Blocks::of(source, &commentary.blocks), Vec::new());
        let mut disabled = Vec::new();
        for (index, &comment) in commentary.comments.iter().enumerate() {
            let line = source.line_at(comment.start);
            let directive = match directive::parse(source.slice(comment)) {
                None => continue,
                Some(Ok(directive)) => directive,
                Some(Err(mistake)) => {
                    found.mistakes.push((line, mistake));
                    continue;
                }
            };
            let code = code_line(source, &commentary.comments[index..]);
            let (line, directive, lines) = match directive.extent {
                Extent::Line if directive.is_pragma => (line, directive, line..=line),
                Extent::Line => (line, directive, code..=code),
                Extent::Block => (line, directive, blocks.at(code)),
                Extent::Clause
                    if code != line || settings.disabled_filters.contains(&Filter::NoCover) =>
                {
                    continue;
                }
                Extent::Clause => (line, directive, blocks.at(line)),
                Extent::Start => {
                    open.push((line, directive));
                    continue;
                }
                Extent::Disable => {
                    disabled.push((line, directive));
                    continue;
                }
                Extent::Restore => {
                    let restored = &directive.operators;
                    let is_ended = |(_, it): &mut (u32, Directive)| {
                        restored.is_empty()
                            || it.operators.is_empty()
                            || it.operators.iter().any(|it| restored.contains(it))
                    };
                    found.rules.extend(
                        disabled
                            .extract_if(.., is_ended)
                            .map(|it| Rule::until(it, line)),
                    );
                    continue;
                }
                Extent::End => match open.pop() {
                    Some((start, opener)) => (start, opener, start..=line),
                    None => {
                        found
                            .mistakes
                            .push((line, "it ends a range that nothing starts".into()));
                        continue;
                    }
                },
            };
            found.rules.push(Rule {
                line,
                directive,
                lines,
            });
        }
        let last = source.line_at(source.text.len());
        found
            .rules
            .extend(disabled.into_iter().map(|it| Rule::until(it, last)));
        let unclosed = |(line, _)| (line, "no `fang: ignore-end` closes it".to_owned());
        found.mistakes.extend(open.into_iter().map(unclosed));
        found
    }
}

/// The line of code that the first of `comments` stands beside or above.
fn code_line(source: &Source, comments: &[Span]) -> u32 {
    let start = comments[0].start;
    let line_start = source.whole_lines(Span::new(start, start)).start;
    if !source.text[line_start..start].trim().is_empty() {
        return source.line_at(start);
    }
    let mut offset = start;
    for comment in comments {
        if comment.start == offset {
            offset = source.text.len() - source.text[comment.end..].trim_start().len();
        } else {
            break;
        }
    }
    source.line_at(offset)
}

/// The lines of a file's blocks, for lookups from top to bottom.
struct Blocks {
    /// Those that start below the last lookup, the nearest last.
    below: Vec<RangeInclusive<u32>>,
    around: Vec<RangeInclusive<u32>>,
}

impl Blocks {
    fn of(source: &Source, blocks: &[Span]) -> Self {
        let mut below = Vec::from_iter(blocks.iter().map(|&block| source.lines_of(block)));
        below.sort_by_key(|lines| std::cmp::Reverse(*lines.start()));
        let around = Vec::new();
        Self { below, around }
    }

    /// The longest block that starts on `line`, or else the shortest around it.
    fn at(&mut self, line: u32) -> RangeInclusive<u32> {
        while let Some(lines) = self.below.pop_if(|lines| *lines.start() <= line) {
            self.around.push(lines);
        }
        self.around.retain(|lines| lines.contains(&line));
        let length = |lines: &&RangeInclusive<u32>| lines.end() - lines.start();
        let starting = self.around.iter().filter(|lines| *lines.start() == line);
        let block = starting
            .max_by_key(length)
            .or_else(|| self.around.iter().min_by_key(length));
        block.cloned().unwrap_or(line..=line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang;

    /// Each `+` is a mutant. Exactly those on a line that holds `yes` must be covered.
    #[track_caller]
    fn check(path: &str, text: &str, mistaken_lines: &[u32]) {
        let mutants = Mutant::examples(path, text);
        let source = &mutants[0].source;
        let found = Directives::of(
            source,
            lang::of(path).unwrap(),
            &MutationSettings::default(),
        );
        let by_line = MutantsByLine::new(&mutants);
        let covered = Vec::from_iter(found.rules.iter().flat_map(|it| by_line.covered_by(it)));
        for mutant in &mutants {
            let line = source.slice(source.whole_lines(mutant.change.span));
            let is_covered = covered.iter().any(|it| it.id == mutant.id);
            assert_eq!(
                is_covered,
                line.contains("yes"),
                "line {:?}: {line}",
                mutant.lines()
            );
        }
        let lines = Vec::from_iter(found.mistakes.iter().map(|(line, _)| *line));
        assert_eq!(lines, mistaken_lines);
    }

    #[test]
    fn a_line_directive_covers_the_code_beside_or_below_it() {
        let text = "\
yes + 1  # fang: ignore
no + 1
# fang: ignore
# because

yes + 1
no + '# fang: ignore'
no + 1  # fang: ignore[comparison]
yes + 1  # pragma: no mutate
# pragma: no mutate
no + '''
# fang: ignore
''' + no
";
        check("m.py", text, &[]);
        check("m.py", &text.replace('\n', "\r\n"), &[]);
    }

    #[test]
    fn a_python_block_ends_with_its_indentation() {
        let text = "\
# fang: ignore-block
@cache(yes + 1)
def f():
    text = '''
at the margin'''
# at the margin
    if a:
        return yes + 1
@cache(no + 1)
def g(
    a=yes + 1,
):  # fang: ignore-block
    return yes + 1
if no + 1:
    no + 1
else:  # fang: ignore-block
    yes + 1
# fang: ignore-block
table = [
    yes + 1,
]
no + 1";
        check("m.py", text, &[]);
    }

    #[test]
    fn no_cover_takes_the_statement_or_clause_beside_it() {
        let text = "\
if yes + 1:  # pragma: no cover
    yes + 1
else:
    no + 1
# pragma: no cover
no + 1
f(yes + 1,
  yes + 1)  # noqa  #PRAGMA NO COVER
no + 1  # pragma: no branch
def g():  # pragma: nocover
    return yes + 1
no + 1";
        check("m.py", text, &[]);
    }

    #[test]
    fn a_rust_block_is_an_item_a_statement_or_an_arm() {
        let text = r##"
// fang: ignore-block
/// Documented.
#[inline]
fn f<A, B>() { let brace = '}';
    yes + 1
}
#[inline]
fn g() { // fang: ignore-block
    yes + 1
}
fn h() {
    no + r#"" // fang: ignore"#;
    yes + '"'; /* fang: ignore */
    /* /* nested */ // */ no + 1;
    match no + 1 {
        // fang: ignore-block
        0 => {
            yes + 1
        }
        _ => no + 1,
    }
}
"##;
        check("m.rs", text, &[]);
    }

    #[test]
    fn a_range_needs_both_ends() {
        let text = "\
# fang: ignore-end
no + 1
# fang: ignore-start
yes + 1
# fang: ignore-end
# fang: ignore-start
no + 1
";
        check("m.py", text, &[1, 6]);
    }
}
