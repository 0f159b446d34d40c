//! Finds an outcome in its source, and recovers the text before and after the edit.

use crate::model::{Item, Location, Position, Region, Source, Span};
use crate::tools::formats::{Hunk, Outcome, Point, ReportedLocation, Unit, without_spaces};

/// How far from a tool's line its diff may start: it names the start of a whole statement.
const FARTHEST_LINES: u32 = 60;

#[derive(Default)]
pub struct Spot {
    pub line: Option<u32>,
    /// Without a line, the function or the file.
    pub location: Location,
    /// In the source's text. Putting `replacement` there, if it is known, is the whole mutant.
    pub span: Option<Span>,
    pub original: Option<String>,
    pub replacement: Option<String>,
    pub region: Region,
}

/// The source is not the text that the tool mutated.
pub struct Mismatch;

/// Locates an outcome by what the tool reported, where there is no source to check it against.
pub fn without_source(outcome: &Outcome, path: &str) -> Spot {
    let at = |line, column| Position { line, column };
    let (line, start, end) = match outcome.place {
        ReportedLocation::Range(a, b, _) => (
            Some(a.line),
            at(a.line, a.column + 1),
            at(b.line, b.column + 1),
        ),
        ReportedLocation::Line(line) => (Some(line), at(line, 1), at(line.saturating_add(1), 1)),
        ReportedLocation::Function | ReportedLocation::File => (None, at(1, 1), at(2, 1)),
    };
    let (original, replacement) = match &outcome.hunk {
        Some(hunk) => {
            let margin = indentation(&hunk.removed[0]);
            let [old, new] = [&hunk.removed, &hunk.added].map(|it| indented(it, margin, "", "\n"));
            (Some(old), Some(new))
        }
        None => (
            outcome
                .line_text
                .as_ref()
                .map(|text| text.trim().to_owned()),
            outcome.replacement.clone(),
        ),
    };
    Spot {
        line,
        location: Location { start, end },
        span: None,
        original,
        replacement,
        region: Region {
            class: outcome.class.clone(),
            function: outcome.function.clone(),
            ..Region::file(path)
        },
    }
}

pub fn in_source(
    outcome: &Outcome,
    source: &Source,
    outline: Option<&[Item]>,
) -> Result<Spot, Mismatch> {
    let mut spot = without_source(outcome, &source.path);
    let whole = Span::new(0, source.text.len());
    let claimed = match outcome.place {
        ReportedLocation::Range(start, end, unit) => {
            let offset = |point| offset(source, point, unit).ok_or(Mismatch);
            Span::new(offset(start)?, offset(end)?)
        }
        ReportedLocation::Line(line) => trimmed(source, source.line(line).ok_or(Mismatch)?),
        // Of overloads, the last definition has the body.
        ReportedLocation::Function => outline.map_or(Ok(whole), |items| {
            let named = items.iter().rfind(|item| item.region == spot.region);
            named.map(|item| item.span).ok_or(Mismatch)
        })?,
        ReportedLocation::File => whole,
    };
    let edit = match (&outcome.hunk, outcome.place) {
        (Some(hunk), place) => match edit_of(hunk, place, claimed, source) {
            Some((span, replacement)) => Some((span, Some(replacement))),
            // Infection, whose diffs have no numbers, prints the code in its own style.
            None if hunk.line.is_none() => return Ok(spot),
            None => return Err(Mismatch),
        },
        (None, ReportedLocation::Range(..) | ReportedLocation::Line(_)) => {
            Some((claimed, outcome.replacement.clone()))
        }
        (None, ReportedLocation::Function | ReportedLocation::File) => None,
    };
    if outcome
        .line_text
        .as_ref()
        .is_some_and(|text| text.trim() != source.slice(claimed))
    {
        return Err(Mismatch);
    }
    let extent = edit.as_ref().map_or(claimed, |(span, _)| *span);
    spot.location = source.location(extent);
    if let Some((span, replacement)) = edit {
        spot.line = Some(spot.location.start.line);
        spot.span = Some(span).filter(|_| outcome.hunk.as_ref().is_none_or(|it| it.is_whole));
        (spot.original, spot.replacement) = (Some(source.slice(span).to_owned()), replacement);
    }
    let around = outline
        .into_iter()
        .flatten()
        .filter(|item| item.span.contains(extent));
    if let Some(item) = around.min_by_key(|item| item.span.end - item.span.start) {
        spot.region = item.region.clone();
    }
    Ok(spot)
}

fn offset(source: &Source, point: Point, unit: Unit) -> Option<usize> {
    let line = source.line(point.line)?;
    let (mut columns, mut offset) = (0, line.start);
    for c in source.slice(line).chars() {
        if columns >= point.column {
            break;
        }
        columns += if unit == Unit::Utf16 {
            c.len_utf16()
        } else {
            1
        };
        offset += c.len_utf8();
    }
    (columns >= point.column).then_some(offset)
}

/// The span and replacement of a diff, at or near `claimed`.
fn edit_of(
    hunk: &Hunk,
    place: ReportedLocation,
    claimed: Span,
    source: &Source,
) -> Option<(Span, String)> {
    let (first, last) = source.lines_of(claimed).into_inner();
    let size = u32::try_from(hunk.removed.len()).ok()?;
    let (expected, lines) = match (place, hunk.line) {
        (ReportedLocation::Line(line), Some(_)) => (line, line..=line),
        (ReportedLocation::Line(line), None) => (
            line,
            line.saturating_sub(size)..=line.saturating_add(FARTHEST_LINES),
        ),
        (ReportedLocation::Range(..), _) => (first, first.saturating_sub(size)..=last),
        (ReportedLocation::Function | ReportedLocation::File, line) => {
            (first.saturating_add(line.unwrap_or(1) - 1), first..=last)
        }
    };
    let wanted = without_spaces(&hunk.removed.concat());
    let above = hunk.above.as_deref().map(without_spaces);
    let squeezed = |line| source.line(line).map(|it| without_spaces(source.slice(it)));
    let found = lines.filter_map(|line| Some((line, lines_holding(&wanted, line, source)?)));
    let (_, whole) = found.min_by_key(|&(line, _)| {
        let before = (1..line)
            .rev()
            .filter_map(squeezed)
            .find(|text| !text.is_empty());
        let is_sure = line == expected && place != ReportedLocation::Function;
        (!is_sure && before != above, line.abs_diff(expected))
    })?;
    let span = trimmed(source, whole);
    let removed = hunk.removed.iter().find(|line| !line.trim().is_empty())?;
    let margin = &source.text[whole.start..span.start];
    let ending = if source.text[whole.end..].starts_with('\r') {
        "\r\n"
    } else {
        "\n"
    };
    let added = indented(&hunk.added, indentation(removed), margin, ending);
    let narrowed = || {
        matches!(place, ReportedLocation::Range(..)).then_some(())?;
        let before = source.text.get(span.start..claimed.start)?;
        let after = source.text.get(claimed.end..span.end)?;
        Some((
            claimed,
            added.strip_prefix(before)?.strip_suffix(after)?.to_owned(),
        ))
    };
    narrowed().or(Some((span, added)))
}

/// The whole lines from `first` on that are `wanted`, but for white space.
fn lines_holding(wanted: &str, first: u32, source: &Source) -> Option<Span> {
    let start = source
        .line(first)
        .filter(|it| !source.slice(*it).trim().is_empty())?
        .start;
    let mut rest = wanted;
    for line in (first..u32::MAX).map_while(|line| source.line(line)) {
        rest = rest.strip_prefix(&without_spaces(source.slice(line)))?;
        if rest.is_empty() {
            return Some(Span::new(start, line.end));
        }
    }
    None
}

fn trimmed(source: &Source, span: Span) -> Span {
    let text = source.slice(span).trim_end();
    let start = span.start + indentation(text).len();
    Span::new(start, span.start + text.len())
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

/// The lines with the margin `to` in place of `from`, and none before the first.
fn indented(lines: &[String], from: &str, to: &str, ending: &str) -> String {
    let moved = lines.iter().map(|line| match line.strip_prefix(from) {
        Some(code) if !code.is_empty() => format!("{to}{code}"),
        _ => line.clone(),
    });
    Vec::from_iter(moved).join(ending).trim().to_owned()
}
