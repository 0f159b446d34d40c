//! Parses a file, and ties syn's nodes to byte ranges of its text.

mod depth;
mod extent;

use proc_macro2::{TokenStream, TokenTree};

use syn::parse::{ParseStream, Parser};
use syn::{Attribute, File, GenericArgument, PathArguments, Type};

use crate::model::Span;
pub use extent::{Node, printed};

#[derive(Debug)]
pub struct Unparsable {
    pub line: Option<u32>,
    pub reason: String,
}

/// Hands the parsed `text` to `read`. Spans are valid only until it returns; calls must not nest.
pub fn with_file<T>(text: &str, read: impl FnOnce(&File) -> T) -> Result<T, Unparsable> {
    let result = parse(text).map(|file| read(&file));
    proc_macro2::extra::invalidate_current_thread_spans();
    result
}

fn parse(text: &str) -> Result<File, Unparsable> {
    let failed = |span: proc_macro2::Span, message: &str| Unparsable {
        line: u32::try_from(span.start().line).ok(),
        reason: format!("does not parse: {message}"),
    };
    let tokens: TokenStream = blank_shebang(text).parse().map_err(|error| {
        let span = proc_macro2::LexError::span(&error);
        failed(span, "a bracket, quote or comment is left open")
    })?;
    if let Some(span) = depth::excess(tokens.clone()) {
        return Err(failed(span, "the code is nested too deeply for fang"));
    }
    syn::parse2(tokens).map_err(|error| failed(error.span(), &error.to_string()))
}

/// Spaces keep every offset where it was.
pub fn blank_shebang(text: &str) -> String {
    let rest = text.strip_prefix("#!");
    if rest.is_none_or(|rest| rest.trim_start().starts_with('[')) {
        return text.to_owned();
    }
    let end = text.find('\n').unwrap_or(text.len());
    " ".repeat(end) + &text[end..]
}

pub fn bytes(span: proc_macro2::Span) -> Span {
    let range = span.byte_range();
    Span::new(range.start, range.end)
}

/// The text of a node, with its attributes.
pub fn span_of(node: &impl Node) -> Span {
    node.bare_extent().unwrap_or_else(|| printed(node))
}

/// The attributes in front of a node, and the text after them.
pub fn split_attributes(node: &impl Node) -> (Vec<Attribute>, Span) {
    if let Some(span) = node.bare_extent() {
        return (Vec::new(), span);
    }
    let split = |input: ParseStream| {
        let attributes = input.call(Attribute::parse_outer)?;
        Ok((attributes, printed(&input.parse::<TokenStream>()?)))
    };
    let tokens = node.to_token_stream();
    match tokens.clone().into_iter().next() {
        Some(TokenTree::Punct(mark)) if mark.as_char() == '#' => split.parse2(tokens.clone()).ok(),
        _ => None,
    }
    .unwrap_or_else(|| (Vec::new(), printed(&tokens)))
}

/// Whether the code is one number, character, string, `true` or `false`.
pub fn is_literal(code: &str) -> bool {
    syn::parse_str::<syn::Lit>(code).is_ok()
}

/// The last segment of a path.
pub fn last_name(path: &syn::Path) -> String {
    let last = path.segments.last();
    last.map(|last| last.ident.to_string()).unwrap_or_default()
}

pub fn first_argument(path: &syn::Path) -> Option<&Type> {
    type_arguments(path).next()
}

pub fn type_arguments(path: &syn::Path) -> impl Iterator<Item = &Type> {
    let lists = path
        .segments
        .last()
        .into_iter()
        .filter_map(|it| match &it.arguments {
            PathArguments::AngleBracketed(list) => Some(&list.args),
            _ => None,
        });
    lists.flatten().filter_map(|argument| match argument {
        GenericArgument::Type(it) => Some(it),
        _ => None,
    })
}

/// The same code on one line, so that a copy of it moves no other line.
pub fn on_one_line(code: &str) -> Option<String> {
    if !code.contains('\n') {
        return Some(code.to_owned());
    }
    let tokens = code.replace("\r\n", "\n").parse().ok();
    let line = tokens.map(|tokens| escape_line_breaks(tokens).to_string());
    proc_macro2::extra::invalidate_current_thread_spans();
    line.filter(|line| !line.contains('\n'))
}

fn escape_line_breaks(tokens: TokenStream) -> TokenStream {
    use proc_macro2::{Group, Literal};
    let escape = |token| match token {
        TokenTree::Group(group) => {
            Group::new(group.delimiter(), escape_line_breaks(group.stream())).into()
        }
        TokenTree::Literal(literal) => TokenTree::from(match syn::Lit::new(literal.clone()) {
            syn::Lit::Str(text) => Literal::string(&text.value()),
            syn::Lit::ByteStr(bytes) => Literal::byte_string(&bytes.value()),
            _ => literal,
        }),
        other => other,
    };
    tokens.into_iter().map(escape).collect()
}

/// The type as a reader would name it, without references or generic arguments.
pub fn type_name(of: &Type) -> String {
    match of {
        Type::Path(it) => last_name(&it.path),
        Type::Reference(it) => type_name(&it.elem),
        other => quote::ToTokens::to_token_stream(other)
            .to_string()
            .replace(' ', "")
            .replace("::", "."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_syntax_error_names_its_line() {
        let error = with_file("fn a() {}\nfn b( -> {}\n", |_| ()).unwrap_err();
        assert_eq!(error.line, Some(2));
    }

    #[test]
    fn one_line_drops_comments_and_keeps_the_value_of_strings() {
        let line = on_one_line("f( // why\r\n \"a\r\nb\")").unwrap();
        assert_eq!(line, r#"f ("a\nb")"#);
    }
}
