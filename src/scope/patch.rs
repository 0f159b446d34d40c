//! Reads a unified diff, from git or from `diff -u`, as bytes.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use super::hunks::{Hunk, side};

/// What a diff says of one file that exists after it.
#[derive(Debug, Default)]
pub struct Entry<'a> {
    /// As the diff spells it, prefix included.
    pub name: PathBuf,
    /// The diff says that the file changed, but not where.
    pub is_opaque: bool,
    /// As their headers give them, so they include any context.
    pub hunks: Vec<Hunk>,
    pub lines: Vec<NewLine<'a>>,
}

/// A line that the diff shows of the new file.
#[derive(Debug)]
pub struct NewLine<'a> {
    pub number: u32,
    pub text: &'a [u8],
    pub is_added: bool,
}

/// The error says what is wrong with the text.
pub fn parse(text: &[u8]) -> Result<Vec<Entry<'_>>, String> {
    let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
    let lines = text.split_inclusive(|&byte| byte == b'\n').map(|line| {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        line.strip_suffix(b"\r").unwrap_or(line)
    });
    let mut parser = Parser {
        lines: lines.collect(),
        read: 0,
    };
    let mut entries = Vec::new();
    let mut is_diff = text.trim_ascii().is_empty();
    while let Some(line) = parser.next() {
        // Any other line is commentary, such as a commit message.
        let entry = if let Some(names) = line.strip_prefix(b"diff --git ") {
            parser.git_header(names)
        } else if line.starts_with(b"--- ")
            && let Some(name) = parser.next_after(b"+++ ")
        {
            parser.file(name)?
        } else if let Some(names) = line.strip_prefix(b"Binary files ") {
            let names = names.strip_suffix(b" differ").unwrap_or(names);
            second_name(names, b" and ", None).map(opaque)
        } else if let Some(place) = line.strip_prefix(b"Only in ")
            && let Some(colon) = place.windows(2).position(|pair| pair == b": ")
        {
            Some(opaque(
                [&place[..colon], b"/", &place[colon + 2..]].concat(),
            ))
        } else if line.starts_with(b"diff --cc ") || line.starts_with(b"diff --combined ") {
            return Err(parser.problem("starts the combined diff of a merge"));
        } else if line.starts_with(b"@@ -") {
            return Err(parser.problem("starts a hunk that belongs to no file"));
        } else {
            continue;
        };
        is_diff = true;
        entries.extend(entry.filter(|entry| entry.name.as_os_str() != "/dev/null"));
    }
    if !is_diff {
        return Err("it has no `---` and `+++` lines that name a file".to_owned());
    }
    Ok(entries)
}

struct Parser<'a> {
    lines: Vec<&'a [u8]>,
    read: usize,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Option<&'a [u8]> {
        self.next_after(b"")
    }

    /// Takes the next line if it starts with `prefix`, and gives the rest of it.
    fn next_after(&mut self, prefix: &[u8]) -> Option<&'a [u8]> {
        let rest = self.lines.get(self.read)?.strip_prefix(prefix)?;
        self.read += 1;
        Some(rest)
    }

    fn problem(&self, what: &str) -> String {
        format!("line {} {what}", self.read)
    }

    /// Gives an entry only for a binary file; a text file's follows with its own names.
    fn git_header(&mut self, names: &[u8]) -> Option<Entry<'a>> {
        const FIELDS: [&str; 8] = [
            "old mode ",
            "new mode ",
            "new file mode ",
            "similarity index ",
            "dissimilarity index ",
            "rename from ",
            "copy from ",
            "index ",
        ];
        let (mut new_name, mut is_deleted) = (None, false);
        loop {
            let renamed = self.next_after(b"rename to ");
            if let Some(name) = renamed.or_else(|| self.next_after(b"copy to ")) {
                new_name = Some(unquote(name));
            } else if self.next_after(b"deleted file mode ").is_some() {
                is_deleted = true;
            } else if !FIELDS
                .iter()
                .any(|field| self.next_after(field.as_bytes()).is_some())
            {
                break;
            }
        }
        self.next_after(b"Binary files ")
            .or_else(|| self.next_after(b"GIT binary patch"))?;
        let name = second_name(names, b" ", new_name.as_deref());
        name.filter(|_| !is_deleted).map(opaque)
    }

    fn file(&mut self, name: &[u8]) -> Result<Option<Entry<'a>>, String> {
        let mut entry = Entry {
            name: OsString::from_vec(unquote(name)).into(),
            ..Entry::default()
        };
        while let Some(header) = self.next_after(b"@@ ") {
            let hunk = hunk_header(header).ok_or_else(|| self.problem("is no hunk header"))?;
            self.hunk_body(hunk.clone(), &mut entry.lines)?;
            entry.hunks.push(hunk);
        }
        if entry.hunks.is_empty() {
            return Err(self.problem("names a file, but no hunk follows"));
        }
        if self.next_after(b"+").is_some() {
            return Err(self.problem("is beyond the length that its hunk's header gives"));
        }
        let is_submodule =
            matches!(&entry.lines[..], [only] if only.text.starts_with(b"Subproject commit "));
        Ok(Some(entry).filter(|_| !is_submodule))
    }

    /// Goes by the header's counts, since a removed or added line may look like a header.
    fn hunk_body(&mut self, mut left: Hunk, lines: &mut Vec<NewLine<'a>>) -> Result<(), String> {
        while !left.old.is_empty() || !left.new.is_empty() {
            let line = self.next();
            let line = line.ok_or_else(|| self.problem("is the last, in the middle of a hunk"))?;
            // Editors and mailers strip the space from an empty context line.
            let (&marker, text) = line.split_first().unwrap_or((&b' ', b""));
            let misfit = || self.problem("does not fit its hunk's header");
            match marker {
                b'\\' => continue,
                b' ' | b'-' | b'+' => {}
                _ => return Err(misfit()),
            }
            if marker != b'+' {
                left.old.next().ok_or_else(misfit)?;
            }
            if marker != b'-' {
                lines.push(NewLine {
                    number: left.new.next().ok_or_else(misfit)?,
                    text,
                    is_added: marker == b'+',
                });
            }
        }
        self.next_after(b"\\");
        Ok(())
    }
}

fn opaque<'a>(name: Vec<u8>) -> Entry<'a> {
    Entry {
        name: OsString::from_vec(name).into(),
        is_opaque: true,
        ..Entry::default()
    }
}

/// Reads `-1,2 +3 @@ ...`.
fn hunk_header(header: &[u8]) -> Option<Hunk> {
    let mut words = header.split(|&byte| byte == b' ');
    let mut read_side = |sign| {
        let word = str::from_utf8(words.next()?).ok()?.strip_prefix(sign)?;
        let (start, count) = word.split_once(',').unwrap_or((word, "1"));
        Some(side(start.parse().ok()?, count.parse().ok()?)).filter(|lines| lines.start > 0)
    };
    let (old, new) = (read_side('-')?, read_side('+')?);
    (words.next()? == b"@@").then_some(Hunk { old, new })
}

/// The second of two names, either of which may contain the separator.
fn second_name(names: &[u8], separator: &[u8], ending: Option<&[u8]>) -> Option<Vec<u8>> {
    let mut cuts = (0..names.len()).filter(|&at| names[at..].starts_with(separator));
    let after = |cut: usize| unquote(&names[cut + separator.len()..]);
    let cut = match ending {
        Some(ending) => cuts.rfind(|&cut| after(cut).ends_with(ending)),
        // Without a rename, the names differ only in their prefixes.
        None => cuts.min_by_key(|cut| (2 * cut + separator.len()).abs_diff(names.len())),
    };
    cut.map(after)
}

/// A name in C-style quotes, or a bare one up to the tab before its timestamp.
fn unquote(name: &[u8]) -> Vec<u8> {
    let Some(quoted) = name.strip_prefix(b"\"") else {
        return name.iter().copied().take_while(|&b| b != b'\t').collect();
    };
    let mut bytes = quoted.iter().copied().peekable();
    let mut plain = Vec::new();
    while let Some(byte) = bytes.next_if(|&byte| byte != b'"') {
        if byte != b'\\' {
            plain.push(byte);
            continue;
        }
        plain.extend(bytes.next().map(|escaped| {
            match escaped {
                b'a' => 0x07,
                b'b' => 0x08,
                b't' => b'\t',
                b'n' => b'\n',
                b'v' => 0x0b,
                b'f' => 0x0c,
                b'r' => b'\r',
                b'0'..=b'3' => (0..2)
                    .filter_map(|_| bytes.next_if(|digit| matches!(digit, b'0'..=b'7')))
                    .fold(escaped - b'0', |value, digit| value * 8 + (digit - b'0')),
                other => other,
            }
        }));
    }
    plain
}
