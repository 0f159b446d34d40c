//! What the files of one package declare, as far as the operators need to know.

use std::collections::{HashMap, HashSet};

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Fields, ImplItem, Item, ItemEnum, ItemImpl, ItemType, ReturnType, Signature, Type};

use super::defaults::Defaults;
use crate::lang::rust::syntax::{first_argument, last_name, type_name};

/// A macro that declares something, or always leaves, is needed for the code around it to compile.
const DECLARES_OR_LEAVES: &str = "break const continue enum fn impl let macro_rules mod panic return static struct trait type use";

/// Of two items with one name, only what holds for both is kept.
#[derive(Clone, Debug, Default)]
pub struct Declarations {
    pub defaults: Defaults,
    unit_variants: HashMap<String, Vec<String>>,
    /// By a method's name and number of arguments.
    is_builder: HashMap<(String, usize), bool>,
    is_effect: HashMap<String, bool>,
    /// Those of the form `type Fallible<T> = Result<T, E>`.
    result_aliases: HashSet<String>,
}

impl Declarations {
    pub fn learn(&mut self, file: &syn::File) {
        self.defaults.learn(file);
        self.visit_file(file);
    }

    pub fn unit_variants(&self, name: &str) -> Option<&[String]> {
        self.unit_variants.get(name).map(Vec::as_slice)
    }

    /// Whether such a method changes its receiver and hands it on.
    pub fn is_builder(&self, method: &str, arguments: usize) -> Option<bool> {
        self.is_builder
            .get(&(method.to_owned(), arguments))
            .copied()
    }

    /// Whether the code around a call of this macro compiles without that.
    pub fn is_effect(&self, name: &str) -> Option<bool> {
        self.is_effect.get(name).copied()
    }

    pub fn is_result_alias(&self, name: &str) -> bool {
        self.result_aliases.contains(name)
    }

    fn add_enum(&mut self, item: &ItemEnum) {
        let is_conditional =
            |it: &syn::Variant| it.attrs.iter().any(|it| it.path().is_ident("cfg"));
        let units = item
            .variants
            .iter()
            .filter(|it| it.fields == Fields::Unit && !is_conditional(it));
        let units = Vec::from_iter(units.map(|it| it.ident.to_string()));
        let known = self.unit_variants.entry(item.ident.to_string());
        known
            .and_modify(|it| it.retain(|name| units.contains(name)))
            .or_insert(units);
    }

    fn add_methods(&mut self, block: &ItemImpl) {
        for item in &block.items {
            if let ImplItem::Fn(method) = item
                && method.sig.receiver().is_some()
            {
                let key = (method.sig.ident.to_string(), method.sig.inputs.len() - 1);
                *self.is_builder.entry(key).or_insert(true) &=
                    block.trait_.is_none() && hands_on(&method.sig, &type_name(&block.self_ty));
            }
        }
    }

    fn add_alias(&mut self, alias: &ItemType) {
        if let (Type::Path(aliased), Some(parameter)) =
            (&*alias.ty, alias.generics.type_params().next())
            && last_name(&aliased.path) == "Result"
            && first_argument(&aliased.path).is_some_and(|it| parameter.ident == type_name(it))
        {
            self.result_aliases.insert(alias.ident.to_string());
        }
    }
}

/// From `mut self` to `Self`, or from `&mut self` to `&mut Self`.
fn hands_on(signature: &Signature, owner: &str) -> bool {
    let (ReturnType::Type(_, result), Some(receiver)) = (&signature.output, signature.receiver())
    else {
        return false;
    };
    let receiver = receiver.to_token_stream().to_string();
    receiver.ends_with("mut self")
        && receiver.starts_with('&') == matches!(**result, Type::Reference(_))
        && ["Self", owner].contains(&type_name(result).as_str())
}

/// `depth` is 1 in the body of a macro's rule, where a `let` or a `return` is unconditional.
fn only_acts(tokens: TokenStream, depth: usize) -> bool {
    tokens.into_iter().all(|token| match token {
        TokenTree::Group(group) => only_acts(group.stream(), depth + 1),
        TokenTree::Ident(word) if depth == 1 => DECLARES_OR_LEAVES.split(' ').all(|it| word != it),
        TokenTree::Ident(word) => word != "fn" && word != "impl",
        _ => true,
    })
}

impl Visit<'_> for Declarations {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Enum(it) => self.add_enum(it),
            Item::Impl(it) => self.add_methods(it),
            Item::Type(it) => self.add_alias(it),
            Item::Macro(it) if let Some(name) = &it.ident => {
                *self.is_effect.entry(name.to_string()).or_insert(true) &=
                    only_acts(it.mac.tokens.clone(), 0);
            }
            _ => {}
        }
        visit::visit_item(self, item);
    }
}
