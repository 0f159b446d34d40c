//! `fang import` on recorded runs of each tool.

use serde_json::{Value, json};

use crate::stale_imports::date;
use crate::support::{Project, Report};

const STATUSES: [&str; 8] = [
    "killed",
    "timeout",
    "crashed",
    "survived",
    "unreached",
    "unviable",
    "ignored",
    "not_run",
];

pub fn recorded(tool: &str) -> Project {
    let project = Project::copy_of(&format!("tests/fixtures/results/{tool}"));
    // Copying gives the files their times in the order of their names.
    let is_source = |path: &&String| {
        [".py", ".rs", ".js", ".go", ".php"]
            .iter()
            .any(|it| path.ends_with(it))
    };
    for path in project.files().keys().filter(is_source) {
        date(&project, path, 1);
    }
    project
}

/// Such as `14 killed, 2 timeout: 87.5`.
pub fn totals(report: &Report) -> String {
    let present = STATUSES.iter().filter(|status| report.count(status) > 0);
    let counts = Vec::from_iter(present.map(|status| format!("{} {status}", report.count(status))));
    format!("{}: {}", counts.join(", "), report.0["score"])
}

/// Each survivor as `PATH:LINE`, and its line after the edit if that is known.
pub fn survivors(project: &Project, report: &Report) -> Vec<String> {
    let files = project.files();
    let describe = |mutant: &Value| {
        let path = mutant["path"].as_str().unwrap();
        let place = format!("{path}:{}", mutant["line"]);
        let Some(replacement) = mutant["replacement"].as_str() else {
            return place;
        };
        let [start, end] = ["start", "end"].map(|it| mutant["span"][it].as_u64().unwrap() as usize);
        let mut text = String::from_utf8(files[path].clone()).unwrap();
        assert_eq!(mutant["original"], text[start..end]);
        text.replace_range(start..end, replacement);
        let line = text
            .lines()
            .nth(mutant["line"].as_u64().unwrap() as usize - 1);
        format!("{place} {}", line.unwrap().trim())
    };
    let mutants = report.mutants().iter();
    mutants
        .filter(|it| it["status"] == "survived")
        .map(describe)
        .collect()
}

#[test]
fn each_format_gives_its_totals_and_positions_and_changes_no_file() {
    let stryker = "14 killed, 2 timeout, 3 survived, 3 unreached, 2 ignored: 72.73";
    let mutmut = "13 killed, 3 timeout, 7 survived, 1 unreached: 66.67";
    let cosmic = "31 killed, 2 timeout, 20 survived: 62.26";
    let infection = "17 killed, 4 timeout, 3 survived, 2 unreached: 80.77";
    let go = "15 killed, 8 survived: 65.22";
    let (python, php) = (
        "shop/cart.py:9 return self.total > 50",
        "src/Cart.php:16 return $this->total > 50;",
    );
    let go_survivor = "cart.go:10 return c.Total > 50";
    #[rustfmt::skip]
    let cases = [
        ("stryker", "", stryker, "src/cart.js:9 return this.total > 50;"),
        ("mutmut-2", "", "12 killed, 3 timeout, 7 survived: 68.18", "shop/cart.py:9"),
        ("mutmut-3.10", "", mutmut, "shop/cart.py:9"),
        ("mutmut-3.10", "fixtures/results-all.txt", mutmut, "shop/cart.py:null"),
        ("mutmut-3.10", "fixtures/show.txt", "3 timeout, 7 survived, 1 unreached: null", python),
        ("mutmut-3.3", "", mutmut, "shop/cart.py:null"),
        ("cosmic-ray", "", cosmic, python),
        ("cosmic-ray", "fixtures/dump.jsonl", cosmic, python),
        ("mutpy", "", "16 killed, 2 timeout, 7 survived: 72.0", "shop/cart.py:9"),
        ("infection", "", infection, php),
        ("infection", "fixtures/run.stdout.txt", infection, php),
        ("infection", "infection.log", "4 timeout, 3 survived, 2 unreached: null", php),
        ("go-mutesting", "", go, go_survivor),
        ("go-mutesting", "fixtures/run.stdout.txt", go, go_survivor),
        ("go-mutesting", "fixtures/original.stdout.txt", "4 killed, 2 survived: 66.67", go_survivor),
        ("cargo-mutants", "", "11 killed, 1 timeout, 3 survived, 1 unviable: 80.0", "src/lib.rs:11 age >= 17"),
    ];
    for (tool, file, expected, survivor) in cases {
        let project = recorded(tool);
        let before = project.files();
        let report = project.report(&format!("import {file}"));
        assert_eq!(totals(&report), expected, "{tool} {file}");
        let survivors = survivors(&project, &report);
        assert!(
            survivors.iter().any(|it| it == survivor),
            "{tool} {file}: {survivors:#?}"
        );
        assert_eq!(report.0["notices"], json!([]), "{tool} {file}");
        assert!(before == project.files());
        let again = project.report("report --markdown m.md --sarif s.json --stryker-json out.json");
        assert_eq!(totals(&again), expected);
    }
}

const PIT: &str = "<?xml version='1.0'?>\n<mutations partial='true'>
<mutation detected='false' status='SURVIVED'><sourceFile>Cart.java</sourceFile>
  <mutatedClass>org.shop.Cart$Line</mutatedClass><mutatedMethod>&lt;init&gt;</mutatedMethod>
  <lineNumber> 2 </lineNumber><mutator>a.b.MathMutator</mutator><killingTest/>
  <description>Replaced addition with subtraction</description></mutation>
<mutation detected='true' status='KILLED'><sourceFile>Cart.java</sourceFile>
  <mutatedClass>org.shop.Cart</mutatedClass><mutatedMethod>sum</mutatedMethod><lineNumber>3</lineNumber>
  <mutator>a.b.MathMutator</mutator><killingTests>sums|adds</killingTests></mutation>
<mutation detected='true' status='NON_VIABLE'><sourceFile>Cart.java</sourceFile>
  <mutatedClass>org.shop.Cart</mutatedClass><mutatedMethod>sum</mutatedMethod><lineNumber>3</lineNumber>
  <mutator>a.b.Other</mutator></mutation>
</mutations>";

#[test]
fn pit_finds_the_source_root_of_its_own_module_and_shows_its_own_score() {
    let source = "class Cart {\n  int n = a + b;\n  int sum() { return n + 1; }\n}\n";
    let path = "web/src/main/java/org/shop/Cart.java";
    let project = Project::with(&[
        ("api/src/main/java/org/shop/Cart.java", source),
        (path, source),
        ("web/target/pit-reports/mutations.xml", PIT),
    ]);
    let report = project.report("import");
    assert_eq!(totals(&report), "1 killed, 1 survived, 1 unviable: 50.0");
    let (survivor, killed) = (&report.mutants()[0], &report.mutants()[1]);
    assert_eq!(
        survivor["region"],
        format!("file:{path}::class:Cart.Line::func:<init>")
    );
    assert_eq!(survivor["original"], "int n = a + b;");
    assert_eq!(killed["killed_by"], "sums");
    let run = project.fang("import --min-score 60").exits(1);
    run.says("its own score is 67%")
        .says("Replaced addition with subtraction");
    let narrowed = project.report(&format!("import --region file:{path}::func:sum"));
    assert_eq!(totals(&narrowed), "1 killed, 1 unviable: 100.0");
}

#[test]
fn columns_count_in_each_tools_own_units() {
    let source = "x = 'é😀' + y;\r\n";
    let place = json!({"start": {"line": 1, "column": 11}, "end": {"line": 1, "column": 12}});
    let mutant = json!({"id": 1, "mutatorName": "M", "replacement": "-", "status": "Survived", "location": place});
    let files = json!({"c:\\work\\src\\a.js": {"source": source, "mutants": [mutant]}});
    let results = json!({"schemaVersion": "1", "projectRoot": "c:\\work", "files": files});
    let project = Project::with(&[("src/a.js", source), ("r.json", &results.to_string())]);
    assert_eq!(
        survivors(&project, &project.report("import r.json")),
        ["src/a.js:1 x = 'é😀' - y;"]
    );
}

/// The recorded project, in which the line that holds `code` is the only change.
pub fn changed(tool: &str, path: &str, code: &str) -> Project {
    let project = recorded(tool);
    project.replace(path, code, "earlier");
    project.commit();
    project.replace(path, "earlier", code);
    date(&project, path, 1);
    project
}

#[test]
fn a_diff_or_a_region_narrows_the_results() {
    let project = changed("cosmic-ray", "shop/cart.py", "self.total >= 50");
    let by_diff = project.report("import --diff HEAD");
    assert!(by_diff.mutants().iter().all(|it| it["line"] == 9));
    assert_eq!(totals(&by_diff), "3 killed, 4 survived: 42.86");
    let by_name = "--region file:shop/cart.py::func:free_shipping";
    assert_eq!(
        totals(&project.report(&format!("import {by_name}"))),
        totals(&by_diff)
    );
    project
        .fang("import")
        .exits(0)
        .says("its own survival rate is 37.74%");
    assert_eq!(
        totals(&project.report(&format!("report {by_name}"))),
        totals(&by_diff)
    );
    project
        .fang("import --diff nowhere")
        .exits(2)
        .says("nowhere");
}

#[test]
fn results_that_cannot_be_narrowed_give_survivors_and_no_score() {
    for (tool, path, code, file, reason) in [
        (
            "go-mutesting",
            "cart.go",
            "c.Total >= 50",
            "fixtures/run.stdout.txt",
            "on which lines",
        ),
        (
            "infection",
            "src/Cart.php",
            "total >= 50",
            "fixtures/run.stdout.txt",
            "without saying where",
        ),
        (
            "infection",
            "src/Cart.php",
            "total >= 50",
            "infection.log",
            "leaves out the killed",
        ),
        (
            "mutmut-3.3",
            "shop/cart.py",
            "total >= 50",
            "",
            "on which lines",
        ),
    ] {
        let project = changed(tool, path, code);
        let line = format!("import {file} --diff HEAD");
        let report = project.report(&line);
        assert_ne!(report.count("survived"), 0);
        assert!(report.0["score"].is_null() && report.0["files"][0]["score"].is_null());
        project
            .fang(&format!("{line} --min-score 1"))
            .exits(2)
            .says(reason);
    }
}

#[test]
fn several_files_and_fangs_own_make_one_report() {
    let project = recorded("stryker");
    for (path, bytes) in Project::small().files() {
        project.write(&path, bytes);
    }
    let own = project.report("run --all --exclude '*.js' --json-out own.json");
    let both = "reports/mutation/mutation.json reports/stryker-incremental.json";
    let whole = project.report(&format!("import {both} own.json"));
    assert_eq!(whole.count("in_scope"), 24 + own.count("in_scope"));
    assert_eq!(whole.count("killed"), 14 + own.count("killed"));
    let retested = project.report("run --survivors");
    assert_eq!(retested.0["counts"], whole.0["counts"]);
    let theirs = whole
        .mutants()
        .iter()
        .find(|it| it["origin"]["tool"] == "stryker");
    let id = theirs.unwrap()["id"].as_str().unwrap();
    project
        .fang(&format!("run --mutant {id}"))
        .exits(2)
        .says("cannot retest");
    project
        .fang(&format!("accept {id} --reason no"))
        .exits(2)
        .says("comes from stryker");
    project
        .fang(&format!("show {id}"))
        .exits(0)
        .says("From stryker");
}
