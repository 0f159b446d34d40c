//! Puts a project's text into GitHub's Markdown so that it stays text.
//!
//! No backslash stops a mention, an issue link or an emoji, but code does. So whatever is not a
//! plain word is set as code.

use crate::report::words::{clipped, counted};

const LONGEST_PROSE: usize = 400;
const LONGEST_CODE: usize = 200;
const MOST_LINES: usize = 6;

pub fn code(text: &str) -> String {
    let text = clipped(text, LONGEST_CODE);
    let fence = fence_for(&text, 1);
    let pad = if text.contains('`') || text.is_empty() {
        " "
    } else {
        ""
    };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// A table splits at a pipe even inside code.
pub fn cell(markdown: &str) -> String {
    markdown.replace('|', r"\|")
}

/// A sentence that may mark code with backticks. It must not start a line.
pub fn prose(text: &str) -> String {
    let text = clipped(text, LONGEST_PROSE);
    let mut words = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let (word, after) = marked_code(rest).unwrap_or_else(|| {
            let (word, after) = rest.split_once(' ').unwrap_or((rest, ""));
            (plain_or_code(word), after)
        });
        words.push(word);
        rest = after.trim_start();
    }
    words.join(" ")
}

/// The code that `text` starts with, if a space or a stop follows it, and the rest.
fn marked_code(text: &str) -> Option<(String, &str)> {
    let (inside, after) = text.strip_prefix('`')?.split_once('`')?;
    let (stop, after) = after.split_once(' ').unwrap_or((after, ""));
    stop.chars()
        .all(is_stop)
        .then(|| (code(inside) + stop, after))
}

fn plain_or_code(word: &str) -> String {
    let core = word.trim_end_matches(is_stop);
    let is_plain = |c: char| c.is_alphanumeric() || "'(),%-…".contains(c);
    let is_issue_link = core.to_lowercase().contains("gh-");
    if core.chars().all(is_plain) && !is_issue_link {
        word.to_owned()
    } else {
        code(core) + &word[core.len()..]
    }
}

fn is_stop(c: char) -> bool {
    ".,;:".contains(c)
}

/// Every line starts with a sign, so none can close the block or be read as a workflow command.
pub fn diff(before: &str, after: &str) -> String {
    let mut body = String::new();
    for (sign, side) in [('-', before), ('+', after)] {
        for line in side.split('\n').take(MOST_LINES) {
            body += &format!("{sign} {}\n", clipped(line, LONGEST_CODE));
        }
        if let more @ 1.. = side.lines().count().saturating_sub(MOST_LINES) {
            body += &format!("{sign} ({})\n", counted(more, "more line"));
        }
    }
    let fence = fence_for(&body, 3);
    format!("{fence}diff\n{body}{fence}")
}

fn fence_for(text: &str, shortest: usize) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(shortest.max(longest_run + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_github_would_act_on_becomes_code() {
        for (text, expected) in [
            (
                "Test that `a < b`, then stop.",
                "Test that `a < b`, then stop.",
            ),
            (
                "ask @team about #12 or GH-3",
                "ask `@team` about `#12` or `GH-3`",
            ),
            (
                "see www.a.test, <b> :tada:",
                "see `www.a.test`, `<b>` `:tada`:",
            ),
            ("`a`@team` x", "`` `a`@team` `` x"),
            ("a\0b\n# c", r"`a\u{0}b\n#` c"),
        ] {
            assert_eq!(prose(text), expected);
        }
    }

    #[test]
    fn a_fence_outlasts_the_backticks_inside() {
        assert_eq!(code("a ``b``"), "``` a ``b`` ```");
        assert_eq!(diff("```", "x"), "````diff\n- ```\n+ x\n````");
    }
}
