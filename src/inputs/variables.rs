//! Which environment variables a verdict depends on. fang cannot see which ones a test reads, so
//! all count except those that differ between two shells or two CI jobs.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;

/// Tests get fang's own value of these, or none. A closing `*` stands for any text.
const REPLACED: &[&str] = &[
    "_",
    "FANG_RUN",
    "FANG_WORKER",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_WORK_TREE",
    "PWD",
    "TMPDIR",
];
const VOLATILE: &[&str] = &[
    // Shells and terminals.
    "COLUMNS",
    "DBUS_SESSION_BUS_ADDRESS",
    "HOSTNAME",
    "ITERM_*",
    "KITTY_*",
    "LINES",
    "OLDPWD",
    "SHLVL",
    "SSH_*",
    "STY",
    "TERM_*",
    "TMUX*",
    "VSCODE_*",
    "WINDOWID",
    "XDG_SESSION_*",
    "XPC_*",
    // CI systems, and the services that they run as.
    "ACTIONS_*",
    "BUILD_*",
    "BUILDKITE_*",
    "CI_*",
    "CIRCLE_*",
    "GITHUB_*",
    "GITLAB_*",
    "ImageVersion",
    "INVOCATION_ID",
    "JOURNAL_STREAM",
    "RUNNER_*",
    "SYSTEMD_EXEC_PID",
];

/// The environment without its volatile variables. Those in `wanted` stay even if they are volatile.
pub fn stable(wanted: &[String]) -> BTreeMap<String, String> {
    let counts = |name: &str| {
        wanted.iter().any(|it| it == name) || !(matches(REPLACED, name) || matches(VOLATILE, name))
    };
    let text = |text: OsString| {
        let escaped = |it: OsString| it.as_encoded_bytes().escape_ascii().to_string();
        text.into_string().unwrap_or_else(escaped)
    };
    let all = std::env::vars_os().map(|(name, value)| (text(name), text(value)));
    all.filter(|(name, _)| counts(name)).collect()
}

/// The volatile variables that a text names, and so may read.
pub fn named_in(text: &[u8]) -> BTreeSet<String> {
    let words = text.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_');
    let names = words.filter(|it| it.first().is_some_and(u8::is_ascii_uppercase));
    let names = names
        .flat_map(str::from_utf8)
        .filter(|it| matches(VOLATILE, it));
    names.map(str::to_owned).collect()
}

fn matches(patterns: &[&str], name: &str) -> bool {
    patterns
        .iter()
        .any(|pattern| match pattern.strip_suffix('*') {
            Some(start) => name.starts_with(start),
            None => name == *pattern,
        })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_whole_volatile_names_are_picked_from_a_text() {
        let text = b"os.environ['CI_STRICT'], MY_CI_X, PWD, STYLE, \xff env!(\"GITHUB_REF\")";
        assert_eq!(
            Vec::from_iter(super::named_in(text)),
            ["CI_STRICT", "GITHUB_REF"]
        );
    }
}
