//! Lays out painted text in lines that fit.

use textwrap::{Options, WordSeparator, WordSplitter, WrapAlgorithm};

use super::theme::{BOLD, DIM, Theme, columns};

/// Longer lines are hard to read, however wide the terminal.
const WIDEST_PROSE: usize = 110;
const LABEL_WIDTH: usize = 12;

pub struct Page {
    pub theme: Theme,
    text: String,
}

impl Page {
    pub fn new(theme: Theme) -> Self {
        Self {
            theme,
            text: String::new(),
        }
    }

    pub fn finish(self) -> String {
        self.text
    }

    /// A line that is never broken.
    pub fn line(&mut self, painted: impl AsRef<str>) {
        self.text.push_str(painted.as_ref().trim_end());
        self.text.push('\n');
    }

    /// One empty line between blocks.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// Text that wraps under its own start, after `lead`. Words, and so paths, stay whole.
    pub fn wrapped(&mut self, lead: &str, painted: impl AsRef<str>) {
        let painted = painted.as_ref();
        let Some(width) = self.theme.width else {
            return self.line(format!("{lead}{painted}"));
        };
        let indent = " ".repeat(columns(lead));
        let options = Options::new(width.min(WIDEST_PROSE))
            .initial_indent(lead)
            .subsequent_indent(&indent)
            .break_words(false)
            .word_separator(WordSeparator::AsciiSpace)
            .wrap_algorithm(WrapAlgorithm::FirstFit)
            .word_splitter(WordSplitter::NoHyphenation);
        for line in textwrap::wrap(painted, options) {
            self.line(line);
        }
    }

    pub fn heading(&mut self, title: &str, remark: &str) {
        self.gap();
        let (title, remark) = (self.theme.paint(BOLD, title), self.theme.paint(DIM, remark));
        self.wrapped("", format!("{title}  {remark}"));
    }

    /// Painted parts after `lead`, broken between parts before any is broken inside.
    pub fn parts(&mut self, lead: &str, parts: impl IntoIterator<Item = String>) {
        let width = self
            .theme
            .width
            .map_or(usize::MAX, |width| width.min(WIDEST_PROSE));
        let dot = self.theme.paint(DIM, self.theme.glyph(" · ", ", "));
        let mut lines: Vec<String> = Vec::new();
        for part in parts {
            match lines.last_mut() {
                Some(line) if columns(&format!("{lead}{line}{dot}{part}")) <= width => {
                    line.extend([&dot, &part].map(String::as_str));
                }
                _ => lines.push(part),
            }
        }
        let indent = " ".repeat(columns(lead));
        for (index, line) in lines.iter().enumerate() {
            self.wrapped(if index == 0 { lead } else { &indent }, line);
        }
    }

    /// A labelled row of painted parts; nothing when there are none.
    pub fn row(&mut self, label: &str, parts: impl IntoIterator<Item = String>) {
        self.parts(
            &self.theme.paint(DIM, format!("{label:LABEL_WIDTH$}")),
            parts,
        );
    }

    /// Each painted line in a row of its own, under one label.
    pub fn rows(&mut self, label: &str, lines: impl IntoIterator<Item = String>) {
        for (index, line) in lines.into_iter().enumerate() {
            self.row(if index == 0 { label } else { "" }, [line]);
        }
    }

    /// The last `most` lines of what a program printed, set off by a bar.
    pub fn quote(&mut self, indent: &str, output: &str, most: usize) {
        const LONGEST_LINE: usize = 400;
        let theme = self.theme;
        let bar = theme.paint(DIM, theme.glyph("│", "|"));
        let lines: Vec<_> = output.trim_end().lines().collect();
        let left_out = lines.len().saturating_sub(most);
        if left_out > 0 {
            let remark = theme.paint(DIM, format!("({left_out} earlier lines left out)"));
            self.line(format!("{indent}{bar} {remark}"));
        }
        for line in &lines[left_out..] {
            // Test runners colour their output, which is unreadable when escaped.
            let line = theme.escape(&anstream::adapter::strip_str(line).to_string());
            self.line(format!(
                "{indent}{bar} {}",
                theme.keep_start(&line, LONGEST_LINE)
            ));
        }
    }
}
