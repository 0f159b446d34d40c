//! Splits a `--test-command` into words, unless it takes a shell to understand it.

pub fn words(line: &str) -> Option<Vec<String>> {
    shlex::split(line).filter(|_| !needs_a_shell(line))
}

pub fn quoted<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    shlex::Quoter::new()
        .allow_nul(true)
        .join(words)
        .unwrap_or_default()
}

/// Whether the shell would do more with the line than split it into words.
fn needs_a_shell(line: &str) -> bool {
    let mut quote = None;
    line.trim().chars().any(|c| match (quote, c) {
        (None, '\'' | '"') => quote.replace(c).is_some(),
        (Some(open), _) if c == open => quote.take().is_none(),
        (Some('\''), _) => false,
        (Some(_), _) => "$`\\".contains(c),
        (None, _) => "|&;<>()$`\\*?~{\n".contains(c),
    })
}
