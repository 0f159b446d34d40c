//! TypeScript and JavaScript projects, tested with Vitest, Jest or any command.

mod doctor;
mod effects;
mod mutate;
mod package;
mod project;
#[cfg(any(test, fuzzing))]
pub mod properties;
mod runner;
mod syntax;
mod syntax_tree;

use std::collections::BTreeMap;
use std::sync::Arc;

use oxc_ast::AstKind;

use super::generated::GENERATED;
use super::{Commentary, Context, DiscoveredPackage, Discovery, IsTest, Language, ReadFile};
use crate::lang::scripts::ImportedFolders;
use crate::model::{
    Candidate, Check, Effects, Item, Result, SkipKind, SkipMark, Skipped, Source, SyntaxTree,
};
use crate::scope::ScopedFile;
use package::NodePackage;
use project::{Layout, files, manifest};
use syntax::{Node, Unparsable, with_tree};

pub struct TypeScript;

impl Language for TypeScript {
    fn name(&self) -> &'static str {
        "typescript"
    }

    fn claims(&self, path: &str) -> bool {
        files::is_script(path)
    }

    fn is_test(&self, path: &str) -> bool {
        files::is_test(path)
    }

    fn test_files<'a>(&self, _: ReadFile<'a>) -> IsTest<'a> {
        Box::new(files::is_test)
    }

    fn manifests(&self) -> &'static [&'static str] {
        &[manifest::NAME]
    }

    fn discover(&self, files: &[ScopedFile], context: &Context) -> Result<Discovery> {
        let (layout, mut discovery) = (Arc::new(Layout::of(context)?), Discovery::default());
        let mut by_package = BTreeMap::<_, Vec<_>>::new();
        let is_source = |path: &str| self.claims(path) && !files::is_test(path);
        let imported = ImportedFolders::new(context, &is_source);
        for file in files {
            context.stop.check()?;
            let skip = |kind, line, reason: &str| Skipped {
                path: file.path.clone(),
                line,
                kind,
                reason: reason.to_owned(),
            };
            let unparsable = |it: Unparsable| skip(SkipKind::Unparsable, it.line, &it.reason);
            let home = layout.home_of(&file.path, context)?;
            let find = || {
                let home = home.ok_or_else(|| {
                    skip(SkipKind::Unsupported, None, layout.why_untested(&file.path))
                })?;
                let bytes = context.read_source(&file.path);
                let bytes = bytes.map_err(|reason| skip(SkipKind::Unparsable, None, &reason))?;
                if let Some((kind, reason)) = files::left_alone(file, &bytes, context.settings)
                    && !imported.overrule(reason, &file.path)
                {
                    return Err(skip(kind, None, reason));
                }
                let source = syntax::decode(&file.path, &bytes).map_err(unparsable)?;
                let settings = &context.settings.mutation;
                let findings = with_tree(&source, |tree| mutate::find_mutants(tree, settings));
                Ok((home, findings.map_err(unparsable).map(|it| (source, it))?))
            };
            match find() {
                Ok((home, found)) => by_package.entry(home).or_default().push(found),
                Err(skipped) => discovery.skipped.push(skipped),
            }
        }
        for (home, files) in by_package {
            let package = Box::new(NodePackage::new(&layout, home, context)?);
            discovery
                .packages
                .push(DiscoveredPackage { package, files });
        }
        Ok(discovery)
    }

    fn commentary(&self, source: &Source) -> Commentary {
        let is_block = |it: &Node| {
            use AstKind::{
                JSXElement, MethodDefinition, ObjectProperty, PropertyDefinition, SwitchCase,
            };
            it.is_statement()
                || matches!(
                    it.kind(),
                    JSXElement(_)
                        | MethodDefinition(_)
                        | ObjectProperty(_)
                        | PropertyDefinition(_)
                        | SwitchCase(_)
                )
        };
        let found = with_tree(source, |tree| Commentary {
            comments: tree.comments.clone(),
            blocks: tree.nodes().filter(is_block).map(Node::span).collect(),
        });
        found.unwrap_or_default()
    }

    fn skip_marks(&self, source: &Source) -> Vec<SkipMark> {
        let is_generated = files::is_script(&source.path) && files::is_generated(&source.text);
        Vec::from_iter(is_generated.then_some(SkipMark::File(GENERATED)))
    }

    fn decode(&self, path: &str, bytes: &[u8]) -> std::result::Result<Source, String> {
        syntax::decode(path, bytes).map_err(|it| it.reason)
    }

    fn outline(&self, source: &Source) -> std::result::Result<Vec<Item>, String> {
        let item = |node: Node| {
            Some(Item {
                span: node.name()?.holder.span(),
                region: node.region(),
            })
        };
        with_tree(source, |tree| tree.nodes().filter_map(item).collect()).map_err(|it| it.reason)
    }

    fn syntax_tree(&self, source: &Source) -> Option<SyntaxTree> {
        with_tree(source, syntax_tree::syntax_tree).ok()
    }

    fn doc_examples(&self, _: &str) -> Vec<String> {
        Vec::new()
    }

    fn test_settings(&self, name: &str, text: &str) -> Option<String> {
        manifest::test_settings(name, text)
    }

    /// A switch can stand for a body, but not for a signature.
    fn can_undo_signature(&self) -> bool {
        false
    }

    fn effects(&self, source: &Source, edits: &[&Candidate]) -> Vec<Effects> {
        with_tree(source, |tree| effects::effects(tree, edits))
            .unwrap_or_else(|_| vec![Effects::UNKNOWN; edits.len()])
    }

    fn keeps_tests_in_sources(&self) -> bool {
        false
    }

    fn count_tests(&self, text: &str) -> usize {
        // A helper that defines tests is none itself.
        let is_test = |it: &Node| {
            it.as_test_call().is_some_and(|it| !it.is_group) && it.region().function.is_none()
        };
        let count = |path| {
            let source = syntax::decode(path, text.as_bytes()).ok()?;
            with_tree(&source, |tree| tree.nodes().filter(is_test).count()).ok()
        };
        ["t.tsx", "t.ts"]
            .into_iter()
            .find_map(count)
            .unwrap_or_default()
    }

    fn spell_test_name(&self, name: String) -> String {
        name.trim_start_matches("test_").replace('_', " ")
    }

    fn diagnose(&self, context: &Context) -> Vec<Check> {
        doctor::diagnose(context)
    }
}
