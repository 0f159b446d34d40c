//! Which named types are known to have no `Default`.

use std::collections::{HashMap, HashSet};

use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};

use crate::lang::rust::syntax::last_name;
use crate::lang::rust::syntax::type_name;

/// Types of the standard library that functions often return.
const STANDARD_WITHOUT: &[&str] = &[
    "Bytes",
    "CharIndices",
    "Chars",
    "Child",
    "Command",
    "ControlFlow",
    "File",
    "Instant",
    "IpAddr",
    "JoinHandle",
    "Layout",
    "Lines",
    "MutexGuard",
    "NonNull",
    "Pin",
    "Poll",
    "RangeInclusive",
    "Receiver",
    "Ref",
    "RefMut",
    "Sender",
    "SocketAddr",
    "SystemTime",
    "TcpListener",
    "TcpStream",
];

/// What the files of one package say of their types.
#[derive(Clone, Debug, Default)]
pub struct Defaults {
    declared: HashSet<String>,
    with_default: HashSet<String>,
    /// Whether every type of the name has the standard library's derived `Default`.
    derived: HashMap<String, bool>,
}

impl Defaults {
    pub fn learn(&mut self, file: &syn::File) {
        self.visit_file(file);
    }

    /// `file` is what the file at hand says, which the package may not have learnt.
    pub fn may_have_default(&self, file: &Self, name: &str) -> bool {
        let is_known = self.declares(name)
            || file.declares(name)
            || STANDARD_WITHOUT.contains(&name)
            || name.starts_with("NonZero")
            || name.ends_with("Error");
        !is_known || self.with_default.contains(name) || file.with_default.contains(name)
    }

    pub fn declares(&self, name: &str) -> bool {
        self.declared.contains(name)
    }

    pub fn derives_default(&self, name: &str) -> bool {
        self.derived.get(name) == Some(&true)
    }

    fn declare(&mut self, name: &syn::Ident, attributes: &[syn::Attribute]) {
        self.declared.insert(name.to_string());
        let derives_default = |attribute: &syn::Attribute| match &attribute.meta {
            syn::Meta::List(it) => it.tokens.to_string().contains("Default"),
            _ => false,
        };
        if attributes.iter().any(derives_default) {
            self.with_default.insert(name.to_string());
        }
        let is_derived = (attributes.iter().filter(|it| it.path().is_ident("derive")))
            .flat_map(|it| {
                it.parse_args_with(Punctuated::<syn::Path, syn::Token![,]>::parse_terminated)
            })
            .flatten()
            .any(|it| it.is_ident("Default"));
        *self.derived.entry(name.to_string()).or_insert(true) &= is_derived;
    }
}

impl<'ast> Visit<'ast> for Defaults {
    fn visit_item(&mut self, item: &'ast syn::Item) {
        match item {
            syn::Item::Struct(it) => self.declare(&it.ident, &it.attrs),
            syn::Item::Enum(it) => self.declare(&it.ident, &it.attrs),
            syn::Item::Union(it) => self.declare(&it.ident, &it.attrs),
            syn::Item::Impl(it) if it.trait_.iter().any(|(of, _)| last_name(of) == "Default") => {
                self.with_default.insert(type_name(&it.self_ty));
            }
            _ => {}
        }
        visit::visit_item(self, item);
    }
}
