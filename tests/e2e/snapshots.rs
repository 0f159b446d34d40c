//! Snapshots must be the same on every machine and on every day.

use std::path::Path;

use crate::support::REPOSITORY;

/// The first thing in `text` that looks like an absolute path, a timestamp or a duration.
fn unstable_part(text: &str) -> Option<String> {
    let mut words = text.split(|c: char| c.is_whitespace() || "\"'`()<>,".contains(c));
    let is_unstable = |word: &&str| {
        let shape: String = word
            .chars()
            .map(|c| if c.is_ascii_digit() { '0' } else { c })
            .collect();
        let unit = shape.trim_start_matches(['0', '.']);
        (word.starts_with('/') && word[1..].contains('/') && !word.starts_with("//"))
            || shape.contains("0000-00-00")
            || shape.contains("00:00:00")
            || (shape.starts_with('0') && matches!(unit, "s" | "ms" | "m"))
    };
    words.find(is_unstable).map(str::to_owned)
}

#[test]
fn each_kind_of_unstable_text_is_recognised() {
    for part in ["/home/me/x.py", "2026-01-31T12:00:00Z", "1.25s", "40ms"] {
        assert_eq!(
            unstable_part(&format!("at {part} it ran")).as_deref(),
            Some(part)
        );
    }
    assert_eq!(unstable_part("shop/cart.py:19 a / b // c 73.3%"), None);
}

#[test]
fn no_snapshot_holds_an_absolute_path_a_timestamp_or_a_duration() {
    let files =
        ignore::Walk::new(Path::new(REPOSITORY).join("src")).map(|file| file.unwrap().into_path());
    let snapshots: Vec<_> = files
        .filter(|file| file.extension().is_some_and(|end| end == "snap"))
        .collect();
    assert!(!snapshots.is_empty());
    for snapshot in snapshots {
        let text = std::fs::read_to_string(&snapshot).unwrap();
        assert_eq!(unstable_part(&text), None, "{}", snapshot.display());
    }
}
