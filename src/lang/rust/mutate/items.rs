//! The modules, traits, `impl` blocks, functions and constants of a Rust file.

use syn::visit::{self, Visit};
use syn::{Ident, ImplItem, TraitItem};

use super::walk::dot;
use crate::lang::rust::syntax::type_name;
use crate::lang::rust::syntax::{self, Unparsable, last_name, span_of};
use crate::model::{Item, Region, Source, Span};

pub fn items(source: &Source) -> Result<Vec<Item>, Unparsable> {
    syntax::with_file(&source.text, |file| {
        let mut outliner = Outliner {
            here: Region::file(&source.path),
            items: Vec::new(),
        };
        outliner.visit_file(file);
        outliner.items
    })
}

/// Goes by the look of each line, since every run asks this of every file.
pub fn count_tests(text: &str) -> usize {
    let is_test = |line: &&str| {
        let attribute = line.trim_start().strip_prefix("#[");
        let path = attribute.and_then(|rest| rest.split([']', '(']).next());
        let name = path.and_then(|path| path.rsplit("::").next());
        matches!(name, Some("test" | "rstest"))
    };
    text.lines().filter(is_test).count()
}

struct Outliner {
    here: Region,
    items: Vec<Item>,
}

impl Outliner {
    fn function(&self, name: &Ident) -> Region {
        let mut region = self.here.clone();
        dot(&mut region.function, &name.to_string());
        region
    }

    fn class(&self, name: &str) -> Region {
        let mut region = self.here.clone();
        if let Some(outer) = region.function.take() {
            dot(&mut region.class, &outer);
        }
        dot(&mut region.class, name);
        region
    }

    fn enter(&mut self, region: Option<Region>, span: Span, visit: impl Fn(&mut Self)) {
        let Some(region) = region else {
            return visit(self);
        };
        let outer = std::mem::replace(&mut self.here, region.clone());

        self.items.push(Item { region, span });
        visit(self);
        self.here = outer;
    }
}

impl<'ast> Visit<'ast> for Outliner {
    fn visit_item(&mut self, item: &'ast syn::Item) {
        let region = match item {
            syn::Item::Fn(it) => Some(self.function(&it.sig.ident)),
            syn::Item::Const(it) => Some(self.function(&it.ident)),
            syn::Item::Static(it) => Some(self.function(&it.ident)),
            syn::Item::Mod(it) if it.content.is_some() => Some(self.function(&it.ident)),
            syn::Item::Trait(it) => Some(self.class(&it.ident.to_string())),
            syn::Item::Impl(it) => Some(self.class(&match &it.trait_ {
                Some((path, _)) => format!("{}@{}", type_name(&it.self_ty), last_name(path)),
                None => type_name(&it.self_ty),
            })),
            _ => None,
        };
        self.enter(region, span_of(item), |inner| {
            visit::visit_item(inner, item)
        });
    }

    fn visit_impl_item(&mut self, item: &'ast ImplItem) {
        let region = match item {
            ImplItem::Fn(it) => Some(self.function(&it.sig.ident)),
            ImplItem::Const(it) => Some(self.function(&it.ident)),
            _ => None,
        };
        self.enter(region, span_of(item), |inner| {
            visit::visit_impl_item(inner, item)
        });
    }

    fn visit_trait_item(&mut self, item: &'ast TraitItem) {
        let region = match item {
            TraitItem::Fn(it) => Some(self.function(&it.sig.ident)),
            TraitItem::Const(it) => Some(self.function(&it.ident)),
            _ => None,
        };
        self.enter(region, span_of(item), |inner| {
            visit::visit_trait_item(inner, item)
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_mutant_lies_in_the_item_of_its_name() {
        let source = Source::from_text(
            "m.rs",
            "static S: u8 = 1; mod m { fn f() -> u8 { fn g() -> u8 { 2 } 3 } \
             impl Ord for &V<T> { const C: u8 = 4; fn h() { impl W { fn i() -> u8 { 5 } } } } } \
             trait T { const D: u8 = 6; fn j() -> u8 { 7 } }",
        );
        let found = super::super::find(&source, &Default::default(), &Default::default(), false);
        let (proposals, items) = (found.unwrap().proposals, items(&source).unwrap());
        assert!(proposals.len() >= 7);
        for (found, _) in proposals {
            let holds = |it: &Item| it.region == found.region && it.span.contains(found.span);
            assert!(items.iter().any(holds), "{}", found.region);
        }
    }

    #[test]
    fn tests_are_counted_by_their_attributes() {
        let text = "#[cfg(test)]\nmod t {\n #[test] fn a() {}\n #[tokio::test(x)]\n // #[test]\n}";
        assert_eq!(count_tests(text), 2);
    }
}
