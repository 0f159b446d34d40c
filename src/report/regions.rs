//! What a report may say of a whole file or function: only what all its mutants show.

use std::collections::{BTreeMap, HashMap};

use crate::model::{FileReport, MutantReport, Operator, Region, Report, Status};
use crate::score;

/// A file or a function that no test runs.
pub struct Unreached<'a> {
    pub path: &'a str,
    /// Its name and first mutated line. `None` for a whole file.
    pub function: Option<(&'a str, u32)>,
}

/// The mutants of each region, and which regions they cover.
pub struct Regions<'a> {
    /// By `MutantReport::region`.
    pub mutants: BTreeMap<&'a str, Vec<&'a MutantReport>>,
    totals: HashMap<&'a str, usize>,
}

impl<'a> Regions<'a> {
    pub fn of(report: &'a Report) -> Self {
        let mut mutants = BTreeMap::<_, Vec<_>>::new();
        for mutant in &report.mutants {
            mutants.entry(&*mutant.region).or_default().push(mutant);
        }
        let totals = report.files.iter().flat_map(|it| &it.whole_regions);
        let totals = totals.map(|(region, &count)| (&**region, count)).collect();
        Self { mutants, totals }
    }

    /// Whether `region` is a function, all its mutants were tried, and the tests detect none.
    pub fn is_untested_function(&self, region: &str) -> bool {
        let Some(own) = self
            .mutants
            .get(region)
            .filter(|it| it[0].function.is_some())
        else {
            return false;
        };
        let prefix = format!("{region}.");
        let inner = self.mutants.range(&*prefix..);
        let mut inner = (inner.take_while(|it| it.0.starts_with(&prefix))).flat_map(|it| it.1);
        self.are_all(region, own, Status::is_undetected) && !inner.any(|it| it.status.is_detected())
    }

    /// Whether `mutants` are all that `region` has, and each that compiles has such a status.
    fn are_all(&self, region: &str, mutants: &[&MutantReport], is: fn(Status) -> bool) -> bool {
        let counted = mutants.iter().filter(|it| it.origin.is_none());
        let counted = counted.filter(|it| !it.has_operator(Operator::Function));
        let mut viable = mutants.iter().filter(|it| it.status != Status::Unviable);
        self.totals.get(region) == Some(&counted.count())
            && viable.clone().next().is_some()
            && viable.all(|it| is(it.status))
    }

    fn is_unreached(&self, region: &str, mutants: &[&MutantReport]) -> bool {
        // Any test that gets to a function detects that it fails at once.
        let is_check = |it: &&MutantReport| {
            it.has_operator(Operator::Function) && it.status == Status::Unreached
        };
        let is_function = mutants[0].region == region && mutants[0].function.is_some();
        let is_all = self.are_all(region, mutants, |it| it == Status::Unreached);
        (is_function && mutants.iter().any(is_check))
            || (is_all && !mutants.iter().any(|it| it.is_in_reached_code()))
    }
}

/// Each file that no test reaches, and each such function of the other files.
pub fn never_reached(report: &Report) -> Vec<Unreached<'_>> {
    let (regions, mut found) = (Regions::of(report), Vec::new());
    for file in report.mutants.chunk_by(|a, b| a.path == b.path) {
        let path = &*file[0].path;
        if regions.is_unreached(&Region::file(path).to_string(), &Vec::from_iter(file)) {
            let function = None;
            found.push(Unreached { path, function });
            continue;
        }
        for mutant in file {
            let own = &regions.mutants[&*mutant.region];
            if let Some(name) = mutant.function.as_deref()
                && std::ptr::eq(own[0], mutant)
                && regions.is_unreached(&mutant.region, own)
            {
                let function = Some((name, mutant.first_line()));
                found.push(Unreached { path, function });
            }
        }
    }
    found
}

/// The lowest score first, and then the most undetected mutants. Files without any come last.
pub fn files_by_weakness(report: &Report) -> Vec<&FileReport> {
    let mut files = Vec::from_iter(&report.files);
    let share = |file: &FileReport| match file.counts.undetected() {
        0 => 100.0,
        _ => score::score(&file.counts).unwrap_or_default(),
    };
    files.sort_by(|a, b| {
        let more_undetected = b.counts.undetected().cmp(&a.counts.undetected());
        share(a).total_cmp(&share(b)).then(more_undetected)
    });
    files
}

/// What a list of scores must add, unless each is of all the mutants of its file.
pub fn partial_scores<'a>(files: impl IntoIterator<Item = &'a FileReport>) -> Option<&'static str> {
    let is_whole = |file: &FileReport| {
        let total = file
            .whole_regions
            .get(&Region::file(&file.path).to_string());
        total.is_some_and(|&it| file.counts.listed() - file.counts.not_run >= it)
    };
    let remark = "A file's score counts only the mutants that this run tried.";
    (!files.into_iter().all(is_whole)).then_some(remark)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Why, WhyKind};
    use crate::report::example::{mutant, report_of};
    use Status::{Ignored, Killed, NotRun, Survived, Unreached, Unviable};

    /// The function `f` has `statuses`, and `totals` are those of the file and of `f`.
    fn report(statuses: &[Status], totals: [Option<usize>; 2]) -> Report {
        let in_f = |&status| MutantReport {
            path: "m.py".into(),
            region: "file:m.py::func:f".into(),
            function: Some("f".into()),
            ..mutant(status, 2, "a «<» b", "<=")
        };
        let mut report = report_of(statuses.iter().map(in_f).collect(), &Default::default());
        let totals = ["file:m.py", "file:m.py::func:f"].into_iter().zip(totals);
        let totals = totals.filter_map(|(region, count)| Some((region.to_owned(), count?)));
        report.files = vec![FileReport {
            path: "m.py".into(),
            whole_regions: totals.collect(),
            ..FileReport::default()
        }];
        report
    }

    fn names(report: &Report) -> Vec<&str> {
        let found = never_reached(report).into_iter();
        Vec::from_iter(found.map(|it| it.function.map_or(it.path, |it| it.0)))
    }

    #[test]
    fn never_reached_needs_a_verdict_on_every_mutant() {
        for (statuses, totals, expected) in [
            ([Unreached, Unreached], [Some(2), Some(2)], &["m.py"][..]),
            ([Unreached, Unviable], [None, Some(2)], &["f"]),
            ([Unreached, Unreached], [Some(5), Some(2)], &["f"]),
            ([Unreached, Unreached], [Some(3), Some(3)], &[]),
            ([Unreached, Unreached], [None, None], &[]),
            ([Unreached, NotRun], [Some(2), Some(2)], &[]),
            ([Unreached, Ignored], [Some(2), Some(2)], &[]),
            ([Unreached, Survived], [Some(2), Some(2)], &[]),
            ([Unviable, Unviable], [Some(2), Some(2)], &[]),
        ] {
            let report = report(&statuses, totals);
            assert_eq!(names(&report), expected, "{statuses:?} {totals:?}");
        }
    }

    #[test]
    fn a_score_of_some_mutants_of_a_file_says_so() {
        for (statuses, total, is_partial) in [
            ([Survived, Killed], Some(2), false),
            ([Survived, NotRun], Some(2), true),
            ([Survived, Killed], Some(3), true),
            ([Survived, Killed], None, true),
        ] {
            let mut report = report(&statuses, [total, None]);
            score::tally(&mut report);
            assert_eq!(partial_scores(&report.files).is_some(), is_partial);
        }
    }

    #[test]
    fn a_branch_that_is_never_taken_shows_that_its_function_is_reached() {
        let mut report = report(&[Unreached], [Some(1), Some(1)]);
        report.mutants[0].why = Some(Why {
            kind: WhyKind::Unreached,
            detail: "no test runs this code: `a` on line 1 was never true".into(),
        });
        assert!(names(&report).is_empty());
    }

    #[test]
    fn a_kill_in_an_inner_function_shows_that_the_outer_one_is_tested() {
        let mut report = report(&[Survived, Survived, Killed], [None, Some(2)]);
        for (inner, is_untested) in [("f.g", false), ("fg", true)] {
            report.mutants[2].region = format!("file:m.py::func:{inner}");
            let found = Regions::of(&report).is_untested_function("file:m.py::func:f");
            assert_eq!(found, is_untested, "{inner}");
        }
    }
}
