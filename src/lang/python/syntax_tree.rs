//! A Python file as a `SyntaxTree`.

use ruff_python_ast::comparable::ComparableExpr;
use ruff_python_ast::token::{TokenKind, Tokens};
use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, TraversalSignal, walk_expr};
use ruff_python_ast::{AnyNodeRef, Expr, Identifier, NodeKind as Shape, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::mutate::{Unparsable, last_name, parse, span};
use crate::model::{Definition, NodeKind, Source, SyntaxBuilder, SyntaxTree};

pub fn syntax_tree(source: &Source) -> Result<SyntaxTree, Unparsable> {
    let parsed = parse(source)?;
    let tokens = parsed.tokens().iter().filter(|it| !is_layout(it.kind()));
    let mut reader = Reader {
        builder: SyntaxBuilder::new(source, tokens.map(span)),
        tokens: parsed.tokens(),
        around: Vec::new(),
    };
    reader.statements(parsed.suite());
    Ok(reader.builder.finish())
}

/// Each `>>>` example with its output, trimmed.
pub fn doc_examples(text: &str) -> Vec<String> {
    let lines = Vec::from_iter(text.lines().map(str::trim));
    let paragraphs = lines.split(|it| ["", "\"\"\"", "'''"].contains(it));
    let example = |lines: &[&str]| {
        let start = lines.iter().position(|it| it.starts_with(">>>"))?;
        Some(lines[start..].join("\n"))
    };
    paragraphs.filter_map(example).collect()
}

/// The tree holds all that these tokens say.
fn is_layout(token: TokenKind) -> bool {
    use TokenKind::{Comma, Dedent, EndOfFile, Indent, Lpar, Newline, Rarrow, Rpar, Semi};
    token.is_trivia()
        || matches!(
            token,
            Comma | Dedent | EndOfFile | Indent | Lpar | Newline | Rarrow | Rpar | Semi
        )
}

struct Reader<'a> {
    builder: SyntaxBuilder<'a>,
    tokens: &'a Tokens,
    /// Each with whether it has a node in the tree.
    around: Vec<(AnyNodeRef<'a>, bool)>,
}

impl<'a> Reader<'a> {
    fn statements(&mut self, body: &'a [Stmt]) {
        for statement in body {
            match statement {
                Stmt::Expr(it) if it.value.is_literal_expr() => self.builder.skip(span(it)),
                Stmt::Pass(it) => self.builder.skip(span(it)),
                Stmt::Import(_) | Stmt::ImportFrom(_) => self.builder.import(span(statement)),
                // In a class, such a line declares a field.
                Stmt::AnnAssign(it) if it.value.is_none() && !self.is_in_class() => {
                    self.builder.skip(span(it))
                }
                _ => self.visit_stmt(statement),
            }
        }
    }

    fn parent(&self) -> Option<AnyNodeRef<'a>> {
        self.around.last().map(|it| it.0)
    }

    fn is_in_class(&self) -> bool {
        self.parent().is_some_and(|it| it.is_stmt_class_def())
    }

    fn definition(&mut self, name: &Identifier, is_function: bool) -> NodeKind {
        self.builder.skip(span(name));
        NodeKind::Definition(Definition {
            name: name.to_string(),
            is_function,
            is_class: !is_function,
            is_test: false,
        })
    }

    /// The colon in front of an annotation.
    fn skip_colon(&mut self, annotated: impl Ranged, annotation: &Expr) {
        let range = TextRange::new(annotated.end(), annotation.start());
        self.builder.skip(span(range));
    }

    fn kind_of(&mut self, node: AnyNodeRef<'a>) -> Option<NodeKind> {
        match node {
            AnyNodeRef::StmtAnnAssign(it) => self.skip_colon(&*it.target, &it.annotation),
            AnyNodeRef::Parameter(it) => {
                (it.annotation.iter()).for_each(|hint| self.skip_colon(&it.name, hint));
            }
            _ => {}
        }
        Some(match node {
            AnyNodeRef::StmtFunctionDef(it) => self.definition(&it.name, true),
            AnyNodeRef::StmtClassDef(it) => self.definition(&it.name, false),
            AnyNodeRef::TypeParams(_) => return None,
            AnyNodeRef::Arguments(it) if it.is_empty() => return None,
            AnyNodeRef::Identifier(_) if self.parent().is_some_and(is_definition) => return None,
            _ if node.is_statement() => NodeKind::Statement,
            _ => NodeKind::Part,
        })
    }
}

/// The parts of an annotation that libraries act on at run time: calls, and what `Annotated` adds to a type.
#[derive(Default)]
struct Metadata<'a>(Vec<&'a Expr>);

impl<'a> SourceOrderVisitor<'a> for Metadata<'a> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::Subscript(it)
                if last_name(&it.value) == "Annotated"
                    && let Expr::Tuple(parts) = &*it.slice
                    && let [kind, metadata @ ..] = &parts.elts[..] =>
            {
                self.visit_expr(kind);
                self.0.extend(metadata);
            }
            Expr::Call(_) => self.0.push(expr),
            Expr::StringLiteral(it) if it.value.to_str().contains("Annotated[") => {
                self.0.push(expr)
            }
            _ => walk_expr(self, expr),
        }
    }
}

fn is_definition(node: AnyNodeRef) -> bool {
    node.is_stmt_function_def() || node.is_stmt_class_def()
}

impl<'a> SourceOrderVisitor<'a> for Reader<'a> {
    fn enter_node(&mut self, node: AnyNodeRef<'a>) -> TraversalSignal {
        let kind = self.kind_of(node);
        self.around.push((node, kind.is_some()));
        let Some(kind) = kind else {
            self.builder.skip(span(node));
            return TraversalSignal::Skip;
        };
        let shape = match node.kind() {
            Shape::StmtAnnAssign => Shape::StmtAssign,
            shape => shape,
        };
        self.builder.open(span(node), kind, shape);
        TraversalSignal::Traverse
    }

    fn leave_node(&mut self, _: AnyNodeRef<'a>) {
        if let Some((_, true)) = self.around.pop() {
            self.builder.close();
        }
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        // Formatters take the parentheses off `del (a, b)`.
        if let Expr::Tuple(targets) = expr
            && targets.ctx.is_del()
        {
            return targets.iter().for_each(|it| self.visit_expr(it));
        }
        match expr.is_literal_expr() || expr.is_f_string_expr() || expr.is_t_string_expr() {
            true => self.builder.literal(span(expr), ComparableExpr::from(expr)),
            false => walk_expr(self, expr),
        }
    }

    fn visit_annotation(&mut self, expr: &'a Expr) {
        let (mut metadata, mut done) = (Metadata::default(), expr.start());
        metadata.visit_expr(expr);
        for part in metadata.0 {
            self.builder.skip(span(TextRange::new(done, part.start())));
            self.visit_expr(part);
            done = part.end();
        }
        self.builder.skip(span(TextRange::new(done, expr.end())));
    }

    fn visit_body(&mut self, body: &'a [Stmt]) {
        let Some((first, last)) = body.first().zip(body.last()) else {
            return;
        };
        if self.is_in_class() {
            return self.statements(body);
        }
        let before = self.tokens.before(first.start()).iter().rev();
        let keyword = before
            .map(|it| it.kind())
            .filter(|it| !is_layout(*it))
            .nth(1);
        let role = match keyword {
            Some(TokenKind::Else) => "else",
            Some(TokenKind::Finally) => "finally",
            _ => "body",
        };
        let all = span(first.range().cover(last.range()));
        self.builder.open(all, NodeKind::Block(role), role);
        self.statements(body);
        self.builder.close();
    }
}
