//! A Rust file as a `SyntaxTree`.

use std::mem::discriminant;

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, Ident, ImplItem, Item, Signature, Stmt, TraitItem};

use super::cfg::marks_test;
use super::syntax::{
    Unparsable, blank_shebang, bytes, last_name, printed, span_of, type_name, with_file,
};
use crate::model::{Definition, NodeKind, Source, Span, SyntaxBuilder, SyntaxTree};

/// Attributes that only linters and formatters heed.
const FOR_TOOLS: [&str; 8] = [
    "allow", "clippy", "deny", "expect", "forbid", "must_use", "rustfmt", "warn",
];

pub fn syntax_tree(source: &Source) -> Result<SyntaxTree, Unparsable> {
    with_file(&source.text, |file| {
        let mut tokens = Vec::new();
        let stream = blank_shebang(&source.text).parse().unwrap_or_default();
        flatten(stream, source, &mut tokens);
        let mut reader = Reader(SyntaxBuilder::new(
            source,
            without_last_commas(tokens, source),
        ));
        file.attrs.iter().for_each(|it| reader.visit_attribute(it));
        file.items.iter().for_each(|it| reader.visit_item(it));
        reader.0.finish()
    })
}

/// The code between each pair of fences in doc comments, trimmed.
pub fn doc_examples(text: &str) -> Vec<String> {
    let lines = text.lines().map(str::trim);
    let docs = lines.filter_map(|it| it.strip_prefix("///").or(it.strip_prefix("//!")));
    let (mut examples, mut open) = (Vec::new(), None::<String>);
    for line in docs.map(str::trim) {
        match (&mut open, line.starts_with("```")) {
            (None, true) => open = Some(line.to_owned()),
            (Some(_), true) => examples.extend(open.take()),
            (Some(example), false) => example.extend(["\n", line]),
            (None, false) => {}
        }
    }
    examples
}

/// Without doc comments, whose tokens all have the comment's span.
fn flatten(stream: TokenStream, source: &Source, tokens: &mut Vec<Span>) {
    for token in stream {
        let text = source.slice(bytes(token.span()));
        match token {
            _ if text.starts_with("//") || text.starts_with("/*") => {}
            TokenTree::Group(group) => {
                tokens.push(bytes(group.span_open()));
                flatten(group.stream(), source, tokens);
                tokens.push(bytes(group.span_close()));
            }
            _ => tokens.push(bytes(token.span())),
        }
    }
}

/// Rustfmt adds and removes the comma that ends a list.
fn without_last_commas(tokens: Vec<Span>, source: &Source) -> Vec<Span> {
    let ends_list = |next: &Span| matches!(source.slice(*next), ")" | "]" | "}" | ">" | "{");
    let counts =
        |&at: &usize| source.slice(tokens[at]) != "," || !tokens.get(at + 1).is_some_and(ends_list);
    (0..tokens.len())
        .filter(counts)
        .map(|at| tokens[at])
        .collect()
}

struct Reader<'a>(SyntaxBuilder<'a>);

#[derive(PartialEq)]
enum Sort {
    Function,
    Class,
    Other,
}

impl Reader<'_> {
    fn define(&mut self, span: Span, name: String, attributes: &[Attribute], sort: Sort) {
        let definition = Definition {
            name,
            is_function: sort == Sort::Function,
            is_class: sort == Sort::Class,
            is_test: marks_test(attributes),
        };
        self.0.open(span, NodeKind::Definition(definition), ());
        attributes.iter().for_each(|it| self.visit_attribute(it));
    }

    /// Leaves the definition open.
    fn define_named(&mut self, span: Span, name: &Ident, attributes: &[Attribute]) {
        self.0.skip(bytes(name.span()));
        self.define(span, name.to_string(), attributes, Sort::Other);
    }

    fn function(&mut self, span: Span, attributes: &[Attribute], sig: &Signature, body: &Block) {
        self.0.skip(bytes(sig.ident.span()));
        self.define(span, sig.ident.to_string(), attributes, Sort::Function);
        self.0.open(span_of(sig), NodeKind::Part, ());
        self.0.close();
        self.visit_block(body);
    }

    fn block(&mut self, block: &Block, role: &'static str) {
        let span = bytes(block.brace_token.span.join());
        self.0.open(span, NodeKind::Block(role), role);
        block.stmts.iter().for_each(|it| self.visit_stmt(it));
        self.0.close();
    }

    /// The code of an arm or a closure, which rustfmt puts in braces and takes out of them.
    fn branch(&mut self, mut code: &Expr, role: &'static str) {
        self.0.open(span_of(code), NodeKind::Block(role), role);
        if let Expr::Block(it) = code
            && it.attrs.is_empty()
            && it.label.is_none()
            && let [Stmt::Expr(only, semicolon)] = &it.block.stmts[..]
            && (semicolon.is_none() || is_jump(only))
        {
            let (all, inner) = (span_of(code), span_of(only));
            self.0.skip(Span::new(all.start, inner.start));
            self.0.skip(Span::new(inner.end, all.end));
            code = only;
        }
        self.visit_expr(code);
        self.0.close();
    }
}

/// Rustfmt ends these with a semicolon.
fn is_jump(expression: &Expr) -> bool {
    matches!(
        expression,
        Expr::Break(_) | Expr::Continue(_) | Expr::Return(_)
    )
}

impl<'ast> Visit<'ast> for Reader<'_> {
    fn visit_item(&mut self, item: &'ast Item) {
        let span = span_of(item);
        match item {
            Item::Use(it) if it.attrs.is_empty() => return self.0.import(span),
            Item::Fn(it) => self.function(span, &it.attrs, &it.sig, &it.block),
            Item::Use(_) | Item::ExternCrate(_) => self.0.open(span, NodeKind::Import, ()),
            Item::Const(it) => self.define_named(span, &it.ident, &it.attrs),
            Item::Static(it) => self.define_named(span, &it.ident, &it.attrs),
            Item::Mod(it) => self.define_named(span, &it.ident, &it.attrs),
            Item::Trait(it) => self.define(span, it.ident.to_string(), &it.attrs, Sort::Class),
            Item::Struct(it) => self.define_named(span, &it.ident, &it.attrs),
            Item::Enum(it) => self.define_named(span, &it.ident, &it.attrs),
            Item::Type(it) => self.define_named(span, &it.ident, &it.attrs),
            Item::Impl(it) => {
                let of_trait = it.trait_.iter().map(|it| format!("@{}", last_name(&it.0)));
                let name = type_name(&it.self_ty) + &String::from_iter(of_trait);
                self.define(span, name, &it.attrs, Sort::Class);
            }
            Item::Macro(it) => {
                let name = it.ident.as_ref().map(Ident::to_string);
                self.define(span, name.unwrap_or_default(), &it.attrs, Sort::Other);
            }
            _ => self.define(span, String::new(), &[], Sort::Other),
        }
        if !matches!(item, Item::Fn(_)) {
            visit::visit_item(self, item);
        }
        self.0.close();
    }

    fn visit_impl_item(&mut self, item: &'ast ImplItem) {
        match item {
            ImplItem::Fn(it) => self.function(span_of(item), &it.attrs, &it.sig, &it.block),
            ImplItem::Const(it) => {
                self.define_named(span_of(item), &it.ident, &it.attrs);
                self.visit_expr(&it.expr);
            }
            _ => self.define(span_of(item), String::new(), &[], Sort::Other),
        }
        self.0.close();
    }

    fn visit_trait_item(&mut self, item: &'ast TraitItem) {
        if let TraitItem::Fn(it) = item
            && let Some(body) = &it.default
        {
            self.function(span_of(item), &it.attrs, &it.sig, body);
        } else {
            self.define(span_of(item), String::new(), &[], Sort::Other);
            visit::visit_trait_item(self, item);
        }
        self.0.close();
    }

    fn visit_block(&mut self, block: &'ast Block) {
        self.block(block, "body");
    }

    fn visit_stmt(&mut self, statement: &'ast Stmt) {
        match statement {
            Stmt::Item(item) => return self.visit_item(item),
            Stmt::Expr(it, Some(semicolon)) if is_jump(it) => self.0.skip(printed(semicolon)),
            _ => {}
        }
        self.0.open(span_of(statement), NodeKind::Statement, ());
        visit::visit_stmt(self, statement);
        self.0.close();
    }

    fn visit_expr(&mut self, expression: &'ast Expr) {
        if let Expr::Paren(it) = expression {
            self.0.skip(bytes(it.paren_token.span.open()));
            self.0.skip(bytes(it.paren_token.span.close()));
            return self.visit_expr(&it.expr);
        }
        (self.0).open(
            span_of(expression),
            NodeKind::Part,
            discriminant(expression),
        );
        match expression {
            Expr::Closure(it) => self.branch(&it.body, "closure"),
            Expr::If(it) => {
                self.visit_expr(&it.cond);
                self.visit_block(&it.then_branch);
                match it.else_branch.as_ref().map(|it| &*it.1) {
                    Some(Expr::Block(it)) => self.block(&it.block, "else"),
                    Some(other) => self.branch(other, "else"),
                    None => {}
                }
            }
            _ => visit::visit_expr(self, expression),
        }
        self.0.close();
    }

    fn visit_arm(&mut self, arm: &'ast syn::Arm) {
        self.0.open(span_of(arm), NodeKind::Part, ());
        self.visit_pat(&arm.pat);
        self.branch(&arm.body, "arm");
        self.0.close();
    }

    fn visit_field_value(&mut self, field: &'ast syn::FieldValue) {
        self.0.open(span_of(field), NodeKind::Part, ());
        self.visit_expr(&field.expr);
        self.0.close();
    }

    fn visit_attribute(&mut self, attribute: &'ast Attribute) {
        let first = attribute.path().segments.first();
        if first.is_some_and(|first| FOR_TOOLS.iter().any(|it| first.ident == it)) {
            self.0.skip(printed(attribute));
        }
    }

    // The tokens say all about it.
    fn visit_type(&mut self, _: &'ast syn::Type) {}
}
