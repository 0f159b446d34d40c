use super::relate::Relation;
use super::*;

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
