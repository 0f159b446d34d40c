//! What one function says of its variables and callers.

use std::collections::HashSet;

use syn::visit::{self, Visit};
use syn::{Block, Local, Pat, PatIdent, Signature, Visibility};

/// Who may call a function.
#[derive(Clone, Copy)]
pub enum Callers {
    Own,
    /// Anyone, but under the trait's contract, so that only an argument can be wrong.
    OfTrait,
    Any,
}

impl From<&Visibility> for Callers {
    fn from(visibility: &Visibility) -> Self {
        match visibility {
            Visibility::Public(_) => Self::Any,
            Visibility::Restricted(_) | Visibility::Inherited => Self::Own,
        }
    }
}

#[derive(Default)]
pub struct Locals {
    pub parameters: HashSet<String>,
    mutable: HashSet<String>,
    /// Those that are declared without a value, and so need their assignment.
    deferred: HashSet<String>,
    /// Whether a place may hold no value yet, which a probe must then not read.
    pub is_unsafe: bool,
}

impl Locals {
    pub fn of(signature: &Signature, body: &Block) -> Self {
        let parameters = signature.inputs.iter().filter_map(|input| match input {
            syn::FnArg::Typed(it) => bound_name(&it.pat),
            syn::FnArg::Receiver(_) => None,
        });
        let mut locals = Self {
            parameters: parameters.collect(),
            is_unsafe: matches!(signature.safety, syn::Safety::Unsafe(_)),
            ..Self::default()
        };
        locals.visit_signature(signature);
        locals.visit_block(body);
        locals
    }

    pub fn has_a_value(&self, name: &str) -> bool {
        self.mutable.contains(name) && !self.deferred.contains(name)
    }
}

impl Visit<'_> for Locals {
    fn visit_local(&mut self, local: &Local) {
        if local.init.is_none() {
            let outer = std::mem::take(&mut self.mutable);
            self.visit_pat(&local.pat);
            self.deferred
                .extend(std::mem::replace(&mut self.mutable, outer));
            self.deferred.extend(bound_name(&local.pat));
        }
        visit::visit_local(self, local);
    }

    fn visit_pat_ident(&mut self, pattern: &PatIdent) {
        self.mutable
            .extend(pattern.mutability.map(|_| pattern.ident.to_string()));
    }

    fn visit_expr_unsafe(&mut self, block: &syn::ExprUnsafe) {
        self.is_unsafe = true;
        visit::visit_expr_unsafe(self, block);
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

pub fn bound_name(pattern: &Pat) -> Option<String> {
    match pattern {
        Pat::Ident(it) => Some(it.ident.to_string()),
        Pat::Type(it) => bound_name(&it.pat),
        _ => None,
    }
}
