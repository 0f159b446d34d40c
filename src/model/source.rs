//! A source file as text, and the way back to its bytes on disk.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::{Location, Position};

/// Bytes of a mutant's lines to keep on either side, since a line can be a whole table.
const CONTEXT_BYTES: usize = 200;
/// Columns and offsets on disk are counted from the last checkpoint, at most this far back.
const CHECKPOINT_BYTES: usize = 128;
const BOM: &[u8] = b"\xEF\xBB\xBF";

/// A half-open byte range of `Source::text`. Only a report holds spans of the file on disk.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    pub fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    /// The least span that holds both.
    pub fn cover(self, other: Self) -> Self {
        Self::new(self.start.min(other.start), self.end.max(other.end))
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }
}

/// Text to put in place of a span. An empty span inserts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8WithBom,
    /// True ISO-8859-1, which `encoding_rs` would read as windows-1252.
    Latin1,
    /// Must be compatible with ASCII, so that a character's bytes do not depend on those before.
    Legacy(&'static encoding_rs::Encoding),
}

impl Encoding {
    fn encode(self, text: &str) -> Cow<'_, [u8]> {
        match self {
            Self::Utf8 => text.as_bytes().into(),
            Self::Utf8WithBom => [BOM, text.as_bytes()].concat().into(),
            Self::Latin1 => text
                .chars()
                .map(|c| u8::try_from(c).unwrap_or(b'?'))
                .collect(),
            Self::Legacy(encoding) => encoding.encode(text).0,
        }
    }

    fn decode(self, bytes: &[u8]) -> Option<String> {
        match self {
            Self::Utf8 => String::from_utf8(bytes.to_vec()).ok(),
            Self::Utf8WithBom => Self::Utf8.decode(bytes.strip_prefix(BOM)?),
            Self::Latin1 => Some(bytes.iter().copied().map(char::from).collect()),
            Self::Legacy(encoding) => encoding
                .decode_without_bom_handling_and_without_replacement(bytes)
                .map(Cow::into_owned),
        }
    }

    /// UTF-8, with or without a byte order mark as `bytes` has it.
    pub fn utf8_of(bytes: &[u8]) -> Self {
        if bytes.starts_with(BOM) {
            Self::Utf8WithBom
        } else {
            Self::Utf8
        }
    }
}

#[derive(Debug)]
pub struct Source {
    /// Relative to the project folder, with `/`.
    pub path: String,
    /// Without a byte order mark; line endings are as on disk.
    pub text: String,
    encoding: Encoding,
    line_starts: Vec<usize>,
    checkpoints: OnceLock<Vec<Offsets>>,
}

/// One place in a file, in each unit that it is counted in.
#[derive(Clone, Copy, Debug, Default)]
struct Offsets {
    text: usize,
    utf16: usize,
    disk: usize,
}

impl Source {
    /// `None` unless the text encodes back to the same bytes, so that an edit changes nothing else.
    pub fn decode(path: &str, bytes: &[u8], encoding: Encoding) -> Option<Self> {
        let text = encoding.decode(bytes)?;
        if encoding.encode(&text) != bytes {
            return None;
        }
        // Lines end at `\n` alone, as git counts them.
        let breaks = text.match_indices('\n').map(|(offset, _)| offset + 1);
        Some(Self {
            path: path.to_owned(),
            line_starts: std::iter::once(0).chain(breaks).collect(),
            text,
            encoding,
            checkpoints: OnceLock::new(),
        })
    }

    #[cfg(test)]
    pub fn from_text(path: &str, text: &str) -> Self {
        Self::decode(path, text.as_bytes(), Encoding::Utf8).expect("text is UTF-8")
    }

    pub fn slice(&self, span: Span) -> &str {
        &self.text[span.start..span.end]
    }

    pub fn line_at(&self, offset: usize) -> u32 {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        u32::try_from(line).unwrap_or(u32::MAX)
    }

    pub fn lines_of(&self, span: Span) -> RangeInclusive<u32> {
        let last_byte = span.end.saturating_sub(1).max(span.start);
        self.line_at(span.start)..=self.line_at(last_byte)
    }

    /// `span` widened to whole lines, without the last line's ending.
    pub fn whole_lines(&self, span: Span) -> Span {
        let lines = self.lines_of(span);
        let start = self.line_starts[*lines.start() as usize - 1];
        let next_line = self.line_starts.get(*lines.end() as usize);
        let text = &self.text[..next_line.copied().unwrap_or(self.text.len())];
        Span::new(
            start,
            text.trim_end_matches(['\r', '\n']).len().max(span.end),
        )
    }

    /// Without its ending. The first is 1.
    pub fn line(&self, number: u32) -> Option<Span> {
        let start = *self.line_starts.get((number as usize).checked_sub(1)?)?;
        Some(self.whole_lines(Span::new(start, start)))
    }

    pub fn location(&self, span: Span) -> Location {
        let [start, end] = [span.start, span.end].map(|offset| {
            let line = self.line_at(offset);
            let line_start = self.offsets(self.line_starts[line as usize - 1]);
            let column = self.offsets(offset).utf16 - line_start.utf16 + 1;
            Position { line, column }
        });
        Location { start, end }
    }

    /// What stands before `span` on its first line, and after it on its last.
    pub fn around(&self, span: Span) -> [String; 2] {
        let (text, lines) = (&self.text, self.whole_lines(span));
        let start = text.ceil_char_boundary(span.start.saturating_sub(CONTEXT_BYTES));
        let end = text.floor_char_boundary(span.end + CONTEXT_BYTES);
        [
            lines.start.max(start)..span.start,
            span.end..lines.end.min(end),
        ]
        .map(|it| text[it].to_owned())
    }

    pub fn span_on_disk(&self, span: Span) -> Span {
        Span::new(self.offsets(span.start).disk, self.offsets(span.end).disk)
    }

    fn offsets(&self, offset: usize) -> Offsets {
        let checkpoints = self.checkpoints.get_or_init(|| {
            let mut last = Offsets {
                disk: self.encoding.encode("").len(),
                ..Offsets::default()
            };
            let next = |offset| {
                last = self.advance(last, self.text.floor_char_boundary(offset));
                last
            };
            let offsets = (0..=self.text.len()).step_by(CHECKPOINT_BYTES);
            offsets.map(next).collect()
        });
        self.advance(checkpoints[offset / CHECKPOINT_BYTES], offset)
    }

    fn advance(&self, from: Offsets, to: usize) -> Offsets {
        let passed = &self.text[from.text..to];
        let disk = match self.encoding {
            Encoding::Utf8 | Encoding::Utf8WithBom => passed.len(),
            encoding => encoding.encode(passed).len(),
        };
        Offsets {
            text: to,
            utf16: from.utf16 + passed.encode_utf16().count(),
            disk: from.disk + disk,
        }
    }

    /// The text after `edits`, which must not overlap. Insertions at one offset keep their order,
    /// and go before a replacement that starts there.
    pub fn edited(&self, edits: Vec<Edit>) -> String {
        Edit::apply(&self.text, edits)
    }

    /// The file's bytes after `edits`.
    pub fn edited_bytes(&self, edits: Vec<Edit>) -> Vec<u8> {
        self.encoding.encode(&self.edited(edits)).into_owned()
    }
}

impl Edit {
    pub fn apply(original: &str, mut edits: Vec<Edit>) -> String {
        edits.sort_by_key(|edit| edit.span);
        let mut text = String::with_capacity(original.len());
        let mut done = 0;
        for edit in &edits {
            text.push_str(&original[done..edit.span.start]);
            text.push_str(&edit.text);
            done = edit.span.end;
        }
        text + &original[done..]
    }
}

/// Whether a character can be no part of a name.
pub fn separates_words(letter: char) -> bool {
    !letter.is_alphanumeric() && letter != '_'
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};

    use super::*;
    use crate::seeded::seeded;

    fn plus_to_minus(source: &Source) -> Edit {
        let start = source.text.find('+').unwrap();
        Edit {
            span: Span::new(start, start + 1),
            text: "-".into(),
        }
    }

    #[test]
    fn an_edit_changes_only_its_own_bytes_in_every_encoding() {
        let files: [(&[u8], Encoding); 4] = [
            ("'é😀' + x\r\n".as_bytes(), Encoding::Utf8),
            (b"\xEF\xBB\xBF'a' + x", Encoding::Utf8WithBom),
            (b"'\xFA\x81' + x\n", Encoding::Latin1),
            (
                b"'\x93\xFA' + x\n",
                Encoding::Legacy(encoding_rs::SHIFT_JIS),
            ),
        ];
        for (bytes, encoding) in files {
            let source = Source::decode("m.py", bytes, encoding).unwrap();
            let edit = plus_to_minus(&source);
            let on_disk = source.span_on_disk(edit.span);
            assert_eq!(&bytes[on_disk.start..on_disk.end], b"+");
            let mut expected = bytes.to_vec();
            expected[on_disk.start] = b'-';
            assert_eq!(source.edited_bytes(vec![edit]), expected);
        }
    }

    /// Each encoding, with characters that it can hold.
    const SCRIPTS: &[(Encoding, &str)] = &[
        (Encoding::Utf8, "aé😀日\r\n\t"),
        (Encoding::Utf8WithBom, "aé😀\u{feff}\r\n"),
        (Encoding::Latin1, "aéÿ\u{81}\r\n"),
        (Encoding::Legacy(encoding_rs::WINDOWS_1252), "a€é\n"),
        (Encoding::Legacy(encoding_rs::KOI8_R), "aжЯ\n"),
        (Encoding::Legacy(encoding_rs::SHIFT_JIS), "a日表ｱ\n"),
        (Encoding::Legacy(encoding_rs::GB18030), "a中😀\n"),
    ];

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn spans_round_trip_in_every_encoding(
            (encoding, script) in select(SCRIPTS),
            picks in prop::array::uniform4(prop::collection::vec(any::<Index>(), 0..6)),
        ) {
            let script = Vec::from_iter(script.chars());
            let [before, original, after, replacement] =
                picks.map(|picks| String::from_iter(picks.iter().map(|pick| pick.get(&script))));
            let bytes = encoding.encode(&format!("{before}{original}{after}")).into_owned();
            let source = Source::decode("m.py", &bytes, encoding).unwrap();
            let span = Span::new(before.len(), before.len() + original.len());
            let on_disk = source.span_on_disk(span);
            let bare = if encoding == Encoding::Utf8WithBom { Encoding::Utf8 } else { encoding };
            prop_assert_eq!(&bytes[on_disk.start..on_disk.end], &*bare.encode(&original));
            let spliced = [&bytes[..on_disk.start], &bare.encode(&replacement), &bytes[on_disk.end..]].concat();
            prop_assert_eq!(source.edited_bytes(vec![Edit { span, text: replacement }]), spliced);
        }
    }

    #[test]
    fn columns_and_spans_on_disk_hold_across_checkpoints() {
        for &(encoding, script) in SCRIPTS {
            let line = script.replace('\n', "").repeat(CHECKPOINT_BYTES / 2);
            let text = format!("{line}\n{line}");
            let source = Source::decode("m.py", &encoding.encode(&text), encoding).unwrap();
            for offset in (0..=text.len()).filter(|&it| text.is_char_boundary(it)) {
                let (span, before) = (Span::new(offset, offset), &text[..offset]);
                let column = before.rsplit('\n').next().unwrap().encode_utf16().count() + 1;
                assert_eq!(source.location(span).start.column, column);
                assert_eq!(source.span_on_disk(span).end, encoding.encode(before).len());
            }
        }
    }

    #[test]
    fn bytes_outside_the_encoding_are_refused() {
        assert!(Source::decode("m.py", b"'\xFA'", Encoding::Utf8).is_none());
    }

    #[test]
    fn whole_lines_leave_out_the_line_ending() {
        let source = Source::from_text("m.py", "a\r\nb + c\r\nd");
        let span = plus_to_minus(&source).span;
        assert_eq!(source.lines_of(span), 2..=2);
        assert_eq!(source.slice(source.whole_lines(span)), "b + c");
    }
}
