//! Python projects, tested with pytest, unittest or any command.

mod comments;
mod doctor;
mod effects;
mod entries;
mod explain;
mod literal;
mod mutate;
mod outline;
mod package;
mod project;
#[cfg(any(test, fuzzing))]
pub mod properties;
mod runner;
mod screen;
mod syntax_tree;
mod uses;

use std::collections::BTreeMap;

use super::{Commentary, Context, Discovery, IsTest, Language, ReadFile};
use crate::lang::scripts::ImportedFolders;
use crate::model::{
    Candidate, Check, Effects, Item, Result, SkipKind, SkipMark, Skipped, Source, SyntaxTree,
};
use crate::scope::ScopedFile;
use package::PythonPackage;
use project::{TestFiles, file_names, layout};

pub struct Python;

impl Language for Python {
    fn name(&self) -> &'static str {
        "python"
    }

    fn claims(&self, path: &str) -> bool {
        file_names::is_python(path)
    }

    fn is_test(&self, path: &str) -> bool {
        file_names::is_test(path)
    }

    fn test_files<'a>(&self, read: ReadFile<'a>) -> IsTest<'a> {
        let tests = TestFiles::new(read);
        Box::new(move |path| tests.holds(path))
    }

    fn manifests(&self) -> &'static [&'static str] {
        layout::MANIFESTS
    }

    fn discover(&self, files: &[ScopedFile], context: &Context) -> Result<Discovery> {
        let settings = context.settings;
        let mut discover = Discovery::default();
        let (mut found, tests) = (Vec::new(), TestFiles::of(context));
        let is_source = |path: &str| self.claims(path) && !tests.holds(path);
        let imported = ImportedFolders::new(context, &is_source);
        for file in files {
            context.stop.check()?;
            let skip = |kind, line, reason: String| Skipped {
                path: file.path.clone(),
                line,
                kind,
                reason,
            };
            let bytes = match context.read_source(&file.path) {
                Ok(bytes) => bytes,
                Err(reason) => {
                    discover
                        .skipped
                        .push(skip(SkipKind::Unparsable, None, reason));
                    continue;
                }
            };
            if let Some((kind, reason)) = layout::left_alone(file, &bytes, &tests, settings)
                && !imported.overrule(reason, &file.path)
            {
                discover.skipped.push(skip(kind, None, reason.to_owned()));
                continue;
            }
            let findings = mutate::decode(&file.path, &bytes).and_then(|source| {
                mutate::find_mutants(&source, &settings.mutation).map(|found| (source, found))
            });
            match findings {
                Ok(findings) => found.push(findings),
                Err(error) => {
                    discover
                        .skipped
                        .push(skip(SkipKind::Unparsable, error.line, error.reason))
                }
            }
        }
        if found.is_empty() {
            return Ok(discover);
        }
        let layout = layout::Layout::of(&*context.snapshot()?, &tests, settings);
        let mut by_package = BTreeMap::<String, Vec<_>>::new();
        for (source, findings) in found {
            let package = layout.package_of(&source.path);
            by_package
                .entry(package)
                .or_default()
                .push((source, findings));
        }
        for (path, files) in by_package {
            let package =
                PythonPackage::discover(&layout, path, files, context, &mut discover.skipped)?;
            discover.packages.push(package);
        }
        Ok(discover)
    }

    fn commentary(&self, source: &Source) -> Commentary {
        comments::commentary(&source.text)
    }

    fn skip_marks(&self, source: &Source) -> Vec<SkipMark> {
        layout::skip_marks(source)
    }

    fn decode(&self, path: &str, bytes: &[u8]) -> std::result::Result<Source, String> {
        mutate::decode(path, bytes).map_err(|error| error.reason)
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
        project::test_settings(name, text)
    }

    fn can_undo_signature(&self) -> bool {
        true
    }

    fn effects(&self, source: &Source, edits: &[&Candidate]) -> Vec<Effects> {
        effects::effects(source, edits)
    }

    fn keeps_tests_in_sources(&self) -> bool {
        false
    }

    fn count_tests(&self, text: &str) -> usize {
        mutate::count_tests(text)
    }

    fn diagnose(&self, context: &Context) -> Vec<Check> {
        doctor::diagnose(context)
    }
}
