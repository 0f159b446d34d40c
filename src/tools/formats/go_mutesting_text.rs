//! What go-mutesting prints. `PASS` is a kill, and a mutant's diff comes before its verdict.

use super::{Format, Hunk, Input, Outcome, Reading, ReportedLocation, Results, Shape};
use crate::model::Status;

pub const STDOUT: Format = Format {
    tool: "go-mutesting",
    shape: Shape::Text,
    marks: &[CHECKSUM, SCORE],
    keys: &[],
    read,
};

const CHECKSUM: &str = "\" with checksum ";
const SCORE: &str = "The mutation score is ";

fn read(input: &Input) -> Reading {
    let (mut outcomes, mut printed) = (Vec::new(), String::new());
    let (mut closing, mut unviable) = (None, Vec::new());
    let text = input.plain_text();
    for line in text.lines() {
        if let Some(rest) = line.strip_prefix(SCORE) {
            closing = closing.map_or(Ok(Some(rest)), |_| Err("it holds more than one run"))?;
        } else if let Some((status, path)) = verdict(line) {
            if status == Status::Killed && build_failure(&printed).is_some() {
                unviable.push(outcomes.len());
            }
            let hunk = Hunk::parse(&std::mem::take(&mut printed));
            let line = hunk.as_ref().and_then(|hunk| hunk.line);
            let place = line.map_or(ReportedLocation::File, ReportedLocation::Line);
            outcomes.push(Outcome {
                hunk,
                ..Outcome::new(path, place, status)
            });
        } else {
            printed.extend([line, "\n"]);
        }
    }
    let closing = closing.ok_or("it is truncated, since the line with the score is missing")?;
    let mut results = Results::of(outcomes);
    let counts = results.counts();
    if !closing.contains(&format!(
        "({} passed, {} failed",
        counts.killed, counts.survived
    )) {
        return Err("its totals do not agree with its mutants".to_owned());
    }
    for position in unviable {
        results.outcomes[position].status = Status::Unviable;
    }
    let share = closing
        .split(' ')
        .next()
        .and_then(|it| it.parse::<f64>().ok());
    Ok(results.scoring("score", share.map(|share| 100.0 * share)))
}

/// The line by which `go test` says that it ran no test. It exits 1 then too, which go-mutesting
/// takes for a kill. Only `--debug` shows it.
pub fn build_failure(output: &str) -> Option<&str> {
    let has_failed = |it: &str| it.ends_with("[build failed]") || it.ends_with("[setup failed]");
    output
        .lines()
        .find(|it| it.starts_with("FAIL\t") && has_failed(it))
}

/// Each mutant that did not build, as the line of its verdict and that of `go test`.
pub fn build_failures(stdout: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut failure = None;
    stdout.lines().filter_map(move |line| {
        failure = failure.or(build_failure(line));
        verdict(line)?;
        Some((line, failure.take()?))
    })
}

/// `PASS "<temp>/go-mutesting-<digits>/<source>.<number>" with checksum <hash>`
fn verdict(line: &str) -> Option<(Status, &str)> {
    let (word, file) = line.split_once(CHECKSUM)?.0.split_once(" \"")?;
    let status = match word {
        "PASS" => Status::Killed,
        "FAIL" => Status::Survived,
        "SKIP" => Status::Unviable,
        "UNKOWN exit code for" | "UNKNOWN exit code for" => Status::Crashed,
        _ => return None,
    };
    let mut temps = file.match_indices("go-mutesting-");
    let source = temps.find_map(|(start, name)| {
        let (digits, source) = file[start + name.len()..].split_once(['/', '\\'])?;
        digits
            .bytes()
            .all(|it| it.is_ascii_digit())
            .then_some(source)
    });
    Some((status, source?.rsplit_once('.')?.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_after_a_failed_build_is_unviable() {
        let pass =
            |number| format!("PASS \"/t/go-mutesting-1/a.go.{number}\" with checksum 0{number}");
        let printed = format!(
            "FAIL\tshop [build failed]\n{}\nFAIL\tshop\t0.002s\n{}\n{SCORE}1.0 (2 passed, 0 failed)\n",
            pass(0),
            pass(1)
        );
        let results = read(&Input::read(printed.as_bytes(), "output").unwrap()).unwrap();
        let statuses = Vec::from_iter(results.outcomes.iter().map(|it| it.status));
        assert_eq!(statuses, [Status::Unviable, Status::Killed]);
    }
}
