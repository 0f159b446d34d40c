//! The marks, ignore comments and skip attributes that a change adds to its files.

use std::collections::{HashMap, VecDeque};
use std::ops::RangeInclusive;
use std::path::Path;

use super::Change;
use crate::engine::plan::exempt::comments::Directives;
use crate::engine::plan::exempt::directive::Extent;
use crate::lang::{self, Context, LANGUAGES, Language};
use crate::model::{Exemption, ExemptionKind, LineSet, Operator, Result, SkipMark, Source};
use crate::settings::MutationSettings;

pub fn newly_marked(change: &Change) -> Result<Vec<Exemption>> {
    let (scope, settings) = (change.scope, change.settings);
    let context = Context::new(settings, scope.root.clone(), change.stop.clone(), &|_| {});
    let is_mutable = |language: &&dyn Language, path: &str| {
        settings.mutation.mutate_tests || !language.is_test(path)
    };
    let mut found = Vec::new();
    for path in scope.skipped.iter().map(|skipped| &skipped.path) {
        let is_source = lang::of(path).is_some_and(|language| is_mutable(&language, path));
        if is_source && settings.project.join(path).is_symlink() {
            let detail = "is a symbolic link, which is not mutated".to_owned();
            found.push(Exemption::new(ExemptionKind::File, path, None, detail));
        }
    }
    let changed = scope.files.iter().map(|file| &file.path);
    for path in changed.chain(&scope.without_new_lines) {
        change.stop.check()?;
        let Some(language) = language_of(path).filter(|it| is_mutable(it, path)) else {
            continue;
        };
        let marks_in = |bytes: &[u8]| {
            let source = language.decode(path, bytes).ok()?;
            Some(Marks::of(&source, language, &settings.mutation))
        };
        let now = context.read_source(path).ok().and_then(|it| marks_in(&it));
        let Some(now) = now.filter(|it| it.file.is_some() || !it.stretches.is_empty()) else {
            continue;
        };
        let file = settings.project.join(path);
        let before = change.before(&file)?;
        let before = before.or_else(|| change.without_added_lines(&file));
        let before = before.and_then(|it| marks_in(&it)).unwrap_or_default();
        let added = change.added_lines(&file).cloned().unwrap_or_default();
        found.extend(now.beyond(before, &added, path));
    }
    Ok(found)
}

/// Of a source or a manifest.
fn language_of(path: &str) -> Option<&'static dyn Language> {
    let is_manifest = |name: &&str| Path::new(path).ends_with(name);
    let mut languages = LANGUAGES.iter().copied();
    lang::of(path).or_else(|| languages.find(|it| it.manifests().iter().any(is_manifest)))
}

/// All that keeps code of one file from being mutated.
#[derive(Default)]
struct Marks {
    /// What the whole file counts as.
    file: Option<&'static str>,
    stretches: Vec<Stretch>,
}

/// The code under one comment or attribute.
struct Stretch {
    /// The lines of the mark itself: its own, and that of the comment that ends its range.
    marks: [u32; 2],
    /// Empty for all of them.
    operators: Vec<Operator>,
    /// Trimmed, each with its number, and without the blank ones.
    lines: Vec<(u32, String)>,
    detail: String,
}

impl Marks {
    fn of(source: &Source, language: &dyn Language, settings: &MutationSettings) -> Self {
        let text = Vec::from_iter(source.text.lines().map(str::trim));
        let lines_in = |range: RangeInclusive<u32>| {
            let lines = range.filter_map(|it| Some((it, *text.get(it as usize - 1)?)));
            let lines = lines.filter(|(_, line)| !line.is_empty());
            Vec::from_iter(lines.map(|(number, line)| (number, line.to_owned())))
        };
        let mut marks = Self::default();
        for mark in language.skip_marks(source) {
            match mark {
                SkipMark::File(kind) => marks.file = Some(kind),
                SkipMark::Code(attribute, span) => {
                    let lines = source.lines_of(span);
                    marks.stretches.push(Stretch {
                        marks: [*lines.start(); 2],
                        operators: Vec::new(),
                        detail: format!("skips {} with `{attribute}`", in_words(&lines)),
                        lines: lines_in(lines),
                    });
                }
            }
        }
        if !language.claims(&source.path) {
            return marks;
        }
        for rule in Directives::of(source, language, settings).rules {
            let end = match rule.directive.extent {
                Extent::Start | Extent::Disable => *rule.lines.end(),
                Extent::Line | Extent::Block | Extent::Clause | Extent::End | Extent::Restore => {
                    rule.line
                }
            };
            marks.stretches.push(Stretch {
                marks: [rule.line, end],
                operators: rule.directive.operators,
                detail: format!(
                    "ignores {}: {}",
                    in_words(&rule.lines),
                    rule.directive.reason
                ),
                lines: lines_in(rule.lines),
            });
        }
        marks
    }

    /// A stretch is new if it covers a line that none did before, unless that line was only
    /// written under a mark that was there already.
    fn beyond(mut self, before: Self, added: &LineSet, path: &str) -> Vec<Exemption> {
        if let Some(kind) = self.file {
            let detail = format!("counts as {kind}, which is not mutated");
            let exemption = Exemption::new(ExemptionKind::File, path, None, detail);
            return Vec::from_iter(before.file.is_none().then_some(exemption));
        }
        let mut covered = HashMap::<_, VecDeque<_>>::new();
        for stretch in &before.stretches {
            for (_, line) in &stretch.lines {
                covered
                    .entry(line)
                    .or_default()
                    .push_back(&stretch.operators);
            }
        }
        let is_added = |line: u32| added.touches(&(line..=line));
        let is_written = |stretch: &Stretch| stretch.marks.into_iter().any(is_added);
        // Of lines that read the same, the old ones belong to the old marks.
        self.stretches.sort_by_key(is_written);
        let mut found = Vec::new();
        for stretch in &self.stretches {
            let spans = |old: &&Vec<Operator>| {
                let new = &stretch.operators;
                old.is_empty() || (!new.is_empty() && new.iter().all(|it| old.contains(it)))
            };
            let mut is_new = false;
            for (number, line) in &stretch.lines {
                let earlier = covered.get_mut(line);
                let earlier = earlier.and_then(|it| it.remove(it.iter().position(spans)?));
                is_new |= earlier.is_none() && (is_written(stretch) || !is_added(*number));
            }
            if is_new {
                let (line, detail) = (Some(stretch.marks[0]), stretch.detail.clone());
                found.push(Exemption::new(ExemptionKind::Code, path, line, detail));
            }
        }
        found
    }
}

fn in_words(lines: &RangeInclusive<u32>) -> String {
    match (lines.start(), lines.end()) {
        (first, last) if first == last => format!("line {first}"),
        (first, last) => format!("lines {first} to {last}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scope::changed_lines;

    /// Lines are parted by `|`.
    #[track_caller]
    fn check(path: &str, before: &str, after: &str, expected: &[&str]) {
        let language = language_of(path).unwrap();
        let [before, after] = [before, after].map(|text| text.replace('|', "\n") + "\n");
        let marks = |it: &str| {
            let source = language.decode(path, it.as_bytes()).unwrap();
            Marks::of(&source, language, &MutationSettings::default())
        };
        let found = marks(&after).beyond(marks(&before), &changed_lines(&before, &after), path);
        assert_eq!(Vec::from_iter(found.iter().map(|it| &it.detail)), expected);
    }

    #[test]
    fn a_comment_that_is_added_or_widened_is_new() {
        let line = "a + b  # fang: ignore -- x";
        check("m.py", "a + b", line, &["ignores line 1: x"]);
        check(
            "m.py",
            "a + b",
            "a + b  # pragma: no cover",
            &["ignores line 1: marked `pragma: no cover`"],
        );
        check(
            "m.py",
            line,
            &format!("{line}|c|{line}"),
            &["ignores line 3: x"],
        );
        check(
            "m.py",
            "# fang: ignore[call] x|a + b",
            "# fang: ignore -- x|a + b",
            &["ignores line 2: x"],
        );
    }

    #[test]
    fn a_range_that_grows_is_new() {
        let [start, end] = ["# fang: ignore-start -- x", "# fang: ignore-end"];
        let before = format!("{start}|a|{end}|b|{start}|c|{end}");
        let joined = format!("{start}|a|b|c|{end}");
        check("m.py", &before, &joined, &["ignores lines 1 to 5: x"]);
    }

    #[test]
    fn an_old_comment_is_not_new_when_it_moves_or_its_block_is_edited() {
        let line = "a + b  # fang: ignore";
        check("m.py", line, &format!("if c:|    {line}"), &[]);
        let block = "# fang: ignore-block|def f():|    a + b";
        check("m.py", block, &format!("c|{block}|    d + e"), &[]);
    }

    #[test]
    fn a_skip_attribute_is_new_once() {
        let plain = "fn f(a: u8) -> u8 {|a + 1|}";
        let skipped = format!("#[cfg_attr(test, mutants :: skip)]|{plain}");
        let expected = "skips lines 1 to 4 with `#[mutants::skip]`";
        check("m.rs", plain, &skipped, &[expected]);
        check("m.rs", &skipped, &skipped.replace('1', "2"), &[]);
    }

    #[test]
    fn a_mark_on_a_whole_file_is_new_once() {
        let generated = ["counts as generated code, which is not mutated"];
        check("m.py", "a|# do not edit|b", "# do not edit|b", &generated);
        check("m.rs", "", "// @generated", &generated);
        check("m.rs", "// @generated by 1", "// @generated by 2", &[]);
        check(
            "Cargo.toml",
            "[package]",
            "[package]|metadata.cargo-fuzz = true",
            &["counts as a fuzz target, which is not mutated"],
        );
    }

    #[test]
    fn a_migration_is_named_only_outside_the_usual_folders() {
        let migration = "revision = 'b'|down_revision = 'a'";
        let expected = "counts as a database migration, which is not mutated";
        check("cart.py", "", migration, &[expected]);
        check("db/versions/b.py", "", migration, &[]);
    }
}
