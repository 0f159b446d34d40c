//! Random edits and random damage, from a fixed seed.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use super::*;
use crate::seeded::seeded;

/// Few distinct lines, so that many alignments are equally short.
const LINES: [&str; 8] = [
    "",
    "def f():",
    "    x = 1",
    "    return x",
    "}",
    "-- a",
    "++ b",
    "é",
];
const DIFF: &str = "diff --git \"a/\\303\\251.py\" \"b/\\303\\251.py\"\nindex 1..2 100644\n\
    --- \"a/\\303\\251.py\"\n+++ \"b/\\303\\251.py\"\n@@ -1,2 +1,3 @@ f\n a\n-b\n+c\n+d\n\
    \\ No newline at end of file\ndiff --git a/x y b/z\nrename from x y\nrename to z\n\
    Binary files a/x y and b/z differ\nOnly in new: z\nBinary files a and b differ\n\
    --- z\t1970\n+++ z\t1970\n@@ -0,0 +1 @@\n+z\n";

/// Each edit removes some items at a place and puts others there.
type Edits<T> = Vec<(Index, usize, Vec<T>)>;

fn edits<T: std::fmt::Debug>(item: impl Strategy<Value = T>) -> impl Strategy<Value = Edits<T>> {
    vec((any::<Index>(), 0..4_usize, vec(item, 0..4)), 0..5)
}

fn apply<T: Clone>(items: &[T], edits: Edits<T>) -> Vec<T> {
    let mut items = items.to_vec();
    for (place, removed, inserted) in edits {
        let start = place.index(items.len() + 1);
        items.splice(start..items.len().min(start + removed), inserted);
    }
    items
}

fn line() -> impl Strategy<Value = &'static str> {
    proptest::sample::select(&LINES[..])
}

fn text(lines: &[impl AsRef<str>]) -> String {
    lines
        .iter()
        .flat_map(|line| [line.as_ref(), "\n"])
        .collect()
}

/// Reads only the hunk headers, and shares no code with the parser.
fn lines_by_git(name: &str, diff: &str) -> Option<(String, LineSet)> {
    let section = diff
        .split("diff --git a/")
        .find(|part| part.starts_with(name))?;
    let added = |header: &str| {
        let side = header.split(['+', ' ']).nth(3).unwrap();
        let (start, count) = side.split_once(',').unwrap_or((side, "1"));
        let (start, count): (u32, u32) = (start.parse().unwrap(), count.parse().unwrap());
        (count > 0).then(|| start..=start + count - 1)
    };
    let headers = section.lines().filter(|line| line.starts_with("@@ "));
    let lines: LineSet = headers.filter_map(added).collect();
    (!lines.is_empty()).then(|| (name.to_owned(), lines))
}

proptest! {
    #![proptest_config(seeded(4))]

    #[test]
    fn changed_lines_are_those_of_git_diff(files in vec((vec(line(), 0..40), edits(line())), 50)) {
        let repo = Folder::repository();
        let names: Vec<_> = (0..files.len()).map(|index| format!("{index:02}.py")).collect();
        for (name, (old, _)) in names.iter().zip(&files) {
            fs::write(repo.path.join(name), text(old)).unwrap();
        }
        repo.commit("");
        for (name, (old, edits)) in names.iter().zip(files) {
            fs::write(repo.path.join(name), text(&apply(&old, edits))).unwrap();
        }
        let diff = repo.sh("git add -A; git diff -U0 HEAD | tee ../diff");
        let expected: Vec<_> = names.iter().filter_map(|name| lines_by_git(name, &diff)).collect();
        for scope in [since("HEAD"), staged(), diff_file(&repo.path.join("../diff"))] {
            for (reader, found) in repo.resolve_both_ways(&scope) {
                let found: Vec<_> = found.unwrap().files.into_iter().map(|f| (f.path, f.lines)).collect();
                prop_assert_eq!(&found, &expected, "{:?} with {}", scope.changes, reader);
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_line_that_survives_edits_is_carried_to_where_it_stands(
        edits in edits(Just("new".to_owned())),
        chosen in 1..=20_u32,
    ) {
        let old: Vec<_> = (1..=20).map(|number| number.to_string()).collect();
        let new = apply(&old, edits);
        let hunks = hunks::between(text(&old).as_bytes(), text(&new).as_bytes()).unwrap();
        let carried = hunks::carry(&LineSet::from_iter([chosen..=chosen]), &hunks);
        match (1..).zip(&new).find(|(_, line)| **line == chosen.to_string()) {
            Some((number, _)) => prop_assert_eq!(carried, LineSet::from_iter([number..=number])),
            None => prop_assert_eq!(carried.intersection(&hunks::added(&hunks)), carried),
        }
    }

    #[test]
    fn a_damaged_diff_is_refused_or_gives_only_lines_that_exist(
        damage in edits(prop_oneof![any::<u8>(), proptest::sample::select(&b"\n\"\\ +-@,/.0129"[..])]),
        number in prop_oneof![Just(1), Just(0), Just(u32::MAX)],
    ) {
        let folder = Folder::new();
        fs::write(folder.path.join("é.py"), "a\nc\nd").unwrap();
        fs::write(folder.path.join("z"), "z\n").unwrap();
        let diff = DIFF.replace("+1,3", &format!("+{number},3"));
        let is_intact = damage.is_empty() && number == 1;
        let file = folder.temp.path().join("diff");
        fs::write(&file, apply(diff.as_bytes(), damage)).unwrap();
        match folder.resolve_with(&diff_file(&file), None) {
            Ok(scope) => for file in scope.files {
                prop_assert!(file.lines == LineSet::all() || !file.lines.touches(&(4..=u32::MAX)));
            },
            Err(_) => prop_assert!(!is_intact),
        }
    }
}
