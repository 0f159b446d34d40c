//! Parsers for the values of options. Each error says what was expected.

use std::time::Duration;

use bytesize::ByteSize;

use super::Shard;
use crate::model::CriticalPath;
pub use crate::model::line_range as lines;
use crate::score;

type Parsed<T> = Result<T, String>;

const MOST_JOBS: usize = 1024;
const LONGEST_DURATION: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// Nothing starts in less, so a smaller size is a forgotten unit.
const LEAST_MEMORY: ByteSize = ByteSize::mb(16);

/// An empty value is most often a shell variable that was never set.
pub fn text(value: &str) -> Parsed<String> {
    if value.trim().is_empty() || value.contains('\0') {
        return Err("expected text that is not blank and holds no NUL".into());
    }
    Ok(value.trim().to_owned())
}

/// A command pasted from a web page may hold spaces that no shell splits at.
pub fn command(value: &str) -> Parsed<String> {
    if value.contains('\u{a0}') {
        return Err("expected ordinary spaces, but found a no-break space (U+00A0)".into());
    }
    text(value)
}

pub fn variable_name(value: &str) -> Parsed<String> {
    if value.contains('=') {
        return Err("expected a variable's name, without a value".into());
    }
    text(value)
}

pub fn variable(value: &str) -> Parsed<(String, String)> {
    let (name, content) = value.split_once('=').ok_or("expected NAME=VALUE")?;
    match content.contains('\0') {
        true => Err("expected a value that holds no NUL".into()),
        false => Ok((text(name)?, content.to_owned())),
    }
}

pub fn count(value: &str) -> Parsed<usize> {
    let count = value.trim().parse().ok();
    count.ok_or_else(|| "expected a whole number, 0 or more".into())
}

pub fn positive_count(value: &str) -> Parsed<usize> {
    let count = count(value).ok().filter(|&count| count > 0);
    count.ok_or_else(|| "expected a whole number, 1 or more".into())
}

pub fn jobs(value: &str) -> Parsed<usize> {
    let jobs = positive_count(value).ok().filter(|&jobs| jobs <= MOST_JOBS);
    jobs.ok_or_else(|| format!("expected a whole number from 1 to {MOST_JOBS}"))
}

pub fn seed(value: &str) -> Parsed<u64> {
    let seed = value.trim().parse().ok();
    seed.ok_or_else(|| format!("expected a whole number from 0 to {}", u64::MAX))
}

pub fn percent(value: &str) -> Parsed<f64> {
    let value = value.trim();
    let number = value.strip_suffix('%').unwrap_or(value).parse::<f64>().ok();
    number
        .filter(|number| (0.0..=100.0).contains(number))
        .map(f64::abs)
        .ok_or_else(|| "expected a percentage from 0 to 100".into())
}

pub fn duration(value: &str) -> Parsed<Duration> {
    let value = value.trim();
    let duration = match value.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(value).ok(),
    };
    duration
        .filter(|duration| !duration.is_zero() && *duration <= LONGEST_DURATION)
        .ok_or_else(|| {
            "expected a time above zero and up to 30 days, such as 90, 1.5, 90s, 5m or 1h30m".into()
        })
}

pub fn size(value: &str) -> Parsed<ByteSize> {
    let value = value.trim();
    let is_usable =
        |size: &ByteSize| value == "0" || (LEAST_MEMORY..ByteSize::pb(1)).contains(size);
    let size = value.parse().ok().filter(is_usable);
    size.ok_or_else(|| "expected a size of 16M or more, such as 512M or 2G, or 0 for no cap".into())
}

pub fn shard(value: &str) -> Parsed<Shard> {
    let (index, count) = value.split_once('/').unwrap_or_default();
    match (positive_count(index), positive_count(count)) {
        (Ok(index), Ok(count)) if index <= count => Ok(Shard { index, count }),
        _ => Err("expected K/N with K from 1 to N, such as 1/4 for the first of four".into()),
    }
}

pub fn critical_path(value: &str) -> Parsed<CriticalPath> {
    const FORM: &str =
        "expected GLOB=PERCENT, then optionally :warn or :fail, such as src/pay/**=90:warn";
    let (glob, rest) = value.rsplit_once('=').ok_or(FORM)?;
    let (least, warn_only) = match rest.trim().split_once(':') {
        None => (rest, false),
        Some((least, "fail")) => (least, false),
        Some((least, "warn")) => (least, true),
        Some(_) => return Err(FORM.into()),
    };
    let glob = text(glob).map_err(|_| FORM)?;
    match score::matcher(&glob) {
        Ok(matcher) if matcher.num_ignores() > 0 => Ok(CriticalPath {
            glob,
            min_score: percent(least)?,
            warn_only,
        }),
        Ok(_) => Err("expected a glob that does not start with ! or #".into()),
        Err(error) => Err(format!("expected a glob as in .gitignore: {error}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_refused<T: std::fmt::Debug>(parse: fn(&str) -> Parsed<T>, values: &[&str]) {
        for value in values {
            assert!(parse(value).is_err(), "{value} gave {:?}", parse(value));
        }
    }

    #[test]
    fn a_duration_is_seconds_or_has_units() {
        let seconds = ["90", "1.5", "90s", "5m", "1h30m", "250ms"]
            .map(|value| duration(value).unwrap().as_secs_f64());
        assert_eq!(seconds, [90.0, 1.5, 90.0, 300.0, 5400.0, 0.25]);
        // `5M` is five months.
        let absurd = ["0", "-1", "-5m", "nan", "inf", "1e30", "5M", "soon", ""];
        check_refused(duration, &absurd);
    }

    #[test]
    fn a_size_needs_a_unit_unless_it_is_zero_or_large() {
        let bytes = ["512M", "2g", "1.5GiB", "0", "1073741824"].map(|value| size(value).unwrap().0);
        assert_eq!(bytes, [512_000_000, 2_000_000_000, 3 << 29, 0, 1 << 30]);
        check_refused(
            size,
            &["512", "-1", "-1G", "0.1", "nan", "99999999P", "lots"],
        );
    }

    #[test]
    fn a_percentage_lies_between_0_and_100() {
        assert_eq!(
            ["0", "72.5", "100%"].map(percent),
            [0.0, 72.5, 100.0].map(Ok)
        );
        check_refused(percent, &["101", "-1", "NaN", "inf", "72,5", ""]);
    }

    #[test]
    fn lines_count_from_one_and_run_forwards() {
        assert_eq!(["7", "10-25"].map(lines), [Ok(7..=7), Ok(10..=25)]);
        check_refused(lines, &["0", "9-3", "3-", "-3", "1-2-3", "a-b"]);
    }

    #[test]
    fn shards_count_from_one() {
        assert_eq!(shard("4/4"), Ok(Shard { index: 4, count: 4 }));
        check_refused(shard, &["0/4", "5/4", "1/0", "1", "1/2/3", "a/b", ""]);
    }

    #[test]
    fn a_critical_path_fails_unless_it_says_warn() {
        let read = |value| critical_path(value).map(|p| (p.glob, p.min_score, p.warn_only));
        assert_eq!(read("a=b/**=90"), Ok(("a=b/**".into(), 90.0, false)));
        assert_eq!(read("pay/ = 90%:warn"), Ok(("pay/".into(), 90.0, true)));
        let absurd = ["pay", "=90", "pay=190", "pay=90:stop", "[a=90", "!pay=90"];
        check_refused(critical_path, &absurd);
    }

    #[test]
    fn counts_are_whole_and_in_range() {
        assert_eq!((count("0"), jobs("8")), (Ok(0), Ok(8)));
        check_refused(positive_count, &["0", "-1", "1.5"]);
        check_refused(jobs, &["0", "100000"]);
    }
}
