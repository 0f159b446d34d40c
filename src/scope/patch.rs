//! Reads a unified diff, from git or from `diff -u`, as bytes.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use super::hunks::{Hunk, side};

/// The start of git's id for an empty file, with SHA-1 and with SHA-256.
const EMPTY_BLOBS: [&[u8]; 2] = [b"e69d", b"473a"];

/// What a diff says of one file.
#[derive(Debug, Default)]
pub struct FileDiff<'a> {
    /// As the diff spells it, prefix included.
    pub name: PathBuf,
    /// The diff says that the file changed, but not where.
    pub is_opaque: bool,
    /// As their headers give them, so they include any context.
    pub hunks: Vec<Hunk>,
    /// What the diff shows of the new file, and of the old one.
    pub lines: Vec<Line<'a>>,
    pub old_lines: Vec<Line<'a>>,
    pub is_deleted: bool,
    /// As git spells it, without a prefix.
    pub renamed_from: Option<PathBuf>,
    /// The same for the new name.
    pub renamed_to: Option<PathBuf>,
    /// The start of git's id for the new content.
    pub blob: Option<&'a [u8]>,
}

#[derive(Debug)]
pub struct Line<'a> {
    pub number: u32,
    pub text: &'a [u8],
    /// Added or removed, as opposed to context.
    pub is_changed: bool,
}

/// The error says what is wrong with the text.
pub fn parse(text: &[u8]) -> Result<Vec<FileDiff<'_>>, String> {
    let lines = text.split_inclusive(|&byte| byte == b'\n').map(|line| {
        let last = line.iter().rposition(|byte| !b"\r\n".contains(byte));
        &line[..last.map_or(0, |last| last + 1)]
    });
    let mut parser = Parser {
        lines: lines.collect(),
        read: 0,
        header: FileDiff::default(),
    };
    let mut entries = Vec::new();
    let mut is_diff = text.trim_ascii().is_empty();
    while let Some(line) = parser.next() {
        // Any other line is commentary, such as a commit message.
        let entry = if let Some(names) = line.strip_prefix(b"diff --git ") {
            parser.git_header(names)?
        } else if let Some(old_name) = line.strip_prefix(b"--- ")
            && let Some(name) = parser.next_after(b"+++ ")
        {
            parser.file(old_name, name)?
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
        } else if parser.starts_other_format(line) {
            return Err(parser.problem("tells of a change in another of `diff`'s formats"));
        } else {
            continue;
        };
        is_diff = true;
        entries.extend(entry.filter(|entry| entry.name.as_os_str() != "/dev/null"));
    }
    if !is_diff && text.contains(&0) {
        let cause = "it holds NUL bytes, so it is compressed, or UTF-16 without a byte order mark";
        return Err(cause.to_owned());
    }
    if !is_diff {
        return Err("it has no `---` and `+++` lines that name a file".to_owned());
    }
    Ok(entries)
}

struct Parser<'a> {
    lines: Vec<&'a [u8]>,
    read: usize,
    /// What git's header says of the file that comes next.
    header: FileDiff<'a>,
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

    fn peek(&self) -> &'a [u8] {
        self.lines.get(self.read).copied().unwrap_or_default()
    }

    /// These would pass for commentary beside an `Only in` line, which all formats have.
    fn starts_other_format(&self, line: &[u8]) -> bool {
        let is_command = |byte: &u8| b"0123456789,acd".contains(byte);
        let next = self.peek();
        let is_normal = next.first().is_some_and(u8::is_ascii_digit) && next.iter().all(is_command);
        (line.starts_with(b"diff -") && (is_normal || next.starts_with(b"*** ")))
            || (line.starts_with(b"Files ") && line.ends_with(b" differ"))
    }

    /// Gives an entry only for a file without hunks; any other's follows with its own names.
    fn git_header(&mut self, names: &[u8]) -> Result<Option<FileDiff<'a>>, String> {
        const FIELDS: [&str; 5] = [
            "old mode ",
            "new file mode ",
            "similarity index ",
            "dissimilarity index ",
            "copy from ",
        ];
        let (mut old_name, mut new_name, mut blob) = (None, None, None);
        let (mut is_deleted, mut has_new_mode) = (false, false);
        loop {
            let renamed = self.next_after(b"rename to ");
            if let Some(name) = renamed.or_else(|| self.next_after(b"copy to ")) {
                new_name = Some(unquote(name));
            } else if let Some(name) = self.next_after(b"rename from ") {
                old_name = Some(unquote(name));
            } else if self.next_after(b"deleted file mode ").is_some() {
                is_deleted = true;
            } else if self.next_after(b"new mode ").is_some() {
                has_new_mode = true;
            } else if let Some(ids) = self.next_after(b"index ") {
                blob = ids.split(|byte| b". ".contains(byte)).nth(2);
            } else if !FIELDS
                .iter()
                .any(|field| self.next_after(field.as_bytes()).is_some())
            {
                break;
            }
        }
        let path = |name: Vec<u8>| PathBuf::from(OsString::from_vec(name));
        let header = FileDiff {
            renamed_to: new_name.clone().map(path),
            renamed_from: old_name.map(path),
            blob,
            ..FileDiff::default()
        };
        let after_next = self.lines.get(self.read + 1);
        if self.peek().starts_with(b"--- ") && after_next.is_some_and(|it| it.starts_with(b"+++ "))
        {
            self.header = header;
            return Ok(None);
        }
        let binary = self.next_after(b"Binary files ");
        if binary
            .or_else(|| self.next_after(b"GIT binary patch"))
            .is_some()
            || is_deleted
        {
            let entry = second_name(names, b" ", new_name.as_deref()).map(opaque);
            return Ok(entry.map(|it| FileDiff { is_deleted, ..it }));
        }
        if header.renamed_from.is_some() {
            let name = second_name(names, b" ", new_name.as_deref()).map(path);
            return Ok(name.map(|name| FileDiff { name, ..header }));
        }
        let is_empty = blob.is_some_and(|id| EMPTY_BLOBS.iter().any(|it| id.starts_with(it)));
        match is_empty || has_new_mode || new_name.is_some() {
            true => Ok(None),
            false => Err(self.problem("ends a file's header, but no change follows")),
        }
    }

    fn file(&mut self, old_name: &[u8], name: &[u8]) -> Result<Option<FileDiff<'a>>, String> {
        let is_deleted = unquote(name) == b"/dev/null";
        let name = unquote(if is_deleted { old_name } else { name });
        let mut entry = FileDiff {
            name: OsString::from_vec(name).into(),
            is_deleted,
            ..std::mem::take(&mut self.header)
        };
        while let Some(header) = self.next_after(b"@@ ") {
            let hunk = hunk_header(header).ok_or_else(|| self.problem("is no hunk header"))?;
            self.hunk_body(hunk.clone(), &mut entry)?;
            entry.hunks.push(hunk);
        }
        if entry.hunks.is_empty() {
            return Err(self.problem("names a file, but no hunk follows"));
        }
        if self.next_after(b"+").is_some() {
            return Err(self.problem("is beyond the length that its hunk's header gives"));
        }
        let sides = [&entry.lines, &entry.old_lines];
        if !sides.into_iter().flatten().any(|line| line.is_changed) {
            return Err(self.problem("ends a file without a `+` or `-` line, as in a word diff"));
        }
        let is_submodule = (sides.iter())
            .any(|it| matches!(&it[..], [only] if only.text.starts_with(b"Subproject commit ")));
        Ok(Some(entry).filter(|_| !is_submodule))
    }

    /// Goes by the header's counts, since a removed or added line may look like a header.
    fn hunk_body(&mut self, mut left: Hunk, entry: &mut FileDiff<'a>) -> Result<(), String> {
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
            let line = |number| Line {
                number,
                text,
                is_changed: marker != b' ',
            };
            if marker != b'+' {
                let number = left.old.next().ok_or_else(misfit)?;
                entry.old_lines.push(line(number));
            }
            if marker != b'-' {
                entry.lines.push(line(left.new.next().ok_or_else(misfit)?));
            }
        }
        self.next_after(b"\\");
        Ok(())
    }
}

fn opaque<'a>(name: Vec<u8>) -> FileDiff<'a> {
    FileDiff {
        name: OsString::from_vec(name).into(),
        is_opaque: true,
        ..FileDiff::default()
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
