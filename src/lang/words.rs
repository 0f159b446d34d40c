//! Names and pieces of code as text, for the mutators of all languages.

/// The most characters of code that a hint quotes in one piece.
pub const EXCERPT_LENGTH: usize = 48;
pub const LOG_METHODS: &str =
    "critical debug error exception fatal info isEnabledFor log success trace warn warning";

/// Whether `name` is one of the space-separated `names`.
pub fn lists(names: &str, name: &str) -> bool {
    names.split(' ').any(|it| it == name)
}

/// `*` stands for any text, dots included.
pub fn fits(pattern: &str, name: &str) -> bool {
    let Some((head, tail)) = pattern.rsplit_once('*') else {
        return pattern == name;
    };
    let mut parts = head.split('*');
    let first = parts.next().unwrap_or_default();
    let middle = name
        .strip_prefix(first)
        .and_then(|rest| rest.strip_suffix(tail));
    middle
        .and_then(|middle| parts.try_fold(middle, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some()
}

pub fn is_logger(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.ends_with("logger") || matches!(name.rsplit('_').next(), Some("log" | "logging"))
}

/// Any text as one short line that can stand between backticks.
pub fn shorten(text: &str) -> String {
    let mut line = String::new();
    let mut at_line_start = false;
    let mut length = 0;
    for c in text.chars() {
        if at_line_start && c.is_whitespace() {
            continue;
        }
        if length == EXCERPT_LENGTH {
            return format!("{}...", line.trim_end());
        }
        at_line_start = c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
        line.push(match c {
            _ if at_line_start => ' ',
            '`' => '\'',
            _ => c,
        });
        length += 1;
    }
    line
}
