//! Parses a file with oxc, and lists its nodes so that each knows its place among the others.

mod definitions;
mod node;
mod test_calls;

use oxc_allocator::Allocator;
use oxc_ast::AstKind;
use oxc_ast::ast::{Expression, JSXChild, Statement, TSType};
use oxc_ast_visit::{Visit, walk};
use oxc_parser::config::RuntimeParserConfig;
use oxc_parser::{Kind, ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType};

use crate::model::{Encoding, Source, Span};
pub use definitions::Function;
pub use node::{Node, dotted_name, last_name};
pub use test_calls::TestCall;

/// Each edit repeats the code below it, so deeper code would cost the square of its size.
const DEEPEST: usize = 1000;
/// The parser recurses without a limit, about once for each byte at worst. Unused pages cost nothing.
const STACK_PER_BYTE: usize = 16 << 10;
const STACK_BYTES: std::ops::RangeInclusive<usize> = 16 << 20..=1 << 30;
const TOO_DEEP: &str = "does not parse: the code is nested too deeply for fang";

#[derive(Debug)]
pub struct Unparsable {
    pub line: Option<u32>,
    pub reason: String,
}

pub struct Tree<'a> {
    pub source: &'a Source,
    /// In the order of the source, each before those that it holds. A type holds none.
    entries: Vec<Entry<'a>>,
    /// Without the brackets and separators, whose meaning the nodes hold.
    pub tokens: Vec<Span>,
    pub comments: Vec<Span>,
}

struct Entry<'a> {
    kind: AstKind<'a>,
    parent: usize,
    /// The first entry that it does not hold.
    end: usize,
}

impl<'a> Tree<'a> {
    pub fn nodes(&'a self) -> impl Iterator<Item = Node<'a>> {
        (0..self.entries.len()).map(|index| Node { tree: self, index })
    }
}

pub fn span(node: &impl GetSpan) -> Span {
    Span::new(node.span().start as usize, node.span().end as usize)
}

pub fn decode(path: &str, bytes: &[u8]) -> Result<Source, Unparsable> {
    Source::decode(path, bytes, Encoding::utf8_of(bytes)).ok_or_else(|| Unparsable {
        line: None,
        reason: "is not UTF-8, which Node requires".to_owned(),
    })
}

pub fn with_tree<T: Send>(
    source: &Source,
    read: impl for<'a> FnOnce(&'a Tree<'a>) -> T + Send,
) -> Result<T, Unparsable> {
    let failed = |reason: String| Unparsable { line: None, reason };
    if has_too_many_brackets(&source.text) {
        return Err(failed(TOO_DEEP.to_owned()));
    }
    let stack = source.text.len().saturating_mul(STACK_PER_BYTE);
    let thread = std::thread::Builder::new()
        .stack_size(stack.clamp(*STACK_BYTES.start(), *STACK_BYTES.end()));
    std::thread::scope(|scope| {
        let thread = thread.spawn_scoped(scope, || parse(source, read));
        let thread = thread
            .map_err(|error| failed(format!("cannot be parsed for lack of memory: {error}")))?;
        thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Those in strings and comments count too, so the limit is far above `DEEPEST`.
fn has_too_many_brackets(text: &str) -> bool {
    let mut depth = 0usize;
    text.bytes().any(|byte| {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > 20 * DEEPEST
    })
}

fn parser<'a>(allocator: &'a Allocator, text: &'a str, kind: SourceType) -> Parser<'a> {
    Parser::new(allocator, text, kind).with_options(ParseOptions {
        allow_return_outside_function: true,
        parse_regular_expression: true,
        ..ParseOptions::default()
    })
}

pub fn is_valid_regex(literal: &str) -> bool {
    let allocator = Allocator::default();
    let parsed = parser(&allocator, literal, SourceType::mjs()).parse_expression();
    matches!(parsed, Ok(Expression::RegExpLiteral(it)) if span(&*it).end == literal.len())
}

fn parse<T>(
    source: &Source,
    read: impl for<'a> FnOnce(&'a Tree<'a>) -> T,
) -> Result<T, Unparsable> {
    let kind = SourceType::from_path(&source.path).unwrap_or(SourceType::tsx());
    let allocator = Allocator::default();
    let parse = |tokens| {
        // Babel projects keep JSX in `.js` files.
        let parser = parser(
            &allocator,
            &source.text,
            kind.with_jsx(kind.is_javascript()),
        );
        parser.with_config(RuntimeParserConfig::new(tokens)).parse()
    };
    // oxc's list of tokens fails an assertion of its own on text that does not parse.
    if let Some(error) = parse(false).diagnostics.errors().next() {
        return Err(Unparsable {
            line: (error.labels.first()).map(|it| source.line_at(it.offset() as usize)),
            reason: format!("does not parse: {}", error.message),
        });
    }
    let (parsed, mut lister) = (parse(true), Lister::default());
    lister.visit_program(&parsed.program);
    if let Some(offset) = lister.too_deep_at {
        return Err(Unparsable {
            line: Some(source.line_at(offset)),
            reason: TOO_DEEP.to_owned(),
        });
    }
    use Kind::{Comma, Eof, LCurly, LParen, RCurly, RParen, Semicolon};
    let tokens = parsed.tokens.iter();
    let tokens = tokens.filter(|it| {
        !matches!(
            it.kind(),
            Comma | Eof | LCurly | LParen | RCurly | RParen | Semicolon
        )
    });
    Ok(read(&Tree {
        source,
        entries: lister.entries,
        tokens: tokens.map(|it| span(&it.span())).collect(),
        comments: parsed
            .program
            .comments
            .iter()
            .map(|it| span(&it.span))
            .collect(),
    }))
}

#[derive(Default)]
struct Lister<'a> {
    entries: Vec<Entry<'a>>,
    open: Vec<usize>,
    too_deep_at: Option<usize>,
}

impl Lister<'_> {
    fn may_enter(&mut self, node: &impl GetSpan) -> bool {
        if self.open.len() > DEEPEST {
            self.too_deep_at.get_or_insert(span(node).start);
        }
        self.too_deep_at.is_none()
    }
}

impl<'a> Visit<'a> for Lister<'a> {
    fn enter_node(&mut self, kind: AstKind<'a>) {
        let parent = self.open.last().copied().unwrap_or_default();
        self.open.push(self.entries.len());
        self.entries.push(Entry {
            kind,
            parent,
            end: 0,
        });
    }

    fn leave_node(&mut self, _: AstKind<'a>) {
        if let Some(index) = self.open.pop() {
            self.entries[index].end = self.entries.len();
        }
    }

    fn visit_expression(&mut self, it: &Expression<'a>) {
        if self.may_enter(it) {
            walk::walk_expression(self, it);
        }
    }

    fn visit_statement(&mut self, it: &Statement<'a>) {
        if self.may_enter(it) {
            walk::walk_statement(self, it);
        }
    }

    fn visit_jsx_child(&mut self, it: &JSXChild<'a>) {
        if self.may_enter(it) {
            walk::walk_jsx_child(self, it);
        }
    }

    fn visit_ts_type(&mut self, _: &TSType<'a>) {}
}
