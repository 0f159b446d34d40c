//! Walks items, statements and expressions, and keeps track of what surrounds each.

use std::rc::Rc;

use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, ImplItem, Item, Signature, Stmt, TraitItem};

use super::filters::is_in_xtask;
use super::finder::Finder;
use super::guards::{let_else_condition, may_leave};
use super::locals::{Callers, Locals};
use super::{Mark, Shape, Slot};
use crate::lang::rust::cfg::{Cfg, marks_skip, marks_test};
use crate::lang::rust::syntax::type_name;
use crate::lang::rust::syntax::{bytes, last_name, span_of, split_attributes};
use crate::model::{Filter, Never, Span};

impl Finder<'_> {
    pub fn file(&mut self, file: &syn::File) {
        self.under(&file.attrs, self.here.item, |finder| {
            if is_in_xtask(&finder.source.path) {
                finder.decline(Filter::Xtask, finder.here.item);
            }
            file.items.iter().for_each(|item| finder.visit_item(item));
        });
    }

    /// Visits code as its attributes direct.
    pub fn under(&mut self, attributes: &[Attribute], span: Span, visit: impl FnOnce(&mut Self)) {
        if !self.with_tests && marks_test(attributes) {
            return;
        }
        self.nested(|finder| {
            finder.here.cfg = finder.here.cfg.clone().and(Cfg::of(attributes));
            if marks_skip(attributes) {
                finder.decline(Filter::SkipAttribute, span);
            }
            visit(finder);
        });
    }

    /// Visits an expression that stands by itself, so that a switch can hold all of it.
    pub fn standalone(&mut self, expression: &Expr, shape: Shape) {
        self.nested(|finder| {
            let (_, span) = split_attributes(expression);
            finder.here.whole = Some(Slot { span, shape });
            finder.visit_expr(expression);
        });
    }

    pub fn loop_body(&mut self, body: &Block, is_bare: bool) {
        if !self.here.is_const {
            let empty = bytes(body.brace_token.span.close());
            let first = body.stmts.first().map_or(empty, span_of);
            self.found.flow.loops.push(first.start);
        }
        self.here.in_bare_loop = is_bare;
        self.here.in_open_loop |= is_bare;
        self.visit_block(body);
    }

    pub fn enter_closure(&mut self, closure: &syn::ExprClosure) {
        self.here.is_const = false;
        self.here.last_mark = Some(Mark::Around(span_of(&closure.body)));
        self.here.returns.clear();
    }

    fn enter(&mut self, span: Span, is_const: bool) {
        let here = &mut self.here;
        (here.item, here.statement, here.is_const) = (span, span, is_const);
        (here.whole, here.promoted) = (None, None);
        (here.guard, here.last_mark, here.is_term) = (None, None, false);
        here.is_in_error = false;
        here.returns.clear();
    }

    fn function(&mut self, signature: &Signature, body: &Block, callers: Callers) {
        let span = Span::new(
            span_of(signature).start,
            bytes(body.brace_token.span.close()).end,
        );
        self.enter(span, signature.constness.is_some());
        dot(&mut self.here.region.function, &signature.ident.to_string());
        if signature.ident == "size_hint" {
            self.decline(Filter::CapacityHints, span);
        }
        self.here.callers = callers;
        self.here.locals = Rc::new(Locals::of(signature, body));
        self.replace_body(signature, body);
        self.visit_block(body);
    }

    fn constant(&mut self, name: &syn::Ident, value: &Expr) {
        self.enter(span_of(value), true);
        dot(&mut self.here.region.function, &name.to_string());
        self.visit_expr(value);
    }

    /// An inline module qualifies the name of the type within it, or else of the function.
    fn class(&mut self, name: &str) {
        let region = &mut self.here.region;
        if let Some(outer) = region.function.take() {
            dot(&mut region.class, &outer);
        }
        dot(&mut region.class, name);
    }
}

pub fn dot(outer: &mut Option<String>, name: &str) {
    *outer = Some(match outer.take() {
        Some(outer) => format!("{outer}.{name}"),
        None => name.to_owned(),
    });
}

impl<'ast> Visit<'ast> for Finder<'_> {
    fn visit_item(&mut self, item: &'ast Item) {
        let span = span_of(item);
        match item {
            Item::Fn(it) => self.under(&it.attrs, span, |finder| {
                finder.function(&it.sig, &it.block, Callers::from(&it.vis));
            }),
            Item::Const(it) if it.ident != "_" => {
                self.under(&it.attrs, span, |f| f.constant(&it.ident, &it.expr));
            }
            Item::Static(it) => self.under(&it.attrs, span, |f| f.constant(&it.ident, &it.expr)),
            Item::Mod(it) => self.under(&it.attrs, span, |finder| {
                dot(&mut finder.here.region.function, &it.ident.to_string());
                visit::visit_item_mod(finder, it);
            }),
            Item::Trait(it) => self.under(&it.attrs, span, |finder| {
                finder.class(&it.ident.to_string());
                let outer = finder.types.enter_trait(it);
                it.items
                    .iter()
                    .for_each(|item| finder.visit_trait_item(item));
                finder.types.leave(outer);
            }),
            Item::Impl(it) => self.under(&it.attrs, span, |finder| {
                let name = type_name(&it.self_ty);
                finder.class(&match &it.trait_ {
                    Some((path, _)) => format!("{name}@{}", last_name(path)),
                    None => name,
                });
                finder.here.callers = Callers::Own;
                if let Some((path, _)) = &it.trait_ {
                    finder.here.callers = Callers::OfTrait;
                    if last_name(path) == "Debug" {
                        finder.decline(Filter::DebugOutput, span);
                    }
                }
                let outer = finder.types.enter_impl(it);
                it.items
                    .iter()
                    .for_each(|item| finder.visit_impl_item(item));
                finder.types.leave(outer);
            }),
            _ => {}
        }
    }

    fn visit_impl_item(&mut self, item: &'ast ImplItem) {
        let span = span_of(item);
        match item {
            ImplItem::Fn(it) => self.under(&it.attrs, span, |finder| {
                let callers = match finder.here.callers {
                    Callers::OfTrait => Callers::OfTrait,
                    Callers::Own | Callers::Any => Callers::from(&it.vis),
                };
                finder.function(&it.sig, &it.block, callers);
            }),
            ImplItem::Const(it) => self.under(&it.attrs, span, |f| f.constant(&it.ident, &it.expr)),
            _ => {}
        }
    }

    fn visit_trait_item(&mut self, item: &'ast TraitItem) {
        let span = span_of(item);
        if let TraitItem::Fn(it) = item
            && let Some(body) = &it.default
        {
            self.under(&it.attrs, span, |f| {
                f.function(&it.sig, body, Callers::OfTrait)
            });
        } else if let TraitItem::Const(it) = item
            && let Some((_, value)) = &it.default
        {
            self.under(&it.attrs, span, |f| f.constant(&it.ident, value));
        }
    }

    fn visit_block(&mut self, block: &'ast Block) {
        self.statements(block);
    }

    fn visit_stmt(&mut self, statement: &'ast Stmt) {
        if let Stmt::Item(item) = statement {
            return self.visit_item(item);
        }
        let (attributes, span) = split_attributes(statement);
        self.under(&attributes, span, |finder| {
            finder.here.statement = span;
            match statement {
                Stmt::Local(local) => {
                    if let Some(init) = &local.init {
                        finder.standalone(&init.expr, Shape::Value);
                        if let Some(((_, block), condition)) =
                            init.diverge.as_ref().zip(let_else_condition(local))
                        {
                            finder.let_else(&local.pat, &init.expr, block, condition);
                        }
                    }
                }
                Stmt::Expr(expression, Some(_)) => {
                    finder.drop_statement(statement, expression);
                    finder.standalone(expression, Shape::Value);
                }
                Stmt::Expr(expression, None) => finder.standalone(expression, Shape::Block),
                Stmt::Macro(call) => {
                    let expression = Expr::Macro(syn::ExprMacro {
                        attrs: Vec::new(),
                        mac: call.mac.clone(),
                    });
                    if call.semi_token.is_some() {
                        finder.drop_statement(statement, &expression);
                    }
                    finder.standalone(&expression, Shape::Block);
                }
                Stmt::Item(_) => {}
            }
        });
    }

    fn visit_expr(&mut self, expression: &'ast Expr) {
        self.operand(expression, None);
    }

    fn visit_field_value(&mut self, field: &'ast syn::FieldValue) {
        self.under(&field.attrs, span_of(field), |f| f.visit_expr(&field.expr));
    }

    // A change to any of these changes a type, and so seldom compiles.
    fn visit_type(&mut self, _: &'ast syn::Type) {}
    fn visit_generic_argument(&mut self, _: &'ast syn::GenericArgument) {}
    fn visit_pat(&mut self, _: &'ast syn::Pat) {}
    fn visit_attribute(&mut self, _: &'ast Attribute) {}
}

impl Finder<'_> {
    /// `binds` is how tightly a binary expression must bind to stand here without parentheses.
    pub fn operand(&mut self, expression: &Expr, binds: Option<u8>) {
        let (attributes, span) = split_attributes(expression);
        self.under(&attributes, span, |finder| {
            if let Some(filter) = finder.filter_of(expression) {
                finder.decline(filter, span);
            }
            finder.observe_expression(expression, span);
            finder.dispatch(expression, span, binds);
        });
    }

    fn dispatch(&mut self, expression: &Expr, span: Span, binds: Option<u8>) {
        match expression {
            Expr::Binary(binary) => self.binary(binary, span, binds),
            Expr::Unary(unary) => self.unary(unary, span),
            Expr::Range(range) => self.range(range),
            Expr::Lit(literal) => self.literal(&literal.lit),
            Expr::MethodCall(call) => self.method_call(call, span),
            Expr::Call(call) => self.call(call, span),
            Expr::Struct(value) => self.struct_value(value, span),
            Expr::Macro(call) => self.macro_call(&call.mac, span),
            Expr::If(branch) => self.branch(branch, span),
            Expr::Match(choice) => self.choice(choice, span),
            Expr::Return(exit) => self.early_return(exit),
            Expr::Break(_) | Expr::Continue(_) => self.jump(expression, span),
            Expr::While(it) => {
                self.condition(&it.cond, &[false]);
                self.pass_guard(
                    span_of(&it.cond),
                    Never::True,
                    Mark::Around(span_of(&it.body)),
                );
                self.here.in_open_loop = true;
                self.loop_body(&it.body, false);
            }
            Expr::ForLoop(it) => {
                self.here.statement = span_of(&it.expr);
                self.here.unfinished_range = may_leave(&it.body).then(|| span_of(&it.expr));
                self.visit_expr(&it.expr);
                let head = Span::new(bytes(it.for_token.span).start, span_of(&it.expr).end);
                self.pass_guard(head, Never::Entered, Mark::Around(span_of(&it.body)));
                self.loop_body(&it.body, false);
            }
            Expr::Loop(it) => self.loop_body(&it.body, true),
            Expr::Closure(closure) => {
                self.enter_closure(closure);
                self.standalone(&closure.body, Shape::Value);
            }
            Expr::Async(it) => {
                self.here.returns.clear();
                self.visit_block(&it.block);
            }
            Expr::Const(it) => {
                self.here.is_const = true;
                self.visit_block(&it.block);
            }
            // A literal takes its type from a cast around it, but not through a switch.
            Expr::Cast(cast) if is_number(&cast.expr) => {
                self.here.promoted.get_or_insert(span);
                self.visit_expr(&cast.expr);
            }
            Expr::Assign(it) => self.assign(it),
            Expr::Repeat(repeat) => self.visit_expr(&repeat.expr),
            Expr::Path(it) if !self.here.is_const => {
                self.evaluated
                    .extend(Some(span).filter(|_| self.here.promoted.is_none()));
                self.variant(&it.path, span);
            }
            Expr::Reference(reference) => {
                if is_constant(&reference.expr) {
                    self.here.promoted.get_or_insert(span);
                }
                self.visit_expr(&reference.expr);
            }
            _ => visit::visit_expr(self, expression),
        }
    }
}

fn is_number(expression: &Expr) -> bool {
    match expression {
        Expr::Lit(_) => true,
        Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Unary(syn::ExprUnary { expr, .. }) => {
            is_number(expr)
        }
        _ => false,
    }
}

/// Whether borrowing the expression may give a `'static` reference.
fn is_constant(expression: &Expr) -> bool {
    match expression {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Array(it) => it.elems.iter().all(is_constant),
        Expr::Tuple(it) => it.elems.iter().all(is_constant),
        Expr::Struct(it) => it.fields.iter().all(|field| is_constant(&field.expr)),
        Expr::Binary(it) => is_constant(&it.left) && is_constant(&it.right),
        Expr::Call(it) => it.args.iter().all(is_constant),
        Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Unary(syn::ExprUnary { expr, .. })
        | Expr::Cast(syn::ExprCast { expr, .. })
        | Expr::Repeat(syn::ExprRepeat { expr, .. })
        | Expr::Reference(syn::ExprReference { expr, .. }) => is_constant(expr),
        _ => false,
    }
}
