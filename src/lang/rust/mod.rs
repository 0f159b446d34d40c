//! Cargo packages and workspaces.

mod build;
mod cfg;
mod comments;
mod discover;
mod effects;
mod fast;
mod features;
mod mutate;
mod output;
mod package;
mod plain;
#[cfg(any(test, fuzzing))]
pub mod properties;
mod runtime;
mod skip_marks;
mod syntax;
mod syntax_tree;
mod test_home;
mod toolchain;

use super::{Commentary, Context, Discovery, IsTest, Language, ReadFile};
use crate::model::{
    Candidate, Check, Effects, Encoding, Health, Item, Result, SkipMark, Source, SyntaxTree,
};
use crate::scope::ScopedFile;
use discover::{MANIFEST, Workspace};

pub struct Rust;

impl Language for Rust {
    fn name(&self) -> &'static str {
        "rust"
    }

    fn claims(&self, path: &str) -> bool {
        path.ends_with(".rs")
    }

    fn is_test(&self, path: &str) -> bool {
        path.split('/')
            .any(|part| matches!(part, "tests" | "tests.rs"))
    }

    fn test_files<'a>(&self, _: ReadFile<'a>) -> IsTest<'a> {
        Box::new(|path| Self.is_test(path))
    }

    fn manifests(&self) -> &'static [&'static str] {
        &[MANIFEST]
    }

    fn discover(&self, files: &[ScopedFile], context: &Context) -> Result<Discovery> {
        let (workspaces, skipped) = discover::sort_into_packages(files, context)?;
        Ok(Discovery {
            packages: workspaces.into_iter().flat_map(package::all_of).collect(),
            skipped,
        })
    }

    fn commentary(&self, source: &Source) -> Commentary {
        comments::commentary(&source.text)
    }

    fn skip_marks(&self, source: &Source) -> Vec<SkipMark> {
        skip_marks::find(source)
    }

    fn decode(&self, path: &str, bytes: &[u8]) -> std::result::Result<Source, String> {
        Source::decode(path, bytes, Encoding::utf8_of(bytes)).ok_or("not valid UTF-8".to_owned())
    }

    fn outline(&self, source: &Source) -> std::result::Result<Vec<Item>, String> {
        mutate::items(source).map_err(|error| error.reason)
    }

    fn syntax_tree(&self, source: &Source) -> Option<SyntaxTree> {
        syntax_tree::syntax_tree(source).ok()
    }

    fn doc_examples(&self, text: &str) -> Vec<String> {
        syntax_tree::doc_examples(text)
    }

    fn test_settings(&self, name: &str, text: &str) -> Option<String> {
        (name == MANIFEST).then(|| discover::test_settings(text))
    }

    fn can_undo_signature(&self) -> bool {
        false
    }

    fn effects(&self, source: &Source, edits: &[&Candidate]) -> Vec<Effects> {
        effects::effects(source, edits)
    }

    fn keeps_tests_in_sources(&self) -> bool {
        true
    }

    fn count_tests(&self, text: &str) -> usize {
        mutate::count_tests(text)
    }

    fn diagnose(&self, context: &Context) -> Vec<Check> {
        let manifests = discover::outermost_manifests(context);
        let Some(first) = manifests.first() else {
            return Vec::new();
        };
        let broken = |subject, error| Check::failed(subject, Health::Broken, &error);
        let mut checks = match toolchain::compiler_version(first.parent().unwrap_or(first), context)
        {
            Ok(version) => vec![Check::ok(
                "rust",
                version.lines().next().unwrap_or_default(),
            )],
            Err(error) => return vec![broken("rust", error)],
        };
        for manifest in &manifests {
            checks.push(match Workspace::load(manifest, context) {
                Ok(workspace) => {
                    let names: Vec<_> = workspace
                        .members
                        .iter()
                        .map(|it| it.name.as_str())
                        .collect();
                    Check::ok("cargo", format!("packages: {}", names.join(", ")))
                }
                Err(error) => broken("cargo", error),
            });
        }
        checks
    }
}
