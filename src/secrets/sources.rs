//! Gathers the values that tests get from outside the tracked text: the environment, fang's
//! settings and the files that git does not track.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::files::text_of;
use super::words::{is_digits, is_token, mixes_letters_and_digits, words};
use crate::credentials::{self, is_credential, is_env_file, is_secret_name, pattern};
use crate::settings::{CONFIG_FILE, Settings};

const LARGEST_FILE: u64 = 64 << 10;
const MOST_BYTES: usize = 1 << 20;
/// Shorter values occur by chance. A number that is too short for a PIN is the shortest of all.
const SHORTEST_SECRET: usize = 4;
const SHORTEST_PRIVATE: usize = 6;
const SHORTEST_SECRET_NUMBER: usize = 3;
const SHORTEST_PRIVATE_NUMBER: usize = 4;

/// Starts of the names of variables that describe the machine or the job, and that errors must show.
const HARMLESS: &[&str] = &[
    "CARGO_",
    "COLORTERM",
    "CONDA_",
    "DJANGO_SETTINGS_MODULE",
    "EDITOR",
    "FANG_",
    "GITHUB_",
    "HOSTNAME",
    "LANG",
    "LC_",
    "LOGNAME",
    "PYTHON",
    "RUNNER_",
    "RUST",
    "SHELL",
    "TERM",
    "TZ",
    "USER",
    "VIRTUAL_ENV",
    "XDG_",
];
/// Every value of a file counts if it has one of these extensions, or such a word in its name.
const SETTINGS_EXTENSIONS: &[&str] = &[
    "cfg",
    "conf",
    "ini",
    "pem",
    "properties",
    "py",
    "sh",
    "toml",
];
const SETTINGS_WORDS: &[&str] = &["config", "env", "local", "netrc", "pgpass", "settings"];
/// These may as well be data or a tool's results, so only what is named as a secret counts.
const DATA_EXTENSIONS: &[&str] = &["", "json", "rs", "txt", "yaml", "yml"];

/// `name = value` or `name: value`, with a value in double quotes, in single quotes or bare.
static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"([\w.-]+)['"]?(?:: *[&\w]+ +=|[ \t]*[=:])[ \t]*"#,
        r#"(?:b?"((?:\\.|[^"\n])*)"|b?'([^'\n]*)'|([^\s'"(\[{][^\s,;]*))"#,
    ))
});
static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#""([^"\s]+)"|'([^'\s]+)'"#));

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// It is not in the tracked text, and nothing more is known.
    Private,
    /// A command sets it, as in `NAME=value pytest`, so fang's own messages quote it.
    Assigned,
    /// Its name or its place says that it is a credential.
    Secret,
}

#[derive(Default)]
pub struct Values(pub BTreeMap<String, Kind>);

impl Values {
    pub fn gather(settings: &Settings, private_files: Vec<PathBuf>) -> Self {
        let mut values = Self::default();
        for (name, value) in std::env::vars_os() {
            values.add_variable(&name.to_string_lossy(), &value.to_string_lossy());
        }
        values.add_settings(settings);
        let mut files = private_files;
        files.retain(|path| !settings.outputs.contains(path));
        files.sort_by_cached_key(|path| {
            let is_plain = !is_env_file(path) && !is_secret_name(&name_of(path));
            (is_plain, is_table(path))
        });
        let mut bytes = 0;
        for path in files {
            if bytes < MOST_BYTES {
                bytes += values.add_file(&path).unwrap_or(0);
            }
        }
        values
    }

    fn add_settings(&mut self, settings: &Settings) {
        let (testing, hooks) = (&settings.testing, &settings.services.hooks);
        for (name, value) in settings.services.env.iter().chain(&hooks.env) {
            (value.split("{worker}")).for_each(|part| self.add_variable(name, part));
        }
        let commands = [&testing.command, &hooks.setup, &hooks.teardown];
        (commands.into_iter().flatten()).for_each(|command| self.add_command(command));
        for args in [&testing.args, &settings.cargo.args] {
            let line = shlex::try_join(args.iter().map(String::as_str));
            self.add_command(&line.unwrap_or_default());
            // Quoting may have changed a value, and a program is given it as it was.
            for (name, value) in args.iter().filter_map(|arg| arg.split_once('=')) {
                if is_credential(name, value) {
                    self.add(value, Kind::Secret);
                }
            }
        }
    }

    fn add_command(&mut self, line: &str) {
        self.add_credentials(line);
        for (name, value) in credentials::assignments(line) {
            if !name.contains(char::is_lowercase) && !name.starts_with('-') && !is_harmless(name) {
                self.add(unquoted(&line[value]), Kind::Assigned);
            }
        }
        let tokens = words(line).filter(|(_, word)| is_token(word));
        tokens.for_each(|(_, token)| self.add(token, Kind::Private));
    }

    fn add_variable(&mut self, name: &str, value: &str) {
        if !is_harmless(name) {
            self.add_named(name, value);
        }
        self.add_credentials(value);
    }

    /// Gives the size of a file that was read.
    fn add_file(&mut self, path: &Path) -> Option<usize> {
        let (name, extension) = (name_of(path), path.extension().unwrap_or_default());
        let is_settings = is_env_file(path)
            || is_secret_name(&name)
            || SETTINGS_EXTENSIONS.iter().any(|it| extension == *it)
            || words(&name).any(|(_, word)| SETTINGS_WORDS.contains(&word));
        let is_wanted =
            is_settings || is_table(path) || DATA_EXTENSIONS.iter().any(|it| extension == *it);
        let text = is_wanted.then(|| text_of(path, LARGEST_FILE))??;
        let slice = |found: regex::bytes::Match| text.get(found.range());
        if name == CONFIG_FILE {
            self.add_command(&text);
        }
        self.add_credentials(&text);
        for entry in ENTRY.captures_iter(text.as_bytes()) {
            let mut parts = entry.iter().skip(1).flatten().filter_map(slice);
            if let Some((name, value)) = parts.next().zip(parts.next())
                && (is_settings || is_secret_name(name))
            {
                self.add_named(name, value);
            }
        }
        if is_table(path) {
            // In a test id, a cell such as `user123` would pass for a name that pytest has made.
            let mixed = words(&text).filter(|(_, word)| mixes_letters_and_digits(word));
            mixed.for_each(|(_, word)| self.add(word, Kind::Private));
        }
        if is_settings {
            for quoted in QUOTED.captures_iter(text.as_bytes()) {
                let values = quoted.iter().skip(1).flatten().filter_map(slice);
                values.for_each(|value| self.add(value, Kind::Private));
            }
        }
        for line in text.lines().map(str::trim) {
            match line.split_once('=') {
                // Such a value needs no quotes around its spaces.
                Some((name, value)) if is_env_file(path) => self.add_named(name, unquoted(value)),
                _ if line.contains(' ') || extension == "py" => {}
                // A file may hold nothing but a key.
                _ if is_secret_name(&name) => self.add(line, Kind::Secret),
                _ if is_settings || line == text.trim() => self.add(line, Kind::Private),
                _ => {}
            }
        }
        Some(text.len())
    }

    fn add_credentials(&mut self, text: &str) {
        for span in credentials::find(text) {
            self.add(unquoted(&text[span]), Kind::Secret);
        }
    }

    fn add_named(&mut self, name: &str, value: &str) {
        match is_credential(name, value) {
            true => self.add(value, Kind::Secret),
            false => self.add(value, Kind::Private),
        }
    }

    fn add(&mut self, value: &str, kind: Kind) {
        // A value of several lines, such as a private key, is often printed indented or escaped.
        for value in value.lines().map(str::trim) {
            let shortest = match (kind, is_digits(value)) {
                (Kind::Secret, true) => SHORTEST_SECRET_NUMBER,
                (Kind::Secret, false) => SHORTEST_SECRET,
                (Kind::Private | Kind::Assigned, true) => SHORTEST_PRIVATE_NUMBER,
                (Kind::Private | Kind::Assigned, false) => SHORTEST_PRIVATE,
            };
            let is_switch = ["true", "false", "none", "null"].contains(&&*value.to_lowercase());
            let is_version = kind != Kind::Secret && is_version(value);
            if value.len() >= shortest && !is_switch && !is_version && !is_path(value) {
                let known = self.0.entry(value.to_owned()).or_insert(kind);
                *known = kind.max(*known);
            }
        }
    }
}

fn is_harmless(variable: &str) -> bool {
    !is_secret_name(variable) && HARMLESS.iter().any(|start| variable.starts_with(start))
}

fn is_table(path: &Path) -> bool {
    path.extension()
        .is_some_and(|it| it == "csv" || it == "tsv")
}

fn name_of(path: &Path) -> String {
    (path.file_name().unwrap_or_default().to_string_lossy()).into_owned()
}

fn unquoted(value: &str) -> &str {
    value.trim().trim_matches(['\'', '"'])
}

/// An address has a fourth number.
fn is_version(value: &str) -> bool {
    value.split('.').count() == 3 && value.split('.').all(is_digits)
}

/// A key in base 64 may start with a slash too, but not with the name of a folder.
fn is_path(value: &str) -> bool {
    let top = value
        .strip_prefix('/')
        .and_then(|it| it.split(['/', ':']).next());
    top.is_some_and(|top| !top.is_empty() && Path::new("/").join(top).exists())
}
