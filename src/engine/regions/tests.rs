use super::relate::Relation;
use super::*;
use crate::model::example::mutant;
use crate::model::{Counts, FileReport, MutantReport, Report, SkipKind, Skipped, Status};

const PYTHON: &str = "\
class Cart:
    def add(self):
        def check():
            return 1
        return 2

    @property
    def total(self):
        return 3

def total():
    return 4
";

const RUST: &str = "\
impl Version { fn major() {} fn minor() {} }
impl Display for Version {
    fn fmt() {}
}
mod wire {
    impl Version { fn send() {} }
    fn parse() {}
}
";

fn extent(text: &str) -> Result<Extent> {
    let region: Region = text.parse().unwrap();
    let code = if region.path == "m.py" { PYTHON } else { RUST };
    in_source(&region, &Source::from_text(&region.path, code))
}

fn in_words(relation: Relation) -> &'static str {
    match (relation.contains, relation.is_within, relation.overlaps) {
        (true, true, true) => "equals",
        (true, false, true) => "contains",
        (false, true, true) => "is within",
        (false, false, true) => "overlaps",
        (false, false, false) => "is apart from",
        _ => panic!("contains without overlapping"),
    }
}

#[test]
fn a_name_stands_for_the_lines_of_all_its_matches() {
    for (region, lines) in [
        ("m.py", "1-12"),
        ("m.py:10-99", "10-12"),
        ("m.py::class:Cart", "1-9"),
        ("m.py::class:Cart::func:total", "7-9"),
        ("m.py::func:Cart.total", "7-9"),
        ("m.py::func:total", "7-9, 11-12"),
        ("m.py::func:add.check", "3-4"),
        ("m.py::func:check::lines:4-8", "4-4"),
        ("m.rs::class:Version", "1-4, 6-6"),
        ("m.rs::class:Version@Display", "2-4"),
        ("m.rs::class:Version::func:fmt", "3-3"),
        ("m.rs::class:wire.Version", "6-6"),
        ("m.rs::func:wire", "5-8"),
        ("m.rs::func:parse", "7-7"),
    ] {
        assert_eq!(extent(region).unwrap().lines.to_string(), lines, "{region}");
    }
}

#[test]
fn regions_are_related_through_the_source() {
    for (a, expected, b) in [
        ("m.py", "contains", "m.py::class:Cart"),
        ("m.py", "is apart from", "m.rs"),
        ("m.py::class:Cart", "contains", "m.py::func:check"),
        ("m.py::func:add", "is apart from", "m.py::func:Cart.total"),
        ("m.py::func:add", "equals", "m.py:2-5"),
        ("m.py::func:add", "overlaps", "m.py:5-7"),
        ("m.py::func:add", "is apart from", "m.py:6-7"),
        ("m.py::func:add", "contains", "m.py::class:Cart::lines:3-4"),
        ("m.py::func:total", "overlaps", "m.py::class:Cart"),
        ("m.rs::func:major", "is apart from", "m.rs::func:minor"),
        ("m.rs::func:send", "is within", "m.rs::func:wire"),
    ] {
        let relation = Relation::of(&extent(a).unwrap(), &extent(b).unwrap());
        assert_eq!(in_words(relation), expected, "{a} and {b}");
    }
}

#[test]
fn without_a_source_only_a_name_against_lines_is_undecided() {
    for (a, expected, b) in [
        ("x::class:A", "contains", "x::class:A@T::func:f::lines:3"),
        ("x::class:A::func:f", "is apart from", "x::class:A::func:g"),
        ("x::func:f", "is within", "x"),
        ("x:1-5", "overlaps", "x:5-9"),
        ("x:1-5", "is apart from", "y::func:f"),
        ("x:1-5", "undecided", "x::func:f"),
    ] {
        let relation = Relation::by_notation(&a.parse().unwrap(), &b.parse().unwrap());
        assert_eq!(relation.map_or("undecided", in_words), expected, "{a} {b}");
    }
}

#[test]
fn a_region_that_matches_nothing_says_what_would() {
    for (region, next_step) in [
        (
            "m.py::func:chekc",
            "Did you mean file:m.py::class:Cart::func:add.check?",
        ),
        ("m.py::func:Cart", "Did you mean file:m.py::class:Cart?"),
        ("m.py::func:add::lines:9", "add has the lines 2-5."),
        ("m.py:13", "m.py has the lines 1-12."),
    ] {
        let Err(Error::Problem(problem)) = extent(region) else {
            panic!("{region} matches");
        };
        assert_eq!(problem.next_step, next_step);
    }
}

fn regions(texts: &str) -> Vec<Region> {
    texts
        .split_whitespace()
        .map(|it| it.parse().unwrap())
        .collect()
}

fn project() -> (tempfile::TempDir, Settings) {
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path().canonicalize().unwrap();
    std::fs::create_dir(project.join("sub")).unwrap();
    let files = [
        ("m.py", PYTHON),
        ("m.rs", RUST),
        ("sub/cart.py", "def"),
        ("cart.php", ""),
    ];
    for (path, text) in files {
        std::fs::write(project.join(path), text).unwrap();
    }
    (
        folder,
        Settings {
            project,
            ..Settings::default()
        },
    )
}

fn said(error: Error) -> String {
    let Error::Problem(problem) = error else {
        panic!("{error}")
    };
    format!("{}. {}\n", problem.cause, problem.next_step)
}

#[test]
fn regions_narrow_the_lines_of_their_own_files() {
    let (_folder, mut settings) = project();
    let mut narrowed = |texts: &str| {
        settings.scope.regions = regions(texts);
        let stop = Stop::default();
        let mut scope = scope::resolve(&settings, &stop).unwrap();
        scope.files.retain(|it| it.path.starts_with("m."));
        scope
            .files
            .iter_mut()
            .for_each(|it| it.lines = LineSet::from_iter([3..=20]));
        Regions::in_project(&settings, &stop)
            .unwrap()
            .narrow_lines(&mut scope);
        Vec::from_iter(
            scope
                .files
                .iter()
                .map(|it| format!("{} {}", it.path, it.lines)),
        )
    };
    assert_eq!(narrowed(""), ["m.py 3-20", "m.rs 3-20"]);
    assert_eq!(
        narrowed("m.py::func:add m.py:11 m.rs"),
        ["m.py 3-5, 11-11", "m.rs 3-20"]
    );
    assert_eq!(narrowed("m.py m.py:4 m.rs:1"), ["m.py 3-20"]);
}

#[test]
fn a_region_of_no_source_says_what_to_name() {
    let (_folder, settings) = project();
    let texts = regions("sub carts.py zzzzzzzz.py cart.php sub/cart.py::func:f");
    let errors = texts
        .iter()
        .map(|it| resolve(it, &settings, &Stop::default()).err().unwrap());
    insta::assert_snapshot!(String::from_iter(errors.map(said)));
}

#[test]
fn regions_are_related_by_notation_only_where_a_file_is_missing() {
    let (_folder, settings) = project();
    let is_resolved = |texts| {
        let pair = regions(texts);
        relate(&pair[0], &pair[1], &settings, &Stop::default())
            .map(|it| it.is_resolved)
            .ok()
    };
    assert_eq!(is_resolved("m.py m.py:2"), Some(true));
    assert_eq!(is_resolved("m.py gone.py"), Some(false));
    assert_eq!(is_resolved("gone.py::func:f gone.py:2"), None);
}

/// In each of two files, `add` has a killed mutant and `total` a survivor.
fn finished_run(in_scope: usize) -> Report {
    let mut report = Report {
        scope: "all".into(),
        ..Report::default()
    };
    for path in ["m.py", "n.py"] {
        for (status, line, name) in [
            (Status::Killed, 5, "class:Cart::func:add"),
            (Status::Survived, 12, "func:total"),
        ] {
            let (path, region) = (path.into(), format!("file:{path}::{name}"));
            report.mutants.push(MutantReport {
                path,
                region,
                ..mutant(status, line, "«1»", "2")
            });
        }
        let (counts, source) = (Counts::of(in_scope, []), PYTHON.into());
        report.files.push(FileReport {
            path: path.into(),
            counts,
            source,
            ..FileReport::default()
        });
        let (kind, reason) = (SkipKind::Filtered, String::new());
        report.skipped.push(Skipped {
            path: path.into(),
            line: None,
            kind,
            reason,
        });
    }
    crate::score::retally(&mut report);
    report
}

#[test]
fn a_finished_run_is_scored_anew_within_regions() {
    let describe = |(in_scope, texts)| match narrow(finished_run(in_scope), &regions(texts)) {
        Ok(it) => format!(
            "{}: {:?} of {} in {} files, {} skipped, interval {}, {:?} {:?}\n",
            it.scope,
            it.score,
            it.counts.in_scope,
            it.files.len(),
            it.skipped.len(),
            it.interval.is_some(),
            it.reason,
            it.notices,
        ),
        Err(error) => said(error),
    };
    let cases = [
        (2, ""),
        (2, "m.py"),
        (2, "m.py::func:add"),
        (2, "m.py:12 n.py"),
        (2, "m.py:1"),
        (3, "m.py"),
        (3, "m.py::class:Cart"),
        (2, "sub/m.py"),
    ];
    insta::assert_snapshot!(cases.map(describe).concat());
}
