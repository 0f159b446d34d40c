//! Recognises a credential by its name or its place, as in `TOKEN=…`, `--password …` or a URL.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

pub const MASK: &str = "***";

/// These count only as a whole word of a name, since `pin` is also in `ping`.
const SECRET_WORDS: &[&str] = &[
    "auth", "cookie", "creds", "cvv", "dsn", "key", "keys", "otp", "pass", "pat", "pin", "pw",
    "pwd", "salt", "sig",
];
/// These also count at the end of a word, as in `PGPASSWORD`.
const SECRET_ENDINGS: &[&str] = &[
    "accesskey",
    "apikey",
    "authorization",
    "credential",
    "credentials",
    "passcode",
    "passphrase",
    "passwd",
    "password",
    "privatekey",
    "secret",
    "secretkey",
    "secrets",
    "signature",
    "token",
];
/// A number with one of these words in its name measures something, as in `TOKEN_TTL=300`.
const MEASURES: &[&str] = &[
    "age",
    "attempts",
    "bits",
    "bytes",
    "count",
    "days",
    "duration",
    "expiration",
    "expire",
    "expires",
    "expiry",
    "hours",
    "interval",
    "iterations",
    "len",
    "length",
    "lifetime",
    "limit",
    "max",
    "min",
    "minutes",
    "ms",
    "retries",
    "rounds",
    "seconds",
    "secs",
    "size",
    "timeout",
    "ttl",
];
/// A source with one of these words in its name, as `local_settings.py`, may be one person's own.
const PRIVATE_FILE_WORDS: &[&str] = &["credentials", "local", "secret", "secrets"];

static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(['"]?)([\w.-]+)="#));
static OPTION: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:^|[\s`'"])(--?[a-z][\w-]+)\b"#));
/// A shell word follows each of these.
static LEAD_IN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\b(?:mysql|mariadb)\w* (?:[^\n;&|]*? )?-p",
        r"|\b(?:sshpass|login|mongo\w*) (?:[^\n;&|]*? )?-p +",
        r"|\bredis-cli (?:[^\n;&|]*? )?-a +",
    ))
});
/// The one group that matches is the credential.
static IN_PLACE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"://[^\s/:@]*:([^\s/]+)@"#,
        r#"|https?://([^\s/:@]+)@"#,
        r#"|\s(?:-u|--user)[ =]['"]?[\w.@-]*:([^\s'"`]+)"#,
        r#"|(?i:\b(?:authorization|cookie|[a-z-]+-(?:key|token)): +(?:bearer +|basic +|token +)?)([^\s'"`]+)"#,
        r#"|(?i:\b(?:password|identified by)) +'([^'\n]+)'"#,
    ))
});

/// For the fixed patterns of fang's own, in which classes such as `\w` are ASCII.
pub fn pattern(text: &str) -> Regex {
    let built = RegexBuilder::new(text).unicode(false).build();
    built.expect("the pattern is valid")
}

pub fn mask(text: &str) -> String {
    replace(text, find(text))
}

/// Where `text`, which may hold command lines, has credentials. The spans may overlap.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    // In a quoted line of code, `key=` is far more often an argument of `sorted`.
    let is_secret = |name: &str, value: &str| name != "key" && is_credential(name, value);
    let named = assignments(text).filter(|(name, value)| is_secret(name, &text[value.clone()]));
    let mut spans = Vec::from_iter(named.map(|(_, value)| value));
    for option in OPTION.captures_iter(bytes).filter_map(|it| it.get(1)) {
        let (name, rest) = (&text[option.range()], &text[option.end()..]);
        let value = rest.trim_start_matches(' ');
        let takes_secret =
            !name.starts_with("--no-") && name.rsplit('-').next().is_some_and(is_secret_name);
        if takes_secret && value.len() < rest.len() && !value.starts_with('-') {
            let span = shell_word(text, text.len() - value.len(), None);
            spans.extend(is_credential(name, &text[span.clone()]).then_some(span));
        }
    }
    let lead_ins = LEAD_IN.find_iter(bytes);
    spans.extend(lead_ins.map(|lead_in| shell_word(text, lead_in.end(), None)));
    for found in IN_PLACE.captures_iter(bytes) {
        spans.extend(found.iter().skip(1).flatten().map(|it| it.range()));
    }
    spans.retain(|span| !span.is_empty() && !is_reference(&text[span.clone()]));
    spans
}

/// The name of each `NAME=VALUE` or `--name=VALUE`, and where its value is.
pub fn assignments(text: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    let found = ASSIGNMENT.captures_iter(text.as_bytes());
    found.filter_map(|found| {
        let (name, quote) = (found.get(2)?, found[1].first().copied());
        let is_comparison = text[name.end()..].starts_with("==");
        (!is_comparison).then(|| (&text[name.range()], shell_word(text, name.end() + 1, quote)))
    })
}

/// Puts one mask in place of each run of spans.
pub fn replace(text: &str, mut spans: Vec<Range<usize>>) -> String {
    spans.sort_by_key(|span| span.start);
    let (mut masked, mut end) = (String::new(), None);
    for span in spans {
        if end.is_none_or(|end| span.start > end) {
            masked.extend([&text[end.unwrap_or(0)..span.start], MASK]);
        }
        end = end.max(Some(span.end));
    }
    masked + &text[end.unwrap_or(0)..]
}

pub fn is_credential(name: &str, value: &str) -> bool {
    let value = value.trim().trim_matches(['\'', '"', ',']);
    let is_number = value.bytes().all(|it| it.is_ascii_digit() || it == b'.');
    is_secret_name(name) && !(is_number && has_word(name, |word| MEASURES.contains(&word)))
}

pub fn is_secret_name(name: &str) -> bool {
    has_word(name, |word| {
        SECRET_WORDS.contains(&word) || SECRET_ENDINGS.iter().any(|it| word.ends_with(it))
    })
}

/// Whether the name says that the file holds secrets, unless git tracks it.
pub fn has_private_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    has_word(&name, |word| PRIVATE_FILE_WORDS.contains(&word))
        && !has_word(&name, |word| matches!(word, "test" | "tests"))
}

/// `is_wanted` gets each word in lower case.
fn has_word(name: &str, is_wanted: impl Fn(&str) -> bool) -> bool {
    let mut spaced = String::new();
    for (before, letter) in " ".chars().chain(name.chars()).zip(name.chars()) {
        if before.is_lowercase() && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(letter.to_ascii_lowercase());
    }
    spaced.split(|it: char| !it.is_alphabetic()).any(is_wanted)
}

/// Such a file is private whether or not git ignores it.
pub fn is_env_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_model = |part| matches!(part, "example" | "sample" | "template" | "dist");
    (name.starts_with(".env") || name.ends_with(".env")) && !name.split('.').any(is_model)
}

/// From `start` to where a shell would end the word, given the quote that is open there.
fn shell_word(text: &str, start: usize, open: Option<u8>) -> Range<usize> {
    // No credential is longer, and the bound keeps a line full of `=` from being read many times.
    const LONGEST: usize = 4096;
    let bytes = &text.as_bytes()[start..text.floor_char_boundary(start + LONGEST)];
    let closing = |from: usize, quote: u8| {
        let mut line = bytes[from..].iter().take_while(|&&it| it != b'\n');
        line.position(|&it| it == quote).map(|at| from + at)
    };
    let outer = open.and_then(|quote| closing(0, quote));
    let mut end = outer.map_or(0, |at| at + 1);
    while let Some(&byte) = bytes.get(end) {
        end = match byte {
            // It ends a quotation that began before the name, as in `sh -c 'make TOKEN=x' && …`.
            b'\'' | b'"' if end > 0 && bytes.get(end + 1) == Some(&b' ') => break,
            b'\'' | b'"' => match closing(end + 1, byte) {
                Some(at) => at + 1,
                None => break,
            },
            b'\\' => bytes.len().min(end + 2),
            b'`' | b';' | b'&' | b'|' => break,
            _ if byte.is_ascii_whitespace() => break,
            _ => end + 1,
        };
    }
    start..start + outer.filter(|at| at + 1 == end).unwrap_or(end)
}

/// `$TOKEN` and `$(cat file)` say where a credential is, and not what it is.
fn is_reference(value: &str) -> bool {
    let is_of_name =
        |it: char| it.is_ascii_uppercase() || it.is_ascii_digit() || "_{}".contains(it);
    let rest = value.trim_matches('"').strip_prefix('$');
    rest.is_some_and(|rest| rest.starts_with('(') || rest.chars().all(is_of_name))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `«text»` marks what must be masked.
    fn check(marked: &str) {
        let parts = marked.split(['«', '»']).enumerate();
        let expected = String::from_iter(parts.map(|(at, part)| [part, MASK][at % 2]));
        assert_eq!(mask(&marked.replace(['«', '»'], "")), expected);
        assert_eq!(mask(&expected), expected);
    }

    #[test]
    fn a_value_is_masked_by_its_name() {
        check("`TOKEN=«abc» PGPASSWORD=«'a b'» pytest` failed");
        check("pytest --api-key=«é» '--db-password=«a b»' --authToken «x» -q");
        check("docker run -e MY_SECRET=«a\\ b» --env=PIN=«1234» db; echo");
        check("sh -c 'make TOKEN=«abc»' && psql 'host=db password=«abc»'");
    }

    #[test]
    fn a_value_is_masked_by_its_place() {
        check("DB=postgres://app:«p@ss»@db/app git clone https://«abc»@host/x?token=«t»&page=2");
        check("curl -u me:«abc» -H 'Authorization: Bearer «abc»' -H 'X-Api-Key: «abc»'");
        check("mysql -u root -p«abc» -e \"create user a identified by '«abc»'\"");
        check("redis-cli -n 2 -a «abc» ping && docker login -p «abc»");
    }

    #[test]
    fn harmless_arguments_stay() {
        check("PYTHONPATH=src pytest -m 'not slow' -k token -p no:cacheprovider --maxfail=1");
        check("TOKEN=$CI_TOKEN TOKENIZERS_PARALLELISM=false pytest --no-auth tests --keepdb app");
        check("TOKEN_TTL=300 pytest --max-token 512 ADMIN_PIN=«4821» MAX_TOKEN=«abc»");
        check("sorted(a, key=len) if token==b else 'postgres://app@db:5432/app'");
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded::seeded(256))]
        #[test]
        fn no_text_panics(text in r#"(TOKEN=|--key |://|[é'"\\:@ \n`=a])*"#) {
            mask(&text);
        }
    }
}
