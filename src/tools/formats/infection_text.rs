//! Infection's text log, and what it prints.

use super::{Format, Hunk, Input, Outcome, Reading, ReportedLocation, Results, Shape};
use crate::model::{Counts, Status};

pub const LOG: Format = Format {
    tool: "infection",
    shape: Shape::Text,
    marks: &["Escaped mutants:", TOTAL],
    keys: &[],
    read,
};

const TOTAL: &str = " mutations were generated:";
const BANNER: &str = "PHP Mutation Testing Framework version ";

/// How each heading starts, in lower case.
const SECTIONS: [(&str, Status); 8] = [
    ("escaped", Status::Survived),
    ("timed out", Status::Timeout),
    ("skipped", Status::Ignored),
    ("not covered", Status::Unreached),
    ("killed", Status::Killed),
    ("errors", Status::Crashed),
    ("syntax errors", Status::Unviable),
    ("ignored", Status::Ignored),
];

/// Words in each line of the closing counts. The first that fits decides.
const COUNTS: [(&str, Status); 9] = [
    ("were killed", Status::Killed),
    ("were caught by", Status::Killed),
    ("to be ignored", Status::Ignored),
    ("not covered", Status::Unreached),
    ("not detected", Status::Survived),
    ("syntax errors", Status::Unviable),
    ("errors were", Status::Crashed),
    ("time outs", Status::Timeout),
    ("more time", Status::Ignored),
];

fn read(input: &Input) -> Reading {
    let text = input.plain_text();
    let (list, closing) = text
        .split_once(TOTAL)
        .map_or((&*text, None), |(a, b)| (a, Some(b)));
    let (outcomes, sections) = entries(list)?;
    let version = text
        .split_once(BANNER)
        .and_then(|(_, it)| it.split_whitespace().next());
    let results = Results {
        version: version.map(str::to_owned),
        ..Results::of(outcomes)
    };
    if let Some(closing) = closing {
        let all = list
            .rsplit(char::is_whitespace)
            .next()
            .and_then(|it| it.parse::<u32>().ok());
        let results = results.totalling(totals(closing), all.unwrap_or_default() as usize)?;
        let msi = closing
            .split_once("(MSI): ")
            .and_then(|(_, it)| it.split_once('%'));
        return Ok(results.scoring("MSI", msi.and_then(|(it, _)| it.parse().ok())));
    }
    let lists_kills = sections.contains(&Status::Killed);
    // These headings are written even when nothing stands under them.
    let last = if lists_kills {
        Status::Crashed
    } else {
        Status::Timeout
    };
    if results.version.is_some() || !sections.contains(&last) {
        return Err("it is truncated".to_owned());
    }
    Ok(Results {
        omits_kills: (!lists_kills)
            .then_some("set `logs.json` in Infection's config, and import that file"),
        ..results
    })
}

/// Also gives the status of each heading.
fn entries(text: &str) -> Reading<(Vec<Outcome>, Vec<Status>)> {
    let (mut entries, mut sections) = (Vec::<(Outcome, String)>::new(), Vec::new());
    for line in text.lines() {
        if let Some(status) = heading(line) {
            sections.push(status);
        } else if let Some(outcome) = sections.last().and_then(|status| entry(line, *status)) {
            entries.push((outcome, String::new()));
            continue;
        } else if line.starts_with("Mutator: ") {
            return Err("it is the debug log, which names no files".to_owned());
        }
        if let Some((_, diff)) = entries.last_mut() {
            diff.extend([line, "\n"]);
        }
    }
    let outcomes = entries.into_iter().map(|(outcome, diff)| Outcome {
        hunk: Hunk::parse(&diff),
        ..outcome
    });
    Ok((outcomes.collect(), sections))
}

fn heading(line: &str) -> Option<Status> {
    let title = line.trim_end().strip_suffix(" mutants:")?.to_lowercase();
    let section = SECTIONS.iter().find(|(start, _)| title.starts_with(start));
    section.map(|(_, status)| *status)
}

/// `1) PATH:LINE    [M] Mutator`, and perhaps ` [ID] hash`.
fn entry(line: &str, status: Status) -> Option<Outcome> {
    let (number, rest) = line.split_once(") ")?;
    number.parse::<u32>().ok()?;
    let (place, names) = rest.rsplit_once("[M] ")?;
    let (path, line) = place.trim_end().rsplit_once(':')?;
    let (operator, id) = names
        .split_once("[ID]")
        .map_or((names, None), |(a, b)| (a, Some(b)));
    Some(Outcome {
        name: id.map(|id| id.trim().to_owned()),
        operator: Some(operator.trim().to_owned()),
        ..Outcome::new(path, ReportedLocation::line(line.parse().ok()?), status)
    })
}

fn totals(closing: &str) -> Counts {
    let lines = closing.trim_start().lines();
    let counts = lines.map_while(|line| {
        let (count, words) = line.trim().split_once(' ')?;
        let (_, status) = COUNTS.iter().find(|(mark, _)| words.contains(mark))?;
        Some(Counts::repeating(
            *status,
            count.parse::<u32>().ok()? as usize,
        ))
    });
    counts.sum()
}
