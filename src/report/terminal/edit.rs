//! A mutant's code before and after, cut down to what differs and its surroundings.

use anstyle::Style;

use super::page::Page;
use super::theme::{DIM, GREEN, PLAIN, RED, Theme, YELLOW, columns};
use crate::model::{MutantReport, Operator};

/// Lines shown of each side.
const MOST_LINES: usize = 4;
/// The columns of shared code that `on_one_line` keeps on either side, where it must cut.
const CONTEXT: std::ops::RangeInclusive<usize> = 6..=40;

/// The lines that differ, as the text that both sides share and the text that they do not.
pub struct Change {
    lead: String,
    removed: String,
    added: String,
    trail: String,
}

/// One escaped line of one side.
struct Row {
    lead: String,
    changed: String,
    trail: String,
}

impl Change {
    pub fn of(mutant: &MutantReport) -> Self {
        let [old, new] = mutant.texts().map(|text| text.replace("\r\n", "\n"));
        let change = Self::between(&old, &new);
        let lead = format!("{}{}", mutant.line_prefix, change.lead);
        let trail = format!("{}{}", change.trail, mutant.line_suffix);
        Self {
            lead: lead.rsplit('\n').next().unwrap_or_default().to_owned(),
            trail: trail.lines().next().unwrap_or_default().to_owned(),
            ..change
        }
    }

    fn between(old: &str, new: &str) -> Self {
        let (old, new) = (tokens(old), tokens(new));
        let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let backwards = old[start..].iter().rev().zip(new[start..].iter().rev());
        let end = backwards.take_while(|(a, b)| a == b).count();
        Self {
            lead: old[..start].concat(),
            removed: old[start..old.len() - end].concat(),
            added: new[start..new.len() - end].concat(),
            trail: old[old.len() - end..].concat(),
        }
    }

    pub fn write(&self, page: &mut Page, indent: &str) {
        let theme = page.theme;
        let room = theme.code_width().saturating_sub(indent.len() + 2).max(12);
        let mut sides = [&self.removed, &self.added].map(|changed| self.rows(changed, theme));
        // Both sides lose the same text on the left, so that they stay aligned.
        let widest = |part: fn(&Row) -> &str| {
            sides
                .iter()
                .map(|rows| columns(part(&rows[0])))
                .max()
                .unwrap_or(0)
        };
        let needed = widest(|row| &row.changed) + widest(|row| &row.trail).min(room / 4);
        let lead_room = room.saturating_sub(needed).max(room / 4);
        for rows in &mut sides {
            rows[0].lead = theme.keep_end(&rows[0].lead, lead_room);
        }
        for (rows, (sign, style)) in sides.iter().zip([("-", RED), ("+", GREEN)]) {
            let sign = theme.paint(style, sign);
            for row in rows.iter().take(MOST_LINES) {
                page.line(format!(
                    "{indent}{sign} {}",
                    row.painted(theme, style, room)
                ));
            }
            if rows.len() > MOST_LINES {
                let rest = super::words::counted(rows.len() - MOST_LINES, "more line");
                page.line(format!(
                    "{indent}{sign} {}",
                    theme.paint(DIM, format!("({rest})"))
                ));
            }
        }
        // Without colour, a small change in a longer line is easy to miss.
        if let ([_], [after]) = (&sides[0][..], &sides[1][..])
            && !theme.color
            && !(after.lead.is_empty() && after.trail.is_empty())
        {
            let start = columns(&after.lead);
            let marks = columns(&after.changed)
                .min(room.saturating_sub(start))
                .max(1);
            let marks = theme.paint(YELLOW, "^".repeat(marks));
            page.line(format!("{indent}  {}{marks}", " ".repeat(start)));
        }
    }

    /// At least one row, without the indentation of the first.
    fn rows(&self, changed: &str, theme: Theme) -> Vec<Row> {
        let lead = self.lead.trim_start();
        let indentation = &self.lead[..self.lead.len() - lead.len()];
        let lines: Vec<_> = changed.split('\n').collect();
        let row = |(index, line): (usize, &&str)| {
            let (is_first, is_last) = (index == 0, index + 1 == lines.len());
            let code = if is_first { line } else { line.trim_start() };
            let margin = &line[..line.len() - code.len()];
            let margin = margin.strip_prefix(indentation).unwrap_or_default();
            Row {
                lead: theme.escape(if is_first { lead } else { margin }),
                changed: theme.escape(code),
                trail: theme.escape(if is_last { self.trail.trim_end() } else { "" }),
            }
        };
        let mut rows: Vec<_> = lines.iter().enumerate().map(row).collect();
        // A replacement may end in empty lines that only keep the line numbers.
        while rows.len() > 1
            && rows
                .pop_if(|row| row.changed.is_empty() && row.trail.is_empty())
                .is_some()
        {}
        rows
    }
}

/// Such as `a < b → a <= b`: the whole expression on both sides. One that is too long loses
/// shared code first, and each cut is marked.
pub fn on_one_line(theme: Theme, mutant: &MutantReport, room: usize) -> String {
    // These edit a part of an expression, so its line stands in where the expression is not known.
    let parts = [
        Operator::Comparison,
        Operator::Boolean,
        Operator::Arithmetic,
        Operator::Call,
    ];
    let sides = match mutant.expression.clone() {
        Some(code) => [code.original, code.mutated],
        None if parts.iter().any(|&it| mutant.has_operator(it)) => super::words::sides(mutant),
        None => mutant.texts().map(str::to_owned),
    };
    let [old, new] = sides.map(|text| {
        let lines = Vec::from_iter(text.lines().map(str::trim));
        theme.escape(lines.join(" ").trim())
    });
    let change = Change::between(&old, &new);
    let arrow = theme.glyph(" → ", " -> ");
    let room = room.saturating_sub(columns(arrow)).max(12);
    let with_context = |context| {
        let lead = theme.keep_end(&change.lead, context);
        let trail = theme.keep_start(&change.trail, context);
        [&change.removed, &change.added].map(|changed| match format!("{lead}{changed}{trail}") {
            code if code.is_empty() => "(nothing)".to_owned(),
            code => code,
        })
    };
    let mut choices = [room].into_iter().chain(CONTEXT.rev()).map(with_context);
    let fitting = choices.find(|[old, new]| columns(old) + columns(new) <= room);
    let [old, new] = fitting.unwrap_or_else(|| with_context(*CONTEXT.start()));
    let old = theme.keep_start(&old, room.saturating_sub(columns(&new)).max(room / 2));
    let new = theme.keep_start(&new, room - columns(&old));
    [(RED, old.as_str()), (PLAIN, arrow), (GREEN, &new)]
        .map(|(style, text)| theme.paint(style, text))
        .concat()
}

impl Row {
    fn painted(&self, theme: Theme, style: Style, room: usize) -> String {
        let lead = theme.keep_end(&self.lead, room - 4);
        let room = room - columns(&lead);
        let rest = theme.keep_start(&format!("{}{}", self.changed, self.trail), room);
        let (changed, trail) = match rest.strip_prefix(&self.changed) {
            Some(trail) => (self.changed.as_str(), trail),
            None => (rest.as_str(), ""),
        };
        let parts = [
            (style, lead.as_str()),
            (style.bold().invert(), changed),
            (style, trail),
        ];
        parts.map(|(style, text)| theme.paint(style, text)).concat()
    }
}

/// Words and operators stay whole, so that `>` against `>=` shows as a change of operator.
fn tokens(text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let is_operator = |c: char| "+-*/%<>=!&|^~@".contains(c);
    let mut tokens = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let end = match first {
            _ if is_word(first) => rest.find(|c| !is_word(c)),
            _ if is_operator(first) => rest.find(|c| !is_operator(c)),
            _ => Some(first.len_utf8()),
        };
        let (token, after) = rest.split_at(end.unwrap_or(rest.len()));
        tokens.push(token);
        rest = after;
    }
    tokens
}
