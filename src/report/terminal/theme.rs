//! What a terminal can show, and how text from a project is made safe for it.

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthChar;

use super::words::is_unprintable;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

#[derive(Clone, Copy, Debug, Default)]
pub struct Theme {
    pub color: bool,
    pub ascii: bool,
    /// `None` in a log, where sentences stay on one line so that they can be searched for.
    pub width: Option<usize>,
}

impl Theme {
    /// `text` in a style. A project's text reaches a page only through here or `escape`.
    pub fn paint(self, style: Style, text: impl AsRef<str>) -> String {
        let text = self.escape(text.as_ref());
        if self.color && !text.is_empty() {
            format!("{style}{text}{style:#}")
        } else {
            text
        }
    }

    /// One line in which nothing moves the cursor, restyles or reorders the text.
    pub fn escape(self, text: &str) -> String {
        let mut safe = String::with_capacity(text.len());
        for c in text.chars() {
            match c {
                '\t' => safe.push_str("    "),
                '…' if self.ascii => safe.push_str("..."),
                _ if is_unprintable(c) || (self.ascii && !c.is_ascii()) => {
                    safe.extend(c.escape_default());
                }
                _ => safe.push(c),
            }
        }
        safe
    }

    pub fn glyph(self, unicode: &'static str, ascii: &'static str) -> &'static str {
        if self.ascii { ascii } else { unicode }
    }

    /// The columns that a line of code may fill.
    pub fn code_width(self) -> usize {
        self.width.unwrap_or(160)
    }

    /// The start of escaped `text`, in at most `room` columns, marked where it is cut.
    pub fn keep_start(self, text: &str, room: usize) -> String {
        if columns(text) <= room {
            return text.to_owned();
        }
        let mark = self.glyph("…", "...");
        let kept = fitting(text.chars(), room.saturating_sub(columns(mark)));
        kept.collect::<String>() + mark
    }

    /// The end of escaped `text`, in at most `room` columns, marked where it is cut.
    pub fn keep_end(self, text: &str, room: usize) -> String {
        let reversed: String = text.chars().rev().collect();
        self.keep_start(&reversed, room).chars().rev().collect()
    }
}

/// The columns that text fills, whether painted or not.
pub fn columns(text: &str) -> usize {
    textwrap::core::display_width(text)
}

fn fitting(chars: impl Iterator<Item = char>, room: usize) -> impl Iterator<Item = char> {
    let mut used = 0;
    chars.take_while(move |c| {
        used += c.width().unwrap_or(0);
        used <= room
    })
}
